package page

import (
	"slices"

	"github.com/locksim/locksim/internal/output/report"
)

// look is how a lane is drawn between two steps. Its words are classes in lanes.css.
type look struct {
	Line   lineStyle
	Bar    barStyle // "" for none
	Holder string   // whose bar it is
	Hue    int
	Paused bool
	Cut    string // the word for the fault that keeps the process from a server, or ""
}

type lineStyle string

const (
	idleLine    lineStyle = "idle"
	runningLine lineStyle = "running"
	noLine      lineStyle = ""
)

type barStyle string

const (
	leaseBar   barStyle = "lease"   // the process has the lock, or leads
	beliefBar  barStyle = "belief"  // it believes that it has the lock, and does not
	keyBar     barStyle = "key"     // on a server: whose the lock is
	expiredBar barStyle = "expired" // on a server: whose it was, while its record stays
)

// hues is the number of colours in lanes.css. A bar also bears its holder's name.
const hues = 4

func hue(process string, world report.Snapshot) int {
	return max(0, slices.IndexFunc(world.Processes, func(p report.ProcessState) bool { return p.Name == process })) % hues
}

func (c cast) look(name string, world report.Snapshot) look {
	for _, p := range world.Processes {
		if p.Name == name {
			return c.processLook(p, world)
		}
	}
	for _, s := range world.Servers {
		if s.Name == name && s.Owner != "" {
			l := look{Line: idleLine, Bar: keyBar, Holder: s.Owner, Hue: hue(s.Owner, world)}
			if s.Expired {
				l.Bar = expiredBar
			}
			return l
		}
	}
	return look{Line: idleLine}
}

func (c cast) processLook(p report.ProcessState, world report.Snapshot) look {
	if p.Crashed {
		return look{Line: noLine}
	}
	l := look{Line: idleLine, Paused: p.Paused}
	if p.Cut {
		l.Cut = p.CutBy.Word()
	}
	if p.Running {
		l.Line = runningLine
	}
	if p.Believes {
		l.Bar, l.Holder, l.Hue = leaseBar, p.Name, hue(p.Name, world)
	}
	if c.mistaken(p, world) {
		l.Bar = beliefBar
	}
	return l
}

// piece is a stretch of a lane within one line: above its step, below it, or both.
type piece struct {
	look
	lane
	Above, Below bool
}

func (t timeline) pieces(before, after report.Snapshot) (list []piece) {
	for _, l := range t.Lanes {
		if above, below := t.cast.look(l.Name, before), t.cast.look(l.Name, after); above == below {
			list = append(list, piece{above, l, true, true})
		} else {
			list = append(list, piece{above, l, true, false}, piece{below, l, false, true})
		}
	}
	return list
}

// band is a rectangle in the middle of a piece.
type band struct {
	Left, Width  across
	Above, Below bool
}

// Band takes the given share of the lane's width.
func (p piece) Band(share across) band {
	return band{p.X - share*p.Width/2, share * p.Width, p.Above, p.Below}
}
