package scenario

import (
	"maps"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/process"
)

// SetLengths decides how long faults last, unless the user has: the usual lengths, and those that
// the code has taught, up to the longest that fits in a run.
func (p *Prepared) SetLengths(longest time.Duration, usual []time.Duration, learned ...time.Duration) {
	p.Covers = func(time.Duration) bool { return true }
	if p.fixedLengths {
		return
	}
	lengths := slices.Clone(usual)
	// A length that lies only just past an expiry does for it, and so does one that was left out.
	p.Covers = func(expiry time.Duration) bool {
		past := func(length time.Duration) bool { return expiry < length && length <= JustPast(expiry) }
		return slices.ContainsFunc(lengths, past) || slices.ContainsFunc(p.Bounds.TooLong, func(d Duration) bool { return past(time.Duration(d)) })
	}
	p.Bounds.TooLong = nil
	for _, expiry := range slices.Backward(slices.Sorted(slices.Values(learned))) {
		// A record lives through its last millisecond, which is no part of the time that it was given.
		length := JustPast(expiry.Round(time.Millisecond))
		if given := expiry.Truncate(10 * time.Millisecond); expiry-given <= time.Millisecond {
			length = JustPast(given)
		}
		switch {
		case expiry <= 0 || p.Covers(expiry):
		case length > longest:
			p.Bounds.TooLong = append(p.Bounds.TooLong, Duration(length))
		default:
			lengths = append(lengths, length)
		}
	}
	p.useLengths(lengths)
}

// LearnedExpiries lists the lives of the records that the code has been seen to write.
func (b Bench) LearnedExpiries() []time.Duration {
	return slices.Concat(slices.Collect(maps.Values(b.Expiries))...)
}

func (p *Prepared) useLengths(lengths []time.Duration) {
	p.World.Lengths, p.Bounds.Lengths = nil, nil
	for _, length := range lengths {
		p.World.Lengths = append(p.World.Lengths, max(process.Resolution, length.Round(process.Resolution)))
	}
	slices.Sort(p.World.Lengths)
	p.World.Lengths = slices.Compact(p.World.Lengths)
	for _, length := range p.World.Lengths {
		p.Bounds.Lengths = append(p.Bounds.Lengths, Duration(length))
	}
}

// Longest is the greatest of the lengths.
func (p *Prepared) Longest() time.Duration { return slices.Max(p.World.Lengths) }

// MostFaults is what the length of a run must allow for. It is no less than the default's, so that the
// passes of a check run the very same processes.
func (p *Prepared) MostFaults() int { return max(2, p.World.Budget.Total) }

// Patience is enough for a job to wait for all the others and outlast every fault, and for a client
// to use up its timeouts. Turn is the longest that one job or fault takes.
func (p *Prepared) Patience(turn time.Duration) time.Duration {
	const timeouts, most = 2 * time.Minute, 365 * 24 * time.Hour
	w := &p.World
	turns := min(time.Duration(w.Processes*w.Workers*w.Rounds+p.MostFaults()+2), most/turn)
	return turns*turn + timeouts
}

// KeepPatience raises the prepared scenario's patience to that of the scenario as it was written, which is prepared first. A pass
// with fewer jobs or faults must not take a slow job for one that never ends. It can then also reuse the same histories.
func (b Bench) KeepPatience(p *Prepared) {
	first, _ := probe.Once(b.Prober, "patience", func() (time.Duration, error) { return p.World.Patience, nil })
	p.World.Patience = max(p.World.Patience, first)
}
