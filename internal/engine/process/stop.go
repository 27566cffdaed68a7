package process

import (
	"fmt"
	"slices"
	"time"
)

// stop takes the process down from wherever it is. Its goroutines first get errors and the chance
// to return as they would in production; only then are their contexts and clients taken away.
func (p *Process) stop() {
	p.mu.Lock()
	p.stopping = true
	for _, e := range p.ends {
		e.signal()
	}
	p.mu.Unlock()
	// A loop that ignores its context can be ended only while its commands still reach a connection.
	// That is slower, so it is waited for once a goroutine has been lost for want of it.
	if p.rt.leaks > 0 {
		p.awaitRound(p.setup.Patience)
	} else {
		p.awaitRound(0)
	}
	p.cancel()
	p.awaitRound(p.setup.Patience)
	p.settle() // a client may log that it is closed while a call is on its way out
	p.ownCachedClients()
	p.runCleanups()
	p.closeClients()
	if p.settle(); !p.bubble.Dormant() {
		p.bubble.RunUntil(time.Now().Add(p.setup.Patience), false) // for those that are asleep; the clock stops when this returns
	}
}

func (p *Process) awaitRound(longest time.Duration) {
	busy := func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.out = Output{}
		return p.running > 0
	}
	if !busy() {
		return
	}
	p.settle()
	for deadline := time.Now().Add(longest); busy() && !p.bubble.Dormant() && time.Now().Before(deadline); {
		p.bubble.RunUntil(deadline, true)
	}
}

func (p *Process) runCleanups() {
	p.mu.Lock()
	cleanups := p.cleanups
	p.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		// One that panics or never returns must not take the controller with it.
		go func() {
			defer func() {
				if cause := recover(); cause != nil {
					p.rt.host.Fail(fmt.Errorf("a function given to p.Cleanup panicked: %v%s", cause, CalledAt()))
				}
			}()
			cleanup()
		}()
		p.settle()
	}
}
