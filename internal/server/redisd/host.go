// Package redisd is the simulated Redis server: a [wire.Server] whose states are immutable.
//
// miniredis computes what a data command does to the values that it names. This package keeps
// everything around that: the keys and their lifetimes, transactions, scripts, pub/sub, blocked
// clients and the replica. What it cannot do as Redis does, it refuses with an error from Apply.
// Where versions of Redis differ, it follows Redis 8.
package redisd

import (
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/server/redisd/script"
)

// Host is the wire.Service, and the machinery that its servers share. Their states are for one
// goroutine at a time, outside any synctest bubble.
type Host struct {
	commands map[string]*command
	backend  *backend
	scripts  *script.Engine
	registry registry
	scratch  []byte // for building keys
}

// New returns a Host, which the caller must close. It opens no socket.
func New() *Host {
	return &Host{commands: commandTable(), backend: newBackend(), scripts: script.New(),
		registry: registry{sources: map[string]string{}, digests: map[string]string{}}}
}

// Name implements wire.Service.
func (*Host) Name() string { return "redis" }

// Start returns an empty server. It may be called many times.
func (h *Host) Start(time.Time) (wire.Server, error) { return &state{host: h}, nil }

// Close releases the Host. Its servers must not be given any further input.
func (h *Host) Close() {
	h.backend.close()
	h.scripts.Close()
}
