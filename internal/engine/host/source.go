package host

import (
	"fmt"
	"math/bits"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

type frame struct {
	function, file string
	line           int
}

const module = "github.com/locksim/locksim"

// plumbing lists the starts of the names of functions that are never the code under test.
var plumbing = []string{
	"runtime.", "runtime/", "panic", "fmt.", "internal/", "sync.", "time.", "context.", "bufio.", "io.", "net.", "net/http", "os.",
	"syscall.", "crypto/", "database/sql", "testing.", "testing/",
	module + ".", module + "/sim.", module + "/sim/", module + "/internal/engine/", module + "/internal/server/",
	module + "/internal/scenario",
}

// AddPlumbing is for an init function. It is given the starts of the names of a client library's functions.
func AddPlumbing(prefixes ...string) { plumbing = append(plumbing, prefixes...) }

// isRuntime holds for the functions in which any waiting goroutine ends up.
func (f frame) isRuntime() bool { return f.isIn("runtime.", "internal/", "sync.") }

// isIn is given the starts of the names of functions.
func (f frame) isIn(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(f.function, prefix) })
}

func (f frame) isPlumbing() bool {
	return !strings.HasSuffix(f.file, "_test.go") && f.isIn(plumbing...)
}

// isLibrary recognises the module cache by the version in its paths.
func (f frame) isLibrary() bool {
	return strings.Contains(f.file, "@v") && !strings.HasPrefix(f.function, module)
}

func (f frame) isUsers() bool { return !f.isPlumbing() && !f.isLibrary() }

// String is short, and the same on every machine.
func (f frame) String() string {
	dir, file := path.Split(f.file)
	if cwd, err := os.Getwd(); err != nil || path.Clean(dir) != filepath.ToSlash(cwd) {
		parent, _, _ := strings.Cut(path.Base(dir), "@")
		if isMajorVersion(parent) {
			parent = path.Base(path.Dir(path.Clean(dir)))
		}
		file = parent + "/" + file
	}
	text := fmt.Sprintf("%s:%d", file, f.line)
	files.Store(text, f.file)
	return text
}

var files sync.Map

// File returns the full path of the file in a source, or "".
func File(source string) string {
	stored, _ := files.Load(source)
	file, _ := stored.(string)
	return file
}

func isMajorVersion(s string) bool { return strings.TrimRight(s, "0123456789") == "v" }

// source picks the innermost line of the user's own code, or failing that of a library.
func source(frames []frame) string {
	at := slices.IndexFunc(frames, frame.isUsers)
	if at < 0 {
		at = slices.IndexFunc(frames, func(f frame) bool { return !f.isPlumbing() })
	}
	if at < 0 {
		return ""
	}
	return frames[at].String()
}

// CallerSource is the source of the calling goroutine. In a deferred function that includes the
// line that panicked or exited.
func CallerSource() string { return source(Callers().frames()) }

// At is " at " and the source, or "" if there is none.
func At(source string) string {
	if source == "" {
		return ""
	}
	return " at " + source
}

// Stack is the calls that led somewhere. It is cheap to take, and turned into lines only when they are wanted.
type Stack []uintptr

// Callers returns the Stack of its caller's caller.
func Callers() Stack {
	pcs := make([]uintptr, 64)
	return pcs[:runtime.Callers(3, pcs)]
}

// Passes reports whether the stack has a function whose name starts in one of these ways.
func (s Stack) Passes(prefixes []string) bool {
	return slices.ContainsFunc(s.frames(), func(f frame) bool { return f.isIn(prefixes...) })
}

func (s Stack) hash() (hash uint64) {
	for _, pc := range s {
		hash = (bits.RotateLeft64(hash, 27) ^ uint64(pc)) * 0x9e3779b97f4a7c15
	}
	return hash
}

func (s Stack) frames() (frames []frame) {
	callers := runtime.CallersFrames(s)
	for more := true; more; {
		var f runtime.Frame
		f, more = callers.Next()
		frames = append(frames, frame{f.Function, f.File, f.Line})
	}
	return frames
}

// Source returns the line of the code under test on a stack, as in "lock.go:27", or "". It and
// CalledDirectly remember their answers, and are for one goroutine at a time.
func (h *Host) Source(s Stack) string {
	hash := s.hash()
	text, known := h.sources[hash]
	if !known {
		text = source(s.frames())
		h.sources[hash] = text
	}
	return text
}

// CalledDirectly reports whether the code under test itself has called one of these functions on a
// stack. They must be the same in every call.
func (h *Host) CalledDirectly(s Stack, functions []string) bool {
	hash := s.hash()
	called, known := h.direct[hash]
	if !known {
		frames := s.frames()
		for i := 1; i < len(frames) && !called; i++ {
			called = slices.Contains(functions, frames[i-1].function) && !frames[i].isPlumbing()
		}
		h.direct[hash] = called
	}
	return called
}
