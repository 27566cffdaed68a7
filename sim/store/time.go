package store

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/process"
)

// Most models go only by how much time has passed: a row that expires in 30 s behaves alike at noon and at midnight.
// The search is several times smaller if it may take two such states for one. So the times in a state count from the
// present, for as long as every request is seen to do the same on two other clocks. Once one does not, as when it
// tells its caller the time or stores a time that it was sent, the state's times are absolute from then on.

// dated is a snapshot at some moment.
type dated struct {
	*snapshot
	// present is that moment, on the clock by which the snapshot's times were written. It is zero if it does not matter.
	present  time.Time
	absolute bool
	// deadlines are those of the times that lay ahead when they were written, and have yet to pass.
	deadlines []time.Time
}

// never is how far off a deadline or a timeout must be to count as none.
const never = 100 * 365 * 24 * time.Hour

// instant leaves out the microseconds by which a clock moves within one instant.
func instant(now time.Time) time.Time { return now.Truncate(process.Resolution) }

// replacedBy returns data as that of the moment now, which is by the clock of data.
func (d dated) replacedBy(data *snapshot, now time.Time, absolute bool) dated {
	next := dated{snapshot: data, present: instant(now), absolute: absolute}
	for _, t := range data.times {
		ahead := instant(t).Sub(next.present)
		if ahead > 0 || slices.ContainsFunc(d.deadlines, func(old time.Time) bool { return instant(old).Sub(d.present) == ahead }) {
			next.deadlines = append(next.deadlines, t)
		}
	}
	return next.after(0)
}

func (d dated) after(length time.Duration) dated {
	if d.present.IsZero() {
		return d
	}
	d.present = d.present.Add(length)
	d.deadlines = slices.DeleteFunc(slices.Clone(d.deadlines), func(t time.Time) bool { return d.until(t) <= 0 })
	if len(d.times) == 0 || d.absolute && len(d.deadlines) == 0 {
		d.present = time.Time{}
	}
	return d
}

// at returns the snapshot as a handler must see it when the clock reads now.
func (d dated) at(now time.Time) *snapshot {
	if d.absolute || d.present.IsZero() {
		return d.snapshot
	}
	return d.shifted(instant(now).Sub(d.present))
}

func (d dated) addTo(b *key.Builder) {
	d.snapshot.addTo(b, d.present)
	b.Int(len(d.deadlines))
	for _, t := range d.deadlines {
		key.Ints(b, d.until(t))
	}
	if b.Bools(d.absolute); d.absolute {
		key.Ints(b, d.present.Unix(), int64(d.present.Nanosecond()))
	}
}

func (d dated) equal(other dated) bool {
	var a, b key.Builder
	d.addTo(&a)
	other.addTo(&b)
	return string(a) == string(b)
}

// until is how long it is until a deadline has passed. Handlers differ on whether something has expired at the
// very time of its expiry, so it counts to a millisecond later.
func (d dated) until(deadline time.Time) time.Duration {
	return instant(deadline).Add(time.Millisecond).Sub(d.present)
}

// untilDeadline is how long it is until the next deadline among the times has passed, or 0.
func (d dated) untilDeadline(times []time.Time) (next time.Duration) {
	for _, t := range d.deadlines {
		if slices.ContainsFunc(times, t.Equal) {
			next = sooner(next, d.until(t))
		}
	}
	return next
}

// sooner takes 0 for never.
func sooner(next, other time.Duration) time.Duration {
	if other > 0 && other < never && (next == 0 || other < next) {
		return other
	}
	return next
}

// digest is the same for inputs that differ only in their clocks.
func (in input) digest() digest {
	var b key.Builder
	b.Strings(in.cmd)
	key.Ints(&b, in.waited, in.now.Sub(instant(in.now)))
	in.data.addTo(&b, instant(in.now))
	return sha256.Sum256(b)
}

type digest = [sha256.Size]byte

// isRelative reports whether the handler does the same on a clock that is ahead and on one that is behind, each by
// any part of a year. Unique says that its error was one and the same each time.
func (s *Server[S]) isRelative(first sample, answer error) (unique, same bool, err error) {
	const year = 365 * 24 * time.Hour
	hash := first.digest()
	both := sha256.Sum256(append(hash[:], first.want...))
	if unique, known := s.samples.findRelative(both); known {
		return unique, true, nil
	}
	var again result
	for i, direction := range []time.Duration{1, -1} {
		offset := direction * time.Duration(binary.BigEndian.Uint64(hash[8*i:])%uint64(year)).Truncate(process.Resolution)
		in := first.input
		in.data, in.now = in.data.shifted(offset), in.now.Add(offset)
		if again, err = s.call(in, i == 0); err != nil || again.fingerprint(in) != first.want {
			return false, false, err
		}
	}
	unique = identical(answer, again.err)
	s.samples.noteRelative(both, unique)
	return unique, true, nil
}
