package process

import (
	"bytes"
	"math"
	"runtime"
)

// NeverRepeat is for tests that count what their code does.
func (rt *Runtime) NeverRepeat() { rt.repeats.spent = math.MaxInt32 }

// AwaitStale returns once a goroutine of an aborted check has been halted on its way to a random value.
func AwaitStale() {
	for dump := make([]byte, 1<<20); !bytes.Contains(dump[:runtime.Stack(dump, true)], []byte("host.haltIfStale")); {
		runtime.Gosched()
	}
}
