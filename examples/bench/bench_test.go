//go:build unix

package bench

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func BenchmarkCheck(b *testing.B) {
	for _, w := range workloads() {
		b.Run(w.name, func(b *testing.B) {
			timeTest(b, ".", os.Args[0], "TestWorkload", w.fails, "-workload", w.name)
		})
	}
}

// patchedBuild returns the tests of a package as locksim test builds them.
func patchedBuild(b *testing.B, dir string) (program string) {
	command, program := filepath.Join(b.TempDir(), "locksim"), filepath.Join(b.TempDir(), "test")
	new(cost).mustRun(b, root, "go", "build", "-o", command, "./cmd/locksim")
	new(cost).mustRun(b, dir, command, "test", "-c", "-o", program)
	return program
}

// BenchmarkPatched is to be compared with the rows of BenchmarkCheck.
func BenchmarkPatched(b *testing.B) {
	program := patchedBuild(b, ".")
	for _, name := range []string{"one-attempt", "polling", "jitter", "watchdog", "leader", "redsync"} {
		b.Run(name, func(b *testing.B) { timeTest(b, ".", program, "TestWorkload", false, "-workload", name) })
	}
}

// BenchmarkQueue shows how the search of asynq's server grows.
func BenchmarkQueue(b *testing.B) {
	dir := filepath.Join(root, "examples", "events")
	program := patchedBuild(b, dir)
	b.Setenv("LOCKSIM_RELEASE", "1")
	for _, test := range []string{"TestAsynqServer/1s", "TestAsynqServer/6s", "TestTwoAsynqServers"} {
		b.Run(strings.TrimPrefix(test, "Test"), func(b *testing.B) { timeTest(b, dir, program, test, false) })
	}
}

// BenchmarkServer times tests of other packages, whose clients this module does not link.
func BenchmarkServer(b *testing.B) {
	for _, row := range []struct{ name, dir, test string }{
		{"mysql-row", "sim/simsql", "TestBenchRowLease"},
		{"postgres-row", "sim/simpg", "TestBenchRowLease"},
		{"postgres-advisory", "sim/simpg", "TestBenchAdvisoryLock"},
		{"postgres-start", "sim/simpg", "TestBenchStart"},
		{"postgres-watchdog-job", "sim/simpg", "TestBenchWatchdogJob"},
		{"client-go", "examples/kubernetes", "TestDefaults"},
		{"etcd", "sim/simetcd", "TestBenchEtcd"},
	} {
		b.Run(row.name, func(b *testing.B) {
			dir, program := filepath.Join(root, row.dir), filepath.Join(b.TempDir(), "test")
			new(cost).mustRun(b, dir, "go", "test", "-c", "-o", program)
			b.Setenv("LOCKSIM_RELEASE", "1")
			if strings.HasPrefix(row.name, "postgres") { // the first run fills the cache of parsed SQL
				new(cost).mustRun(b, dir, program, "-test.run", "^"+row.test+"$")
			}
			timeTest(b, dir, program, row.test, false)
		})
	}
}

var searchedStates = regexp.MustCompile(`(\d+) states`)

// timeTest runs one test of a compiled program. A Check passes only if its search was complete.
func timeTest(b *testing.B, dir, program, test string, fails bool, flags ...string) {
	want := regexp.MustCompile(`(?m)^ *--- PASS: ` + test)
	if fails {
		want = regexp.MustCompile(` is violated: `)
	}
	measure(b, func(c *cost) {
		out, err := c.run(b, dir, program, append(flags, "-test.v", "-test.run", "^"+strings.ReplaceAll(test, "/", "$/^")+"$")...)
		if !want.Match(out) {
			b.Fatalf("%v, and the output does not match %s:\n%s", err, want, out)
		}
		if counts := searchedStates.FindAllSubmatch(out, -1); counts != nil {
			c.states, _ = strconv.ParseFloat(string(counts[len(counts)-1][1]), 64)
		}
	})
}

func BenchmarkFirstScreen(b *testing.B) {
	program := filepath.Join(b.TempDir(), "locksim")
	new(cost).mustRun(b, root, "go", "build", "-o", program, "./cmd/locksim")
	measure(b, func(c *cost) { c.mustRun(b, root, program) })
}

// BenchmarkBuild is go test on a lock's package, with no test to run. That leaves out the information for
// debuggers, as every go test does. With -c, which keeps it, the link takes three times as long.
func BenchmarkBuild(b *testing.B) {
	dir := filepath.Join(root, "examples", "walkthrough")
	build := func(b *testing.B, c *cost, flags ...string) {
		c.mustRun(b, dir, "go", append([]string{"test", "-count=1", "-run", "^$"}, flags...)...)
	}
	b.Run("after-an-edit", func(b *testing.B) {
		build(b, new(cost))
		measure(b, func(c *cost) { build(b, c, "-overlay", edit(b, filepath.Join(dir, "lock.go"))) })
	})
	b.Run("after-an-edit-without-its-test", func(b *testing.B) { // what the lock's own package takes, which does not import locksim
		measure(b, func(c *cost) { c.mustRun(b, dir, "go", "build", "-overlay", edit(b, filepath.Join(dir, "lock.go"))) })
	})
	b.Run("empty-cache", func(b *testing.B) {
		measure(b, func(c *cost) {
			b.Setenv("GOCACHE", b.TempDir())
			build(b, c)
		})
	})
}

// edit returns an overlay in which the file has changed. That leaves the checkout alone.
func edit(b *testing.B, file string) (overlay string) {
	overlay, edited := filepath.Join(b.TempDir(), "overlay.json"), filepath.Join(b.TempDir(), "edited.go")
	source, readErr := os.ReadFile(file)
	replacements, marshalErr := json.Marshal(map[string]map[string]string{"Replace": {file: edited}})
	if err := errors.Join(readErr, marshalErr,
		os.WriteFile(edited, fmt.Appendf(source, "\nconst Edit = %q\n", rand.Text()), 0o666),
		os.WriteFile(overlay, replacements, 0o666)); err != nil {
		b.Fatal(err)
	}
	return overlay
}
