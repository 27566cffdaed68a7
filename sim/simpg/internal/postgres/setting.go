package postgres

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// Version is that of the server whose behaviour is simulated.
const Version = "15.0"

// DefaultSearchPath is that of a new session.
const DefaultSearchPath = `"$user", public`

type setting struct{ name, value string }

// settings are sorted by name, and never changed in place.
type settings []setting

func (s settings) get(name string) (string, bool) {
	if i := slices.IndexFunc(s, func(s setting) bool { return s.name == name }); i >= 0 {
		return s[i].value, true
	}
	return "", false
}

func (s settings) without(name string) settings {
	return slices.DeleteFunc(slices.Clone(s), func(s setting) bool { return s.name == name })
}

func (s settings) with(name, value string) settings {
	s = append(s.without(name), setting{name, value})
	slices.SortFunc(s, func(a, b setting) int { return cmp.Compare(a.name, b.name) })
	return s
}

// defaults has every setting that is simulated, besides the user's own, whose names have a dot.
var defaults = map[string]string{
	"lock_timeout": "0", "statement_timeout": "0", "deadlock_timeout": "1s",
	"idle_in_transaction_session_timeout": "0", "idle_session_timeout": "0",
	"default_transaction_isolation": "read committed", "default_transaction_read_only": "off",
	"search_path": DefaultSearchPath, "application_name": "", "database": "postgres", "user": "postgres",
	"client_min_messages": "notice", "extra_float_digits": "1",
	"timezone": "UTC", // in any other, a statement that has a date or a time is refused
	// These cannot be changed.
	"transaction_timeout": "0", "client_encoding": "UTF8", "datestyle": "ISO, MDY", "standard_conforming_strings": "on",
	"server_version": Version, "server_version_num": "150000", "synchronous_commit": "on",
}

func (s *session) lookUp(name string) (string, bool) {
	lists := []settings{nil, s.settings, s.startup}
	if tx := s.tx; tx != nil {
		switch lists[0] = tx.local; name {
		case "transaction_isolation":
			return isolations[tx.isolation], true
		case "transaction_read_only":
			return onOff(tx.readOnly), true
		}
	}
	for _, list := range lists {
		if value, ok := list.get(name); ok {
			return value, true
		}
	}
	value, ok := defaults[name]
	return value, ok
}

func (s *session) setting(name string) string {
	value, _ := s.lookUp(name)
	return value
}

func (s *session) duration(name string) time.Duration { return parseDuration(name, s.setting(name)) }

func onOff(b bool) string { return map[bool]string{true: "on", false: "off"}[b] }

func invalidSetting(name, value string) *pgerr.Error {
	return pgerr.New("22023", "invalid value for parameter %q: %q", name, value)
}

var (
	durationText  = regexp.MustCompile(`^\s*(\d+\.?\d*)\s*(|us|ms|s|min|h|d)\s*$`)
	durationUnits = map[string]time.Duration{
		"": time.Millisecond, "us": time.Microsecond, "ms": time.Millisecond, "s": time.Second, "min": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
	}
)

func parseDuration(name, value string) time.Duration {
	match := durationText.FindStringSubmatch(value)
	if match == nil {
		panic(invalidSetting(name, value))
	}
	n, _ := strconv.ParseFloat(match[1], 64) // digits, by the pattern
	return time.Duration(n * float64(durationUnits[match[2]])).Round(time.Millisecond)
}

// normalise checks a value, and spells it as SHOW would.
func normalise(name, value string) string {
	standard, known := defaults[name]
	switch lower := strings.ToLower(value); {
	case strings.HasSuffix(name, "transaction_isolation"):
		if !slices.Contains(isolations, lower) {
			panic(invalidSetting(name, value))
		}
		return lower
	case strings.HasSuffix(name, "transaction_read_only"):
		return onOff(datum.Parse(datum.Bool, value).True())
	case name == "timezone" && datum.IsUTC(value):
		return standard
	case known && strings.HasSuffix(name, "_timeout") && name != "transaction_timeout":
		d := parseDuration(name, value)
		for _, unit := range []string{"d", "h", "min", "s", "ms"} {
			if d > 0 && d%durationUnits[unit] == 0 {
				return strconv.Itoa(int(d/durationUnits[unit])) + unit
			}
		}
		return "0"
	case strings.Contains(name, ".") || slices.Contains(
		[]string{"search_path", "application_name", "database", "user", "client_min_messages", "extra_float_digits", "timezone"}, name):
		return value
	case known && strings.HasPrefix(strings.ToLower(standard), strings.ReplaceAll(lower, "-", "")):
		return standard
	}
	panic(pgerr.Refusal("setting " + name + " to " + syntax.Quote(value)))
}

func startupSettings(pairs []string) (s settings) {
	for pair := range slices.Chunk(pairs, 2) {
		s = s.with(pair[0], normalise(pair[0], pair[1]))
	}
	return s
}

// IsDefault reports whether a setting of the connection string changes nothing that can matter.
func IsDefault(name, value string) bool {
	return name == "extra_float_digits" || pgerr.Catch(func() { value = normalise(name, value) }) == nil && defaults[name] == value
}

// set changes a setting, or resets it if the value is NULL.
func (r *run) set(name string, value datum.Value, local bool) {
	me, tx := r.me, r.me.tx
	name = strings.ToLower(name)
	initial, _ := (&session{startup: me.startup}).lookUp(name)
	text := initial
	if value.Valid {
		text = normalise(name, value.S)
	}
	switch {
	case name == "transaction_isolation":
		level := isolation(slices.Index(isolations, cmp.Or(text, "read committed")))
		if level != tx.isolation && (tx.queried || len(tx.savepoints) > 0) {
			panic(pgerr.New("25001", "SET TRANSACTION ISOLATION LEVEL must be called before any query"))
		}
		tx.isolation = level
	case name == "transaction_read_only":
		tx.readOnly = text == "on"
	case local:
		tx.local = tx.local.with(name, text)
	case text == initial:
		me.settings, tx.local = me.settings.without(name), tx.local.without(name)
	default:
		me.settings, tx.local = me.settings.with(name, text), tx.local.without(name)
	}
}

func (r *run) show(name string, missingOK bool) datum.Value {
	value, ok := r.me.lookUp(strings.ToLower(name))
	switch {
	case !ok && !strings.Contains(name, "."):
		panic(pgerr.Refusal("the setting " + name))
	case !ok && !missingOK:
		panic(pgerr.New("42704", "unrecognized configuration parameter %q", name))
	}
	return datum.Value{Valid: ok, S: value}
}

func (r *run) setStatement(n *syntax.Node) string {
	var words []string
	switch name := n.Text("name"); n.Text("kind") {
	case "VAR_SET_VALUE":
		for _, arg := range n.List("args") {
			if arg.Kind() != "A_Const" {
				panic(pgerr.Refusal("this value for " + name))
			}
			words = append(words, arg.Constant())
		}
		r.set(name, datum.String(strings.Join(words, ", ")), n.Has("is_local"))
	case "VAR_SET_DEFAULT":
		r.set(name, datum.Value{}, n.Has("is_local"))
	case "VAR_RESET":
		r.set(name, datum.Value{}, false)
		return "RESET"
	case "VAR_RESET_ALL":
		r.me.settings, r.me.tx.local = nil, nil
		return "RESET"
	default:
		prefix, ok := map[string]string{"TRANSACTION": "", "SESSION CHARACTERISTICS": "default_"}[name]
		if !ok {
			panic(pgerr.Refusal("this form of SET " + name))
		}
		r.setModes(n.List("args"), prefix)
	}
	return "SET"
}
