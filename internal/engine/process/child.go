package process

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/host"
	"github.com/locksim/locksim/internal/engine/wire"
)

// This file is the other side of fresh.go: what a program does when it is the child that makes a fresh run.

var errChildDone = errors.New("this run of the test was only to see how it begins")

// instructions tell a fresh run where to stop.
type instructions struct {
	Check  host.CheckID
	Places int // in commands, at which that check has found values that differ
	Starts int // or else, of processes in that check
	Doubts []doubt
	File   string // for the findings
}

// findings are what a fresh run has to tell.
type findings struct {
	Names []string // the values by which the check noticed a difference
	Sent  []string // every word that could hold a name, of this check and those before it
}

func (f findings) sentAnyOf(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return slices.ContainsFunc(f.Sent, func(word string) bool { return strings.Contains(word, name) })
	})
}

type childRun struct {
	instructions
	names []string
	sent  map[string]bool
	over  error
}

// child is nil unless this program is a fresh run. It belongs to the open Runtime.
var child = func() *childRun {
	run := &childRun{sent: map[string]bool{}}
	if json.Unmarshal(host.ChildInstructions(), &run.instructions) != nil {
		return nil
	}
	return run
}()

func (r *childRun) noteSent(commands []wire.Command) {
	if r == nil {
		return
	}
	for _, word := range slices.Concat(commands...) {
		if len(word) >= minNameDigits {
			r.sent[word] = true
		}
	}
}

// noteNames is told of the values from which a check has learned, and ends the run once it has them all.
func (r *childRun) noteNames(rt *Runtime, names []string) {
	if r == nil || rt.host.ID() != r.Check || r.Places == 0 {
		return
	}
	r.names = append(r.names, slices.DeleteFunc(names, func(name string) bool { return len(name) < minNameDigits })...)
	if rt.opaque.places() < r.Places {
		return
	}
	text, err := json.Marshal(findings{r.names, slices.Collect(maps.Keys(r.sent))})
	if err == nil {
		err = os.WriteFile(r.File, text, 0o600)
	}
	r.over = errors.Join(errChildDone, err)
}

// ended returns an error once the run has done its part. That ends its test in the ordinary way, so
// that the test's cleanups stop whatever it has started.
func (r *childRun) ended(rt *Runtime) error {
	if r == nil {
		return nil
	}
	if rt.host.ID() == r.Check && r.Starts > 0 && rt.started > r.Starts {
		r.over = errChildDone
	}
	return r.over
}
