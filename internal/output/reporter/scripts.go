package reporter

import (
	"slices"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/output/schedule"
	"github.com/locksim/locksim/internal/server/redisd"
)

var preloads = map[string]redisd.Preload{schedule.ScriptsLoaded: redisd.UntilRestart, schedule.ScriptsKept: redisd.ForGood}

// preloadScripts gives the Redis servers the scripts that a schedule's header asks for.
func (s *Session) preloadScripts(cfg *world.Config, scripts string) {
	if scripts == "" {
		return
	}
	preloaded := s.redis.WithScripts(preloads[scripts])
	cfg.Services, cfg.Servers = slices.Clone(cfg.Services), slices.Clone(cfg.Servers)
	for i, service := range cfg.Services {
		if service == wire.Service(s.redis) {
			cfg.Services[i], cfg.Servers[i].Start = preloaded, preloaded.Adopt(cfg.Servers[i].Start)
		}
	}
}
