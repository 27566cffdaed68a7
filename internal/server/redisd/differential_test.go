package redisd

import (
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/testkit/realredis"
)

var sequences = flag.Int("sequences", 40, "generated sequences to compare with real Redis, for each family of commands")

const requestsPerSequence = 40

// TestAgainstRealRedis compares replies, and after each request also which keys it touched, as a
// WATCH sees that, and what every key holds.
func TestAgainstRealRedis(t *testing.T) {
	socket := realredis.Start(t)
	families := maps.Clone(templates)
	redis8 := dialReal(t, socket).isRedis8()
	if redis8 {
		families["strings"] = slices.Concat(families["strings"], redis8Templates)
	}
	var all []string
	for _, family := range slices.Sorted(maps.Keys(families)) {
		all = append(all, families[family]...)
	}
	families["all"] = all
	for family, own := range families {
		t.Run(family, func(t *testing.T) {
			p := &pair{world: newWorld(t), conns: map[byte]*realConn{}}
			for _, who := range []byte("ABCD") {
				p.conns[who] = dialReal(t, socket)
			}
			mix := slices.Concat(own, own, own, templates["keys"][:6], []string{"SET key text"})
			for seed := range uint64(*sequences) {
				p.reset()
				p.sequence(seed, &generator{Rand: rand.New(rand.NewPCG(seed, 0)), templates: mix, redis8: redis8, start: p.now.Unix()})
			}
			if p.skipped*5 > p.compared {
				t.Errorf("%d requests were skipped and only %d compared", p.skipped, p.compared)
			}
			t.Logf("%d requests compared, %d skipped", p.compared, p.skipped)
		})
	}
}

// pair is a simulated and a real server that are told the same things.
type pair struct {
	*world
	conns             map[byte]*realConn
	compared, skipped int
}

func (p *pair) reset() {
	p.do("restart")
	p.now = time.Now()
	for _, c := range p.conns {
		c.do(parse("DISCARD; UNWATCH; FLUSHALL")...)
	}
}

func (p *pair) sequence(seed uint64, g *generator) {
	for range requestsPerSequence {
		who, commands := byte('A'+g.IntN(2)), g.request()
		trial, err := p.server.Apply(wire.Input{Request: p.request(who, commands...).Request, Now: p.now})
		if err != nil || len(trial.Replies) == 0 { // refused, or it would block
			p.skipped++
			continue
		}
		p.compared++
		before := p.server.Entries()
		anyOrder := unordered(commands)
		for _, q := range p.server.(*state).session(sessionOf(who)).queue {
			anyOrder = anyOrder || unordered([]wire.Command{q.args})
		}
		for _, step := range []struct {
			who      byte
			commands []wire.Command
		}{
			{'C', []wire.Command{{"WATCH", g.pick(operands["key"])}}},
			{who, commands},
			{'C', parse("MULTI; EXEC")},
			{'D', dump(trial.Next)},
		} {
			got := p.apply(p.request(step.who, step.commands...)).Replies[0].Values
			want := p.conns[step.who].do(step.commands...)
			if !agree(arrayReply(got...), arrayReply(want...), anyOrder && step.who == who) {
				p.t.Errorf("seed %d: %q on %v\nthen %q\nsimulated %s\n     real %s",
					seed, commands, before, step.commands, exact(arrayReply(got...)), exact(arrayReply(want...)))
				return
			}
		}
	}
}

// dump returns the commands that show everything that a server is thought to hold.
func dump(s wire.Server) []wire.Command {
	commands := []wire.Command{{"DBSIZE"}}
	for _, r := range s.(*state).data {
		commands = append(commands, wire.Command{"TTL", r.key}, map[kind]wire.Command{
			kindString: {"GET", r.key},
			kindHash:   {"HGETALL", r.key},
			kindList:   {"LRANGE", r.key, "0", "-1"},
			kindSet:    append(wire.Command{"SMISMEMBER", r.key}, operands["member"]...),
			kindZSet:   {"ZRANGE", r.key, "0", "-1", "WITHSCORES"},
		}[r.value.kind])
	}
	return commands
}

// unordered reports whether a reply may hold a list whose order Redis does not define.
func unordered(commands []wire.Command) bool {
	return slices.ContainsFunc(slices.Concat(commands...), func(word string) bool {
		return slices.Contains([]string{"KEYS", "SMEMBERS", "SDIFF", "SINTER", "SUNION"}, word)
	})
}

func agree(a, b wire.Value, anyOrder bool) bool {
	if a.Kind != b.Kind {
		return false
	}
	switch a.Kind {
	case wire.Array:
		if anyOrder && !slices.ContainsFunc(a.Items, func(v wire.Value) bool { return v.Kind != wire.Bulk }) {
			byText := func(v, w wire.Value) int { return strings.Compare(v.Text, w.Text) }
			slices.SortFunc(a.Items, byText)
			slices.SortFunc(b.Items, byText)
		}
		return slices.EqualFunc(a.Items, b.Items, func(v, w wire.Value) bool { return agree(v, w, anyOrder) })
	case wire.Integer:
		// Only the real server's clock runs, so times may differ by a little: here, a minute.
		m, _ := strconv.ParseInt(a.Text, 10, 64)
		n, _ := strconv.ParseInt(b.Text, 10, 64)
		isTime := min(m, n) > slack/2 && max(m, n) < 1<<50
		return m == n || isTime && max(m-n, n-m) <= 60 || isTime && m >= slack*1000 && max(m-n, n-m) <= 60_000
	}
	return a.Text == b.Text
}
