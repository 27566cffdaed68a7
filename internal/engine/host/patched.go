package host

import (
	"cmp"
	_ "embed" // for HooksSource
	"fmt"
	"net"
	"runtime"
	"sync"
	"testing/synctest"
	_ "unsafe" // for linkname
)

// PatchedCommand runs tests with the patched standard library.
const PatchedCommand = "locksim test"

// HooksSource is the text of hooks.go, for the patch.
//
//go:embed hooks.go
var HooksSource string

// attach gives the caller's bubble its hooks. Go's own runtime has no such variable, and it is then nil.
//
//go:linkname attach runtime.locksimAttach2
var attach func(*locksimHooks)

// Patched reports whether the program was built with the patched standard library.
func Patched() bool { return attach != nil }

func (b *Bubble) attachHooks() {
	if !Patched() {
		return
	}
	pools := new(ownPools)
	b.hooks = &locksimHooks{
		Uint64:     b.guest.Uint64,
		Hostname:   func() string { return fmt.Sprintf("host-%c", 'a'+b.guest.Number()) },
		Getpid:     b.pid,
		Dial:       b.dial,
		RealSocket: func() error { return b.h.refuse("a real socket") },
		Panic:      b.guest.Panicked,
		PoolGet:    pools.get,
		PoolPut:    pools.put,
		MapWrite:   b.cacheWrites.note,
		Select:     b.selectCase,
		MapRandom:  uint64(b.order.MapStart),
		WakeFirst:  b.order.WakeFirst,
	}
	attach(b.hooks)
}

// detachHooks lets package testing, which ends the bubble, wait for its own mutexes as it usually does.
func (b *Bubble) detachHooks() {
	if b.hooks != nil {
		attach(nil)
	}
}

// pid is the same in every process if a client library asks, which only tells the server who is connecting.
// The processes then stay interchangeable, as they are under plain go test.
func (b *Bubble) pid() int {
	const shared = 1000
	var pc [1]uintptr
	runtime.Callers(3, pc[:]) // above this function is os.Getpid
	if (Stack{pc[0]}).frames()[0].isPlumbing() {
		return shared
	}
	return shared + 1 + b.guest.Number()
}

// plumbingSelects says for the address of each select that has had several ready cases whether it is in plumbing.
var plumbingSelects sync.Map

// selectCase leaves the selects of client libraries to Go, as under plain go test.
func (b *Bubble) selectCase(ready int) int {
	var pc [1]uintptr
	runtime.Callers(4, pc[:]) // above this function are the patch's and the runtime's selectgo
	isPlumbing, known := plumbingSelects.Load(pc[0])
	if !known {
		isPlumbing = Stack{pc[0]}.frames()[0].isPlumbing()
		plumbingSelects.Store(pc[0], isPlumbing)
	}
	if isPlumbing.(bool) {
		return -1
	}
	return b.guest.Select(ready)
}

func (b *Bubble) dial(network, address string) (any, error) {
	var conn net.Conn
	var err error
	if network == "tcp" || network == "tcp4" || network == "tcp6" {
		conn, err = b.guest.Reach(address)
	}
	if conn != nil {
		return conn, nil
	}
	if err == nil {
		err = b.h.refuse(fmt.Sprintf("the network to dial %s, where the scenario has no simulated server,", cmp.Or(address, network)))
	}
	return nil, err
}

// awaitMutexesHeldOutside gives another test the chance to release a mutex, such as a logger's, that a
// goroutine of the bubble has begun to wait for. The patched runtime counts that goroutine as blocked.
func (b *Bubble) awaitMutexesHeldOutside() {
	for b.hooks != nil && b.hooks.MutexWaits > 0 {
		b.hooks.MutexWaits = 0
		b.h.schedule.rests.Add(1)
		runtime.Gosched()
		synctest.Wait()
	}
}

// ownPools holds what one process has put into each sync.Pool.
type ownPools struct {
	mu     sync.Mutex
	values map[any][]any // by *sync.Pool
}

func (p *ownPools) get(pool any) any {
	p.mu.Lock()
	defer p.mu.Unlock()
	values := p.values[pool]
	if len(values) == 0 {
		return nil
	}
	p.values[pool] = values[:len(values)-1]
	return values[len(values)-1]
}

func (p *ownPools) put(pool, value any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.values == nil {
		p.values = map[any][]any{}
	}
	p.values[pool] = append(p.values[pool], value)
}
