package redisd

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/locksim/locksim/internal/engine/wire"
)

func (s *state) Describe(r wire.Request) string {
	return join(r.Commands, "; ", func(args wire.Command) string { return describeCommand(s.withSources(args)) })
}

// withSources puts scripts in place of their digests, so that a story can name them.
func (s *state) withSources(args wire.Command) wire.Command {
	if len(args) > 0 && (args[0] == "SCRIPT" || strings.HasPrefix(args[0], "EVALSHA")) {
		args = slices.Clone(args)
		for i, word := range args {
			if source, known := s.host.sources.find(word); known && (i == 1 || args[0] == "SCRIPT") {
				args[i] = source
			}
		}
	}
	return args
}

func (s *state) Verb(r wire.Request) string { return wire.FirstWord(r) }

// MayWrite reports whether the request has a command that can change data, or a script that calls one by name.
func (s *state) MayWrite(r wire.Request) bool {
	isWrite := func(name string) bool {
		cmd := s.host.commands[strings.ToUpper(name)]
		return cmd != nil && cmd.flags&writes != 0
	}
	return slices.ContainsFunc(r.Commands, func(args wire.Command) bool {
		if len(args) < 2 || !strings.HasPrefix(args[0], "EVAL") {
			return len(args) > 0 && isWrite(args[0])
		}
		calls := scriptCall.FindAllStringSubmatch(s.withSources(args)[1], -1)
		return slices.ContainsFunc(calls, func(call []string) bool { return isWrite(call[1]) })
	})
}

// optionsFrom gives the position at which a command's options can start. Before it, a word that
// looks like an option is a key or a value.
var optionsFrom = map[string]int{
	"SET": 3, "GETEX": 2, "DELEX": 2, "FLUSHALL": 1, "FLUSHDB": 1,
	"EXPIRE": 3, "PEXPIRE": 3, "EXPIREAT": 3, "PEXPIREAT": 3,
	"LINSERT": 2, "LMOVE": 3, "BLMOVE": 3,
	"ZADD": 2, "ZRANGE": 4, "ZREVRANGE": 4, "ZRANGEBYSCORE": 4, "ZREVRANGEBYSCORE": 4,
	"ZINTERSTORE": 4, "ZUNIONSTORE": 4,
}

var optionWords = strings.Fields(`NX XX GT LT CH INCR GET EX PX EXAT PXAT KEEPTTL PERSIST IFEQ IFNE SYNC ASYNC
	BEFORE AFTER LEFT RIGHT WITHSCORES LIMIT BYSCORE REV WEIGHTS AGGREGATE SUM MIN MAX`)

func describeCommand(args wire.Command) string {
	if len(args) == 0 {
		return ""
	}
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = quote(arg)
	}
	command := args[0]
	if strings.HasPrefix(command, "EVAL") && len(args) > 2 {
		words = slices.Replace(words, 1, 3, scriptName(args[1]))
	}
	if command == "SCRIPT" && len(args) > 1 {
		words[1] = strings.ToUpper(words[1])
		for i := 2; i < len(args) && words[1] != "FLUSH"; i++ {
			words[i] = scriptName(args[i])
		}
	}
	for i := optionsFrom[command]; i > 0 && i < len(words); i++ {
		option := strings.ToUpper(words[i])
		isOption := slices.Contains(optionWords, option)
		if isOption {
			words[i] = option
		}
		if option == "IFEQ" || option == "IFNE" {
			i++
		}
		if command == "LINSERT" || command == "ZADD" && !isOption {
			break // values follow
		}
	}
	return strings.Join(words, " ")
}

var (
	scriptTitle  = regexp.MustCompile(`^\s*--+[ \t]*(?:(\S+)\.lua:?(?:\s|$)|([^\s\[-]\S*)[ \t\r]*(?:\n|$))`)
	scriptDigest = regexp.MustCompile(`^[[:xdigit:]]{40}$`)
	scriptCall   = regexp.MustCompile(`redis\.p?call\s*\(\s*['"](\w+)['"]`)
)

// scriptName is the title in a script's first comment, or else the commands that it calls. Of a digest it is the start.
func scriptName(source string) string {
	if scriptDigest.MatchString(source) {
		return source[:8]
	}
	if m := scriptTitle.FindStringSubmatch(source); m != nil {
		return quote(m[1] + m[2])
	}
	var calls []string
	for _, m := range scriptCall.FindAllStringSubmatch(source, -1) {
		if call := strings.ToLower(m[1]); !slices.Contains(calls, call) {
			calls = append(calls, call)
		}
	}
	return "{" + strings.Join(calls, ",") + "}"
}

func (s *state) DescribeReply(r wire.Reply) string {
	if r.Reset {
		return "connection reset"
	}
	// Only MULTI's answer comes as a status with more behind it.
	if n := len(r.Values); n > 1 && r.Values[0].Kind == wire.Status {
		if r.Values[n-1].Kind == wire.NilArray {
			return "aborted"
		}
		return describeValue(r.Values[n-1])
	}
	return join(r.Values, "; ", describeValue)
}

func describeValue(v wire.Value) string {
	switch v.Kind {
	case wire.Nil, wire.NilArray:
		return "nil"
	case wire.Array:
		return "[" + join(v.Items, ", ", describeValue) + "]"
	case wire.Bulk:
		return quote(v.Text)
	}
	return v.Text
}

// describeRecord gives different contents different texts: a list is [a, b], a set {a, b}, a hash
// {a: 1} and a sorted set [a: 1]. A string is quoted only if it starts as one of the other forms does.
func describeRecord(r record) string {
	var text string
	switch v := r.value; v.kind {
	case kindString:
		if text = v.text; text != "" && strings.Contains(`"[{(`, text[:1]) {
			text = strconv.Quote(text)
		}
	case kindList:
		text = "[" + join(v.items, ", ", quoteItem) + "]"
	case kindSet:
		text = "{" + join(v.items, ", ", quoteItem) + "}"
	case kindHash:
		pairs := slices.SortedFunc(slices.Chunk(v.items, 2), slices.Compare)
		text = "{" + join(pairs, ", ", describePair) + "}"
	case kindZSet:
		text = "[" + join(slices.Collect(slices.Chunk(v.items, 2)), ", ", describePair) + "]"
	}
	if r.db != 0 {
		return "(db " + strconv.Itoa(r.db) + ") " + text
	}
	return text
}

func describePair(pair []string) string { return join(pair, ": ", quoteItem) }

// quoteItem need not look for separators: each has a space in it.
func quoteItem(s string) string {
	if strings.HasPrefix(s, `"`) {
		return strconv.Quote(s)
	}
	return quote(s)
}

// quote leaves alone what reads as one word.
func quote(s string) string {
	if s == "" || !utf8.ValidString(s) || strings.ContainsFunc(s, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		return strconv.Quote(s)
	}
	return s
}

func join[T any](items []T, separator string, describe func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = describe(item)
	}
	return strings.Join(texts, separator)
}
