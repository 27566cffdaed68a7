package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/locksim/locksim/internal/cli/table"
	"github.com/locksim/locksim/internal/output/verdict"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func takesEscapes(f *os.File) bool { return isTerminal(f) && os.Getenv("TERM") != "dumb" }

func wantsColour() bool { return takesEscapes(os.Stdout) && os.Getenv("NO_COLOR") == "" }

const (
	quietStart  = 400 * time.Millisecond
	redrawEvery = 150 * time.Millisecond
	eraseLine   = "\r\x1b[K"
)

// progressLine is one line of a terminal, redrawn while a search goes on. A short one shows nothing.
type progressLine struct {
	mu   sync.Mutex
	next time.Time
}

func newProgressLine() *progressLine { return &progressLine{next: time.Now().Add(quietStart)} }

func (l *progressLine) draw(p table.Progress) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Now().Before(l.next) {
		return
	}
	l.next = time.Now().Add(redrawEvery)
	text := fmt.Sprintf("[%d/%d] %v: %s", p.Position, p.Rows, p.Row, verdict.Progress(p.Progress))
	// A line that wrapped could not be erased.
	if columns, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && columns > 0 {
		text = text[:min(len(text), columns-1)]
	}
	fmt.Fprint(os.Stderr, eraseLine, text)
}

// erase also takes away the "^C" that the terminal echoes.
func (*progressLine) erase() { fmt.Fprint(os.Stderr, eraseLine) }
