package store

import (
	"hash/crc64"
	"strings"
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
}

// never is how far off a deadline or a timeout must be to count as none.
const never = 100 * 365 * 24 * time.Hour

// instant leaves out the microseconds by which a clock moves within one instant.
func instant(now time.Time) time.Time { return now.Truncate(process.Resolution) }

func date(data *snapshot, now time.Time, absolute bool) dated {
	d := dated{data, instant(now), absolute}
	if len(data.times) == 0 || absolute && d.untilDeadline(data.times) == 0 {
		d.present = time.Time{}
	}
	return d
}

func (d dated) after(length time.Duration) dated {
	if d.present.IsZero() {
		return d
	}
	return date(d.snapshot, d.present.Add(length), d.absolute)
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

// untilDeadline is how long it is until the next of the times has passed, or 0. Handlers differ on whether
// something has expired at the very time of its expiry, so it counts to a millisecond later.
func (d dated) untilDeadline(times []time.Time) (next time.Duration) {
	if d.present.IsZero() {
		return 0
	}
	for _, t := range times {
		next = sooner(next, instant(t).Add(time.Millisecond).Sub(d.present))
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

var hashTable = crc64.MakeTable(crc64.ECMA)

// otherClocks returns how far ahead and how far behind those two clocks are: any part of a year, by the input.
func otherClocks(in input) [2]time.Duration {
	const year = 365 * 24 * time.Hour
	b := key.Builder(strings.Join(in.cmd, " "))
	in.data.addTo(&b, instant(in.now))
	hash := crc64.Checksum(b, hashTable)
	part := func(hash uint64) time.Duration {
		return time.Duration(hash % uint64(year)).Truncate(process.Resolution)
	}
	return [2]time.Duration{part(hash), -part(^hash)}
}

// isRelative reports whether the handler does the same on other clocks.
func (s *Server[S]) isRelative(first sample) (again result, same bool, err error) {
	for i, offset := range otherClocks(first.input) {
		in := first.input
		in.data, in.now = in.data.shifted(offset), in.now.Add(offset)
		if again, err = s.call(in, i == 0); err != nil || again.fingerprint(in) != first.want {
			return again, false, err
		}
	}
	return again, true, nil
}
