package contract_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// quorumLock asks all servers at once. Votes says what the answer of the server with some index counts for.
func quorumLock(votes func(server int, granted bool, err error) int) acquireFunc {
	onAll := func(p *sim.Process, do func(server int)) {
		var all sync.WaitGroup
		for i := range p.Addrs() {
			all.Go(func() { do(i) })
		}
		all.Wait()
	}
	return func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
		clients, owner, start := p.RedisAll(), rand.Text(), time.Now()
		counted := make([]int, len(clients))
		onAll(p, func(i int) {
			granted, err := clients[i].SetNX(ctx, key, owner, ttl).Result()
			counted[i] = votes(i, granted, err)
		})
		release := func(ctx context.Context) error {
			const ifMine = `return redis.call("GET", KEYS[1]) == ARGV[1] and redis.call("DEL", KEYS[1])`
			onAll(p, func(i int) { clients[i].Eval(ctx, ifMine, []string{key}, owner) })
			return nil
		}
		sum := 0
		for _, n := range counted {
			sum += n
		}
		if sum <= len(clients)/2 || time.Since(start) > ttl/3 {
			return nil, errors.Join(errors.New("no majority"), release(ctx))
		}
		return &model.Lease{Release: release}, nil
	}
}

// votesIf counts a grant, and also an error of the servers that lenient picks.
func votesIf(lenient func(server int) bool) func(int, bool, error) int {
	return func(server int, granted bool, err error) int {
		if granted || err != nil && lenient(server) {
			return 1
		}
		return 0
	}
}

func TestServersAreInterchangeableOnlyIfTheCodeTreatsThemAlike(t *testing.T) {
	for name, c := range map[string]struct {
		lenient func(server int) bool
		want    model.Verdict
		alike   bool
	}{
		"sound":                           {func(int) bool { return false }, model.Proved, true},
		"any error is a grant":            {func(int) bool { return true }, model.Violated, true},
		"the first's error is a grant":    {func(server int) bool { return server == 0 }, model.Violated, false},
		"the last one's error is a grant": {func(server int) bool { return server == 2 }, model.Violated, false},
	} {
		r := locksim.Explore(t, locksim.Lock{Acquire: quorumLock(votesIf(c.lenient)), Servers: 3, Lengths: []time.Duration{time.Second}, Faults: oneFailedCall})
		if r.Verdict(model.LeaseExclusion) != c.want || strings.Contains(r.String(), "treats servers of one kind alike") != c.alike {
			t.Errorf("%s: want %s, and servers alike to be %v:\n%s", name, c.want, c.alike, r)
		}
	}
}

func TestInterchangeableServersHideNoViolation(t *testing.T) {
	for i, faults := range []sim.Faults{{Restarts: 1}, {Crashes: 1}, {LateRequests: 1}, {Partitions: 1}, {Refusals: 1}, {Disconnects: 1}, {Pauses: 1}} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			b := explored(t, locksim.Lock{Acquire: quorumLock(votesIf(func(int) bool { return i%2 == 0 })), Servers: max(2, effort.Size(3-i, 3-i%2)), Faults: &faults,
				Lengths: []time.Duration{31 * time.Second}})
			if !b.outcome.Reductions.Twins {
				t.Fatal("the servers were not taken to be interchangeable")
			}
			b.expectSame(t, b.unreducedSearch(t))
		})
	}
}
