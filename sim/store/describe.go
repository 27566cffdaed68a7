package store

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/locksim/locksim/internal/engine/wire"
)

// maxWidth is the most characters of a request or a reply that a story shows.
const maxWidth = 160

func (s *state[S]) Describe(r wire.Request) string {
	return s.server.model.Name + ": " + describeCommand(r.Commands[0])
}

func describeCommand(cmd wire.Command) string {
	switch cmd[1] {
	case byHTTP:
		return oneLine(cmd[0], cmd[3], describeHeaders(cmd[5:]), describeBody(cmd[4]))
	case byCall:
		return oneLine(quoteAll(cmd[2:])...)
	}
	return "the state is read"
}

func (*state[S]) DescribeReply(r wire.Reply) string {
	if len(r.Values) == 0 {
		return "connection reset"
	}
	switch v := r.Values[0]; {
	case v.Kind == wire.Status:
		return oneLine(statusOf(v), describeHeaders(textsOf(v.Items[1:])), describeBody(v.Items[0].Text))
	case v.Kind == wire.Error:
		return oneLine("error:", describeBody(v.Text))
	case v.Text != callResults:
		return "a copy"
	case len(v.Items) == 0:
		return "OK"
	default:
		return oneLine(quoteAll(textsOf(v.Items))...)
	}
}

// routineHeader matches those that say nothing of what a request does, and those that may hold a secret.
var routineHeader = regexp.MustCompile(`(?i)^(Accept|Content-|User-Agent$|Connection$|Date$|Expect$|Server$|Cache-Control$|X-Content-Type-)|` +
	`checksum|sha256|authorization|cookie|secret|api-?key|(auth|access|security|session|consul|vault)-token`)

func describeHeaders(words []string) string {
	var shown []string
	for pair := range slices.Chunk(words, 2) {
		if !routineHeader.MatchString(pair[0]) {
			shown = append(shown, pair[0]+": "+describeBody(pair[1]))
		}
	}
	if shown == nil {
		return ""
	}
	return "(" + strings.Join(shown, ", ") + ")"
}

func describeBody(body string) string {
	if body = strings.Join(strings.Fields(body), " "); !printable(body) {
		return strconv.Quote(body)
	}
	return body
}

func printable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) })
}

// quote leaves alone what reads as one word.
func quote(s string) string {
	if s == "" || s[0] == '"' || strings.Contains(s, " ") || !printable(s) {
		return strconv.Quote(s)
	}
	return s
}

func quoteAll(words []string) []string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return quoted
}

// oneLine joins the parts that are not empty. It cuts a long line between two words where it can, since a story
// gives a random value a short name only if it sees all of it.
func oneLine(parts ...string) string {
	line := []rune(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " "))
	if len(line) <= maxWidth {
		return string(line)
	}
	cut := string(line[:maxWidth])
	if at := strings.LastIndexAny(cut, ` ,"<&`); at > len(cut)/2 {
		cut = cut[:at]
	}
	return cut + "…"
}
