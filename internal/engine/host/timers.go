package host

import (
	"cmp"
	"slices"
	"testing/synctest"
	"time"
)

// The runtime fires timers that fall due together all at once, in a random order. So the controller
// steps from timer to timer, holds back all but one of those that tie, and lets each take its full
// effect before the next. The clock stands still meanwhile.

// pendingTimer has all that tells it from another in the same way on every replay.
type pendingTimer struct {
	timer       *runtimeTimer
	when, since int64 // since is when the controller first saw it set for that time
	period      int64
	code        uintptr
	hasChannel  bool
}

// compareTimers puts the earlier first, then the one that has waited longer, and then deadlines before ticks.
func compareTimers(a, b pendingTimer) int {
	order := cmp.Or(cmp.Compare(a.when, b.when), cmp.Compare(a.since, b.since), cmp.Compare(a.period, b.period), cmp.Compare(b.code, a.code))
	switch {
	case order != 0 || a.hasChannel == b.hasChannel:
		return order
	case a.hasChannel:
		return -1
	}
	return 1
}

// Timers is the controller's view of its bubble's timers. Bubble.Wait brings it up to date.
type Timers struct {
	tied           bool
	heap           *timerHeap // nil if it cannot be read
	pending, spare []pendingTimer
}

// look brings the view up to date. Every other goroutine must be blocked.
func (ts *Timers) look() {
	if ts.heap == nil {
		return
	}
	now, known := time.Now().UnixNano(), ts.pending
	ts.pending, ts.spare = ts.spare[:0], known
	for _, entry := range ts.heap.entries {
		t := entry.timer
		if !t.pending() {
			continue
		}
		a := pendingTimer{t, t.when, now, t.period, t.code(), t.hasChannel}
		if i := slices.IndexFunc(known, func(k pendingTimer) bool { return k.timer == t && k.when == t.when }); i >= 0 {
			a.since = known[i].since
		}
		ts.pending = append(ts.pending, a)
	}
}

// Dormant reports whether it is certain that nothing will happen until the process is told something.
func (ts *Timers) Dormant() bool { return ts.heap != nil && len(ts.pending) == 0 }

// next returns the time of the first timer, or limit if there is none before, and how many are due then.
func (ts *Timers) next(limit int64) (when int64, count int) {
	when = limit
	for _, a := range ts.pending {
		if a.when < when {
			when, count = a.when, 0
		}
		if a.when == when {
			count++
		}
	}
	return when, count
}

// holdBack leaves the first of the timers that are due at a time, and returns the others in their
// order. Those that nothing tells apart share a turn.
func (ts *Timers) holdBack(when int64, reverse bool) (held []pendingTimer) {
	held = slices.DeleteFunc(slices.Clone(ts.pending), func(a pendingTimer) bool { return a.when != when })
	slices.SortFunc(held, compareTimers)
	if reverse {
		slices.Reverse(held)
	}
	_, held = nextTurn(held)
	for _, a := range held {
		a.timer.move(when + 1)
	}
	return held
}

func nextTurn(timers []pendingTimer) (turn, rest []pendingTimer) {
	n := 1
	for n < len(timers) && compareTimers(timers[0], timers[n]) == 0 {
		n++
	}
	return timers[:n], timers[n:]
}

// stagger is longer than a few replies take, and too short for the world to see.
const stagger = int64(time.Microsecond)

// release fires the timers that were held back until just after now, and reports whether there is output.
func (b *Bubble) release(held []pendingTimer, now int64) (output bool) {
	several := len(held) > 1
	for late := stagger; len(held) > 0; late += stagger {
		var turn []pendingTimer
		turn, held = nextTurn(held)
		for _, a := range turn {
			switch t := a.timer; {
			case t.when != now+1: // an earlier one's goroutine has stopped or reset it
			case several && !t.pending():
				// Its goroutine is busy with an earlier one, and must not come back to two ready cases.
				t.move(now + late)
			default:
				t.move(now)
			}
		}
		output = b.guest.Settle()
	}
	return output
}

