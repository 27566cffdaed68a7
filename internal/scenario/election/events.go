package election

import (
	"time"

	"github.com/locksim/locksim/internal/engine/world"
)

// event is something that happens in a schedule, as the checkers hear of it. Ticks are counted from the epoch.
type event interface{ isEvent() }

type (
	tickBegan struct {
		process int8
		tick    int64
	}
	tickSkipped struct{ tick int64 }
	tickFailed  struct{}
	alarmRaised struct{ tick int64 }
	crashed     struct{ process int8 }
	faultBegan  struct{ length time.Duration }
	// lateWrite is a late request that changed a server, so many ticks after the last in which faults strike.
	lateWrite struct{ ticksLate int16 }
	runEnded  struct{ lastTick int64 }
)

func (tickBegan) isEvent()   {}
func (tickSkipped) isEvent() {}
func (tickFailed) isEvent()  {}
func (alarmRaised) isEvent() {}
func (crashed) isEvent()     {}
func (faultBegan) isEvent()  {}
func (lateWrite) isEvent()   {}
func (runEnded) isEvent()    {}

// The notes of the world's events. A process says the first two, and the workload the others.
const (
	noteFailed uint8 = iota + 1
	noteFire
	noteLateWrite
	noteRunEnded
)

// decode returns nil for an event that means nothing to an election.
func decode(e world.Event) event {
	switch e.Kind {
	case world.Began:
		return tickBegan{e.Process, int64(e.Round)}
	case world.Skipped:
		return tickSkipped{int64(e.Round)}
	case world.Crashed:
		return crashed{e.Process}
	case world.Paused, world.Struck:
		return faultBegan{e.Length}
	}
	switch e.Note {
	case noteFailed:
		return tickFailed{}
	case noteFire:
		return alarmRaised{tick: e.Value}
	case noteLateWrite:
		return lateWrite{ticksLate: int16(e.Value)}
	case noteRunEnded:
		return runEnded{lastTick: e.Value}
	}
	return nil
}
