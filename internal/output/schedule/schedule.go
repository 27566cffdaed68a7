// Package schedule reads and writes saved schedules. docs/cli.md describes the format.
package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario/election"

	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
)

// Version is that of the format. Every earlier one must stay readable.
const Version = 3

const magic = "locksim schedule"

// maxBytes is enough for an hour of polling, and little enough to be read in a moment.
const maxBytes = 4 << 20

// ErrNoSchedule means that a file does not begin as a schedule does.
var ErrNoSchedule = errors.New("is not the start of a schedule")

// The values of Schedule.Scripts. With "", Redis begins without any Lua script, as a real server does.
const (
	ScriptsLoaded = "loaded" // Redis begins with every script, and a restart or a failover forgets them
	ScriptsKept   = "kept"   // Redis always has every script
)

// either is the one value of the header's field mysql.
const either = "either"

// Schedule is a list of steps, and what they were found in.
type Schedule struct {
	Subject   string
	Property  model.Property // "" if it shows no violation
	Pass      string         // the pass of the default check that found it; "" for the plain search
	Processes int
	Work      time.Duration
	Faults    string // as scenario.ParseFaults reads them
	Seed      uint64
	Variant   process.Variant
	Scripts   string
	Steps     []Step

	// EitherMySQL has a MySQL server offer MariaDB's ways among its options too.
	EitherMySQL bool
}

// Step is a choice of the scheduler, by its label.
type Step struct {
	Label   string
	Comment string // written, but not read back
	Line    int    // from 1, if read from a file
}

// String is the contents of the file.
func (s *Schedule) String() string {
	var b strings.Builder
	fmt.Fprintln(&b, magic, Version)
	field := func(name, value string, set bool) {
		if set {
			fmt.Fprintf(&b, "%s: %s\n", name, oneLine(value))
		}
	}
	field("subject", s.Subject, s.Subject != "")
	field("property", string(s.Property), s.Property != "")
	field("pass", s.Pass, s.Pass != "")
	field("processes", strconv.Itoa(s.Processes), s.Processes != 0)
	field("work", s.Work.String(), s.Work != 0)
	field("faults", s.Faults, s.Faults != "")
	field("seed", strconv.FormatUint(s.Seed, 10), true)
	field("variant", formatVariant(s.Variant), s.Variant != process.Variant{})
	field("scripts", s.Scripts, s.Scripts != "")
	field("mysql", either, s.EitherMySQL)
	field("steps", strconv.Itoa(len(s.Steps)), true)
	b.WriteByte('\n')
	for _, step := range s.Steps {
		if step.Comment == "" {
			fmt.Fprintln(&b, step.Label)
		} else {
			fmt.Fprintf(&b, "%s  # %s\n", step.Label, oneLine(step.Comment))
		}
	}
	return b.String()
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Same reports whether two labels differ only in letter case, spacing and how a length is written:
// 60s, 1m and 1m0s are the same.
func Same(a, b string) bool {
	return slices.EqualFunc(strings.Fields(a), strings.Fields(b), func(a, b string) bool {
		length := lengthOf(a)
		return strings.EqualFold(a, b) || length > 0 && length == lengthOf(b)
	})
}

// lengthOf is 0 for a word that is no duration.
func lengthOf(word string) time.Duration {
	length, _ := time.ParseDuration(strings.ToLower(word))
	return length
}

var (
	comment = regexp.MustCompile(`(^|\s)#.*`)
	// A line that is none of these is damage, not a step that the code no longer takes.
	step = regexp.MustCompile(`(?i)^` + world.Grammar(election.Openings) + `$`)
)

// Lengths lists those that its faults last.
func (s *Schedule) Lengths() (lengths []time.Duration) {
	for _, step := range s.Steps {
		for word := range strings.FieldsSeq(step.Label) {
			if length := lengthOf(word); length > 0 && length <= scenario.MaxDuration {
				lengths = append(lengths, length)
			}
		}
	}
	return lengths
}

// Parse reads a file's contents. An error names the line.
func Parse(text string) (*Schedule, error) {
	p := parser{promised: -1, given: map[string]bool{}}
	number := 0
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		number++
		if line = comment.ReplaceAllString(oneLine(line), ""); line == "" {
			continue
		}
		if err := p.line(line, number); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		if len(text) > maxBytes { // only now, so that a large file of another kind is ErrNoSchedule
			return nil, fmt.Errorf("line %d: the file is larger than %d MB, which is the limit for a schedule", number, maxBytes>>20)
		}
	}
	switch {
	case p.version == 0:
		return nil, fmt.Errorf("line 1: the file is empty, which %w: that is %q", ErrNoSchedule, fmt.Sprint(magic, " ", Version))
	case len(p.Steps) == 0:
		return nil, fmt.Errorf("line %d: the file ends before its first step", number)
	case p.promised >= 0 && p.promised != len(p.Steps):
		return nil, fmt.Errorf("line %d: the file has %d steps, but its header says %d; if you edited it, correct or remove that line",
			number, len(p.Steps), p.promised)
	}
	p.migrate(p.version)
	return &p.Schedule, nil
}

