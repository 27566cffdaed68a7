package reporter

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/abort"
	"github.com/locksim/locksim/internal/engine/host"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/search"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/internal/output/schedule"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
)

// telling is a live run of given steps, with all that is needed to make a story of it.
type telling struct {
	*Session
	pass     string // "" for the scenario as it was written
	prepared *scenario.Prepared
	w        *world.World
	recorder scenario.Recorder

	cfg        world.Config
	scripts    string // as in the schedule that is replayed
	path       search.Path
	steps      []schedule.Step
	lines      []line
	raised     world.Flags
	tallies    []fault.Tally // after each step
	overdue    string
	serverPass string // the pass to which a choice of a server in the run belongs, if any

	eitherMySQL bool // as in the schedule that is replayed

	now     report.Snapshot // after the last step
	next    []Option
	renamer *names

	taking world.Choice // the step that is under way
}

// line is a step of a story, before it is known which story.
type line struct {
	report.Step
	only     []model.Property
	words    []string // of its request
	tag      int64
	findings []world.Finding
	choice   int // the step of the schedule in which it happened
}

// script picks the choice for each of its steps, or returns -1 if that is not among them.
type script struct {
	steps int
	pick  func(step int, choices []world.Choice, labels []string) int
}

func following(path search.Path) script {
	return script{len(path), func(step int, choices []world.Choice, _ []string) int {
		return slices.IndexFunc(choices, func(c world.Choice) bool {
			return c == path[step] || c.Move == world.Wait && path[step].Move == world.Wait
		})
	}}
}

func reading(steps []schedule.Step) script {
	return script{len(steps), func(step int, _ []world.Choice, labels []string) int {
		return slices.IndexFunc(labels, func(label string) bool { return schedule.Same(label, steps[step].Label) })
	}}
}

// MisfitError means that the code does not offer a step of a schedule.
type MisfitError struct {
	Step    int // from 1
	Wanted  schedule.Step
	Offered []string // without the faults
}

func (e *MisfitError) Error() string {
	return fmt.Sprintf("the schedule no longer fits the code at step %d (line %d), %q: the steps that can come next, faults aside, are %q",
		e.Step, e.Wanted.Line, e.Wanted.Label, e.Offered)
}

// in is for tell: the world of a prepared scenario with these reductions, in a variant.
func (s *Session) in(r world.Reductions, v process.Variant) func(*scenario.Prepared) world.Config {
	return func(p *scenario.Prepared) world.Config {
		cfg := s.engine.Config(&p.Target, r, v)
		cfg.UsersLines = true
		return cfg
	}
}

// tell runs steps in the scenario as a pass has it. If that can be prepared, it returns what happened even with an error.
func (s *Session) tell(pass string, config func(*scenario.Prepared) world.Config, steps script) (*telling, error) {
	prepared, err := s.engine.Prepared(pass)
	if err != nil {
		return nil, err
	}
	cfg := config(prepared)
	cfg.Narrate = true
	t := &telling{Session: s, pass: pass, prepared: prepared, recorder: prepared.Recorder(cfg.Variant.Clock), cfg: cfg}
	err = s.engine.InWorld(cfg, t, func(w *world.World) error {
		t.w = w
		return t.run(steps)
	})
	if err == nil {
		err = prepared.SecondOpinion(t.recorder.History(), t.raised)
	}
	return t, err
}

func (t *telling) run(steps script) (err error) {
	defer abort.Catch(&err) // a snapshot may put a question to the servers
	s := t.w.Start()
	for step := 0; ; {
		choices, err := t.w.Choices(s, nil)
		if err != nil {
			return err
		}
		labels := t.w.At(s).Labels(choices)
		at := -1
		if step < steps.steps {
			at = steps.pick(step, choices, labels)
		}
		switch {
		case at >= 0:
			step++
		case step < steps.steps && len(choices) > 0 && choices[0].Move == world.Choose:
			at = 0 // the schedule was saved before the server had this choice, when it always went the first way
		default:
			return t.stop(s, choices, labels, step, steps.steps)
		}
		c := choices[at]
		saved := schedule.Step{Label: labels[at]}
		switch c.Move {
		case world.Wait:
			saved.Comment = t.w.At(s).Detail(c)
		case world.Choose:
			t.serverPass = cmp.Or(t.serverPass, t.w.At(s).PassOf(c))
		case world.End:
			t.overdue = t.w.At(s).Overdue()
			if slices.ContainsFunc(t.w.At(s).View().Processes, func(p world.ProcessView) bool { return p.Running }) {
				t.overdue += t.prepared.Hang
			}
		}
		t.taking = c
		flags, err := t.w.Step(s, c)
		if err != nil {
			return err
		}
		t.refresh(s)
		t.raised |= flags
		t.path, t.steps, t.tallies = append(t.path, c), append(t.steps, saved), append(t.tallies, s.Spent())
	}
}

func (t *telling) stop(s *world.State, choices []world.Choice, labels []string, step, steps int) error {
	t.now = t.snapshot(s)
	misfit := &MisfitError{Step: step + 1}
	for i, c := range choices {
		t.next = append(t.next, Option{Label: labels[i], Detail: t.detail(s, c), Fault: c.Costs(), Kind: c.Fault()})
		if !c.Costs() {
			misfit.Offered = append(misfit.Offered, labels[i])
		}
	}
	if step < steps {
		return misfit
	}
	return nil
}

