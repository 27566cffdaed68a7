package scenario

import (
	"slices"

	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/model"
)

// Findings collects what a monitor's checkers say of one event.
type Findings struct {
	Properties []model.Property // as in the Prepared
	List       []world.Finding
}

// Add records a violation of the property, unless its words are "".
func (f *Findings) Add(p model.Property, violation string) {
	f.AddFinding(p, world.Finding{Text: violation})
}

// AddFinding is Add for a violation that has more to say to its story.
func (f *Findings) AddFinding(p model.Property, finding world.Finding) {
	if finding.Text != "" {
		finding.Flag = PropertyFlag(slices.Index(f.Properties, p))
		f.List = append(f.List, finding)
	}
}

// Saw records the Prepared's sighting with that index.
func (f *Findings) Saw(sighting int) {
	f.List = append(f.List, world.Finding{Flag: SightingFlag(sighting)})
}
