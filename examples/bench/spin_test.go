//go:build unix

package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkSpin is to be compared with BenchmarkCheck/crash-pause. Spin's time includes the build of
// its verifier, so add BenchmarkBuild/after-an-edit to locksim's, or else compare with search-s/op.
func BenchmarkSpin(b *testing.B) {
	if !haveSpin() {
		b.Skip("this needs spin and gcc")
	}
	for processes := 3; processes <= 5; processes++ {
		b.Run(fmt.Sprint("crash-pause-", processes), func(b *testing.B) {
			var search time.Duration
			measure(b, func(c *cost) { search += spin(b, c, processes) })
			b.ReportMetric(search.Seconds()/float64(b.N), "search-s/op")
		})
	}
}

func haveSpin() bool {
	_, spinErr := exec.LookPath("spin")
	_, gccErr := exec.LookPath("gcc")
	return spinErr == nil && gccErr == nil
}

var measuredUnit time.Duration

// unit returns S, or 0 if Spin is not installed. It is the best of three, since a slow first run would flatter every row.
func unit(b *testing.B) time.Duration {
	if measuredUnit == 0 && haveSpin() {
		var runs [3]cost
		for i := range runs {
			spin(b, &runs[i], 3)
		}
		measuredUnit = min(runs[0].wall, runs[1].wall, runs[2].wall)
	}
	return measuredUnit
}

var (
	// Large counts have an exponent.
	spinProved   = regexp.MustCompile(`(?s)errors: 0\n.*?(\S+) states, stored`)
	spinCutShort = regexp.MustCompile(`too small|not completed`)
)

// spin takes the model of the fixed lock to its proof, and returns how long the search alone took.
func spin(b *testing.B, c *cost, processes int) time.Duration {
	dir := b.TempDir()
	flags := strings.Fields(fmt.Sprintf("-DN=%d -DATOMIC -DOWNER -DFENCE -DREADS -DPAUSE -DCRASH -DWATCH=PROMISED -a", processes))
	c.mustRun(b, dir, "spin", append(flags, filepath.Join(root, "testdata", "oracle", "lock.pml"))...)
	c.mustRun(b, dir, "gcc", "-O2", "-DSAFETY", "-DNOREDUCE", "-o", "pan", "pan.c")
	built := c.wall
	out := c.mustRun(b, dir, "./pan", "-n", "-m1000", "-w24", "-N", "promised")
	proved := spinProved.FindSubmatch(out)
	if proved == nil || spinCutShort.Match(out) {
		b.Fatalf("Spin proved nothing:\n%s", out)
	}
	c.states, _ = strconv.ParseFloat(string(proved[1]), 64)
	return c.wall - built
}
