package toy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
)

// Service is a store of named numbers. Its commands are:
//
//	GET name          the number, which is 0 if there is no such record
//	ADD name [life]   add one, and return the sum; with a life, such as 3s, the record then expires
//	KEEP name         as ADD, but the record goes when the session does
//	WATCH             from now on, push the name of each record that is added to
//	TOSS              "heads" or "tails", as the server pleases
//	NEXT name         as ADD, but in two parts: it returns the number that it read in the first
//	TIME              the server's clock, as in 12:00:05
type Service struct{}

// Name is "toy".
func (Service) Name() string { return "toy" }

// Start returns an empty store.
func (Service) Start(time.Time) (wire.Server, error) { return wire.WithClock(store{}), nil }

type record struct {
	name   string
	number int
	life   time.Duration // 0 for ever
}

// session is one for which the store keeps something: a record, a watch or a request.
type session struct {
	id                wire.Session
	keeps             string
	watches, awaiting bool
	read              string // by a NEXT that has started
}

type store struct {
	records  []record  // by name
	replica  []record  // as they were when it stalled
	sessions []session // by id
	stalled  bool
}

func (s store) Key() string {
	var b key.Builder
	for _, records := range [][]record{s.records, s.replica} {
		b.Int(len(records))
		for _, r := range records {
			b.String(r.name)
			key.Ints(&b, int64(r.number), int64(r.life))
		}
	}
	b.Bools(s.stalled)
	for _, open := range s.sessions {
		open.id.AddTo(&b)
		b.String(open.keeps)
		b.String(open.read)
		b.Bools(open.watches, open.awaiting)
	}
	return string(b)
}

func (s store) clone() store {
	s.records, s.replica, s.sessions = slices.Clone(s.records), slices.Clone(s.replica), slices.Clone(s.sessions)
	return s
}

func (s store) Apply(in wire.Input) (out wire.Outcome, err error) {
	switch s = s.clone(); in.Op {
	case wire.Run:
		out, err = s.run(in)
	case wire.Close, wire.Kill:
		if at, known := s.find(in.Request.Session); known {
			s.records = slices.DeleteFunc(s.records, func(r record) bool { return r.name == s.sessions[at].keeps })
			s.sessions = slices.Delete(s.sessions, at, at+1)
		}
	case wire.Elapse:
		s.records, s.replica = age(s.records, in.Duration), age(s.replica, in.Duration)
	}
	out.Next = s
	return out, err
}

// leadsTo is the Do of an action that does not depend on the time.
func leadsTo(next store, replies ...wire.Reply) func(time.Time, time.Duration) (wire.Outcome, error) {
	return func(time.Time, time.Duration) (wire.Outcome, error) {
		return wire.Outcome{Next: next, Replies: replies}, nil
	}
}

func (s store) Actions() (list []wire.Action) {
	if at := slices.IndexFunc(s.sessions, func(open session) bool { return open.awaiting }); at >= 0 {
		next := s.clone()
		next.sessions = slices.Delete(next.sessions, at, at+1)
		for _, side := range []string{"heads", "tails"} {
			list = append(list, wire.Action{Kind: wire.Choice, Text: side, Do: leadsTo(next, wire.Reply{Session: s.sessions[at].id, Values: text(side)})})
		}
	}
	list = append(list, wire.Action{Kind: wire.AsFault, Fault: fault.Restart, Text: "restarts empty", Do: leadsTo(store{}, s.resets()...)})
	if !s.stalled {
		return append(list, wire.Action{Kind: wire.AsFault, Fault: fault.Failover, BeforeWrite: true, Text: "its replica stops following",
			Do: leadsTo(store{records: s.records, replica: s.records, sessions: s.sessions, stalled: true})})
	}
	if !slices.Equal(s.records, s.replica) {
		list = append(list, wire.Action{Kind: wire.Aftermath, Fault: fault.Failover, Text: "fails over to that replica", Do: leadsTo(store{records: s.replica}, s.resets()...)})
	}
	return append(list, wire.Action{Kind: wire.Recover, Do: leadsTo(store{records: s.records, sessions: s.sessions})})
}

