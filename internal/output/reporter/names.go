package reporter

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/internal/scenario"
)

// names rewrites random values as A1, A2, B1: by who first sent them. It writes a time in microseconds,
// such as a token, as the time since the start: T+31s.
type names struct{ *strings.Replacer }

// utterance is the words of a request.
type utterance struct {
	who   string
	at    report.Duration
	words []string
}

// utterances lists the requests that ran or failed, and then those still on their way.
func (t *telling) utterances() (list []utterance) {
	for _, l := range t.lines {
		if l.words != nil {
			list = append(list, utterance{l.Who, l.At, l.words})
		} else if l.Kind == report.Question {
			list = append(list, utterance{l.Who, l.At, strings.Fields(l.Text)})
		}
	}
	for _, p := range t.now.Processes {
		for _, request := range p.Requests {
			list = append(list, utterance{p.Name, t.now.At, strings.Fields(request)})
		}
	}
	return list
}

func (t *telling) names() names {
	if t.renamer == nil {
		t.renamer = new(t.findNames())
	}
	return *t.renamer
}

// findNames finds the random values by running the same steps with other randomness, for as long as
// they fit. Each source has a run of its own, because math/rand often decides the timing too.
func (t *telling) findNames() names {
	random := t.engine.Runtime.StandIns()
	if !t.options.Brief {
		random = append(random, t.differences(t.cfg.Seed, 1)...)
		if t.engine.Runtime.UsesMathRand() {
			random = append(random, t.differences(t.cfg.Seed+1, 0)...)
		}
	}
	// A value that holds another is replaced first.
	slices.SortFunc(random, longestFirst)
	random = slices.Compact(random)
	given, counts := map[string]string{}, map[string]int{}
	for _, u := range t.utterances() {
		for _, word := range u.words {
			candidates := random
			if at, whole := slices.BinarySearchFunc(random, word, longestFirst); whole {
				candidates = random[at : at+1]
			}
			for _, value := range candidates {
				if strings.Contains(word, value) && given[value] == "" {
					counts[u.who]++
					given[value] = fmt.Sprint(u.who, counts[u.who])
				}
				word = strings.ReplaceAll(word, value, "")
			}
		}
	}
	pairs := t.timestamps()
	for _, value := range random {
		if name := given[value]; name != "" {
			// Base64's padding is the same in every run, and bytes are shown quoted.
			quoted := strconv.Quote(value)
			pairs = append(pairs, value+"==", name, value+"=", name, value, name, quoted[1:len(quoted)-1], name)
		}
	}
	return names{strings.NewReplacer(pairs...)}
}

var sixteenDigits = regexp.MustCompile(`\b\d{16}\b`)

// timestamps lists each number in the story that is a time of its run, in microseconds, followed by its name.
func (t *telling) timestamps() (pairs []string) {
	const slack = 24 * time.Hour // for deadlines, and clocks that are ahead
	start := t.cfg.Epoch.Add(t.cfg.Variant.Clock)
	for _, l := range t.lines {
		for _, number := range sixteenDigits.FindAllString(l.Text+" "+l.Result, -1) {
			micros, _ := strconv.ParseInt(number, 10, 64) // sixteen digits always fit
			if since := time.UnixMicro(micros).Sub(start); since >= 0 && since <= time.Duration(l.At)+slack {
				pairs = append(pairs, number, "T+"+since.String())
			}
		}
	}
	return pairs
}

func longestFirst(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }

func (t *telling) differences(seed, salt uint64) (values []string) {
	// A run that stops short only leaves some values unnamed.
	cfg := t.cfg
	cfg.Seed, cfg.Salt, cfg.UsersLines = seed, salt, false
	other, _ := t.tell(t.pass, func(*scenario.Prepared) world.Config { return cfg }, following(t.path))
	these, those := t.utterances(), other.utterances()
	for i := range min(len(these), len(those)) {
		mine, theirs := these[i].words, those[i].words
		if len(mine) != len(theirs) || these[i].at != those[i].at {
			break
		}
		for j := range mine {
			if value, ok := process.RandomPart(mine[j], theirs[j]); ok && value != "" {
				values = append(values, value)
			}
		}
	}
	return values
}

func (n names) step(s report.Step) report.Step {
	s.Text, s.Result, s.After = n.Replace(s.Text), n.Replace(s.Result), n.snapshot(s.After)
	return s
}

func (n names) snapshot(s report.Snapshot) report.Snapshot {
	s.Store = n.Replace(s.Store)
	s.Processes, s.Servers = slices.Clone(s.Processes), slices.Clone(s.Servers)
	for i, p := range s.Processes {
		s.Processes[i].Requests = nil
		for _, request := range p.Requests {
			s.Processes[i].Requests = append(s.Processes[i].Requests, n.Replace(request))
		}
	}
	for i, server := range s.Servers {
		s.Servers[i].Entries, s.Servers[i].Replica = n.entries(server.Entries), n.entries(server.Replica)
	}
	return s
}

func (n names) entries(entries []wire.Entry) []wire.Entry {
	entries = slices.Clone(entries)
	for i, e := range entries {
		entries[i] = wire.Entry{ID: n.Replace(e.ID), Name: n.Replace(e.Name), Value: n.Replace(e.Value), TTL: e.TTL}
	}
	return entries
}