type parser struct {
	Schedule
	version  int // 0 until the first line
	promised int
	given    map[string]bool
}

func (p *parser) line(line string, number int) error {
	if p.version == 0 {
		return p.readVersion(line)
	}
	if step.MatchString(line) {
		p.Steps = append(p.Steps, Step{Label: line, Line: number})
		return nil
	}
	name, value, isField := strings.Cut(line, ":")
	if !isField || len(p.Steps) > 0 {
		return fmt.Errorf("%.80q is not a step", line)
	}
	name = strings.ToLower(strings.TrimSpace(name))
	if p.given[name] {
		return fmt.Errorf("%s is given twice", name)
	}
	p.given[name] = true
	return p.field(name, comment.ReplaceAllString(strings.TrimSpace(value), ""))
}

func (p *parser) readVersion(line string) error {
	number, ok := strings.CutPrefix(strings.ToLower(line), magic+" ")
	version, err := strconv.Atoi(number)
	switch {
	case !ok || err != nil || version < 1:
		return fmt.Errorf("%.80q %w, which is %q", line, ErrNoSchedule, fmt.Sprint(magic, " ", Version))
	case version > Version:
		return fmt.Errorf("the format is version %d, but this locksim reads only up to %d: upgrade it", version, Version)
	}
	p.version = version
	return nil
}

func (p *parser) field(name, value string) (err error) {
	count := func(most int) int {
		n, parseErr := strconv.Atoi(value)
		if parseErr != nil || n < 1 || n > most {
			err = fmt.Errorf("it must be a number from 1 to %d", most)
		}
		return n
	}
	switch name {
	case "subject":
		p.Subject = value
	case "property":
		if p.Property = model.Property(strings.ToLower(value)); p.Property.Rule() == "" { // one of the user's own
			p.Property = model.Property(value)
		}
	case "pass":
		p.Pass = strings.ToLower(value)
	case "scripts":
		if p.Scripts = strings.ToLower(value); p.Scripts != ScriptsLoaded && p.Scripts != ScriptsKept {
			err = fmt.Errorf("it must be %q or %q", ScriptsLoaded, ScriptsKept)
		}
	case "mysql":
		if p.EitherMySQL = strings.EqualFold(value, either); !p.EitherMySQL {
			err = fmt.Errorf("it must be %q", either)
		}
	case "processes":
		p.Processes = count(scenario.MaxProcesses)
	case "steps":
		p.promised = count(1 << 30)
	case "work":
		if p.Work, err = time.ParseDuration(strings.ToLower(value)); err != nil || p.Work <= 0 {
			err = errors.New("it must be a duration such as 45s")
		}
	case "faults":
		p.Faults = value
		_, err = scenario.ParseFaults(value)
	case "variant":
		p.Variant, err = parseVariant(value)
		if strings.Contains(strings.ToLower(value), formerLongRun) {
			p.Pass = "long"
		}
	case "seed":
		if p.Seed, err = strconv.ParseUint(value, 10, 64); err != nil {
			err = errors.New("it must be a whole number")
		}
	default:
		return fmt.Errorf("%.80q is not a field: those are subject, property, pass, processes, work, faults, seed, variant, scripts, mysql and steps", name)
	}
	if err != nil {
		return fmt.Errorf("%s is %.80q: %w", name, value, err)
	}
	return nil
}
