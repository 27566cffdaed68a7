package scenario

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/sim"
)

const (
	maxFaults = 100
	planWord  = "plan" // in a list of faults, adds the other passes
)

type faultField struct {
	name, word string
	count      *int
}

// fields lists the counts in the order of their kinds, and then the total.
func fields(f *sim.Faults) (list []faultField) {
	for kind := range fault.Kinds {
		row := kind.Row()
		count, _ := reflect.TypeAssert[*int](reflect.ValueOf(f).Elem().FieldByName(row.Field).Addr())
		list = append(list, faultField{row.Field, kind.Word(), count})
	}
	return append(list, faultField{"Total", "total", &f.Total})
}

// Planned reports whether the faults call for the whole plan of passes.
func (s Settings) Planned() bool { return planned(s.Faults) }

func planned(faults *sim.Faults) bool {
	return faults == nil || reflect.ValueOf(faults).Elem().FieldByName("planned").Bool()
}

// Most returns the counts of faults that are known to be valid.
func Most(faults *sim.Faults) fault.Tally {
	budget, _ := budgetOf(faults)
	return budget.Most
}

// FaultsOf allows so many of each kind, and of all kinds together.
func FaultsOf(most fault.Tally, total int) *sim.Faults {
	faults := &sim.Faults{Total: min(total, most.Sum())}
	for kind, field := range fields(faults)[:fault.Kinds] {
		*field.count = int(most[kind])
	}
	return faults
}

// WithPlan returns a copy of the faults that calls for the whole plan of passes.
func WithPlan(faults *sim.Faults) *sim.Faults {
	copied := sim.DefaultFaults()
	for i, field := range fields(faults) {
		*fields(copied)[i].count = *field.count
	}
	return copied
}

func budgetOf(faults *sim.Faults) (world.Budget, error) {
	if faults == nil {
		faults = sim.DefaultFaults()
	}
	var b world.Budget
	for kind, field := range fields(faults) {
		if *field.count < 0 || *field.count > maxFaults {
			return b, fmt.Errorf("Faults.%s is %d, but must be from 0 to %d", field.name, *field.count, maxFaults) //nolint:staticcheck // a field's name
		}
		if kind < int(fault.Kinds) {
			b.Most[kind] = uint8(*field.count)
		}
	}
	if b.Most.Sum() == 0 && faults.Total > 0 {
		return b, fmt.Errorf("Faults.Total is %d, but no kind of fault is allowed, so none would strike. Name the kinds, as in "+
			"sim.Faults{Crashes: 1, Pauses: 1, Total: %[1]d}, or start from sim.DefaultFaults(); for no faults, write sim.Faults{}", faults.Total)
	}
	if b.Total = b.Most.Sum(); faults.Total > 0 {
		b.Total = min(b.Total, faults.Total)
	}
	if b.Total > maxFaults {
		return b, fmt.Errorf("Faults allows %d in all, but Total must be at most %d", b.Total, maxFaults) //nolint:staticcheck // a field's name
	}
	return b, nil
}

// FormatFaults writes faults as ParseFaults reads them.
func FormatFaults(faults *sim.Faults) string {
	if faults == nil || *faults == *sim.DefaultFaults() {
		return "default"
	}
	var parts []string
	for _, field := range fields(faults) {
		if *field.count == 1 && field.count != &faults.Total {
			parts = append(parts, field.word)
		} else if *field.count != 0 {
			parts = append(parts, fmt.Sprint(field.word, "=", *field.count))
		}
	}
	if planned(faults) {
		parts = append(parts, planWord)
	}
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, "+")
}

// ParseFaults reads "none", "default", or kinds with optional counts, joined by plus signs or
// commas: "crash+pause=2+total=2". The word "plan" among them adds the other passes. Letter case and spaces do not matter.
func ParseFaults(text string) (*sim.Faults, error) {
	faults := new(sim.Faults)
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "none":
		return faults, nil
	case "default":
		return sim.DefaultFaults(), nil
	}
	list, withPlan := fields(faults), false
	for part := range strings.SplitSeq(strings.ReplaceAll(strings.ToLower(text), ",", "+"), "+") {
		word, number, counted := strings.Cut(part, "=")
		word = strings.Join(strings.Fields(word), "-")
		if word == planWord && !counted {
			withPlan = true
			continue
		}
		at := slices.IndexFunc(list, func(f faultField) bool { return f.word == word })
		if at < 0 {
			words := []string{"none", "default", planWord}
			for _, field := range list {
				words = append(words, field.word)
			}
			return nil, fmt.Errorf("unknown fault %q; choose from %s", word, strings.Join(words, ", "))
		}
		n, err := strconv.Atoi(strings.TrimSpace(number))
		if !counted {
			n = 1
		} else if err != nil || n < 0 || n > maxFaults {
			return nil, fmt.Errorf("the count of %s is %q, but must be from 0 to %d", word, number, maxFaults)
		}
		*list[at].count += n
	}
	if withPlan {
		faults = WithPlan(faults)
	}
	_, err := budgetOf(faults)
	return faults, err
}

// AnyOf allows the most of each kind that any of the lists does, and in all the total or their greatest.
func AnyOf(total int, lists ...*sim.Faults) *sim.Faults {
	all := &sim.Faults{Total: total}
	sum, merged := 0, fields(all)
	for _, list := range lists {
		for i, field := range fields(cmp.Or(list, sim.DefaultFaults())) {
			*merged[i].count = max(*merged[i].count, *field.count)
		}
	}
	for _, field := range merged[:len(merged)-1] {
		sum += *field.count
	}
	if sum <= all.Total {
		all.Total = 0
	}
	return all
}