func (s store) ActionsFor(r wire.Request) []wire.Action {
	_, known := s.find(r.Session)
	list := []wire.Action{{Kind: wire.AsFault, Fault: fault.Refusal, Do: leadsTo(s, wire.Reply{Session: r.Session, Values: text("read-only"), Open: known})}}
	if known {
		list = append(list, wire.Action{Kind: wire.AsFault, Fault: fault.FailedCall, Do: leadsTo(s, wire.Reply{Session: r.Session, Values: text("rejected"), Open: true})})
	}
	if words := r.Commands[0]; words[0] == "NEXT" {
		next := s.clone()
		open := next.session(r.Session)
		open.read = cmp.Or(open.read, s.get(words[1]))
		list = append(list, wire.Action{Kind: wire.Part, Do: leadsTo(next)})
	}
	return list
}

func (s *store) run(in wire.Input) (out wire.Outcome, err error) {
	id, words := in.Request.Session, in.Request.Commands[0]
	var answer string
	switch words[0] {
	case "GET":
		answer = s.get(words[1])
	case "NEXT":
		answer, out.Wrote = cmp.Or(s.session(id).read, s.get(words[1])), true
		s.session(id).read = ""
		s.sessions = slices.DeleteFunc(s.sessions, func(open session) bool { return open == session{id: id} })
		_, err = s.add(words[1:])
	case "KEEP":
		s.session(id).keeps = words[1]
		fallthrough
	case "ADD":
		answer, err = s.add(words[1:])
		out.Wrote, out.Replies = true, s.pushes(words[1])
	case "WATCH":
		answer, s.session(id).watches = "watching", true
	case "TOSS":
		s.session(id).awaiting = true
		return out, nil
	case "TIME":
		answer, out.ReadClock = in.Now.Format(time.TimeOnly), true
	default:
		return out, fmt.Errorf("the toy has no command %s", words[0])
	}
	_, open := s.find(id)
	out.Replies = append(out.Replies, wire.Reply{Session: id, Values: text(answer), Open: open})
	return out, err
}

func (s store) get(name string) string {
	if at, found := s.record(name); found {
		return strconv.Itoa(s.records[at].number)
	}
	return "0"
}

func (s *store) add(arguments []string) (sum string, err error) {
	at, found := s.record(arguments[0])
	if !found {
		s.records = slices.Insert(s.records, at, record{name: arguments[0]})
	}
	r := &s.records[at]
	r.number++
	if len(arguments) > 1 {
		r.life, err = time.ParseDuration(arguments[1])
	}
	return strconv.Itoa(r.number), err
}

func (s store) record(name string) (at int, found bool) {
	return slices.BinarySearchFunc(s.records, name, func(r record, name string) int { return cmp.Compare(r.name, name) })
}

func (s store) find(id wire.Session) (at int, found bool) {
	return slices.BinarySearchFunc(s.sessions, id, func(open session, id wire.Session) int { return open.id.Compare(id) })
}

func (s *store) session(id wire.Session) *session {
	at, found := s.find(id)
	if !found {
		s.sessions = slices.Insert(s.sessions, at, session{id: id})
	}
	return &s.sessions[at]
}

func (s store) pushes(name string) (list []wire.Reply) {
	for _, open := range s.sessions {
		if open.watches {
			list = append(list, wire.Reply{Session: open.id, Values: text(name), Push: true, Open: true})
		}
	}
	return list
}

func (s store) resets() (list []wire.Reply) {
	for _, open := range s.sessions {
		list = append(list, wire.Reply{Session: open.id, Reset: true})
	}
	return list
}

func text(s string) []wire.Value { return []wire.Value{{Kind: wire.Bulk, Text: s}} }

func age(records []record, by time.Duration) []record {
	records = slices.DeleteFunc(records, func(r record) bool { return r.life > 0 && r.life <= by })
	for i := range records {
		records[i].life = max(0, records[i].life-by)
	}
	return records
}

func (s store) Timer() (soonest time.Duration) {
	for _, r := range s.records {
		if r.life > 0 && (soonest == 0 || r.life < soonest) {
			soonest = r.life
		}
	}
	return soonest
}

func (s store) Sessions() (list []wire.SessionState) {
	for _, open := range s.sessions {
		list = append(list, wire.SessionState{Session: open.id, Waiting: open.awaiting})
	}
	return list
}

func (s store) Entries() (list []wire.Entry) {
	for _, r := range s.records {
		list = append(list, wire.Entry{Name: r.name, Value: strconv.Itoa(r.number), TTL: r.life})
	}
	return list
}

func (store) Describe(r wire.Request) string { return strings.Join(r.Commands[0], " ") }
func (store) Verb(r wire.Request) string     { return wire.FirstWord(r) }

func (store) DescribeReply(r wire.Reply) string {
	if r.Reset {
		return "reset"
	}
	return r.Values[0].Text
}
