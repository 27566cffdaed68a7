package process

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/locksim/locksim/internal/engine/host"
)

// A value from a package-level counter or seeded generator differs on every replay, as a random one
// does, and yet every real process would make the same. Only a new program can tell the two apart. So
// before a proof rests on such values, the test is run twice afresh, up to the point where they are
// known. If one run sends a value of the other's, they are not unique.

// doubt is why a check's values are not taken for unique.
type doubt struct {
	Check  host.CheckID
	Reason string
}

// doubts are those of all checks so far. They belong to the open Runtime.
var doubts []doubt

func forgetDoubt(id host.CheckID) {
	doubts = slices.DeleteFunc(doubts, func(d doubt) bool { return d.Check == id })
}

const (
	repeatable = "a value that must be unique is the same in every fresh run of the program, so real processes would share it. " +
		"It comes from a package-level counter or seeded generator: use crypto/rand, or keep that with sim.Local to see what sharing does"
	untestable = "a value differs from replay to replay, and may come from a package-level counter or seeded generator, " +
		"which real processes would share. Take it from crypto/rand. Fresh runs of the test would tell, but "
)

// doubtUniqueness returns why the values that are treated as names may not be unique, or "" if they are.
func (rt *Runtime) doubtUniqueness(ctx context.Context) string {
	places := rt.opaque.places()
	switch {
	case child != nil: // the checks on the way must come out as they did, or the test may stop short
		if i := slices.IndexFunc(child.Doubts, func(d doubt) bool { return d.Check == rt.host.ID() }); i >= 0 && places > 0 {
			return child.Doubts[i].Reason
		}
		return ""
	case places == 0:
		return ""
	case places != rt.testedPlaces:
		rt.testedPlaces, rt.doubt = places, ""
		if shared, err := rt.compareFreshRuns(ctx); err != nil {
			rt.doubt = untestable + err.Error()
		} else if shared {
			rt.doubt = repeatable
		}
		if rt.doubt != "" {
			doubts = append(doubts, doubt{rt.host.ID(), rt.doubt})
		}
	}
	return rt.doubt
}

func (rt *Runtime) compareFreshRuns(ctx context.Context) (shared bool, err error) {
	dir, err := os.MkdirTemp("", "locksim")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(dir)
	var runs [2]findings
	var errs [2]error
	var both sync.WaitGroup
	for i := range runs {
		both.Go(func() {
			runs[i], errs[i] = rt.runFresh(ctx, instructions{Places: rt.opaque.places(), File: filepath.Join(dir, fmt.Sprint(i))})
		})
	}
	both.Wait()
	for _, err := range errs {
		if err != nil {
			return false, err
		}
	}
	// One may have replayed more often before it got there, and so be further along the same series.
	return runs[0].sentAnyOf(runs[1].Names) || runs[1].sentAnyOf(runs[0].Names), nil
}

// runChild returns what the child wrote to standard error.
func (rt *Runtime) runChild(ctx context.Context, in instructions) ([]byte, error) {
	in.Check, in.Doubts = rt.host.ID(), doubts
	text, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	return rt.host.RunAgain(ctx, text)
}

func (rt *Runtime) runFresh(ctx context.Context, in instructions) (found findings, err error) {
	if _, err := rt.runChild(ctx, in); err != nil {
		return found, err
	}
	saved, err := os.ReadFile(in.File)
	switch {
	case ctx.Err() != nil:
		return found, context.Cause(ctx)
	case err != nil:
		return found, fmt.Errorf("when it is run alone, %s does not get as far as that value", rt.host.ID().Test)
	}
	return found, json.Unmarshal(saved, &found)
}
