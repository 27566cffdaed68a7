package consul_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/hashicorp/consul/api"

	"github.com/locksim/locksim/examples/stores/consul"
	"github.com/locksim/locksim/examples/stores/internal/compare"
	"github.com/locksim/locksim/internal/testkit/effort"
)

func startConsul(t *testing.T) (address string) {
	port := compare.FreePort(t)
	address = "127.0.0.1:" + port
	c := newCalls(t.Context(), address, http.DefaultClient)
	compare.Start(t, func() error {
		_, _, err := c.client.Session().Create(nil, nil)
		return err
	}, "consul", "agent", "-dev", "-bind", "127.0.0.1", "-http-port", port, "-server-port", compare.FreePort(t),
		"-serf-lan-port", compare.FreePort(t), "-serf-wan-port", "-1", "-dns-port", "-1", "-grpc-port", "-1",
		"-hcl", "disable_update_check = true connect { enabled = false }")
	return address
}

// calls notes what comes of each call, with names in place of session ids and without the indexes, whose steps Consul does not promise.
type calls struct {
	ctx      context.Context
	client   *api.Client
	ids      map[string]string // by name
	names    map[string]string // by id
	modified map[string]uint64 // the index of each key when it was last read
	lines    []string
}

func newCalls(ctx context.Context, address string, client *http.Client) *calls {
	c, err := api.NewClient(&api.Config{Address: address, HttpClient: client})
	if err != nil {
		panic(err)
	}
	return &calls{ctx: ctx, client: c, ids: map[string]string{}, names: map[string]string{}, modified: map[string]uint64{}}
}

func (c *calls) note(format string, args ...any) {
	c.lines = append(c.lines, fmt.Sprintf(format, args...))
}

func (c *calls) create(name string, entry api.SessionEntry) {
	id, _, err := c.client.Session().Create(&entry, nil)
	if err == nil {
		c.ids[name], c.names[id] = id, name
	}
	c.note("create %s: failed %v", name, err != nil)
}

func (c *calls) destroy(name string) {
	_, err := c.client.Session().Destroy(c.ids[name], nil)
	c.note("destroy %s: failed %v", name, err != nil)
}

func (c *calls) renewA() {
	entry, _, err := c.client.Session().Renew(c.ids["a"], nil)
	c.note("renew a: found %v, failed %v", entry != nil && entry.TTL == "10s", err != nil)
}

func (c *calls) write(verb string, do func(*api.KVPair, *api.WriteOptions) (bool, *api.WriteMeta, error), pair api.KVPair) {
	name := pair.Session
	pair.Session = c.ids[name]
	ok, _, err := do(&pair, nil)
	c.note("%s %s %s: %v, failed %v", verb, pair.Key, name, ok, err != nil)
	c.read(pair.Key, 0)
}

func (c *calls) acquire(key, name string) {
	c.write("acquire", c.client.KV().Acquire, api.KVPair{Key: key, Session: name, Flags: 7, Value: []byte(name)})
}

func (c *calls) release(key, name string) {
	c.write("release", c.client.KV().Release, api.KVPair{Key: key, Session: name})
}

// read is a blocking query if it may wait. It returns how long it took.
func (c *calls) read(key string, wait time.Duration) time.Duration {
	options, start := &api.QueryOptions{WaitTime: wait}, time.Now()
	if wait > 0 {
		options.WaitIndex = c.modified[key]
	}
	pair, meta, err := c.client.KV().Get(key, options.WithContext(c.ctx))
	if pair == nil {
		c.note("  %s is missing, failed %v", key, err != nil)
	} else {
		c.note("  %s is %q with flags %d, held by %q, locked %d times, modified %v, new %v, index is its own %v", key, pair.Value, pair.Flags, c.names[pair.Session],
			pair.LockIndex, pair.ModifyIndex > c.modified[key], pair.CreateIndex == pair.ModifyIndex, meta.LastIndex == pair.ModifyIndex)
		c.modified[key] = pair.ModifyIndex
	}
	return time.Since(start)
}

func TestSessionsAndKeysAreAsInRealConsul(t *testing.T) {
	address := startConsul(t)
	compare.Run(t, consul.NewServer(), func(ctx context.Context, client *http.Client) []string {
		c := newCalls(ctx, address, client)
		kv := c.client.KV()
		c.create("short", api.SessionEntry{TTL: "9s"})
		c.create("a", api.SessionEntry{TTL: "10s", LockDelay: 3 * time.Second})
		c.create("b", api.SessionEntry{Behavior: api.SessionBehaviorDelete})
		c.renewA()
		c.release("k", "a")
		c.acquire("k", "a")
		c.acquire("k", "a")
		c.acquire("k", "b")
		c.release("k", "b")
		c.release("k", "a")
		c.acquire("k", "a") // a release starts no lock delay
		c.note("waited for the whole timeout: %v", c.read("k", 300*time.Millisecond) >= 300*time.Millisecond)
		destroyed := make(chan error)
		time.AfterFunc(100*time.Millisecond, func() {
			_, err := c.client.Session().Destroy(c.ids["a"], nil)
			destroyed <- err
		})
		c.note("woken by the change: %v, %v", c.read("k", time.Minute) < time.Minute, <-destroyed)
		c.acquire("k", "b")
		c.acquire("k", "a")
		c.acquire("other", "a")
		c.renewA()
		c.destroy("a")
		time.Sleep(3100 * time.Millisecond)
		c.acquire("k", "b")
		c.write("cas 0", kv.CAS, api.KVPair{Key: "k"})
		c.write("cas", kv.CAS, api.KVPair{Key: "k", Value: []byte("x"), ModifyIndex: c.modified["k"]})
		c.destroy("b")
		c.read("k", 0)
		c.write("cas 1", kv.CAS, api.KVPair{Key: "k", ModifyIndex: 1})
		c.write("cas 0", kv.CAS, api.KVPair{Key: "k"})
		c.write("delete 1", kv.DeleteCAS, api.KVPair{Key: "k", ModifyIndex: 1})
		c.write("delete", kv.DeleteCAS, api.KVPair{Key: "k", ModifyIndex: c.modified["k"]})
		c.write("delete again", kv.DeleteCAS, api.KVPair{Key: "k", ModifyIndex: c.modified["k"]})
		return c.lines
	})
}

func TestASessionExpiresAsInRealConsul(t *testing.T) {
	effort.Long(t)
	address := startConsul(t)
	compare.Run(t, consul.NewServer(), func(ctx context.Context, client *http.Client) []string {
		c := newCalls(ctx, address, client)
		c.create("a", api.SessionEntry{TTL: "10s"})
		c.create("b", api.SessionEntry{})
		c.acquire("k", "a")
		time.Sleep(4 * time.Second)
		c.renewA()
		c.note("expired after %v", c.read("k", time.Minute).Round(5*time.Second))
		c.renewA()
		time.Sleep(12 * time.Second)
		c.acquire("k", "b")
		time.Sleep(4 * time.Second)
		c.acquire("k", "b")
		return c.lines
	})
}
