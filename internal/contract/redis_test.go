package contract_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// neverFails explores jobs that must not get an error that begins with the prefix.
func neverFails(t *testing.T, prefix string, faults sim.Faults, job func(context.Context, *sim.Process) error) *locksim.Report {
	return locksim.Explore(t, locksim.Program{Processes: 2, Faults: &faults,
		Run: func(ctx context.Context, p *sim.Process) error {
			if err := job(ctx, p); err != nil && strings.HasPrefix(err.Error(), prefix) {
				p.Effect(prefix)
			}
			return nil
		},
		Invariants: []locksim.Invariant{{Name: "never", Holds: func(_ context.Context, _ *sim.Process, effects []string) error {
			if len(effects) > 0 {
				return errors.New(effects[0])
			}
			return nil
		}}}})
}

func TestRedisHasOnlyTheScriptsThatItWasSent(t *testing.T) {
	script := redis.NewScript("-- count\nreturn redis.call('incr', 'n')")
	run := func(ctx context.Context, c *redis.Client) error { return script.Run(ctx, c, nil).Err() }
	load := func(ctx context.Context, c *redis.Client) error { return script.Load(ctx, c).Err() }
	byDigest := func(ctx context.Context, c *redis.Client) error { return script.EvalSha(ctx, c, nil).Err() }
	pipelined := func(ctx context.Context, c *redis.Client) error {
		_, err := c.Pipelined(ctx, func(pipe redis.Pipeliner) error { return script.Run(ctx, pipe, nil).Err() })
		return err
	}
	flush := func(ctx context.Context, c *redis.Client) error { return c.ScriptFlush(ctx).Err() }
	type calls = []func(context.Context, *redis.Client) error
	for name, c := range map[string]struct {
		calls  calls
		faults sim.Faults
		want   model.Verdict
	}{
		"Run falls back on EVAL":        {calls{run}, sim.Faults{Restarts: 1}, model.Proved},
		"in a pipeline it cannot":       {calls{pipelined, run}, sim.Faults{}, model.Violated},
		"an EVAL leaves the script":     {calls{run, pipelined}, sim.Faults{}, model.Proved},
		"so does SCRIPT LOAD":           {calls{load, byDigest}, sim.Faults{}, model.Proved},
		"a restart forgets it":          {calls{load, byDigest}, sim.Faults{Restarts: 1}, model.Violated},
		"so does an outage":             {calls{load, byDigest, byDigest, byDigest}, sim.Faults{Outages: 1}, model.Violated},
		"and the other process's flush": {calls{flush, load, byDigest}, sim.Faults{}, model.Violated},
	} {
		r := neverFails(t, "NOSCRIPT", c.faults, func(ctx context.Context, p *sim.Process) error {
			for _, call := range c.calls {
				if err := call(ctx, p.Redis()); redis.HasErrorPrefix(err, "NOSCRIPT") {
					return err
				}
				time.Sleep(time.Second)
			}
			return nil
		})
		if got := r.Verdict("never"); got != c.want || got == model.Violated && !strings.Contains(r.Story("never"), "EVALSHA") {
			t.Errorf("%s: got %s, want %s\n%s", name, got, c.want, r.Story("never"))
		}
	}
}

func TestRedisRefusesOnlyWrites(t *testing.T) {
	for want, args := range map[model.Verdict][]any{model.Violated: {"incr", "n"}, model.Proved: {"get", "n"}} {
		r := neverFails(t, "OOM", sim.Faults{Refusals: 1}, func(ctx context.Context, p *sim.Process) error {
			c := p.Redis()
			c.Incr(ctx, "jobs")
			return c.Do(ctx, args...).Err()
		})
		if r.Verdict("never") != want {
			t.Errorf("%s: want %s\n%s", args, want, r)
		}
	}
}

func TestFieldsFromAMapGetAVerdict(t *testing.T) {
	fields := map[string]any{"status": "paid", "amount": 12, "currency": "EUR"}
	r := neverFails(t, "ERR", sim.Faults{LostReplies: 1}, func(ctx context.Context, p *sim.Process) error {
		c := p.Redis()
		return errors.Join(c.HSet(ctx, "order", fields).Err(), c.MSet(ctx, fields).Err())
	})
	if r.Verdict("never") != model.Proved {
		t.Error(r)
	}
}
