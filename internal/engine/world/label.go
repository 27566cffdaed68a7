package world

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/fault"
)

// The phrases are the lines of a saved schedule, so their wording is part of that format. In them,
// {P} is a process, {W} its worker if it has several, {R} a request, {S} a server, {L} a length,
// {O} a clock's offset, {N} the number of a server's choice, {C} a local call and {J} the label of an Opening.
var phrases = [Strike]string{
	Run:      "{P} runs {R}",
	Wake:     "{P} wakes",
	Resume:   "{P} resumes",
	Choose:   "{S} takes option {N}",
	Begin:    "{P} begins{W}",
	Join:     "{P} {J}",
	Wait:     "wait",
	End:      "end",
	EndEarly: "newcomer",
	Land:     "{P} lands late {R}",
	Drop:     "{P} drops late {R}",
	RunPart:  "{P} starts {R}",
}

func (m Moment) phrase(c Choice) string {
	switch {
	case c.Move == Aftermath:
		return m.w.server(m.s, c.Server).Offers[c.Option].Fault.Row().Aftermath
	case !c.Costs():
		return phrases[c.Move]
	case ways[c.Way].at == atBegin:
		return phrases[c.Move] + ways[c.Way].phrase
	}
	return ways[c.Way].phrase
}

// Grammar is a regular expression for any label, given one for the labels of openings.
func Grammar(openings string) string {
	all := slices.Clone(phrases[:])
	for kind := range fault.Kinds {
		all = append(all, kind.Row().Aftermath)
	}
	all = slices.DeleteFunc(all, func(phrase string) bool { return phrase == "" })
	for _, way := range ways[1:] {
		if way.at == atBegin {
			all = append(all, phrases[Begin]+way.phrase, phrases[Join]+way.phrase)
		} else {
			all = append(all, way.phrase)
		}
	}
	const length, server = `(\d+(\.\d+)?(h|m|s|ms|µs|us))+`, `[a-z]+\d?`
	return `(` + strings.NewReplacer(
		"{P}", `[a-z]`, "{W}", `( on worker \d)?`, "{R}", `[^\s\pC]+( on `+server+`)?`, "{S}", `(any server|`+server+`)`,
		"{L}", length, "{O}", length+` (ahead|behind)`, "{N}", `\d+`, "{C}", `[a-z]+`, "{J}", `(`+openings+`)`,
	).Replace(strings.Join(all, "|")) + `)( \(\d+\))?`
}

// Labels names each of the choices of the state, differently, in words that stay true when the code under
// test changes its values or moves its lines. The Setup must narrate.
func (m Moment) Labels(choices []Choice) []string {
	labels := make([]string, len(choices))
	seen := map[string]int{}
	for i, c := range choices {
		label := blank.ReplaceAllStringFunc(m.phrase(c), func(blank string) string { return m.fill(c, blank[1]) })
		if seen[label]++; seen[label] > 1 {
			label = fmt.Sprintf("%s (%d)", label, seen[label])
		}
		labels[i] = label
	}
	return labels
}

var blank = regexp.MustCompile(`\{[A-Z]\}`)

func (m Moment) fill(c Choice, blank byte) string {
	w, s := m.w, m.s
	switch blank {
	case 'P':
		return process.Name(int(c.Process))
	case 'R':
		return m.verb(s.queue[c.Request])
	case 'S':
		return w.cfg.serverName(c.Server)
	case 'L':
		return c.Length.String()
	case 'O':
		return describeOffset(c.Length)
	case 'N':
		return strconv.Itoa(int(c.Option) + 1)
	case 'C':
		return localCall(w, s, c).Verb
	case 'J':
		return w.opening(s, c).Label
	}
	if w.cfg.Workers == 1 {
		return ""
	}
	return fmt.Sprint(" on worker ", c.Worker+1)
}

// verb is a word for the request, and its server if there is a choice.
func (m Moment) verb(it item) string {
	send := m.w.Messages.Send(it.send())
	if it.Server == process.Outside {
		verb, _, _ := strings.Cut(send.Question.Text, " ")
		return verb
	}
	verb := m.Server(it.Server).Verb(send.Request)
	if m.w.cfg.hasTwin(it.Server) {
		verb += " on " + m.w.cfg.serverName(it.Server)
	}
	return verb
}

// Detail says more about a choice than its label does, for someone who is choosing.
func (m Moment) Detail(c Choice) string {
	switch {
	case strings.Contains(m.phrase(c), "{R}"):
		return m.describe(m.s.queue[c.Request])
	case c.Move == Wait:
		return "until " + (m.s.now + c.Length).String()
	case c.Move == Choose:
		return m.w.actionText(m.s, c)
	}
	return ""
}

// PassOf is the wire.Action.Pass of a server's choice.
func (m Moment) PassOf(c Choice) string { return m.w.server(m.s, c.Server).Offers[c.Option].Pass }
