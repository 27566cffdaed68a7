package bench

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/examples/bench/handwritten"
	"github.com/locksim/locksim/examples/libraries"
	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

var chosen = flag.String("workload", "", "the row of BenchmarkCheck that TestWorkload runs")

// workload is a test as a user would write it.
type workload struct {
	name  string
	test  func(*testing.T)
	fails bool // with a story, as it should
}

// schedules is how many a random search runs.
const schedules = 2000

func workloads() []workload {
	all := firstStories()
	check := func(name string, s locksim.Scenario) {
		all = append(all, workload{name: name, test: func(t *testing.T) { locksim.Check(t, s) }})
	}
	unfenced := func(l locksim.Lock) locksim.Lock {
		l.Require = model.Unfenced()
		return l
	}
	const wait = 5 * time.Second
	for n := 3; n <= 5; n++ {
		check(fmt.Sprint("crash-pause-", n), locksim.Lock{Acquire: counterLock, Processes: n, Faults: &sim.Faults{Crashes: 1, Pauses: 1}})
	}
	check("one-attempt", locksim.Lock{Acquire: counterLock})
	check("plain-lock-on-redis", unfenced(lockOnRedis()))
	check("plain-lock-on-store", unfenced(lockOnStore()))
	check("fixed-lock", locksim.Lock{Acquire: fixedLock})
	check("polling", unfenced(locksim.Lock{Acquire: pollingLock(100 * time.Millisecond), Deadline: wait}))
	check("polling-10x", unfenced(locksim.Lock{Acquire: pollingLock(10 * time.Millisecond), Deadline: wait}))
	check("polling-until-it-wins", unfenced(locksim.Lock{Acquire: pollingLock(100 * time.Millisecond)}))
	check("jitter", unfenced(locksim.Lock{Acquire: jitteringLock}))
	check("watchdog", unfenced(locksim.Lock{Acquire: renewingLock}))
	check("redsync-3", unfenced(locksim.Lock{Acquire: libraries.Redsync, Servers: 3}))
	check("workers", locksim.Lock{Acquire: counterLock, Processes: 1, Workers: 2})
	check("four-faults", locksim.Lock{Acquire: counterLock, Faults: &sim.Faults{Crashes: 1, Pauses: 1, LostReplies: 1, LateRequests: 1}})
	check("two-rounds", locksim.Lock{Acquire: counterLock, Processes: 2, Rounds: 2})
	check("election", subject("fixed/election-tick-row"))
	check("program", subject("fixed/settlement"))
	check("leader", subject("fixed/leader"))
	check("random-tenth", locksim.Lock{Acquire: counterLock, Search: locksim.Search{Random: schedules / 10, AllowNotFound: true}})
	check("random", locksim.Lock{Acquire: counterLock, Search: locksim.Search{Random: schedules, AllowNotFound: true}})
	return append(all,
		workload{name: "failing", fails: true, test: func(t *testing.T) {
			locksim.Check(t, unfenced(locksim.Lock{Acquire: blindPollingLock, Deadline: wait}))
		}},
		workload{name: "redsync", test: func(t *testing.T) {
			r := locksim.Explore(t, locksim.Lock{Acquire: libraries.RedsyncRetrying})
			if t.Log(r); r.Verdict(model.NoDeadlock) == model.NotFound {
				t.Error("the search was cut short")
			}
		}},
		workload{name: "handwritten", test: func(t *testing.T) {
			if _, violated := handwritten.Search(t.Context(), t, handwritten.Fixed, schedules, 1); len(violated) > 0 {
				t.Error("the fixed lock violates", violated)
			}
		}})
}

// subject has its default faults.
func subject(name string) locksim.Scenario {
	s, err := catalog.Find(name)
	if err != nil {
		panic(err)
	}
	return s.Public(catalog.Row{})
}

func TestWorkload(t *testing.T) {
	if *chosen == "" {
		t.Skip("BenchmarkCheck runs this, with -workload")
	}
	all := workloads()
	at := slices.IndexFunc(all, func(w workload) bool { return w.name == *chosen })
	if at < 0 {
		t.Fatalf("no workload is named %q", *chosen)
	}
	all[at].test(t)
}
