package host

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"weak"
)

// Some questions only a new program can answer. This file runs the test of a check again in one, the child.

const childVariable = "LOCKSIM_FRESH_RUN"

// What the program began with: a test may change them before its check.
var (
	firstDir, _  = os.Getwd()
	firstEnv     = os.Environ()
	programStart = time.Now()
)

// CheckID names a check in every run of the program.
type CheckID struct {
	Test    string
	Ordinal int // among the checks of that test
}

// ID is that of the check.
func (h *Host) ID() CheckID { return h.id }

var checksBegun sync.Map // by *testing.T, which is another for each -count

func newCheckID(t *testing.T) CheckID {
	stored, known := checksBegun.Load(t)
	if !known {
		t.Cleanup(func() { checksBegun.Delete(t) })
	}
	ordinal, _ := stored.(int)
	checksBegun.Store(t, ordinal+1)
	return CheckID{t.Name(), ordinal}
}

// ChildInstructions returns what RunAgain was given, if this program is a child.
func ChildInstructions() []byte { return []byte(os.Getenv(childVariable)) }

// ErrTestMain is why a test is not run again. A TestMain may start containers or migrate a database.
var ErrTestMain = errors.New("that would run the package's TestMain again, which locksim never does. Move the check to a package that has no TestMain")

// hasTestMain looks for one on the stack of the main goroutine.
var hasTestMain = sync.OnceValue(func() bool {
	return slices.ContainsFunc(dump(), func(entry string) bool {
		return strings.HasPrefix(entry, "goroutine 1 ") && strings.Contains(entry, ".TestMain(")
	})
})

// RunAgain runs the check's test in a child, and returns what that wrote to standard error.
func (h *Host) RunAgain(ctx context.Context, instructions []byte) ([]byte, error) {
	switch {
	case !testing.Testing():
		return nil, errors.New("this program was not built by go test")
	case hasTestMain():
		return nil, ErrTestMain
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var limit time.Duration // none, unless this program has one
	if deadline, ok := h.t.Deadline(); ok {
		limit = max(time.Until(deadline), time.Second)
	}
	var printed bytes.Buffer
	cmd := exec.CommandContext(ctx, program, childArguments(h.id.Test, limit)...)
	cmd.Dir, cmd.Env = firstDir, append(slices.Clip(firstEnv), childVariable+"="+string(instructions))
	cmd.Stderr, cmd.WaitDelay = &printed, time.Second // a server that it left behind may hold the pipe open
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	_ = cmd.Wait() // its check ends with an error, which fails its test
	return printed.Bytes(), nil
}

// childArguments select one test, and keep the program's own flags.
func childArguments(test string, limit time.Duration) []string {
	parts := strings.Split(test, "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	args := []string{"-test.run=" + strings.Join(parts, "/"), "-test.timeout=" + limit.String()}
	for rest := os.Args[1:]; len(rest) > 0; rest = rest[1:] {
		name, _, hasValue := strings.Cut(strings.TrimLeft(rest[0], "-"), "=")
		f := flag.Lookup(name)
		if f == nil || !strings.HasPrefix(rest[0], "-") || !strings.HasPrefix(name, "test.") || name == "test.short" {
			args = append(args, rest[0])
		} else if _, isSwitch := f.Value.(interface{ IsBoolFlag() bool }); !hasValue && !isSwitch && len(rest) > 1 {
			rest = rest[1:]
		}
	}
	return args
}

// Suspect is told of a bubble that has ended, and to which a package-level variable may still lead.
func (h *Host) Suspect(b *Bubble) { h.suspect = weak.Make(b.heap) }

// SuspectSurvives reports, once, whether that bubble outlives garbage collection. Each of its channels
// and timers points to it.
func (h *Host) SuspectSurvives() bool {
	// Two collections empty every sync.Pool, and the third allows for a goroutine that was on its way out.
	for i := 0; i < 3 && h.suspect.Value() != nil; i++ {
		runtime.GC()
	}
	survives := h.suspect.Value() != nil
	h.suspect = weak.Pointer[timerHeap]{}
	return survives
}

// DiedOfSharing is given what a child printed. It reports whether the runtime ended the child because
// one bubble used a channel or timer of another, and at which line.
func DiedOfSharing(printed []byte) (where string, died bool) {
	_, crash, _ := strings.Cut(string(printed), "fatal error: ")
	cause, stacks, _ := strings.Cut(crash, "\n\n")
	stack, _, _ := strings.Cut(stacks, "\n\n")
	return source(goroutine{stack: stack}.frames()), strings.Contains(cause, "synctest")
}
