// Package handwritten is the test that a careful team writes without locksim, for comparison: rapid
// picks which of three processes goes next, and real clients talk to miniredis over loopback TCP.
//
// It interleaves whole calls, lets keys expire between them, and cuts a call short to stand for a
// crash. It has no lost replies, late requests or linearizability check.
package handwritten

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"pgregory.net/rapid"

	"github.com/locksim/locksim/model"
)

const (
	processes = 3
	resource  = "settlement"
	key       = "lock:" + resource
	ttl       = 30 * time.Second
)

// Lock is a held lock.
type Lock interface {
	Release(context.Context) error
	Token() uint64
}

// Acquire takes the key "lock:" + resource.
type Acquire func(ctx context.Context, client *redis.Client, resource string, ttl time.Duration) (Lock, error)

// Detects lists the properties that Search can find violated.
func Detects() []model.Property {
	return []model.Property{model.NoDeadlock, model.OwnerRelease, model.NoLostUpdate}
}

// Search runs up to most random schedules, and stops early if ctx ends or enough properties are
// violated. It does not shrink them.
func Search(ctx context.Context, t *testing.T, acquire Acquire, most, enough int) (schedules int, violated []model.Property) {
	server, cutter := miniredis.RunT(t), &cutter{}
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer client.Close()
	client.AddHook(cutter)

	found := map[model.Property]bool{}
	schedule := rapid.Custom(func(t *rapid.T) struct{} {
		server.FlushAll()
		(&run{t: t, server: server, client: client, cutter: cutter, acquire: acquire, found: found}).play()
		return struct{}{}
	})
	for ; schedules < most && ctx.Err() == nil && len(found) < enough; schedules++ {
		schedule.Example(schedules)
	}
	return schedules, slices.DeleteFunc(Detects(), func(p model.Property) bool { return !found[p] })
}

// run is one schedule.
type run struct {
	t       *rapid.T
	server  *miniredis.Miniredis
	client  *redis.Client
	cutter  *cutter
	acquire Acquire
	found   map[model.Property]bool

	holder *job // whoever acquired last
	ledger int
	fence  uint64
}

type job struct {
	lock Lock
	read int
	left []func(*job) bool // each reports whether the job goes on
}

func (r *run) play() {
	var jobs []*job
	for range processes {
		jobs = append(jobs, &job{left: []func(*job) bool{r.take, r.read, r.write, r.release}})
	}
	for len(jobs) > 0 {
		i := rapid.IntRange(0, len(jobs)-1).Draw(r.t, "process")
		j, crash := jobs[i], false
		switch rapid.SampledFrom([]string{"none", "none", "none", "none", "expiry", "crash"}).Draw(r.t, "fault") {
		case "expiry":
			r.server.FastForward(ttl)
		case "crash":
			crash = true
			r.cutter.cutAfter(rapid.IntRange(0, 1).Draw(r.t, "commands"))
		}
		goesOn := j.left[0](j)
		r.cutter.mend()
		if j.left = j.left[1:]; crash || !goesOn {
			jobs = slices.Delete(jobs, i, i+1)
		}
	}
	r.server.FastForward(2 * ttl)
	if !r.take(&job{}) {
		r.found[model.NoDeadlock] = true
	}
}

func (r *run) take(j *job) bool {
	lock, err := r.acquire(r.t.Context(), r.client, resource, ttl)
	if err != nil {
		return false
	}
	j.lock, r.holder = lock, j
	return true
}

func (r *run) admits(j *job) bool {
	r.fence = max(r.fence, j.lock.Token())
	return j.lock.Token() == r.fence
}

func (r *run) read(j *job) bool {
	if r.admits(j) {
		j.read = r.ledger
	}
	return true
}

func (r *run) write(j *job) bool {
	if r.admits(j) {
		if j.read != r.ledger {
			r.found[model.NoLostUpdate] = true
		}
		r.ledger = j.read + 1
	}
	return true
}

func (r *run) release(j *job) bool {
	anothers := r.holder != j && r.server.Exists(key)
	_ = j.lock.Release(r.t.Context()) // judged by what it does to the key
	if anothers && !r.server.Exists(key) {
		r.found[model.OwnerRelease] = true
	}
	return false
}
