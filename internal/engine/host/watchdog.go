package host

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"time"
)

// The watchdog is a goroutine that keeps giving way to the others. On one core it therefore runs as soon
// as they cannot, and costs nothing before. If by then the bubble has not come to rest, one of its
// goroutines waits for something outside the simulation, and a goroutine dump shows what.
//
// A slow machine must not look like a hang. So code that computes is measured in processor time, and
// code that waits by how often it was seen waiting.

const (
	maxSpin      = 5 * time.Second // of processor time
	lookInterval = 100 * time.Millisecond
	// A goroutine may wait this many intervals for the operating system, and a tenth as many for a mutex or a channel.
	maxLooks = 300
)

func (h *Host) startWatchdog() (stop func()) {
	h.schedule.wakeWatchdog = make(chan struct{}, 1)
	done, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-done:
				return
			case <-h.schedule.wakeWatchdog:
			}
			if err := h.watchRun(); err != nil {
				h.Abort(err)
				return
			}
		}
	}()
	return func() {
		close(done)
		<-stopped
	}
}

// watchRun returns when no code under test is running, or with the reason to give up on it.
func (h *Host) watchRun() error {
	s := &h.schedule
	var (
		rests        uint64
		turns, looks int // since the bubble was last at rest
		nextDump     int
		cpuBefore    time.Duration
		firstTurn    int64
	)
	for ; s.watched.Load(); runtime.Gosched() {
		if now := s.rests.Load(); now != rests {
			rests, turns, looks, nextDump, firstTurn = now, 0, 0, 2, nanotime() // one turn may be the scheduler's own fairness
			continue
		}
		if turns++; turns == 2 {
			cpuBefore = cpuTime()
		}
		spins := turns > 2 && !h.patient && cpuTime()-cpuBefore > maxSpin
		if turns < nextDump && !spins {
			continue
		}
		// Code that switches goroutines often or calls runtime.Gosched, as gRPC does, gives it turns too. A dump is slow, and would
		// only show that code running. Gosched changes the order of goroutines, unless the runtime is patched.
		busy := time.Duration(nanotime()-firstTurn) < interruptedAfter && othersCanRun()
		if !busy || !Patched() {
			s.interrupted.Store(true)
		}
		if busy {
			continue
		}
		all := busyBubble()
		awake := slices.DeleteFunc(slices.Clone(all), goroutine.letsTimePass)
		if i := slices.IndexFunc(awake, goroutine.usesSocket); i >= 0 {
			return realSocket("a real socket", whereWaiting(awake[i], all))
		}
		if i := slices.IndexFunc(awake, goroutine.computes); i >= 0 {
			if spins {
				return fmt.Errorf("a goroutine spins%s without sleeping or waiting for a reply, so virtual time cannot pass. "+
					"Give its loop a time.Sleep", At(whereWaiting(awake[i], all)))
			}
			nextDump = 2 * turns
			continue
		}
		if looks >= maxLooks && len(awake) > 0 && !h.patient {
			return describeHang(awake[0], all)
		}
		if s.sleep(rests) {
			if looks++; !slices.ContainsFunc(awake, goroutine.waitsForSystem) {
				looks += 9
			}
		}
		cpuBefore = cpuTime() // what other tests used meanwhile does not count
	}
	return nil
}

func othersCanRun() bool {
	runnable := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(runnable)
	return runnable[0].Value.Uint64() > 0
}

// sleep reports whether a whole interval has passed. It ends when the next run begins.
func (s *schedule) sleep(rests uint64) bool {
	timer := time.NewTimer(lookInterval)
	defer timer.Stop()
	for s.rests.Load() == rests && s.watched.Load() {
		select {
		case <-timer.C:
			return true
		case <-s.wakeWatchdog:
		}
	}
	return false
}

const socketMethods = "net.(*netFD)."

func (g goroutine) letsTimePass() bool { return strings.Contains(g.state, "(durable)") }
func (g goroutine) computes() bool {
	return strings.HasPrefix(g.state, "run") || g.state == "preempted"
}
func (g goroutine) usesSocket() bool { return g.calls(socketMethods) }

func (g goroutine) waitsForSystem() bool {
	return !strings.HasPrefix(g.state, "sync.") && !strings.HasPrefix(g.state, "chan ") && g.state != "select"
}

// whereWaiting names the goroutine's line. For a goroutine of a client library that is the library's
// line, and then the lines at which the user's code waits.
func whereWaiting(g goroutine, bubble []goroutine) string {
	frames := g.frames()
	own := source(frames)
	if slices.ContainsFunc(frames, frame.isUsers) {
		return own
	}
	if i := slices.IndexFunc(frames, func(f frame) bool { return !f.isRuntime() }); own == "" && i >= 0 {
		own = frames[i].String()
	}
	if others := sourcesOf(bubble); others != "" && others != own {
		return own + ", for the code at " + others
	}
	return own
}

func describeHang(g goroutine, bubble []goroutine) error {
	where := At(whereWaiting(g, bubble))
	if strings.Contains(g.state, "Mutex") {
		return fmt.Errorf("a goroutine hangs on a mutex%s. Under go test, virtual time stops while a goroutine waits for a mutex. "+
			"Use a channel with room for one value in its place, or run this code with %s", where, PatchedCommand)
	}
	return fmt.Errorf("a goroutine hangs%s (%s) on something outside the simulation, such as a channel or a context that was "+
		"made before the check. Make it inside the function that the scenario calls, and use the context that you are given there", where, g.state)
}
