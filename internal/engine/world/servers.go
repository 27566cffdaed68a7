package world

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
)

type serverID int32

type serverRow struct {
	wire.Server
	timer    time.Duration
	options  int
	bytes    int // of its key
	sessions []knownSession
	stalled  bool
	behind   bool
	entries  []wire.Entry // once they have been counted
}

type knownSession struct {
	id      sessionID
	waiting bool
}

func (r *serverRow) session(id sessionID) (known, waiting bool) {
	for _, s := range r.sessions {
		if s.id == id {
			return true, s.waiting
		}
	}
	return false, false
}

// serverEdge is an input to a state. Now is anyTime unless the outcome turns out to depend on it.
type serverEdge struct {
	now      time.Duration
	argument int64 // a sendID, a sessionID, an option or a duration
	from     serverID
	op       int32
}

const anyTime = -1

type serverMove struct {
	replies   []replyID
	next      serverID
	wrote     bool
	readClock bool
}

type servers struct {
	serverStates table[serverID, serverRow]
	outcomes     map[serverEdge]*serverMove
	expiries     map[string][]time.Duration // by the line that sets them
}

func (t *servers) init() {
	t.outcomes, t.expiries = map[serverEdge]*serverMove{}, map[string][]time.Duration{}
}

func (w *World) server(s *State, index int8) *serverRow {
	return &w.serverStates.rows[s.servers[index]]
}

func (w *World) internServer(state wire.Server) serverID {
	// The type keeps empty servers of two kinds apart.
	w.key = append(append(w.key[:0], reflect.TypeOf(state).String()...), state.Key()...)
	return w.serverStates.intern(w.key, func() serverRow {
		row := serverRow{Server: state, bytes: len(w.key), timer: state.Timer(), options: len(state.Options())}
		row.stalled, row.behind = state.Lagging()
		for _, s := range state.Sessions() {
			row.sessions = append(row.sessions, knownSession{w.internSession(s.Session), s.Waiting})
		}
		return row
	})
}

func (w *World) count(id serverID, name string) (n int) {
	row := &w.serverStates.rows[id]
	if row.entries == nil {
		row.entries = append([]wire.Entry{}, row.Entries()...)
	}
	for _, e := range row.entries {
		if e.Name == name || name == "" && e.TTL > 0 {
			n++
		}
	}
	return n
}

// outcome says what an input would do to a server, without doing it.
func (w *World) outcome(s *State, server int8, op wire.Op, argument int64) *serverMove {
	edge := serverEdge{now: anyTime, argument: argument, from: s.servers[server], op: int32(op)}
	move := w.outcomes[edge]
	if move == nil {
		move = w.apply(s, server, op, argument)
		w.outcomes[edge] = move
		if move.readClock {
			edge.now = s.now
			w.outcomes[edge] = move
		}
	} else if move.readClock {
		edge.now = s.now
		if move = w.outcomes[edge]; move == nil {
			move = w.apply(s, server, op, argument)
			w.outcomes[edge] = move
		}
	}
	return move
}

func (w *World) apply(s *State, server int8, op wire.Op, argument int64) *serverMove {
	in := wire.Input{Op: op, Now: w.cfg.Epoch.Add(w.cfg.Variant.Clock + s.now)}
	switch op {
	case wire.Run, wire.Reject, wire.Part:
		in.Request = w.sends.rows[argument].Request
	case wire.Close, wire.Kill:
		in.Request.Session = w.sessions.rows[argument]
	case wire.Decide:
		in.Option = int(argument)
	default:
		in.Duration = time.Duration(argument)
	}
	before := *w.server(s, server)
	outcome, err := before.Apply(in)
	if err != nil && in.Request.Commands != nil {
		err = fmt.Errorf("%w%s", err, w.sentAt(s, sendID(argument)))
	}
	must(err)
	if outcome.ReadClock && w.cfg.Reductions.Shift {
		must(ErrReadsClock)
	}
	w.work += serverWork
	move := &serverMove{next: w.internServer(outcome.Next), wrote: outcome.Wrote, readClock: outcome.ReadClock}
	checkSize("the data in "+w.serverName(server), "", w.serverStates.rows[move.next].bytes, maxServerBytes)
	for _, r := range outcome.Replies {
		move.replies = append(move.replies, w.internReply(r))
	}
	if op == wire.Run && outcome.Wrote && !w.unseen && !w.sends.rows[argument].wrote {
		w.sends.rows[argument].wrote = true
		w.noteExpiries(w.sends.rows[argument].Source, before.Entries(), outcome.Next.Entries())
	}
	return move
}

func (w *World) noteExpiries(source string, before, after []wire.Entry) {
	for i, e := range after {
		if e.TTL > 0 && !slices.ContainsFunc(before, func(old wire.Entry) bool { return old.ID == e.ID && old.Name == e.Name && old.TTL == e.TTL }) {
			place := fmt.Sprint(source, " ", i)
			if at, known := slices.BinarySearch(w.expiries[place], e.TTL); !known {
				w.expiries[place] = slices.Insert(w.expiries[place], at, e.TTL)
			}
		}
	}
}

// Expiries lists the lives that each place in the code has been seen to give a record, shortest first.
func (w *World) Expiries() map[string][]time.Duration { return w.expiries }

// disturb gives a server an input that is not a request, and sends the replies on their way.
func (w *World) disturb(s *State, server int8, op wire.Op, argument int64) {
	before := w.server(s, server)
	from, timer := s.servers[server], before.timer
	state := before.Server
	move := w.outcome(s, server, op, argument)
	s.servers[server] = move.next
	if op == wire.Elapse || op == wire.Jump {
		w.tellExpiries(s, server, state, time.Duration(argument))
	}
	if op != wire.Elapse || time.Duration(argument) == timer {
		e := Event{Kind: Changed, Server: server, Note: uint8(op)}
		if op == wire.Close || op == wire.Kill {
			e.Process = int8(w.sessions.rows[argument].Process)
		}
		w.report(s, Change{Event: e, Answers: len(move.replies) > 0, before: from})
	}
	w.post(s, server, move.replies, nil)
}
