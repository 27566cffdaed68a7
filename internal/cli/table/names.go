package table

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/output/glossary"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
)

// Names lists the subjects, properties and faults, each with a line about it.
func Names() string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "Subjects")
	for _, s := range catalog.All() {
		fmt.Fprintf(w, "  %s\t%s\n", s.Name, s.About)
	}
	for _, properties := range [][]model.Property{model.LockProperties(), model.ElectionProperties(), model.LeaderProperties()} {
		fmt.Fprintln(w, "\nProperties of", strings.ToLower(glossary.KindOf(properties).Title()))
		for _, p := range properties {
			fmt.Fprintf(w, "  %s\t%s\t%s\n", p, cmp.Or(group(p), "required"), p.Rule())
		}
	}
	fmt.Fprintln(w, "\nProperties of programs, which are their own rules")
	for _, s := range catalog.All() {
		if s.Program != nil {
			fmt.Fprintf(w, "  %s\t%s\n", s.Name, scenario.Join(s.Properties()))
		}
	}
	fmt.Fprintln(w, "\nFaults, which combine as in crash+pause=2+total=2")
	for kind := range fault.Kinds {
		row := kind.Row()
		fmt.Fprintf(w, "  %s\t%s\n", kind.Word(), row.Help)
	}
	fmt.Fprintf(w, "  %s\tno fault, but %v of work\n", catalog.SlowWork.Name, catalog.SlowWork.Work)
	_ = w.Flush() // into memory
	return b.String()
}
