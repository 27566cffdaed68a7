package page

import (
	"slices"

	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/output/glossary"
	"github.com/locksim/locksim/internal/output/render"
)

// legendKey explains a symbol of lanes.tmpl.
type legendKey struct{ Symbol, Meaning string }

var legend = []legendKey{
	{"sample-" + string(leaseBar), "has the lock"},
	{"sample-" + string(beliefBar), "believes it has the lock, but does not"},
	{"sample-" + string(keyBar), "whose lock the server holds"},
	{"sample-" + string(expiredBar), "its record stays, but the lease has run out"},
	{"sample-paused", "paused"},
	{"sample-partition", render.Cut(fault.Partition)},
	{"sample-outage", render.Cut(fault.Outage)},
	{"sample-slow", render.Cut(fault.Slow)},
	{string(tickShape), "tick"},
	{string(alarmShape), "alarm"},
	{string(effectShape), "effect"},
	{string(faultShape), "fault"},
	{string(crashShape), "crash"},
	{string(violationShape), "violation"},
}

// Legend explains only what the timeline shows.
func (t timeline) Legend() []legendKey {
	shown := map[string]bool{}
	show := func(symbol string, yes bool) { shown[symbol] = shown[symbol] || yes }
	for _, l := range t.Lines {
		show(string(l.Mark.Shape), true)
		if l.Arrow != nil {
			show(string(l.Arrow.End.Shape), true)
		}
		for _, p := range l.Pieces {
			show("sample-"+string(p.Bar), true)
			show("sample-paused", p.Paused)
			show("sample-"+p.Cut, true)
		}
	}
	keys := slices.Clone(legend)
	if t.cast.kind == glossary.Leader {
		keys[0].Meaning = "leads"
	}
	return slices.DeleteFunc(keys, func(k legendKey) bool { return !shown[k.Symbol] })
}
