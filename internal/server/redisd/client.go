package redisd

import (
	"context"
	"fmt"
	"net"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/internal/engine/process"
)

func init() {
	process.Register(process.Library{
		Plumbing: []string{goRedis, oldGoRedis, redigo, "github.com/redis/rueidis.", "github.com/valkey-io/valkey-go."},
		Connects: []string{redigo + "redis.Dial", redigo + "redis.DialContext", redigo + "redis.DialURL", redigo + "redis.DialURLContext"},

		KeepsDialErrors: []string{goRedis, oldGoRedis},
	})
}

// Addrs returns the addresses of the process's Redis servers, which come first among its servers.
// Nothing can listen on port 0, so a client that dials one for real fails at once.
func Addrs(p *process.Process) (addrs []string) {
	for server, service := range p.Services() {
		if _, ok := service.(*Host); ok {
			addrs = append(addrs, address(server))
		}
	}
	return addrs
}

func hostOf(server int) string  { return "127.0.0." + strconv.Itoa(server+1) }
func address(server int) string { return hostOf(server) + ":0" }

// isAddressOf reports whether addr is one of Addrs, or the one that a Cluster client is given for that server.
func isAddressOf(server int, addr string) bool {
	return addr == address(server) || addr == hostOf(server)+":"+nodePort
}

// Dial implements process.Dialable. Any address reaches a lone server.
func (h *Host) Dial(p *process.Process, server int, addr string) net.Conn {
	switch addrs := Addrs(p); {
	case len(addrs) == 1 || isAddressOf(server, addr):
	case server > 0 || slices.Contains(addrs, addr):
		return nil
	default: // a dial error would set the client retrying and logging, so it gets a connection all the same
		p.Fail(fmt.Errorf("no simulated server has the address %q: with several servers, take them from p.Addrs (%s)",
			addr, strings.Join(addrs, ", ")))
	}
	return h.connect(p, server, addr)
}

// Listens implements process.Listener. A lone server has port 6379 on every host, and its Sentinel 26379. Several have those of Addrs.
func (*Host) Listens(p *process.Process, server int, addr string) bool {
	_, port, _ := net.SplitHostPort(addr)
	return isAddressOf(server, addr) || (port == "6379" || port == sentinelPort || port == nodePort) && len(Addrs(p)) == 1
}

// Client returns the process's go-redis client for a server.
func Client(p *process.Process, server int) *redis.Client {
	return process.Client(p, server, func() (*redis.Client, func()) {
		host := p.Services()[server].(*Host)
		client := redis.NewClient(clientOptions(server, admission{p}, func(context.Context, string, string) (net.Conn, error) {
			return host.connect(p, server, address(server)), nil
		}))
		if host.preload == NoScripts {
			client.AddHook(skipEvalSha{})
		}
		client.AddHook(unmask{})
		return client, func() { _ = client.Close() } // the code under test may have closed it already
	})
}

// clientOptions leave nothing that a verdict could hang on to a release's defaults, or to the machine.
func clientOptions(server int, limiter redis.Limiter, dial func(context.Context, string, string) (net.Conn, error)) *redis.Options {
	o := &redis.Options{
		Addr:             address(server),
		Dialer:           dial,
		Limiter:          limiter,
		Protocol:         2,
		DisableIndentity: true, // the spelling that every release has
		DialTimeout:      process.DefaultTimeout,
		ReadTimeout:      process.DefaultTimeout,
		WriteTimeout:     process.DefaultTimeout,
		PoolTimeout:      process.DefaultTimeout + time.Second,
		ConnMaxIdleTime:  30 * time.Minute,
		MaxRetries:       3,
		MinRetryBackoff:  -1, // none, since any other is drawn at random
		MaxRetryBackoff:  -1,
		PoolSize:         20,
	}
	fields := reflect.ValueOf(o).Elem()
	for _, option := range newerOptions {
		fields.FieldByIndex(option.index).Set(option.value())
	}
	return o
}

type newerOption struct {
	index []int
	value func() reflect.Value
}

// newerOptions are those that only some releases have. They make a client cheap to create, and keep
// it from starting goroutines of its own.
var newerOptions = func() (list []newerOption) {
	all := reflect.TypeFor[redis.Options]()
	for name, n := range map[string]int{"ReadBufferSize": 256, "WriteBufferSize": 256, "PipelinePoolSize": -1} {
		if field, ok := all.FieldByName(name); ok {
			list = append(list, newerOption{field.Index, func() reflect.Value { return reflect.ValueOf(n) }})
		}
	}
	if field, ok := all.FieldByName("MaintNotificationsConfig"); ok {
		list = append(list, newerOption{field.Index, func() reflect.Value {
			config := reflect.New(field.Type.Elem())
			config.Elem().FieldByName("Mode").SetString("disabled")
			return config
		}})
	}
	return list
}()

// admission hears of every command before the client touches anything that belongs to its bubble.
type admission struct{ p *process.Process }

func (a admission) Allow() error     { return a.p.Admit() }
func (admission) ReportResult(error) {}
