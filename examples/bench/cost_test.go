//go:build unix

package bench

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"
)

// root is that of the repository.
var root, _ = filepath.Abs("../..")

// cost adds up what some programs used.
type cost struct {
	wall, cpu time.Duration
	peakMB    float64
	states    float64 // of one search, if it says
}

func (c *cost) run(b *testing.B, dir, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(b.Context(), program, args...)
	cmd.Dir = dir
	start := time.Now()
	out, err := cmd.CombinedOutput()
	if state := cmd.ProcessState; state != nil {
		peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
		if runtime.GOOS == "darwin" { // which counts bytes, where the others count kilobytes
			peak /= 1024
		}
		c.wall, c.cpu, c.peakMB = c.wall+time.Since(start), c.cpu+state.UserTime()+state.SystemTime(), max(c.peakMB, peak)
	}
	return out, err
}

func (c *cost) mustRun(b *testing.B, dir, program string, args ...string) []byte {
	b.Helper()
	out, err := c.run(b, dir, program, args...)
	if err != nil {
		b.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
	return out
}

// measure is the loop of every benchmark here. Without Spin, it reports no multiple of S.
func measure(b *testing.B, work func(*cost)) {
	s := unit(b)
	var c cost
	for b.Loop() {
		work(&c)
	}
	b.ReportMetric(c.cpu.Seconds()/float64(b.N), "cpu-s/op")
	b.ReportMetric(c.peakMB, "peak-MB")
	if s > 0 {
		b.ReportMetric(c.wall.Seconds()/float64(b.N)/s.Seconds(), "S/op")
	}
	if c.states > 0 {
		b.ReportMetric(c.states, "states")
	}
}
