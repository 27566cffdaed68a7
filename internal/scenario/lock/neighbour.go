package lock

import (
	"errors"
	"fmt"

	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
)

// In the neighbour pass the first process takes, holds and releases the lock on another resource. Its
// jobs are not judged, but what its commands do to the lock on Resource is.

// otherResource is the start of Resource, so that code which goes by a prefix of the name mixes the two up.
const otherResource = "settle"

func (r rules) isNeighbour(job world.Job) bool { return r.neighbour && job.Process == 0 }

// addNeighbour leaves at most two processes to be judged.
func (l *Lock) addNeighbour(p *scenario.Prepared, b scenario.Bench, t traits) error {
	l.neighbour = true
	l.configure(p, b, t)
	obstacle, err := probe.Once(b.Prober, "lock: a neighbour", func() (string, error) { return tryNeighbour(b, p.World) })
	if err == nil && obstacle != "" {
		return fmt.Errorf("%w: %s", scenario.ErrNotNeeded, obstacle)
	}
	p.World.Processes = min(p.World.Processes, 2) + 1
	p.Bounds.Processes = p.World.Processes
	return err
}

// tryNeighbour says why the lock has no use for a neighbour, or returns "".
func tryNeighbour(b scenario.Bench, cfg world.Config) (obstacle string, err error) {
	cfg = withProcesses(cfg, 1)
	obstacle = "a lone Acquire of another resource fails"
	var holds bool
	err = b.Run(probe.Trial{
		World:   cfg,
		Observe: func(o world.Observed, _ world.Moment) { holds = holds || decode(o.Event) == neighbourHolds{} },
		Until: func(m world.Moment, _ world.Choice) bool {
			if holds && cfg.Workload.(workload).freeAfter(m, 0) {
				obstacle = ""
			} else if holds {
				obstacle = "Acquire takes the same lock whatever the name of the resource"
			}
			return holds
		},
	})
	if errors.Is(err, process.ErrLearned) {
		return "", err
	}
	return obstacle, nil // an error, such as a panic for a name that the code does not know, is a way to fail
}
