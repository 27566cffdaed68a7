package host

import (
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// goroutine is one entry of a goroutine dump, which is the only way to learn where code waits.
type goroutine struct {
	id, state, bubble string
	stack             string
}

var (
	headerLine = regexp.MustCompile(`^goroutine (\d+) .*?\[([^,\]]*).*synctest bubble (\d+)`)
	frameLines = regexp.MustCompile(`(?m)^(?:created by )?(\S+).*\n\t(.+):(\d+)`)

	// blamed holds the goroutines that an earlier message named. They never end.
	blamed sync.Map
)

func currentBubble() string {
	buf := make([]byte, 128)
	if match := headerLine.FindSubmatch(buf[:runtime.Stack(buf, false)]); match != nil {
		return string(match[3])
	}
	return ""
}

// dump returns the text for each goroutine of the program.
func dump() []string {
	var text strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&text, 2) // a builder takes everything
	return strings.Split(text.String(), "\n\n")
}

// bubbled lists the goroutines in all bubbles that have not been abandoned.
func bubbled() (all []goroutine) {
	for _, entry := range dump() {
		first, stack, _ := strings.Cut(entry, "\n")
		if header := headerLine.FindStringSubmatch(first); header != nil && !isAbandoned(header[3]) {
			all = append(all, goroutine{id: header[1], state: header[2], bubble: header[3], stack: stack})
		}
	}
	return all
}

func only(bubble string, all []goroutine) []goroutine {
	return slices.DeleteFunc(all, func(g goroutine) bool { return g.bubble != bubble })
}

// busyBubble lists the goroutines of the bubble whose controller is carrying out an order.
func busyBubble() []goroutine {
	all := bubbled()
	if i := slices.IndexFunc(all, func(g goroutine) bool { return g.calls(busyController) }); i >= 0 {
		return only(all[i].bubble, all)
	}
	return nil
}

func (g goroutine) frames() (frames []frame) {
	for _, match := range frameLines.FindAllStringSubmatch(g.stack, -1) {
		line, _ := strconv.Atoi(match[3]) // digits, by the pattern
		frames = append(frames, frame{match[1], match[2], line})
	}
	return frames
}

func (g goroutine) calls(function string) bool { return strings.Contains(g.stack, function) }

// sourcesOf names the lines of the code under test at which these goroutines are.
func sourcesOf(goroutines []goroutine) string {
	var sources []string
	for _, g := range goroutines {
		if s := source(g.frames()); s != "" {
			sources = append(sources, s)
		}
	}
	slices.Sort(sources)
	return strings.Join(slices.Compact(sources), ", ")
}

// Identify is for the controller. It takes a few microseconds, and the three methods below find nothing without it.
func (b *Bubble) Identify() { b.name = currentBubble() }

// Where names the lines of the code under test at which the bubble's goroutines are waiting.
func (b *Bubble) Where() string { return sourcesOf(only(b.name, bubbled())) }

// HasGoroutines reports whether a goroutine is left that is in the code under test, or in one of these functions.
func (b *Bubble) HasGoroutines(functions []string) bool {
	return slices.ContainsFunc(only(b.name, bubbled()), func(g goroutine) bool {
		return source(g.frames()) != "" || slices.ContainsFunc(functions, g.calls)
	})
}

// SourceFor is Host.Source, but takes a goroutine that a library started to work for the line at which
// a job is waiting for that library. A job is a goroutine that is in the given function.
func (b *Bubble) SourceFor(stack Stack, job string) string {
	frames := stack.frames()
	if !slices.ContainsFunc(frames, frame.isUsers) {
		for _, g := range only(b.name, bubbled()) {
			if !g.calls(job) {
				continue
			}
			if waiting := g.frames(); slices.ContainsFunc(waiting, frame.isLibrary) {
				frames = slices.Concat(frames, waiting)
			}
		}
	}
	return source(frames)
}

// DescribeLeak names the lines of the goroutines whose bubble has ended, and that it has not named before.
func DescribeLeak() string {
	all, controlled := bubbled(), map[string]bool{}
	for _, g := range all {
		controlled[g.bubble] = controlled[g.bubble] || g.calls(anyController)
	}
	leaked := slices.DeleteFunc(all, func(g goroutine) bool {
		if controlled[g.bubble] {
			return true
		}
		_, named := blamed.LoadOrStore(g.id, true)
		return named
	})
	if where := sourcesOf(leaked); where != "" {
		return where
	}
	return "inside a client that was never closed (close it with p.Cleanup)"
}

// ForgetLeaks keeps the goroutines that have been left so far out of later messages.
func ForgetLeaks() { DescribeLeak() }
