package rueidis_test

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"net"
	"testing"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

var releaseOnValkey = valkey.NewLuaScript(releaseScript)

func TestALockOnValkeyGo(t *testing.T) {
	locksim.Check(t, locksim.Lock{Processes: 2, Require: model.Unfenced(), Faults: &sim.Faults{Crashes: 1, LostReplies: 1, FailedCalls: 1, Total: 1},
		Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
			client, err := valkey.NewClient(valkey.ClientOption{
				InitAddress: []string{"valkey:6379"},
				DialCtxFn: func(ctx context.Context, addr string, _ *net.Dialer, _ *tls.Config) (net.Conn, error) {
					return p.Dial(ctx, "tcp", addr)
				},
			})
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
				return releaseOnValkey.Exec(ctx, client, []string{key}, []string{owner}).Error()
			}}, nil
		}})
}
