package store

import (
	"errors"
	"fmt"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
)

const blockingAdvice = "a handler is one atomic step, and must return at once. For a request that waits for a change, use store.Wait"

// Ticks are counted, and not time, so that a stop in a debugger or a suspended machine does not look like a hang.
const (
	tick     = 100 * time.Millisecond
	maxTicks = 50
)

// supervise runs code of the model. It returns an error if that panics, ends its goroutine or does not return.
func supervise(run func() error) error {
	done := make(chan error, 1)
	go func() {
		err := errors.New("it ended its goroutine, as t.Fatal does: return an error instead")
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("it panicked%s: %v", process.CalledAt(), cause)
			}
			done <- err
		}()
		err = run()
	}()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for range maxTicks {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
		}
	}
	return fmt.Errorf("it blocks or loops, and has not returned after %v: %s", maxTicks*tick, blockingAdvice)
}
