package process

import (
	"math"
	"net"

	"github.com/locksim/locksim/internal/engine/host"
)

// guest is a Process as the host sees it.
type guest struct{ p *Process }

func (g guest) Settle() bool       { return g.p.settle() }
func (g guest) Panicked(cause any) { g.p.notePanic(cause) }

func (g guest) Stop() {
	g.p.prepare()
	g.p.swapBindings(false)
	g.p.stop()
	g.p.swapBindings(true)
}

func (g guest) Abandon() (hadVariables bool) {
	g.p.swapBindings(true)
	g.p.mu.Lock()
	defer g.p.mu.Unlock()
	g.p.stopping = true
	return len(g.p.bindings) > 0
}

func (g guest) ReadRandom(b []byte) (int, error) {
	g.p.mu.Lock()
	defer g.p.mu.Unlock()
	return g.p.workers[g.p.workerIndex()].random.read(b)
}

func (g guest) Uint64() uint64 {
	g.p.rt.mathRand.usedV2.Store(true)
	g.p.mu.Lock()
	defer g.p.mu.Unlock()
	return g.p.workers[g.p.workerIndex()].random.uint64()
}

func (g guest) Select(ready int) int {
	g.p.mu.Lock()
	defer g.p.mu.Unlock()
	if g.p.stopping {
		return -1
	}
	n := len(g.p.out.ReadyCases)
	g.p.out.ReadyCases = append(g.p.out.ReadyCases, uint8(min(ready, math.MaxUint8)))
	switch {
	case g.p.cases == nil:
		return -1
	case n < len(g.p.cases):
		return int(g.p.cases[n])
	}
	return 0
}

// Number makes the process no longer interchangeable with the rest, as Name does.
func (g guest) Number() int {
	g.p.rt.learn(&g.p.rt.named)
	return g.p.index
}

func (g guest) Reach(address string) (net.Conn, error) {
	for server, service := range g.p.setup.Services {
		if listener, ok := service.(Listener); ok && listener.Listens(g.p, server, address) {
			return g.p.Dial(listener, server, address)
		}
	}
	return nil, nil
}

// OtherOrders lists the values of Variant.Order other than 0. Under plain go test there are none.
func OtherOrders() []int {
	if !host.Patched() {
		return nil
	}
	return []int{1, 2, 3}
}

// order gives the first three places of a map their turn to come first, and processes different ones,
// as when each takes a set of locks in an order of its own.
func (p *Process) order() host.Order {
	v := p.setup.Variant
	order := host.Order{ReverseTimers: v.Reverse}
	switch v.Order {
	case 1:
		order.MapStart, order.WakeFirst = 1, true
	case 2:
		order.MapStart = 2 - p.identity()%3
	case 3:
		order.MapStart, order.WakeFirst = p.identity(), true
	}
	return order
}
