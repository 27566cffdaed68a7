package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/check"
	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// Settings are the fields that the kinds of scenario share. The public types document them.
type Settings struct {
	Processes, Workers, Rounds, Servers int

	Database sim.Database
	Services []sim.Service
	Faults   *sim.Faults
	Lengths  []time.Duration
	Require  []model.Property

	Search

	// Only a pass sets these.
	Long         bool // there is no fault, but much time passes
	Neighbour    bool // another resource is taken, held and released meanwhile
	LastMoment   bool // a holder's work ends just as a waiter gives up
	TimeToNotice bool // a lease or term that ended with its session is excused for a time
}

// Search is the public type of that name, which documents its fields.
type Search struct {
	MaxStates     int
	Random        int
	Seed          uint64
	AllowNotFound bool
	EveryPoll     bool
	Skip          []string
}

// ErrNotNeeded is wrapped by the error of a Kind's Prepare if the pass with those settings cannot matter to the code.
var ErrNotNeeded = errors.New("not needed")

// Epoch is when every schedule begins, give or take a period. It is long after the start of a
// bubble's clock, so that a clock can be behind.
var Epoch = time.Date(2025, time.January, 1, 12, 0, 0, 0, time.UTC)

// The limits on sizes. They are far above what any search can finish.
const (
	MaxProcesses = 24
	MaxDuration  = 30 * 24 * time.Hour
	maxRounds    = 1000
	maxServers   = 9
	maxStates    = 1_000_000_000
	maxRandom    = 1_000_000_000
)

// InRange is nil if the field's value is 0, for its default, or between least and most.
func InRange[T int | time.Duration](field string, value, least, most T) error {
	if value == 0 || least <= value && value <= most {
		return nil
	}
	return fmt.Errorf("%s is %v, but must be from %v to %v, or 0 for the default", field, value, least, most)
}

func (s Settings) validate() error {
	problems := []error{
		InRange("Processes", s.Processes, 1, MaxProcesses),
		InRange("Workers", s.Workers, 1, process.MaxWorkers),
		InRange("Rounds", s.Rounds, 1, maxRounds),
		InRange("Servers", s.Servers, 1, maxServers),
		InRange("Search.MaxStates", s.MaxStates, 1, maxStates),
		InRange("Search.Random", s.Random, 1, maxRandom),
	}
	if jobs := s.Processes * s.Workers; jobs > MaxProcesses {
		problems = append(problems, fmt.Errorf("Processes times Workers is %d, but must be at most %d", jobs, MaxProcesses)) //nolint:staticcheck // a field's name
	}
	for _, length := range s.Lengths {
		if length < process.Resolution || length > MaxDuration {
			problems = append(problems, fmt.Errorf("Lengths has %v, but each must be from %v to %v", length, process.Resolution, MaxDuration)) //nolint:staticcheck // a field's name
		}
	}
	return errors.Join(problems...)
}

// Start checks the settings, and returns a Prepared with all that follows from them alone. Invalid is what
// the caller has found wrong with its own fields.
func (s Settings) Start(b Bench, properties []model.Property, processes int, epoch time.Time, invalid error) (*Prepared, error) {
	budget, faultsErr := budgetOf(s.Faults)
	required, requireErr := required(s.Require, properties)
	if err := errors.Join(invalid, faultsErr, requireErr, s.validate()); err != nil {
		return nil, err
	}
	p := &Prepared{Properties: properties, Required: required, fixedLengths: len(s.Lengths) > 0}
	p.MaxStates, p.Random, p.EveryPoll, p.Violations = s.MaxStates, s.Random, s.EveryPoll, 1<<len(properties)-1
	for _, property := range required {
		p.Target.Required |= p.Flag(property)
	}
	p.Referee = func() check.Referee { return referee{p, p.Recorder(0)} }
	w := &p.World
	w.Processes, w.Workers, w.Rounds = cmp.Or(s.Processes, processes), cmp.Or(s.Workers, 1), cmp.Or(s.Rounds, 1)
	w.Budget, w.Seed, w.Epoch, w.Skip = budget, s.Seed, epoch, s.Skip
	p.Bounds = Bounds{Processes: w.Processes, Total: budget.Total, Seed: s.Seed, Faults: []FaultBound{}}
	if w.Workers > 1 {
		p.Bounds.Workers = w.Workers
	}
	for kind, most := range budget.Most {
		if f := fault.Kind(kind); most > 0 {
			p.Bounds.Faults = append(p.Bounds.Faults, FaultBound{Kind: f.String(), Most: int(most), Text: f.Count(int(most))})
		}
	}
	p.useLengths(s.Lengths)
	return p, s.addServers(b, w)
}

