package reporter

import (
	"slices"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/engine/world"
)

// withEitherMySQL gives a MySQL server the options that a schedule's header may ask for.
func withEitherMySQL(cfg *world.Config) {
	cfg.Services = slices.Clone(cfg.Services)
	for i, service := range cfg.Services {
		if database, ok := service.(interface{ AsEither() wire.Service }); ok {
			cfg.Services[i] = database.AsEither()
		}
	}
}
