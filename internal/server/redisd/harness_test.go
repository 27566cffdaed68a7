package redisd

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
)

var epoch = time.Unix(1_700_000_000, 0)

// world drives one server. Sessions are named A, B, ..., each in a process of its own.
type world struct {
	t      testing.TB
	server wire.Server
	now    time.Time
	db     int
}

func newWorld(t testing.TB) *world {
	host := New()
	t.Cleanup(host.Close)
	return &world{t: t, server: (&state{host: host}), now: epoch}
}

var word = regexp.MustCompile("`[^`]*`|;|[^\\s;]+")

// parse splits commands at semicolons, and words at spaces except between backquotes.
func parse(line string) []wire.Command {
	commands := []wire.Command{nil}
	for _, w := range word.FindAllString(line, -1) {
		if last := len(commands) - 1; w == ";" {
			commands = append(commands, nil)
		} else {
			commands[last] = append(commands[last], strings.Trim(w, "`"))
		}
	}
	return commands
}

func sessionOf(who byte) wire.Session { return wire.Session{Process: int(who - 'A')} }

// try also checks that the input leaves the state that it was given to as it was.
func (w *world) try(in wire.Input) (wire.Outcome, error) {
	w.t.Helper()
	if in.Op == wire.Elapse {
		w.now = w.now.Add(in.Duration)
	}
	in.Now = w.now
	before := w.server.Key()
	out, err := w.server.Apply(in)
	again := *w.server.(*state)
	if again.key = ""; again.Key() != before {
		w.t.Fatalf("%+v changed the state that it was applied to", in)
	}
	if err == nil {
		w.server = out.Next
	}
	return out, err
}

func (w *world) apply(in wire.Input) wire.Outcome {
	w.t.Helper()
	out, err := w.try(in)
	if err != nil {
		w.t.Fatalf("%v: %v", in.Request.Commands, err)
	}
	return out
}

func (w *world) request(who byte, commands ...wire.Command) wire.Input {
	return wire.Input{Op: wire.Run, Request: wire.Request{Session: sessionOf(who), DB: w.db, Commands: commands}}
}

var ops = map[string]wire.Op{"elapse": wire.Elapse, "close": wire.Close}

var actions = map[string]wire.Action{
	"jump":    {Kind: wire.AsFault, Fault: fault.ClockJump},
	"restart": {Kind: wire.AsFault, Fault: fault.Restart},
	"stall":   {Kind: wire.AsFault, Fault: fault.Failover},
	"promote": {Kind: wire.Aftermath, Fault: fault.Failover},
	"catchup": {Kind: wire.Recover},
}

// do takes an input, or an action such as "stall" or "jump 1s".
func (w *world) do(line string) wire.Outcome {
	w.t.Helper()
	name, rest, _ := strings.Cut(line, " ")
	wanted, isAction := actions[name]
	if !isAction {
		return w.apply(w.input(line))
	}
	length, _ := time.ParseDuration(rest) // 0 if there is none
	offered := w.server.Actions()
	at := slices.IndexFunc(offered, func(a wire.Action) bool { return a.Kind == wanted.Kind && a.Fault == wanted.Fault })
	if at < 0 {
		w.t.Fatalf("the server does not offer %q", line)
	}
	out, err := offered[at].Do(w.now, length)
	if err != nil {
		w.t.Fatal(err)
	}
	w.server = out.Next
	return out
}

// input reads "A GET k", "elapse 1s" or "close A".
func (w *world) input(line string) wire.Input {
	w.t.Helper()
	first, rest, _ := strings.Cut(line, " ")
	op, ok := ops[first]
	if !ok {
		return w.request(first[0], parse(rest)...)
	}
	in := wire.Input{Op: op}
	if op == wire.Close {
		in.Request.Session = sessionOf(rest[0])
	} else if rest != "" {
		var err error
		if in.Duration, err = time.ParseDuration(rest); err != nil {
			w.t.Fatal(err)
		}
	}
	return in
}

// play runs lines of the form "input => replies", and returns the last outcome. Each reply starts
// with its session, followed by + if that stays open. Without an arrow, replies are not compared.
func (w *world) play(script string) (out wire.Outcome) {
	w.t.Helper()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		input, want, compare := strings.Cut(line, "=>")
		out = w.do(strings.TrimSpace(input))
		got := join(out.Replies, " | ", func(r wire.Reply) string {
			who := string(rune('A' + r.Session.Process))
			if r.Open {
				who += "+"
			}
			if r.Push {
				who += " push"
			}
			return who + " " + w.server.DescribeReply(r)
		})
		if want = strings.TrimSpace(want); compare && got != want {
			w.t.Fatalf("%s\n got %s\nwant %s", strings.TrimSpace(input), got, want)
		}
	}
	return out
}

// exact shows a value with its type, in the notation of testdata/divergences.tsv.
func exact(v wire.Value) string {
	switch v.Kind {
	case wire.Status:
		return "+" + v.Text
	case wire.Error:
		return "<" + v.Text + ">"
	case wire.Bulk:
		quoted := strconv.Quote(v.Text)
		return "'" + quoted[1:len(quoted)-1] + "'"
	case wire.Nil:
		return "nil"
	case wire.NilArray:
		return "nil-array"
	case wire.Array:
		return "[" + join(v.Items, ",", exact) + "]"
	}
	return v.Text
}
