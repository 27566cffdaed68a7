package postgres_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/sim/simpg/internal/postgres"
)

// An answer is written as its tag and its rows, as in "SELECT 2: 1,a 2,null", or as the code of its
// error. Of several statements, only the last counts.
const waits = "waits"

var epoch = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// world is one way in which things can have gone.
type world struct {
	server  wire.Server
	now     time.Time
	answers map[byte]string // the latest, by the letter of the session
	running map[byte]string
}

// simulated follows every option at once.
type simulated struct {
	t        *testing.T
	catalogs postgres.Catalogs
	worlds   []world
}

func simulate(t *testing.T, schema string) *simulated {
	t.Helper()
	s := &simulated{t: t}
	server, err := postgres.Start(schema, epoch, &s.catalogs)
	if err != nil {
		t.Fatal(err)
	}
	s.worlds = []world{{server, epoch, map[byte]string{}, map[byte]string{}}}
	return s
}

func sessionOf(who byte) wire.Session { return wire.Session{Process: int(who - 'A')} }

func request(who byte, commands ...wire.Command) wire.Input {
	return wire.Input{Op: wire.Run, Request: wire.Request{Session: sessionOf(who), Commands: commands}}
}

// A text that begins with one of these is not sent as a simple query.
const (
	prepare = "prepare: "
	batch   = "batch: " // as pgx sends one
)

func commands(sql string) (list []wire.Command) {
	if sql, ok := strings.CutPrefix(sql, prepare); ok {
		return []wire.Command{postgres.Prepare(sql)}
	}
	sql, ok := strings.CutPrefix(sql, batch)
	if !ok {
		return []wire.Command{postgres.Query(sql)}
	}
	var executed []wire.Command
	for statement := range strings.SplitSeq(sql, "; ") {
		list, executed = append(list, postgres.Cached(statement)), append(executed, postgres.Execute(statement, nil))
	}
	return append(list, executed...)
}

func (s *simulated) apply(w world, in wire.Input) []world {
	s.t.Helper()
	w.now = w.now.Add(in.Duration)
	in.Now = w.now
	return s.act(w, wire.Action{Do: func(time.Time, time.Duration) (wire.Outcome, error) { return w.server.Apply(in) }})
}

// act returns a world for each way in which the server can go on from an action.
func (s *simulated) act(w world, action wire.Action) (worlds []world) {
	s.t.Helper()
	before := w.server.Key()
	outcome, err := action.Do(w.now, 0)
	if err != nil {
		s.t.Fatal(err)
	} else if w.server.Key() != before {
		s.t.Fatal("an input changed the state that it was applied to")
	}
	w.server, w.answers = outcome.Next, maps.Clone(w.answers)
	for _, reply := range outcome.Replies {
		w.answers[byte('A'+reply.Session.Process)] = answerOf(reply)
	}
	for _, choice := range wire.Choices(w.server) {
		worlds = append(worlds, s.act(w, choice)...)
	}
	if worlds == nil {
		return []world{w}
	}
	return worlds
}

func answerOf(reply wire.Reply) string {
	if reply.Reset {
		return "closed"
	}
	results := postgres.Decode(reply.Values).Results
	if len(results) == 0 {
		return ""
	}
	last := results[len(results)-1]
	if last.Err != nil {
		return last.Err.Code
	}
	var rows [][][]byte
	for _, row := range last.Rows {
		values := make([][]byte, len(row))
		for i, v := range row {
			if v.Kind != wire.Nil {
				values[i] = []byte(v.Text)
			}
		}
		rows = append(rows, values)
	}
	return written(last.Tag, rows)
}

func written(tag string, rows [][][]byte) string {
	for i, row := range rows {
		var values []string
		for _, v := range row {
			if v == nil {
				v = []byte("null")
			}
			values = append(values, string(v))
		}
		if i == 0 {
			tag += ":"
		}
		tag += " " + strings.Join(values, ",")
	}
	return strings.TrimSpace(tag)
}

func (s *simulated) each(step func(world) []world) {
	var next []world
	seen := map[string]bool{}
	for _, w := range s.worlds {
		for _, after := range step(w) {
			if key := strings.Join([]string{after.server.Key(), after.answers['A'], after.answers['B'], after.answers['C']}, "\n"); !seen[key] {
				next, seen[key] = append(next, after), true
			}
		}
	}
	s.worlds = next
}

func (s *simulated) send(who byte, sql string) {
	s.each(func(w world) []world {
		w.answers = maps.Clone(w.answers)
		w.answers[who], w.running[who] = waits, sql
		return s.apply(w, request(who, commands(sql)...))
	})
}

func (s *simulated) hangUp(who byte) {
	s.each(func(w world) []world {
		return s.apply(w, wire.Input{Op: wire.Close, Request: wire.Request{Session: sessionOf(who)}})
	})
}

func (s *simulated) cancel(who byte) {
	s.each(func(w world) []world {
		in := request(who, postgres.Cancel(w.running[who], sessionOf(who)))
		in.Request.Session.Number = 1
		return s.apply(w, in)
	})
}

func (s *simulated) sleep(d time.Duration) { s.each(func(w world) []world { return s.elapse(w, d) }) }

func (s *simulated) elapse(w world, d time.Duration) (worlds []world) {
	step := d
	if timer := w.server.Timer(); timer > 0 {
		step = min(d, timer)
	}
	if d == 0 {
		return []world{w}
	}
	for _, next := range s.apply(w, wire.Input{Op: wire.Elapse, Duration: step}) {
		worlds = append(worlds, s.elapse(next, d-step)...)
	}
	return worlds
}

// observe returns the answers that are possible, and goes on with the worlds that have the wanted one.
func (s *simulated) observe(who byte, wanted string) (possible []string) {
	for _, w := range s.worlds {
		possible = append(possible, w.answers[who])
	}
	if slices.Contains(possible, wanted) {
		s.worlds = slices.DeleteFunc(s.worlds, func(w world) bool { return w.answers[who] != wanted })
	}
	slices.Sort(possible)
	return slices.Compact(possible)
}

func (s *simulated) ask(sql string) string {
	s.send('A', sql)
	return s.worlds[0].answers['A']
}
