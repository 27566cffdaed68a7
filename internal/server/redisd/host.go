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
	*machinery
	preload Preload
}

// machinery makes miniredis and Lua only when they are first needed, since many scenarios never use Redis.
type machinery struct {
	commands  map[string]*command
	miniredis *backend
	lua       *script.Engine
	sources   scriptSources
	scratch   []byte // for building keys
}

func (m *machinery) backend() *backend {
	if m.miniredis == nil {
		m.miniredis = newBackend()
	}
	return m.miniredis
}

func (m *machinery) scripts() *script.Engine {
	if m.lua == nil {
		m.lua = script.New()
	}
	return m.lua
}

// New returns a Host, which the caller must close. It opens no socket.
func New() *Host {
	return &Host{machinery: &machinery{commands: commandTable(),
		sources: scriptSources{byDigest: map[string]string{}, digests: map[string]string{}}}}
}

// Name implements wire.Service.
func (*Host) Name() string { return "redis" }

// Start returns an empty server. It may be called many times.
func (h *Host) Start(time.Time) (wire.Server, error) { return &state{host: h}, nil }

// Close releases the Host. Its servers must not be given any further input.
func (h *Host) Close() {
	if h.miniredis != nil {
		h.miniredis.close()
	}
	if h.lua != nil {
		h.lua.Close()
	}
}
