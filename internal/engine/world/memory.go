package world

import (
	"github.com/locksim/locksim/internal/engine/message"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/servers"
)

// Memory is what has been seen of the processes and the servers. Worlds may share one if they differ in
// nothing but their Budget, Lengths, Workload and Monitor.
type Memory struct {
	Messages *message.Table
	Tree     *replay.Tree
	Twins    *replay.Twins
	Servers  *servers.Cache
	runtime  *process.Runtime
}

// NewMemory returns an empty one. Its Tree must be closed.
func NewMemory(rt *process.Runtime, cfg Config) *Memory {
	tree := replay.Config{Setup: cfg.Setup, Farsighted: cfg.Farsighted, Races: cfg.Races,
		Shift: cfg.Reductions.Shift, Merge: cfg.Reductions.Merge, Forget: cfg.Reductions.Forget}
	if scheduled, ok := cfg.Workload.(Scheduled); ok {
		tree.NextJob = scheduled.DueAfter
	}
	messages := new(message.Table)
	histories := replay.New(rt, messages, tree)
	return &Memory{messages, histories, replay.NewTwins(histories), servers.New(messages, cfg.Epoch.Add(cfg.Variant.Clock)), rt}
}

// Work measures the time spent on running code and servers, in a unit that is the same on every machine.
func (m *Memory) Work() int {
	const serverWork = 4 // an input to a server costs as much as so many to a process
	return m.Tree.Work() + serverWork*m.Servers.Applied()
}

// Held estimates how many bytes are remembered, values included. It counts, and does not ask the
// garbage collector, so that a search reaches its memory limit at the same state in every run.
func (m *Memory) Held() int {
	return m.Messages.Held() + m.Tree.Held() + m.Twins.Held() + m.Servers.Held()
}

// Held adds what the world and its Prober remember to what is in its Memory.
func (w *World) Held() int {
	return w.Memory.Held() + w.cfg.Probe.Held() + w.judge.states.Held + w.judge.reactions.Held()
}
