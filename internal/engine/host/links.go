package host

import (
	"math/rand"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"
)

// Three things that client libraries keep in package-level variables would stop a check, and the libraries
// have no option against them. So this file reaches them by name. The linker checks no types, so each is
// examined before it is changed, and left alone if it is not what is expected. Without the library, or in
// a release that has no such variable, it is a mere zero value.

const (
	goRedisV9 = "github.com/redis/go-redis/v9/internal"
	goRedisV8 = "github.com/go-redis/redis/v8/internal"
)

// examine runs a test that follows pointers, and takes one that leads nowhere for a failure.
func examine(test func() bool) (passed bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()
	return test()
}

// isGoRedisFunction is given the address of some code.
func isGoRedisFunction(code uintptr, suffix string) bool {
	name := runtime.FuncForPC(code).Name()
	return (strings.HasPrefix(name, goRedisV9) || strings.HasPrefix(name, goRedisV8)) && strings.HasSuffix(name, suffix)
}

// When a caller has to wait for a pooled connection, go-redis takes a timer from a global pool. A timer
// made in one bubble is a fatal error in any other, so the pools are emptied around every run of a process.

//go:linkname timersV9 github.com/redis/go-redis/v9/internal.semTimers
var timersV9 sync.Pool

//go:linkname timersEarlyV9 github.com/redis/go-redis/v9/internal/pool.timers
var timersEarlyV9 sync.Pool

//go:linkname timersV8 github.com/go-redis/redis/v8/internal/pool.timers
var timersV8 sync.Pool

type timerPool struct {
	pool          *sync.Pool
	local, victim reflect.Value // its fields, which are nil while it is empty
}

var timerPools = sync.OnceValue(func() (found []timerPool) {
	for _, pool := range [...]*sync.Pool{&timersV9, &timersEarlyV9, &timersV8} {
		fields := reflect.ValueOf(pool).Elem()
		p := timerPool{pool, fields.FieldByName("local"), fields.FieldByName("victim")}
		if isTimerPool(pool) && p.local.IsValid() && p.victim.IsValid() {
			found = append(found, p)
		}
	}
	return found
})

func isTimerPool(pool *sync.Pool) bool {
	return examine(func() bool {
		if pool.New == nil || !isGoRedisFunction(reflect.ValueOf(pool.New).Pointer(), "") {
			return false
		}
		_, isTimer := pool.New().(*time.Timer)
		return isTimer
	})
}

func emptyTimerPools() {
	if Patched() { // each process has pools of its own
		return
	}
	for _, p := range timerPools() {
		if !p.local.IsZero() || !p.victim.IsZero() {
			*p.pool = sync.Pool{New: p.pool.New}
		}
	}
}

// Older releases of go-redis draw their backoff from a generator of their own, which would go on from
// one replay to the next. During a check it draws from the global one, which is seeded for each process.

//go:linkname backoffV9 github.com/redis/go-redis/v9/internal/rand.pseudo
var backoffV9 *rand.Rand

//go:linkname backoffV8 github.com/go-redis/redis/v8/internal/rand.pseudo
var backoffV8 *rand.Rand

// isBackoff looks for go-redis's source at the start of the generator. The fourth word of an
// interface's table is its first method.
func isBackoff(generator *rand.Rand) bool {
	return generator != nil && examine(func() bool {
		return isGoRedisFunction((*(**[4]uintptr)(unsafe.Pointer(generator)))[3], "/rand.(*source).Int63")
	})
}

func borrowBackoff() (giveBack func()) {
	originals := map[*rand.Rand]rand.Rand{}
	for _, generator := range [...]*rand.Rand{backoffV9, backoffV8} {
		if isBackoff(generator) {
			originals[generator] = *generator
			*generator = *rand.New(globalSource{})
		}
	}
	return func() {
		for generator, original := range originals {
			*generator = original
		}
	}
}

type globalSource struct{}

func (globalSource) Int63() int64 { return rand.Int63() }
func (globalSource) Seed(int64)   {}

// etcd's client makes one channel that it never closes, and waits on it in every watch. A goroutine that
// waits on a channel from outside its bubble stops the bubble's clock.

//go:linkname etcdNeverDone go.etcd.io/etcd/client/v3.valCtxCh
var etcdNeverDone chan struct{}

// DropEtcdChannel replaces that channel with nil, which means the same to every client in the program.
// It is for an init function of a package that imports the client, and reports whether it found the channel.
func DropEtcdChannel() bool {
	found := isUnusedChannel(etcdNeverDone)
	if found {
		etcdNeverDone = nil
	}
	return found
}

// isUnusedChannel compares the start of a channel with that of a new one: no buffer, open, and the same type of element.
func isUnusedChannel(c chan struct{}) bool {
	describe := func(c chan struct{}) []uintptr {
		words := (*[6]uintptr)(reflect.ValueOf(c).UnsafePointer())
		return slices.Concat(words[:2], words[3:]) // the third points to the channel itself
	}
	return c != nil && examine(func() bool { return slices.Equal(describe(c), describe(make(chan struct{}))) })
}
