package shipped

import (
	"context"
	"time"
)

// RunOnWaking is the bug of robfig/cron 94. The scheduler sleeps until a slot, runs the job, and works
// out the next slot from the wall clock. If the sleep ended a little early, that is the same slot again.
func RunOnWaking(ctx context.Context, slots int, run func(slot time.Time)) {
	for range slots {
		slot := nextSlot()
		if !sleep(ctx, time.Until(slot)) {
			return
		}
		run(slot)
	}
}

// RunOnceDue repairs [RunOnWaking]: it sleeps again until the wall clock has reached the slot.
func RunOnceDue(ctx context.Context, slots int, run func(slot time.Time)) {
	for range slots {
		slot := nextSlot()
		for time.Now().Before(slot) {
			if !sleep(ctx, time.Until(slot)) {
				return
			}
		}
		run(slot)
	}
}

func nextSlot() time.Time { return time.Now().Truncate(time.Minute).Add(time.Minute) }
