package store

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/wire"
)

// snapshot is a model's state in a form that never changes.
//
// In its value, a nil is a Nil and a number or a string is a Bulk. A struct, a slice or a map is an Array, and so is
// what a pointer or an interface holds. A pointer or a map that has come up before is an Integer, which says which it was.
// A time is a Status, which stands for the next of the times. The zero time, and a time in a map's key, is a Bulk.
type snapshot struct {
	value     wire.Value
	shape     string // the key of the value
	times     []time.Time
	unordered bool     // it has a map with several entries
	records   []record // once a story or a scenario has asked for them
}

func (s *snapshot) equal(other *snapshot) bool {
	return s.shape == other.shape && slices.EqualFunc(s.times, other.times, time.Time.Equal)
}

// addTo adds the snapshot to a key, with its times counted from this one.
func (s *snapshot) addTo(b *key.Builder, from time.Time) {
	b.String(s.shape)
	for _, t := range s.times {
		distance := time.Unix(t.Unix()-from.Unix(), int64(t.Nanosecond()-from.Nanosecond())) // a Duration ends at 292 years
		key.Ints(b, distance.Unix(), int64(distance.Nanosecond()))
	}
}

func (s *snapshot) shifted(by time.Duration) *snapshot {
	moved := &snapshot{value: s.value, shape: s.shape, times: make([]time.Time, len(s.times)), unordered: s.unordered}
	for i, t := range s.times {
		moved.times[i] = t.Add(by)
	}
	return moved
}
