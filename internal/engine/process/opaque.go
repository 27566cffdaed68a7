package process

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
)

// An owner value that cannot be seeded differs on every replay. If nothing else differs, it is
// treated as a name: on its way out it is exchanged for a stand-in that is the same on every
// replay, and on its way back for the original. The stand-in is the first value that the code
// really made at that point, so it has whatever form other processes expect.

const (
	minNameLength = 8
	minNameDigits = 7    // of a number, those that vary; fewer is jitter or a counter
	maxRemembered = 8192 // values kept to notice a repeat

	maxTestedOrdinal = 3 // later names of one job, as from a poll, are taken to have the same source
)

// slot is a place in a command.
type slot struct {
	verb         string
	program      string // the second word, if it looks like code and not like a value
	arity, index int
}

// margins counts the punctuation-separated fields of a word before and after the name.
type margins struct{ lead, trail int }

// origin says which of a process's names one is.
type origin struct {
	process, round, ordinal int
	slot                    slot
}

type opaque struct {
	slots    map[slot]margins
	standIns map[origin]string
	isStand  map[string]bool
	seen     map[string]bool
	varying  map[origin]bool // a job's first few names that have been seen to differ, whatever the process and round
	repeated bool            // a value that was taken for a unique name came up twice, so none is
}

type alias struct {
	own, standIn string
	round        int
}

func slotOf(cmd wire.Command, index int) slot {
	s := slot{verb: cmd[0], arity: len(cmd), index: index}
	if strings.ContainsAny(cmd[1], " (") && index > 1 {
		s.program = cmd[1]
	}
	return s
}

// places counts what has been learned about where values differ.
func (o *opaque) places() int { return len(o.slots) + len(o.varying) }

// Opaque reports whether any value is being treated as a name.
func (rt *Runtime) Opaque() bool { return len(rt.opaque.slots) > 0 }

// StandIns lists, in no order, the texts that stand for values that differ from run to run.
func (rt *Runtime) StandIns() []string { return slices.Collect(maps.Keys(rt.opaque.isStand)) }

// LearnNames is given two outputs for the same inputs. It reports whether they differ only in
// values that can be treated as names, and were not so far.
func (rt *Runtime) LearnNames(a, b *Output) bool {
	if rt.opaque.repeated || !a.SameShape(b) {
		return false
	}
	found := map[slot]margins{}
	var names []string
	for i := range a.Sends {
		for j, x := range a.Sends[i].Request.Commands {
			y := b.Sends[i].Request.Commands[j]
			if len(x) != len(y) {
				return false
			}
			for k := range x {
				if x[k] == y[k] {
					continue
				}
				m, ok := differingName(x[k], y[k])
				if k == 0 || slotOf(x, k) != slotOf(y, k) || !ok {
					return false
				}
				found[slotOf(x, k)], names = m, append(names, m.middle(x[k]), m.middle(y[k]))
			}
		}
	}
	changed := rt.opaque.widen(found)
	child.noteNames(rt, names)
	return changed
}

func (o *opaque) widen(found map[slot]margins) (changed bool) {
	for s, m := range found {
		old, known := o.slots[s]
		if known {
			m = margins{min(m.lead, old.lead), min(m.trail, old.trail)}
		}
		if !known || m != old {
			if o.slots == nil {
				o.slots, o.varying = map[slot]margins{}, map[origin]bool{}
			}
			o.slots[s], changed = m, true
		}
	}
	if changed {
		o.standIns, o.isStand, o.seen = map[origin]string{}, map[string]bool{}, map[string]bool{}
	}
	return changed
}

func isSeparator(c byte) bool {
	return (c < '0' || c > '9') && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z')
}

func commonMargins(x, y string) (m margins) {
	shorter, i := min(len(x), len(y)), 0
	for ; i < shorter && x[i] == y[i]; i++ {
		if isSeparator(x[i]) {
			m.lead++
		}
	}
	for j := 1; j <= shorter-i && x[len(x)-j] == y[len(y)-j]; j++ {
		if isSeparator(x[len(x)-j]) {
			m.trail++
		}
	}
	return m
}

// RandomPart is given the same word from two runs. It returns the fields of x in which they differ,
// if those look like a unique name.
func RandomPart(x, y string) (string, bool) {
	m, ok := differingName(x, y)
	return m.middle(x), ok && x != y && !isTimestamp(x)
}

func isTimestamp(word string) bool {
	_, err := time.Parse(time.RFC3339, word)
	return err == nil
}

func differingName(x, y string) (margins, bool) {
	m := commonMargins(x, y)
	x, y = m.middle(x), m.middle(y)
	if strings.Trim(x+y, "0123456789.-") != "" {
		return m, max(len(x), len(y)) >= minNameLength
	}
	for len(x) > 0 && len(x) == len(y) && x[0] == y[0] {
		x, y = x[1:], y[1:]
	}
	return m, max(len(x), len(y)) >= minNameDigits
}

func (m margins) middle(word string) string {
	for m.lead > 0 && word != "" {
		if isSeparator(word[0]) {
			m.lead--
		}
		word = word[1:]
	}
	for m.trail > 0 && word != "" {
		if isSeparator(word[len(word)-1]) {
			m.trail--
		}
		word = word[:len(word)-1]
	}
	return word
}

// alias rewrites the commands in place.
func (p *Process) alias(commands []wire.Command) {
	child.noteSent(commands)
	o := &p.rt.opaque
	if len(o.slots) == 0 {
		return
	}
	for _, cmd := range commands {
		for i := 1; i < len(cmd); i++ {
			s := slotOf(cmd, i)
			if m, ok := o.slots[s]; ok {
				p.adopt(m.middle(cmd[i]), s)
			}
			for _, a := range p.aliases {
				cmd[i] = strings.ReplaceAll(cmd[i], a.own, a.standIn)
			}
		}
	}
}

// adopt gives a stand-in to a name, unless it has one or is another process's.
func (p *Process) adopt(name string, s slot) {
	o := &p.rt.opaque
	if name == "" || o.isStand[name] || slices.ContainsFunc(p.aliases, func(a alias) bool { return strings.Contains(name, a.own) }) {
		return
	}
	if o.seen[name] {
		*o = opaque{}
		p.rt.learn(&o.repeated)
		return
	} else if len(o.seen) < maxRemembered {
		o.seen[name] = true
	}
	from := origin{process: p.identity(), round: p.job, slot: s}
	for _, a := range p.aliases {
		if a.round == p.job {
			from.ordinal++
		}
	}
	standIn, ok := o.standIns[from]
	if !ok {
		standIn = name
		o.standIns[from], o.isStand[name] = name, true
	}
	if kind := (origin{ordinal: min(from.ordinal, maxTestedOrdinal), slot: s}); standIn != name && !o.varying[kind] {
		o.varying[kind] = true
		child.noteNames(p.rt, []string{name, standIn})
	}
	p.aliases = append(p.aliases, alias{name, standIn, p.job})
}

func (p *Process) unalias(r *wire.Reply) *wire.Reply {
	if len(p.aliases) == 0 {
		return r
	}
	own := *r
	own.Values = p.unaliasValues(r.Values)
	return &own
}

func (p *Process) unaliasValues(values []wire.Value) []wire.Value {
	values = slices.Clone(values)
	for i := range values {
		v := &values[i]
		v.Items = p.unaliasValues(v.Items)
		for _, a := range p.aliases {
			v.Text = strings.ReplaceAll(v.Text, a.standIn, a.own)
		}
	}
	return values
}
