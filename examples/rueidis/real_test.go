package rueidis_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"

	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/internal/testkit/realredis"
)

// The tests in this file run rueidislock on a real Redis, with its default KeyValidity and KeyMajority. They wait in
// real time, so they are left to the release run.

// faultyConn lets a test decide what becomes of each write.
type faultyConn struct {
	net.Conn
	write func(conn net.Conn, b []byte) (int, error)
}

func (c faultyConn) Write(b []byte) (int, error) { return c.write(c.Conn, b) }

func realLocker(t *testing.T, socket string, option rueidislock.LockerOption, write func(net.Conn, []byte) (int, error)) rueidislock.Locker {
	t.Helper()
	option.TryNextAfter = time.Second // the default of 20 ms is too short for a busy machine
	option.ClientOption.InitAddress = []string{socket}
	option.ClientOption.DialCtxFn = func(ctx context.Context, addr string, dialer *net.Dialer, _ *tls.Config) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, "unix", addr)
		return faultyConn{conn, write}, err
	}
	locker, err := rueidislock.NewLocker(option)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(locker.Close)
	return locker
}

func hold(t *testing.T, locker rueidislock.Locker) context.Context {
	t.Helper()
	held, release, err := locker.TryWithContext(t.Context(), "settlement")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(release)
	return held
}

// A renewal waits for its reply until the new expiry that it asks for, though the keys still have the old one.
func TestOnRealRedisAPartitionGivesTwoHolders(t *testing.T) {
	effort.Long(t)
	socket := realredis.Start(t)
	option := rueidislock.LockerOption{NoLoopTracking: true}
	var partitioned atomic.Bool
	first := hold(t, realLocker(t, socket, option, func(conn net.Conn, b []byte) (int, error) {
		if partitioned.Load() {
			return len(b), nil
		}
		return conn.Write(b)
	}))
	time.Sleep(validity / 10) // the last key is set in the background
	partitioned.Store(true)
	time.Sleep(validity)
	hold(t, realLocker(t, socket, option, net.Conn.Write))
	if first.Err() != nil {
		t.Error("the first holder knew that it had lost the lock")
	}
}

// A renewal sets an absolute expiry, so one that arrives after that time deletes a key which later renewals have kept.
// With client tracking the holder hears of it a round trip later. Without, it does not until its next renewal.
func TestOnRealRedisALateRenewalGivesTwoHolders(t *testing.T) {
	effort.Long(t)
	socket := realredis.Start(t)
	option := rueidislock.LockerOption{ClientOption: rueidis.ClientOption{DisableCache: true}}
	var delaying atomic.Bool
	delayed := make(chan []byte, 100)
	locker := realLocker(t, socket, option, func(conn net.Conn, b []byte) (int, error) {
		if delaying.Load() && bytes.Contains(b, []byte("EVALSHA")) {
			delayed <- bytes.Clone(b) // a copy stays in the network, as when a client gives up on a connection and retries
		}
		return conn.Write(b)
	})
	first := hold(t, locker)
	time.Sleep(validity / 4)
	delaying.Store(true)
	time.Sleep(validity / 2) // the first renewal falls in this time
	delaying.Store(false)
	time.Sleep(validity * 8 / 10) // until just after the expiry that it asked for

	late, err := net.Dial("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	defer late.Close()
	for len(delayed) > 0 {
		if _, err := late.Write(<-delayed); err != nil {
			t.Fatal(err)
		}
	}
	time.Sleep(validity / 50)
	hold(t, realLocker(t, socket, option, net.Conn.Write))
	if first.Err() != nil {
		t.Error("the first holder knew that it had lost the lock")
	}
}

// Without NoLoopTracking, Redis tells the holder of its own renewal, and the holder answers with another.
func TestOnRealRedisEachRenewalSetsOffTheNext(t *testing.T) {
	effort.Long(t)
	var scripts atomic.Int64
	hold(t, realLocker(t, realredis.Start(t), rueidislock.LockerOption{}, func(conn net.Conn, b []byte) (int, error) {
		scripts.Add(int64(bytes.Count(b, []byte("EVALSHA"))))
		return conn.Write(b)
	}))
	time.Sleep(validity * 3 / 4) // one renewal of each of the three keys is due
	if t.Log(scripts.Load(), " scripts"); scripts.Load() < 100 {
		t.Error("the renewals do not loop")
	}
}
