package rueidis_test

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"net"
	"testing"
	"time"

	"github.com/redis/rueidis"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// options are the defaults, but for the dialer. A client pings its server every second until it is closed, so each
// job closes its own, or the schedule would never end. Cleanup closes that of a process which crashes.
func options(p *sim.Process) rueidis.ClientOption {
	return rueidis.ClientOption{
		InitAddress: []string{"redis:6379"},
		DialCtxFn: func(ctx context.Context, addr string, _ *net.Dialer, _ *tls.Config) (net.Conn, error) {
			return p.Dial(ctx, "tcp", addr)
		},
	}
}

const releaseScript = `if redis.call("get", KEYS[1]) == ARGV[1] then return redis.call("del", KEYS[1]) end return 0`

var release = rueidis.NewLuaScript(releaseScript)

func TestALockOnRueidis(t *testing.T) {
	locksim.Check(t, locksim.Lock{Processes: 2, Require: model.Unfenced(), Faults: &sim.Faults{Crashes: 1, LostReplies: 1, FailedCalls: 1, Total: 1},
		Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
			client, err := rueidis.NewClient(options(p))
			if err != nil {
				return nil, err
			}
			p.Cleanup(client.Close)
			owner := rand.Text()
			if err := client.Do(ctx, client.B().Set().Key(key).Value(owner).Nx().Px(ttl).Build()).Error(); err != nil {
				client.Close()
				return nil, err
			}
			return &model.Lease{Release: func(ctx context.Context) error {
				defer client.Close()
				return release.Exec(ctx, client, []string{key}, []string{owner}).Error()
			}}, nil
		}})
}

// A job reads a key through its cache, has another connection change it, and reads it again.
func TestTheCacheIsInvalidated(t *testing.T) {
	locksim.Check(t, locksim.Program{Processes: 1, Faults: &sim.Faults{},
		Run: func(ctx context.Context, p *sim.Process) error {
			client, err := rueidis.NewClient(options(p))
			if err != nil {
				return err
			}
			defer client.Close()
			for _, value := range []string{"old", "new"} {
				if err := p.Redis().Set(ctx, "k", value, 0).Err(); err != nil {
					return err
				}
				time.Sleep(time.Millisecond)
				for _, wantHit := range []bool{false, true} {
					result := client.DoCache(ctx, client.B().Get().Key("k").Cache(), time.Minute)
					if got, _ := result.ToString(); got != value || result.IsCacheHit() != wantHit {
						p.Effect("read " + got + " in place of " + value)
					}
				}
			}
			return nil
		},
		Invariants: []locksim.Invariant{{Name: "fresh", Holds: func(_ context.Context, _ *sim.Process, effects []string) error {
			if len(effects) > 0 {
				return errors.New(effects[0])
			}
			return nil
		}}}})
}
