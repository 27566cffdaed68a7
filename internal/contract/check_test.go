package contract_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/child"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

// The child's lock is chosen by this variable, as a pull request would change it.
const versionVariable = "LOCKSIM_TEST_VERSION"

func version() locksim.Lock {
	acquire := map[string]acquireFunc{
		"broken": watchLock(false), "mended": watchLock(true), "rewritten": plainLock,
	}[os.Getenv(versionVariable)]
	return locksim.Lock{Acquire: acquire, Processes: 2, Faults: onePause, Require: model.Unfenced()}
}

func TestSavedSchedules(t *testing.T) {
	if child.Inside() {
		locksim.Check(t, version())
		return
	}
	dir := t.TempDir()
	run := func(version string, wantPass bool, env ...string) string {
		t.Helper()
		output, passed := child.Test{Dir: dir, Env: append(env, versionVariable+"="+version)}.Run(t)
		if passed != wantPass {
			t.Fatalf("with the %s lock, passed is %v:\n%s", version, passed, output)
		}
		return output
	}
	output := run("broken", false, "LOCKSIM_SAVE=false")
	textcheck.Has(t, output, `deletes B's lock +\S*lock_test.go:\d+`, "What to do: ", `LOCKSIM_SAVE=1 go test -run '\^TestSavedSchedules\$'`)
	if !regexp.MustCompile(`the check failed\s+owner-release is violated`).MatchString(output) || strings.Contains(output, "no-overlap") {
		t.Errorf("want the story first, and only required properties:\n%s", output)
	}
	if written, _ := os.ReadDir(dir); len(written) > 0 {
		t.Fatalf("a file was written unasked: %v", written)
	}

	run("broken", false, "LOCKSIM_SAVE=1")
	path := regexp.MustCompile(`LOCKSIM_REPLAY='(.*?)'`).FindStringSubmatch(output)[1]
	saved, err := os.ReadFile(filepath.Join(dir, path))
	if err != nil {
		t.Fatal(err)
	}
	if output = run("broken", false); strings.Contains(output, "the check failed") {
		t.Errorf("the saved schedule was not replayed first:\n%s", output)
	}
	textcheck.Has(t, output, "saved schedule .* fails", "deletes B's lock")
	textcheck.Has(t, run("broken", false, "LOCKSIM_REPLAY="+path), "deletes B's lock")
	textcheck.Has(t, run("mended", true, "LOCKSIM_REPLAY="+path), "--- SKIP", "aborted", "nothing is proved")
	for _, name := range []string{"README.md", "readme.txt", "NOTES"} {
		if err := os.WriteFile(filepath.Join(dir, filepath.Dir(path), name), []byte("These came from an outage.\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	textcheck.Has(t, run("mended", true), "proved: .*owner-release")
	textcheck.Has(t, run("rewritten", true, "LOCKSIM_REPLAY="+path), `no longer fits the code at step \d+ \(line \d+\), "A runs WATCH"`)
	if output = run("rewritten", true); strings.Count(output, "you can delete them") != 1 || strings.Count(output, "\n") > 10 {
		t.Errorf("want a short pass that speaks once of the old schedules:\n%s", output)
	}

	damaged := strings.Replace(string(saved), "A begins", "A begs", 1)
	if err := os.WriteFile(filepath.Join(dir, path), []byte(damaged), 0o666); err != nil {
		t.Fatal(err)
	}
	textcheck.Has(t, run("mended", false), `owner-release-\w+.txt: line 10: "A begs" is not a step`)
}

func TestAVeryLongTestNameSavesAndReplays(t *testing.T) {
	t.Run(strings.Repeat("très long/", 500)+strings.Repeat("x", 300), func(t *testing.T) {
		if child.Inside() {
			locksim.Check(t, version())
			return
		}
		test := child.Test{Dir: t.TempDir(), Env: []string{"LOCKSIM_SAVE=true", versionVariable + "=broken"}}
		first, _ := test.Run(t)
		second, _ := test.Run(t)
		textcheck.Has(t, first+second, "Saved testdata", "the saved schedule .* fails")
	})
}

func TestEscapeCodesInErrorsAreShownAsText(t *testing.T) {
	const code = "\x1b]0;title\a\x1b[2J"
	fail := func(context.Context, *sim.Process, string, time.Duration) (*model.Lease, error) {
		return nil, errors.New(code)
	}
	for name, lock := range map[string]locksim.Lock{
		"error":  {Acquire: fail},
		"schema": {Acquire: fail, Database: simsql.MySQL("CREATE TABLE '" + code + "' nonsense")},
		"panic":  {Acquire: func(context.Context, *sim.Process, string, time.Duration) (*model.Lease, error) { panic(code) }},
		"query": {Database: simsql.MySQL(""), Acquire: func(ctx context.Context, p *sim.Process, _ string, _ time.Duration) (*model.Lease, error) {
			_, err := p.SQL().ExecContext(ctx, "CALL `"+code+"`()")
			return nil, err
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if child.Inside() {
				locksim.Check(t, lock)
			} else if output, _ := (child.Test{}).Run(t); strings.ContainsAny(output, "\x1b\a") || !strings.Contains(output, `\x1b[2J`) {
				t.Errorf("the output is %q", output)
			}
		})
	}
}

func TestAdviceForALockWithoutToken(t *testing.T) {
	if child.Inside() {
		locksim.Check(t, locksim.Lock{Acquire: plainLock, Processes: 2, Faults: onePause})
		return
	}
	output, passed := child.Test{}.Run(t)
	if passed {
		t.Error("the check passed")
	}
	textcheck.Has(t, output, `Lease\.Token.*model\.Unfenced\(\)`)
}

func TestAllowNotFound(t *testing.T) {
	locksim.Check(t, locksim.Lock{Acquire: plainLock, Require: model.Unfenced(), Search: locksim.Search{Random: 20, AllowNotFound: true}})
}

func TestDeterminism(t *testing.T) {
	runs := effort.Size(4, 100)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for name, lock := range map[string]locksim.Lock{
		"exhaustive": {Acquire: watchLock(false), Processes: 2, Faults: noFaults, Work: 45 * time.Second, Search: locksim.Search{Seed: 7}},
		"random":     {Acquire: extendingLock("return 1"), Faults: oneCrash, Work: time.Minute, Search: locksim.Search{Random: 10}},
	} {
		var first string
		for run := range runs {
			runtime.GOMAXPROCS([]int{1, 8}[run%2])
			r := locksim.Explore(t, lock)
			encoded, err := json.Marshal(r)
			if err != nil {
				t.Fatal(err)
			}
			if story := r.Story(model.NoOverlap); story == "" {
				t.Fatalf("%s: there is no story to compare\n%s", name, r)
			} else if got := story + r.String() + string(encoded); run == 0 {
				first = got
			} else if got != first {
				t.Fatalf("%s: run %d gives\n%s\nbut the first gave\n%s", name, run, got, first)
			}
		}
	}
}

func TestParallelChecks(t *testing.T) {
	for range 3 {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			expectViolated(t, locksim.Explore(t, locksim.Lock{Acquire: plainLock, Processes: 2, Faults: onePause}), ledgerProperties...)
		})
	}
}

func TestNothingOutlivesACheck(t *testing.T) {
	if !child.Inside() { // where no other test has goroutines
		if output, passed := (child.Test{}).Run(t); !passed {
			t.Error(output)
		}
		return
	}
	var started, cleaned atomic.Int64
	shared := redis.NewClient(&redis.Options{Addr: "127.0.0.1:0"})
	defer shared.Close()
	original, reader, resolver, debug, goroutines := shared, rand.Reader, net.DefaultResolver, os.Getenv("GODEBUG"), runtime.NumGoroutine()
	locksim.Check(t, locksim.Lock{Processes: 2, Require: model.Unfenced(), Faults: &sim.Faults{Crashes: 1, Pauses: 1},
		Acquire: locksim.Callback(func(ctx context.Context, p *sim.Process, key string, ttl time.Duration, job func(model.Lease)) error {
			started.Add(1)
			p.Cleanup(func() { cleaned.Add(1) })
			sim.Bind(p, &shared, p.Redis())
			value := rand.Text()
			if taken, err := shared.SetNX(ctx, key, value, ttl).Result(); !taken {
				return err
			}
			job(model.Lease{})
			return shared.Eval(ctx, dropScript, []string{key}, value).Err()
		})})
	if started.Load() != cleaned.Load() {
		t.Errorf("%d processes started, and %d were cleaned up", started.Load(), cleaned.Load())
	}
	if shared != original || rand.Reader != reader || net.DefaultResolver != resolver || os.Getenv("GODEBUG") != debug {
		t.Error("a global setting was not restored")
	}
	// A goroutine that has said that it is done may take a moment to go.
	for range 500 {
		if runtime.NumGoroutine() <= goroutines {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Errorf("there are %d goroutines, and were %d", runtime.NumGoroutine(), goroutines)
}

func TestGoRedisLogsNothingAsProcessesStop(t *testing.T) {
	if !child.Inside() { // whose standard error can be read, and whose goroutines really race
		if output, passed := (child.Test{Env: []string{"GOMAXPROCS=2"}}).Run(t); !passed || strings.Contains(output, "redis: ") {
			t.Error(output)
		}
		return
	}
	locksim.Explore(t, locksim.Lock{Search: locksim.Search{Random: 300}, Faults: &sim.Faults{Crashes: 3},
		Acquire: altered(plainLock, func(_ *sim.Process, _ string, l *model.Lease) {
			release := l.Release
			l.Release = func(ctx context.Context) error {
				go func() { _ = release(ctx) }()
				return nil
			}
		})})
}