func (t *telling) detail(s *world.State, c world.Choice) string {
	switch c.Move {
	case world.End:
		return t.prepared.Ending
	case world.EndEarly:
		return t.prepared.EarlyEnding
	}
	return t.w.At(s).Detail(c)
}

func (t *telling) add(s *world.State, l line) {
	l.At, l.choice, l.After = report.Duration(s.Now()), len(t.path), t.snapshot(s)
	l.File = host.File(l.Source)
	t.lines = append(t.lines, l)
}

// refresh lets the last line show what followed from it within its step and its instant.
func (t *telling) refresh(s *world.State) {
	if n := len(t.lines); n > 0 && t.lines[n-1].At == report.Duration(s.Now()) && t.lines[n-1].choice == len(t.path) {
		t.lines[n-1].After = t.snapshot(s)
	}
}

func (t *telling) Row(s *world.State, r world.Row) {
	l := line{Step: report.Step{Who: r.Who, Worker: r.Worker, Text: r.Text, Result: r.Result, Source: r.Source, Fault: r.Fault}, words: r.Words}
	if r.Words != nil {
		l.Verb = verbOf(r.Text)
	}
	if r.Fault {
		l.Cause = t.taking.Fault()
	}
	if r.Fault && r.Words == nil { // it may strike in the same step as the command before it
		t.refresh(s)
	}
	if r.Request != nil || r.Reply != nil {
		l.Exchange = &report.Exchange{Server: r.Server, Request: r.Request, Reply: r.Reply}
		l.Kind, l.Target = report.Reply, t.cfg.Servers[r.Server].Name
	}
	if r.Request != nil {
		l.Kind = report.Request
	} else if r.Crash {
		l.Kind = report.Crash
	}
	if r.Flag != 0 {
		l.findings = []world.Finding{{Flag: r.Flag, Text: "here"}}
	}
	t.add(s, l)
}

// verbOf is the first word of a command, past the name of its server if there are several.
func verbOf(text string) string {
	for word := range strings.FieldsSeq(text) {
		if !strings.HasSuffix(word, ":") {
			return strings.TrimRight(word, ";")
		}
	}
	return ""
}

// tellExpiry adds a line for a lease whose time is up. A server has none of its own for that if it keeps the record.
func (t *telling) tellExpiry(s *world.State) {
	for i, server := range t.snapshot(s).Servers {
		if n := len(t.lines); server.Expired && n > 0 && !t.lines[n-1].After.Servers[i].Expired {
			t.add(s, line{Step: report.Step{Who: server.Name, Text: server.Owner + "'s lease has run out"}})
		}
	}
}

func (t *telling) Event(s *world.State, o world.Observed) {
	if o.Kind == world.Elapsed {
		t.tellExpiry(s)
	}
	t.refresh(s)
	told := t.recorder.Record(o)
	if o.Kind == world.Asked && o.Note == process.Effect {
		told.Text, told.Milestone = "effect: "+o.Text, true
	}
	if told.Text != "" {
		l := line{Step: report.Step{Text: told.Text, Result: told.Result, Milestone: told.Milestone}, only: told.Only, tag: told.Tag}
		if !told.Nobody {
			l.Who = process.Name(int(o.Process))
			if t.cfg.Workers > 1 && int(o.Process) < t.cfg.Processes {
				l.Worker = int(o.Worker) + 1
			}
		}
		if o.Kind == world.Asked {
			l.Kind, l.Target, l.Source = report.Question, t.prepared.Lane, o.Source
		} else if told.Begins {
			l.Kind = report.Begins
		}
		t.add(s, l)
	}
	for _, f := range o.Findings {
		if told.Quote != "" {
			f.Text, f.Rule = told.Quote, told.Quote
		}
		if n := len(t.lines); n > 0 {
			t.lines[n-1].findings = append(t.lines[n-1].findings, f)
		}
	}
}

func (t *telling) snapshot(s *world.State) report.Snapshot {
	view := t.w.At(s).View()
	own := t.recorder.Annotate(t.w.At(s))
	snapshot := report.Snapshot{At: report.Duration(s.Now()), Store: own.Store}
	for i, p := range view.Processes {
		snapshot.Processes = append(snapshot.Processes, report.ProcessState{
			Name: process.Name(i), Running: p.Running, Paused: p.Paused, Crashed: p.Crashed, Cut: p.Cut, CutBy: p.CutBy, Requests: p.Requests,
			Believes: own.Believes&(1<<i) != 0, Holds: own.Holds&(1<<i) != 0})
	}
	for i, entries := range view.Entries {
		server := report.ServerState{Name: t.cfg.Servers[i].Name, Entries: entries, Unused: !t.engine.Uses(i) && len(entries) == 0}
		if i < len(own.Owners) {
			server.Owner, server.Expired = own.Owners[i], own.Expired && own.Owners[i] != ""
		}
		server.Behind = slices.ContainsFunc(t.w.At(s).Server(int8(i)).Actions(), func(a wire.Action) bool { return a.Kind == wire.Aftermath })
		if n := len(t.lines); server.Behind && n > 0 {
			// The replica has what the server had just before the first write that it missed.
			if last := t.lines[n-1].After.Servers[i]; last.Behind {
				server.Replica = last.Replica
			} else {
				server.Replica = last.Entries
			}
		}
		snapshot.Servers = append(snapshot.Servers, server)
	}
	return snapshot
}
