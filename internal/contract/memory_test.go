package contract_test

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/output/reporter"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

var anythingGoes = []locksim.Invariant{{Name: "anything", Holds: func(context.Context, *sim.Process, []string) error { return nil }}}

func TestLargeValuesAreRefused(t *testing.T) {
	large := strings.Repeat("x", 20<<20)
	for name, c := range map[string]struct {
		run  func(context.Context, *sim.Process) error
		want string
	}{
		"sent to Redis": {func(ctx context.Context, p *sim.Process) error {
			return p.Redis().Set(ctx, "k", large, 0).Err()
		}, "takes 20.0 MB, but the limit is 2 MB"},
		"sent to MySQL": {func(ctx context.Context, p *sim.Process) error {
			_, err := p.SQL().ExecContext(ctx, "INSERT INTO t VALUES (1, ?)", large[:3<<20])
			return err
		}, "but the limit is 2 MB"},
		"returned by a script": {func(ctx context.Context, p *sim.Process) error {
			return p.Redis().Eval(ctx, "return string.rep('x', 9e6)", nil).Err()
		}, "a reply takes 8.6 MB"},
		"stored by a script": {func(ctx context.Context, p *sim.Process) error {
			return p.Redis().Eval(ctx, "return redis.call('set', 'k', string.rep('x', 9e6))", nil).Err()
		}, "the data in redis takes 8.6 MB, but the limit is 4 MB"},
	} {
		program := locksim.Program{Database: simsql.MySQL("CREATE TABLE t (id INT PRIMARY KEY, body LONGTEXT)"), Run: c.run, Invariants: anythingGoes}
		if _, err := reporter.Explore(t.Context(), t, scenario.Of(program), reporter.Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got the error %v, want %q", name, err, c.want)
		}
	}
}

func TestTheMemoryLimitCountsValues(t *testing.T) {
	effort.Long(t)
	value := strings.Repeat("x", 1<<20)
	program := locksim.Program{Processes: 3, Invariants: anythingGoes, Run: func(ctx context.Context, p *sim.Process) error {
		for i := range 4 {
			p.Redis().RPush(ctx, "log", p.Name()+strconv.Itoa(i))
			p.Redis().Set(ctx, "k", value, 0)
		}
		return nil
	}}
	first, second := locksim.Explore(t, program).String(), locksim.Explore(t, program).String()
	if !strings.Contains(first, "outgrew its memory") || first != second {
		t.Errorf("want the memory limit, at the same state in both runs:\n%s\n%s", first, second)
	}
}
