package libraries_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/examples/libraries"
	"github.com/locksim/locksim/internal/testkit/doctest"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

const page = "docs/findings.md"

var subjects = []struct {
	name string
	lock locksim.Lock
}{
	{"redislock", locksim.Lock{Acquire: libraries.Redislock}},
	{"redislock retrying", locksim.Lock{Acquire: libraries.RedislockRetrying}},
	// The work outlasts the TTL, so that it depends on the refresh.
	{"redislock refreshing", locksim.Lock{Acquire: libraries.RedislockRefreshing, Work: 40 * time.Second}},
	{"redsync", locksim.Lock{Acquire: libraries.Redsync}},
	{"redsync retrying", locksim.Lock{Acquire: libraries.RedsyncRetrying}},
	{"redsync on 3 servers", locksim.Lock{Acquire: libraries.Redsync, Servers: 3}},
}

type properties = []model.Property

var (
	ledger  = properties{model.ExclusiveAccess, model.NoStaleWrite, model.NoLostUpdate}
	orphan  = properties{model.NoOrphan}
	overlap = properties{model.NoOverlap}
	stalled = slices.Concat(ledger, overlap)
	keyLost = slices.Concat(properties{model.LeaseExclusion}, ledger, overlap)
)

// Every property that a condition does not list must be proved.
var conditions = []struct {
	name     string
	faults   sim.Faults
	skip     []string
	violated properties
	except   map[string]properties // by subject
}{
	{name: "none"},
	{name: "crash", faults: sim.Faults{Crashes: 1}},
	{name: "lost reply", faults: sim.Faults{LostReplies: 1}},
	{name: "late request", faults: sim.Faults{LateRequests: 1}, violated: orphan,
		except: map[string]properties{"redsync retrying": slices.Concat(keyLost, orphan)}},
	{name: "failed call", faults: sim.Faults{FailedCalls: 1}, violated: orphan},
	{name: "partition", faults: sim.Faults{Partitions: 1}, violated: orphan,
		// Refresh retries past the key's expiry.
		except: map[string]properties{"redislock refreshing": slices.Concat(overlap, orphan)}},
	{name: "pause", faults: sim.Faults{Pauses: 1}, violated: stalled},
	{name: "restart", faults: sim.Faults{Restarts: 1}, violated: keyLost},
	{name: "failover", faults: sim.Faults{Failovers: 1}, violated: slices.Concat(keyLost, orphan)},
	{name: "clock jump", faults: sim.Faults{ClockJumps: 1}, violated: keyLost},
	// These are the default's passes that have no pause, which would hide what else breaks the ledger.
	{name: "other passes", faults: *sim.DefaultFaults(), skip: []string{"faults", "rounds", "chance"}, violated: orphan,
		except: map[string]properties{"redislock refreshing": slices.Concat(overlap, orphan)}},
	{name: "default", faults: *sim.DefaultFaults(), violated: slices.Concat(stalled, orphan),
		// A late Obtain brings a stalled holder's key back, and Refresh then succeeds.
		except: map[string]properties{"redsync retrying": slices.Concat(keyLost, orphan), "redislock refreshing": slices.Concat(keyLost, orphan)}},
}

func TestVerdicts(t *testing.T) {
	reports := map[[2]string]*locksim.Report{}
	for _, s := range subjects {
		for _, c := range conditions {
			t.Run(s.name+"/"+c.name, func(t *testing.T) {
				if c.name != "pause" {
					effort.Long(t)
				}
				s.lock.Faults, s.lock.Search.Skip = &c.faults, c.skip
				r := locksim.Explore(t, s.lock)
				reports[[2]string{s.name, c.name}] = r
				violated, excepted := c.except[s.name]
				if !excepted {
					violated = c.violated
				}
				for _, p := range model.LockProperties() {
					want := model.Proved
					if slices.Contains(violated, p) {
						want = model.Violated
					}
					if got := r.Verdict(p); got != want {
						t.Errorf("%s is %s, want %s\n%s%s", p, got, want, r, r.Story(p))
					}
				}
			})
		}
	}
	if t.Failed() || len(reports) < len(subjects)*len(conditions) {
		return // the page needs every cell
	}
	doctest.Block(t, page, "verdicts", table(reports))
	doctest.File(t, "examples/libraries/testdata/pause.txt", reports[[2]string{"redislock", "pause"}].Story(model.NoLostUpdate))
	doctest.Block(t, page, "redsync", doctest.Fence(reports[[2]string{"redsync retrying", "late request"}].Story(model.LeaseExclusion)))
	doctest.File(t, "examples/libraries/testdata/revived.txt", reports[[2]string{"redislock refreshing", "default"}].Story(model.LeaseExclusion))
	doctest.File(t, "examples/libraries/testdata/restart.txt", reports[[2]string{"redsync on 3 servers", "restart"}].Story(model.LeaseExclusion))
}

func TestRedsyncWithAValueForEachTry(t *testing.T) {
	locksim.Check(t, locksim.Lock{Acquire: libraries.RedsyncRetryingAfresh, Faults: &sim.Faults{LateRequests: 1}, Require: model.Unfenced()})
}

func table(reports map[[2]string]*locksim.Report) string {
	var b strings.Builder
	b.WriteString("| fault |")
	for _, s := range subjects {
		fmt.Fprintf(&b, " %s |", s.name)
	}
	b.WriteString("\n|" + strings.Repeat(" --- |", len(subjects)+1))
	for _, c := range conditions {
		fmt.Fprintf(&b, "\n| %s |", c.name)
		for _, s := range subjects {
			fmt.Fprintf(&b, " %s |", cell(reports[[2]string{s.name, c.name}]))
		}
	}
	return b.String()
}

func cell(r *locksim.Report) string {
	var names []string
	for _, p := range model.LockProperties() {
		name := string(p)
		if slices.Contains(ledger, p) {
			name = "ledger"
		}
		if !p.Advisory() && r.Verdict(p) != model.Proved && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return string(model.Proved)
	}
	return "**" + strings.Join(names, ", ") + "**"
}

func TestPageHasVersions(t *testing.T) {
	versions, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "- `{{.Path}}` {{.Version}}",
		"github.com/bsm/redislock", "github.com/go-redsync/redsync/v4", "github.com/redis/go-redis/v9").Output()
	if err != nil {
		t.Fatal(err)
	}
	doctest.Block(t, page, "versions", string(versions))
}