// addServers lists the Redis servers, the database and then the services.
func (s Settings) addServers(b Bench, w *world.Config) error {
	copies := cmp.Or(s.Servers, 1)
	w.Services = slices.Repeat([]wire.Service{b.Redis}, copies)
	if s.Database != nil {
		w.Services = append(w.Services, s.Database)
	}
	for i, service := range s.Services {
		switch {
		case service == nil:
			return fmt.Errorf("Services[%d] is nil", i) //nolint:staticcheck // a field's name
		case slices.ContainsFunc(w.Services, func(other wire.Service) bool { return other.Name() == service.Name() }):
			return fmt.Errorf("the scenario has two servers named %q: list each service once, and a database in Database", service.Name())
		}
		w.Services = append(w.Services, service)
	}
	w.Services = append(w.Services, b.Runtime.OptionalServers()...)
	for i, service := range w.Services {
		name := service.Name()
		start, err := b.start(service, w.Epoch)
		if err != nil && i == copies && s.Database != nil {
			return fmt.Errorf("the Database cannot start: %w", err)
		} else if err != nil {
			return fmt.Errorf("the service %s cannot start: %w", name, err)
		}
		if copies > 1 && i < copies {
			name = fmt.Sprint(name, i+1)
		}
		w.Servers = append(w.Servers, world.Server{Name: name, Start: start})
	}
	return nil
}

// start returns a server's first state, which all passes share. It loads its schema just before the
// epoch, so that a time written there has passed by the first request.
func (b Bench) start(service wire.Service, epoch time.Time) (wire.Server, error) {
	return probe.Once(b.Prober, fmt.Sprint("start of ", service.Name(), " at ", epoch), func() (wire.Server, error) {
		return service.Start(epoch.Add(-time.Microsecond))
	})
}

// StartServers returns the prepared scenario's servers as they would be had they started at another time.
func (p *Prepared) StartServers(b Bench, now time.Time) (servers []world.Server, err error) {
	servers = slices.Clone(p.World.Servers)
	for i := 0; i < len(servers) && err == nil; i++ {
		servers[i].Start, err = b.start(p.World.Services[i], now)
	}
	return servers, err
}

func required(asked, properties []model.Property) ([]model.Property, error) {
	if len(asked) == 0 {
		return slices.DeleteFunc(slices.Clone(properties), model.Property.Advisory), nil
	}
	for _, p := range asked {
		if slices.Contains(properties, p) {
			continue
		}
		problem := "is not a property"
		if p.Rule() != "" {
			problem = "is not-applicable to this kind of scenario"
		}
		return nil, fmt.Errorf("in Require, %q %s; choose from %s", p, problem, Join(properties))
	}
	return asked, nil
}

// CheckSupport returns an error if a kind of fault has no server to strike among those that the code has used.
func (p *Prepared) CheckSupport(uses func(server int) bool) error {
	for kind := range fault.Kinds {
		if row := kind.Row(); p.World.Budget.Most[kind] > 0 && row.ByServer != "" && !p.Suffers(kind, uses) {
			return fmt.Errorf("Faults.%s is not implemented for any server that this code uses; Redis has it", row.Field) //nolint:staticcheck // a field's name
		}
	}
	return nil
}

// Suffers reports whether a server that the code uses offers a kind of fault of its own accord.
func (p *Prepared) Suffers(kind fault.Kind, uses func(server int) bool) bool {
	for i, server := range p.World.Servers {
		if uses(i) && slices.ContainsFunc(server.Start.Actions(), func(a wire.Action) bool { return a.Kind == wire.AsFault && a.Fault == kind }) {
			return true
		}
	}
	return false
}
