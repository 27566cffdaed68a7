package patch

import (
	"strings"

	"github.com/locksim/locksim/internal/engine/host"
)

// edit replaces a text that occurs exactly once, in the one of these files that has it. Releases of Go
// move code between files. In the replacement, @ stands for the original text.
type edit struct {
	files     string // separated by spaces
	old, with string
}

// edits change nothing for a goroutine outside a simulated process, except the two that fix the hash keys.
var edits = []edit{
	// Each bubble can have hooks.
	{"runtime/synctest.go", "type synctestBubble struct {", "@ locksim *locksimHooks; locksimController *g"},

	// Time passes while a goroutine waits for a mutex, as it does while one waits for a sync.Cond.
	{"runtime/sema.go", "\t// Harder case:\n", "if h := LocksimHooks(); h != nil && reason.isMutexWait() { h.MutexWaits++; reason = waitReasonSyncCondWait }; @"},

	// Goroutines that wake run in a fixed order, even under the race detector.
	{"runtime/proc.go", "if randomizeScheduler && next && randn(2) == 0 {",
		"if b := gp.bubble; b != nil && b.locksim != nil { next = next && !b.locksim.WakeFirst } else @"},

	// One that gives way goes to the end of that order, and not to the global queue, from which it would come back at any time.
	{"runtime/proc.go", "func Gosched() {", "@ if gp := getg(); LocksimHooks() != nil && gp != gp.bubble.locksimController { goyield(); return }"},

	// A select with several ready cases asks which to take.
	{"runtime/select.go", "\tlockorder = lockorder[:norder]\n", "locksimSelect(scases, nsends, pollorder); @"},

	// A panic that nothing recovers ends only its goroutine.
	{"runtime/panic.go", "\t// ran out of deferred calls - old-school panic now\n",
		"if h := LocksimHooks(); h != nil { h.Panic(e); runningPanicDefers.Add(-1); gp._panic = nil; goexit1() }; @"},

	// The order of a map follows from the hash keys, and from what rand returns: compiled code calls it for
	// each new map. So rand is constant in a process, and its other callers get the original under another name.
	{"runtime/alg.go internal/runtime/maps/runtime_alg.go", "hashkey[i] = uintptr(bootstrapRand())", "hashkey[i] = uintptr(uint64(i+1) * 0x9e3779b97f4a7c15)"},
	{"runtime/alg.go internal/runtime/maps/runtime_alg.go", "\tkey[i] = bootstrapRand()", "\tkey[i] = uint64(i+1) * 0x9e3779b97f4a7c15"},
	{"runtime/rand.go", "//go:linkname rand\nfunc rand() uint64 {", "//go:linkname locksimRand\nfunc locksimRand() uint64 {"},
	{"runtime/rand.go", "uint64(uint32(rand())) * uint64(n)", "uint64(uint32(locksimRand())) * uint64(n)"},
	{"runtime/rand.go", "func legacy_fastrand() uint32 {\n\treturn uint32(rand())", "func legacy_fastrand() uint32 {\n\treturn uint32(locksimRand())"},
	{"runtime/rand.go", "func legacy_fastrand64() uint64 {\n\treturn rand()", "func legacy_fastrand64() uint64 {\n\treturn locksimRand()"},
	{"hash/maphash/maphash_runtime.go hash/maphash/maphash.go", linkToRand, linkToOriginalRand},
	{"math/rand/rand.go", linkToRand, linkToOriginalRand},
	{"os/tempfile.go", linkToRand, linkToOriginalRand},

	// A process tells of its writes to maps that it has not made. Their seeds show which those are, and so it leaves them as they are.
	{"internal/runtime/maps/runtime_faststr.go", "func runtime_mapassign_faststr(typ *abi.MapType, m *Map, key string) unsafe.Pointer {",
		"@ if m != nil && locksimShared(m.seed) { locksimWrite(&typ.Type, unsafe.Pointer(m), key) }"},
	{"internal/runtime/maps/map.go", "\tif m.used == 0 {\n\t\t// Reset the hash seed", "\tif m.used == 0 && !locksimShared(m.seed) {\n\t\t// Reset the hash seed"},

	// Each process has its own random numbers, host name, process ID and pools.
	{"math/rand/v2/rand.go", "func (runtimeSource) Uint64() uint64 {", "@ if h := hooks(); h != nil { return h.Uint64() }"},
	{"os/sys.go", "func Hostname() (name string, err error) {", "@ if h := hooks(); h != nil { return h.Hostname(), nil }"},
	{"os/exec.go", "func Getpid() int {", "@ if h := hooks(); h != nil { return h.Getpid() };"},
	{"sync/pool.go", "func (p *Pool) Put(x any) {", "@ if h := hooks(); h != nil && x != nil { h.PoolPut(p, x); return }"},
	{"sync/pool.go", "func (p *Pool) Get() any {", "@ if h := hooks(); h != nil { x := h.PoolGet(p); if x == nil && p.New != nil { x = p.New() }; return x }"},

	// A dial reaches a simulated server. A host name is its own address, for clients that look it up and then dial.
	{"net/dial.go", "func (d *Dialer) DialContext(ctx context.Context, network, address string) (Conn, error) {",
		"@ if h := hooks(); h != nil { if ctx.Err() != nil { return nil, &OpError{Op: \"dial\", Net: network, Err: mapErr(ctx.Err())} }; " +
			"c, err := h.Dial(network, address); conn, _ := c.(Conn); return conn, err }"},
	{"net/lookup.go", "func (r *Resolver) LookupHost(ctx context.Context, host string) (addrs []string, err error) {",
		"@ if hooks() != nil && host != \"\" { return []string{host}, nil }"},
	{"net/lookup.go", "func (r *Resolver) lookupIPAddr(ctx context.Context, network, host string) ([]IPAddr, error) {",
		"@ if hooks() != nil && host != \"\" && ParseIP(host) == nil { return []IPAddr{{IP: IPv4(192, 0, 2, 1)}}, nil }"},

	// Idle connections must not pass from one process to the next, so each uses its own copy of an HTTP transport.
	{"net/http/transport.go", "func (t *Transport) roundTrip(req *Request) (_ *Response, err error) {", "@ t = t.ofProcess()"},

	// No real socket is opened, read or written.
	{"net/sock_posix.go", "\ts, err := sysSocket(family, sotype, proto)\n", "if h := hooks(); h != nil { return nil, h.RealSocket() }; @"},
	{"internal/poll/fd_poll_runtime.go", "func (pd *pollDesc) prepare(mode int, isFile bool) error {",
		"@ if h := hooks(); h != nil && !isFile { return h.RealSocket() }"},
}

