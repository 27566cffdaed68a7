package host

import (
	"crypto/rand"
	mathrand "math/rand"
	"net"
	"net/http"
	"os"
	"reflect"
	"runtime"
	"runtime/debug"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/redis/go-redis/v9"
)

func TestThisReleaseShowsItsTimers(t *testing.T) {
	if testHeap(t); !heapReadable {
		t.Fatalf("the runtime's timers have another layout in %s: bring heap.go up to date", runtime.Version())
	}
}

// settings are all that a Host borrows.
type settings struct {
	cores, gcPercent int
	memoryLimit      int64
	godebug          string
	reader           any
	resolver         *net.Resolver
	proxy            uintptr
	backoff          mathrand.Rand
}

func currentSettings() settings {
	s := settings{
		cores: runtime.GOMAXPROCS(0), gcPercent: debug.SetGCPercent(100), memoryLimit: debug.SetMemoryLimit(-1), godebug: os.Getenv("GODEBUG"),
		reader: rand.Reader, resolver: net.DefaultResolver, proxy: reflect.ValueOf(http.DefaultTransport.(*http.Transport).Proxy).Pointer(),
	}
	debug.SetGCPercent(s.gcPercent)
	if backoffV9 != nil {
		s.backoff = *backoffV9
	}
	return s
}

func TestWhatWasBorrowedIsGivenBack(t *testing.T) {
	t.Setenv("GODEBUG", "panicnil=0")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	before := currentSettings()
	h, err := Open(t, false)
	if err != nil {
		t.Fatal(err)
	}
	during := currentSettings()
	h.Close()
	if during.cores != 1 || during.reader == before.reader || during.proxy == before.proxy || during.resolver == before.resolver {
		t.Errorf("during the check the settings were %+v", during)
	}
	if after := currentSettings(); after != before {
		t.Errorf("before the check: %+v\nafter it: %+v", before, after)
	}
}

// Every release of go-redis has a pool of timers. If it has moved, two processes that wait for a connection end the program.
func TestTheLinksFindGoRedis(t *testing.T) {
	_ = redis.NewClient(&redis.Options{}).Ping // so that the linker keeps its connection pool
	if len(timerPools()) == 0 {
		t.Errorf("no pool of timers was found in go-redis %s", redis.Version())
	}
	if backoffV9 != nil && !isBackoff(backoffV9) {
		t.Errorf("the generator of go-redis %s is not what was expected", redis.Version())
	}
}

func TestALinkToSomethingElseIsLeftAlone(t *testing.T) {
	if isTimerPool(new(sync.Pool)) || isTimerPool(&sync.Pool{New: func() any { return time.NewTimer(time.Hour) }}) {
		t.Error("a pool that is not go-redis's was taken for it")
	}
	numbers := &[8]uintptr{1, 2, 3, 4}
	if isBackoff(mathrand.New(mathrand.NewSource(1))) || isBackoff((*mathrand.Rand)(unsafe.Pointer(numbers))) {
		t.Error("something that is not go-redis's generator was taken for it")
	}
	closed, ofNumbers := make(chan struct{}), make(chan int)
	close(closed)
	if !isUnusedChannel(make(chan struct{})) || isUnusedChannel(closed) || isUnusedChannel(make(chan struct{}, 1)) ||
		isUnusedChannel(*(*chan struct{})(unsafe.Pointer(&ofNumbers))) {
		t.Error("channels are not told apart")
	}
}
