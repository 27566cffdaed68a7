package program

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/check"
	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
)

// start is what Setup leaves, and so how every schedule begins.
type start struct {
	servers []world.Server
	effects listID
	epoch   time.Time
}

func (s start) install(cfg *world.Config, r rules) {
	cfg.Servers, cfg.Monitor, cfg.Epoch = s.servers, monitor{rules: r, events: s.effects}, s.epoch
}

func (s start) longestExpiry() (longest time.Duration) {
	for _, server := range s.servers {
		for _, entry := range server.Start.Entries() {
			longest = max(longest, entry.TTL)
		}
	}
	return min(longest, scenario.MaxDuration)
}

// setup has the start for each Variant.Clock that may be searched, since Setup may write the time.
type setup map[time.Duration]start

func (s setup) install(p *scenario.Prepared, r rules) {
	s[0].install(&p.World, r)
	p.OnVariant = func(cfg *world.Config) {
		if other, ran := s[cfg.Variant.Clock]; ran {
			cfg.Servers = other.servers
		}
	}
}

func (s setup) readsClock() bool {
	for _, other := range s {
		if !slices.EqualFunc(s[0].servers, other.servers, func(a, b world.Server) bool { return a.Start.Key() == b.Start.Key() }) {
			return true
		}
	}
	return false
}

func (w workload) runSetups(b scenario.Bench, cfg world.Config) (starts setup, err error) {
	starts = setup{0: {servers: cfg.Servers, epoch: cfg.Epoch}}
	if w.Setup == nil {
		return starts, nil
	}
	w.Run = w.Setup
	cfg = w.alone(cfg)
	cfg.Monitor = monitor{rules: rules{lists: w.lists}}
	cfg.Seed = ^cfg.Seed // or it would draw the same values as the first job
	for _, clock := range slices.Concat([]time.Duration{0}, check.OtherClocks[:]) {
		cfg.Variant.Clock = clock
		if starts[clock], err = runSetup(b, cfg); err != nil {
			return nil, err
		}
	}
	return starts, nil
}

func runSetup(b scenario.Bench, cfg world.Config) (left start, err error) {
	var failure error
	err = b.Run(probe.Trial{World: cfg, Observe: func(o world.Observed, m world.Moment) {
		switch decode(o.Event).(type) {
		case jobFailed:
			failure = fmt.Errorf("Program.Setup fails: %s", o.Text)
		case runEnded:
			left = start{slices.Clone(cfg.Servers), m.Monitor().(monitor).events, cfg.Epoch.Add(o.At)}
			if m.ClockWasRead() { // or the first job would read a time that Setup has read already
				left.epoch = left.epoch.Add(process.Resolution)
			}
			for i := range left.servers {
				left.servers[i].Start = m.Server(int8(i))
			}
		}
	}})
	switch {
	case failure != nil:
		return left, failure
	case errors.Is(err, replay.ErrBusy), errors.Is(err, process.ErrLongPipeline):
		return left, fmt.Errorf("Program.Setup sends more than %d commands without sleeping, which is the limit. "+
			"Load less data, or load more with each command, as with MSET or an INSERT of many rows", replay.MaxBurst)
	case err != nil && !errors.Is(err, process.ErrLearned):
		return left, fmt.Errorf("in Program.Setup: %w", err)
	}
	return left, err
}