const (
	linkToRand         = "//go:linkname runtime_rand runtime.rand\n"
	linkToOriginalRand = "//go:linkname runtime_rand runtime.locksimRand\n"
)

// additions are new files, by their paths.
func additions() map[string]string {
	files := map[string]string{
		"runtime/locksim_hooks.go":         strings.Replace(host.HooksSource, "package host", "package runtime", 1),
		"runtime/locksim.go":               runtimeSource,
		"internal/runtime/maps/locksim.go": mapsSource,
		"net/http/locksim.go":              httpSource,
	}
	for dir, name := range map[string]string{"math/rand/v2": "rand", "os": "os", "sync": "sync", "net": "net", "internal/poll": "poll"} {
		files[dir+"/locksim.go"] = "package " + name + "\n\nimport \"runtime\"\n\nfunc hooks() *runtime.LocksimHookSet { return runtime.LocksimHooks() }\n"
	}
	return files
}

const runtimeSource = `package runtime

import "unsafe"

type LocksimHookSet = locksimHooks

//go:linkname locksimAttach2
var locksimAttach2 = func(h *locksimHooks) { getg().bubble.locksim, getg().bubble.locksimController = h, getg() }

// LocksimHooks returns those of the caller's simulated process, or nil.
//
//go:nosplit
func LocksimHooks() *locksimHooks {
	if b := getg().bubble; b != nil {
		return b.locksim
	}
	return nil
}

//go:nosplit
//go:linkname rand
func rand() uint64 {
	if h := LocksimHooks(); h != nil {
		return h.MapRandom
	}
	return locksimRand()
}

//go:linkname locksimShared internal/runtime/maps.locksimShared
func locksimShared(seed uintptr) bool {
	h := LocksimHooks()
	return h != nil && seed != uintptr(h.MapRandom)
}

//go:linkname locksimWrite internal/runtime/maps.locksimWrite
func locksimWrite(typ *_type, m unsafe.Pointer, key string) {
	LocksimHooks().MapWrite(*(*any)(unsafe.Pointer(&eface{typ, m})), key)
}

// locksimSelect moves the case that the process picks to the front of the order in which cases are tried.
// It takes no lock: a check has one core, and what it reads is only advice.
func locksimSelect(cases []scase, sends int, order []uint16) {
	h := LocksimHooks()
	if h == nil {
		return
	}
	ready := 0
	for i := range cases {
		if locksimReady(cases[i].c, i < sends) {
			ready++
		}
	}
	if ready < 2 {
		return
	}
	pick := h.Select(ready)
	for i := range cases {
		if !locksimReady(cases[i].c, i < sends) {
			continue
		}
		if pick--; pick == -1 {
			for j := range order {
				if int(order[j]) == i {
					order[0], order[j] = order[j], order[0]
				}
			}
		}
	}
}

func locksimReady(c *hchan, send bool) bool {
	switch {
	case c == nil:
		return false
	case send:
		return c.closed != 0 || c.qcount < c.dataqsiz || c.recvq.first != nil
	}
	return c.closed != 0 || c.qcount > 0 || c.sendq.first != nil
}
`

const mapsSource = `package maps

import (
	"internal/abi"
	"unsafe"
)

//go:linkname locksimShared
func locksimShared(seed uintptr) bool

//go:linkname locksimWrite
func locksimWrite(typ *abi.Type, m unsafe.Pointer, key string)
`

const httpSource = `package http

import (
	"runtime"
	"sync"
)

// transportCopies holds one map for each process, since each has its own pools.
var transportCopies = sync.Pool{New: func() any { return map[*Transport]*Transport{} }}

func (t *Transport) ofProcess() *Transport {
	if runtime.LocksimHooks() == nil {
		return t
	}
	copies := transportCopies.Get().(map[*Transport]*Transport)
	defer transportCopies.Put(copies)
	if copies[t] == nil {
		copies[t] = t.Clone()
		copies[t].Proxy = nil // the machine's settings play no part
	}
	return copies[t]
}
`
