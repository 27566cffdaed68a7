package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/store"
)

// The two scenarios here are one lock that tries once: on Redis, and on a server of the user's own.

func lockOnRedis() locksim.Lock {
	const release = `if redis.call("get", KEYS[1]) == ARGV[1] then return redis.call("del", KEYS[1]) end return 0`
	return locksim.Lock{Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
		owner := rand.Text()
		if ok, err := p.Redis().SetNX(ctx, key, owner, ttl).Result(); !ok {
			return nil, err
		}
		return &model.Lease{Release: func(ctx context.Context) error { return p.Redis().Eval(ctx, release, []string{key}, owner).Err() }}, nil
	}}
}

type holder struct {
	Owner   string
	Expires time.Time
}

func lockOnStore() locksim.Lock {
	server := store.New(store.Model[map[string]holder]{
		Name: "locks",
		Init: func() map[string]holder { return map[string]holder{} },
		Handle: func(ctx context.Context, holders *map[string]holder, args []string) ([]string, error) {
			switch verb, key, owner := args[0], args[1], args[2]; {
			case verb == "take" && store.Now(ctx).After((*holders)[key].Expires):
				ttl, err := time.ParseDuration(args[3])
				(*holders)[key] = holder{owner, store.Now(ctx).Add(ttl)}
				return nil, err
			case verb == "free" && (*holders)[key].Owner == owner:
				delete(*holders, key)
				return nil, nil
			}
			return nil, errors.New("held by another")
		},
	})
	return locksim.Lock{Services: []sim.Service{server}, Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
		owner := rand.Text()
		if _, err := server.Call(ctx, p, "take", key, owner, ttl.String()); err != nil {
			return nil, err
		}
		return &model.Lease{Release: func(ctx context.Context) error {
			_, err := server.Call(ctx, p, "free", key, owner)
			return err
		}}, nil
	}}
}