// RunUntil lets the clock run to t, or only until there is output. Every other goroutine is blocked
// before and after.
func (b *Bubble) RunUntil(t time.Time, orOutput bool) {
	for limit := t.UnixNano(); time.Now().UnixNano() < limit; {
		when, count := b.next(limit)
		var held []pendingTimer
		if count > 1 {
			synctest.Wait() // the runtime may still be at work on the heap after the last sleep
			held = b.holdBack(when, b.order.ReverseTimers)
		}
		output := b.sleep(time.Duration(when-time.Now().UnixNano()), count > 0)
		if len(held) > 0 {
			output = b.release(held, when)
			b.tied = true
		}
		if output && orOutput {
			return
		}
	}
}

// FreezeUntil lets the clock run to t while no timer fires, as in a process that has been stopped. Those
// that are overdue then fire in the order of their times, and a ticker keeps to its original times.
func (b *Bubble) FreezeUntil(t time.Time) {
	end := t.UnixNano()
	overdue := slices.DeleteFunc(slices.Clone(b.pending), func(a pendingTimer) bool { return a.when > end })
	if len(overdue) == 0 || !time.Now().Before(t) {
		return
	}
	slices.SortFunc(overdue, compareTimers)
	synctest.Wait() // as in RunUntil
	for _, a := range overdue {
		a.timer.move(end + 1)
	}
	time.Sleep(time.Until(t))
	synctest.Wait()
	b.release(overdue, end)
	for _, a := range overdue {
		if a.period > 0 && a.timer.when == end+a.period {
			a.timer.move(end + a.period - (end-a.when)%a.period)
		}
	}
	b.guest.Settle()
}

// sleep reports whether there is output. If the timers cannot be seen, it ends at the first sign of any.
func (b *Bubble) sleep(d time.Duration, timerDue bool) (output bool) {
	if b.heap != nil {
		time.Sleep(d)
		return timerDue && b.guest.Settle()
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-b.activity:
	}
	return b.guest.Settle()
}

// Tied reports whether timers have fallen due together, so that Order.ReverseTimers may make a difference.
func (ts *Timers) Tied() bool { return ts.tied }

// MayFireBy reports whether a timer is due by t, or that is not known.
func (ts *Timers) MayFireBy(t time.Time) bool {
	_, due := ts.next(t.UnixNano())
	return due > 0 || ts.heap == nil
}

// A sleep is timed by the monotonic clock, so it can end before the wall clock has reached the time that it
// was meant for. A bubble has only one clock. Ending just any sleep early would make time.Since too short,
// which never happens in production. So it is done only to a sleep that was worked out from the wall clock.
// That shows: a process's clock is some nanoseconds off every whole millisecond, and so is the end of any
// sleep for a fixed length, while a sleep until the next minute ends exactly on one.

// wallClockSleep returns the first such timer that has more than early to go, or nil.
func (ts *Timers) wallClockSleep(early time.Duration) (first *pendingTimer) {
	const whole = int64(time.Millisecond)
	soonest := time.Now().Add(early).UnixNano()
	for i := range ts.pending {
		t := &ts.pending[i]
		if t.when%whole == 0 && t.since%whole != 0 && t.period == 0 && t.when > soonest && (first == nil || compareTimers(*t, *first) < 0) {
			first = t
		}
	}
	return first
}

// CanWakeEarly reports whether WakeEarly would change anything.
func (ts *Timers) CanWakeEarly(by time.Duration) bool { return ts.wallClockSleep(by) != nil }

// WakeEarly makes the next sleep until a time on the wall clock end sooner.
func (ts *Timers) WakeEarly(by time.Duration) {
	if t := ts.wallClockSleep(by); t != nil {
		synctest.Wait() // as in RunUntil
		t.when -= int64(by)
		t.timer.move(t.when)
	}
}
