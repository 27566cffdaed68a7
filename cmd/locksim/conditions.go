package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/internal/cli/table"
	"github.com/locksim/locksim/internal/engine/check"
	"github.com/locksim/locksim/internal/scenario"
)

// maxCount is the engine's limit on states and on random schedules.
const maxCount = 1_000_000_000

// conditions holds the flags that change what is run.
type conditions struct {
	table.Overrides
	all bool
}

func (c *conditions) addAllFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.all, "all", false, "take every subject, as -json and report do when none is named")
}

func (c *conditions) addScenarioFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Func("faults", "the `faults` to allow: none, default, or as in crash+pause=2", func(text string) (err error) {
		c.Faults, err = table.ParseFaults(text)
		return err
	})
	flags.Func("processes", "run `n` processes", count(&c.Processes, scenario.MaxProcesses))
	flags.Func("work", "the `time` between a job's read and its write, as in 45s", func(text string) (err error) {
		if c.Work, err = time.ParseDuration(strings.ToLower(text)); err != nil || c.Work <= 0 || c.Work > scenario.MaxDuration {
			return fmt.Errorf("it must be a duration such as 45s, above 0 and up to %vh", scenario.MaxDuration.Hours())
		}
		return nil
	})
	flags.Func("seed", "the `number` that decides all randomness (default 0)", func(text string) (err error) {
		if c.Search.Seed, err = strconv.ParseUint(text, 10, 64); err != nil {
			return fmt.Errorf("it must be a whole number from 0 to %d", uint64(math.MaxUint64))
		}
		return nil
	})
}

func (c *conditions) addSearchFlags(cmd *cobra.Command) {
	cmd.Flags().Func("max-states", fmt.Sprintf("give up on a proof after `n` states (default %d)", check.DefaultMaxStates),
		count(&c.Search.MaxStates, maxCount))
	cmd.Flags().Func("random", "run `n` random schedules instead of all", count(&c.Search.Random, maxCount))
}

func count(n *int, most int) func(string) error {
	return func(text string) (err error) {
		if *n, err = strconv.Atoi(text); err != nil || *n < 1 || *n > most {
			return fmt.Errorf("it must be a whole number from 1 to %d", most)
		}
		return nil
	}
}

// rows lists those of the named subjects, or else of all.
func (c *conditions) rows(names []string) ([]table.Row, error) {
	subjects, err := findSubjects(names, c.all)
	if err != nil {
		return nil, err
	}
	if c.Work != 0 && !slices.ContainsFunc(subjects, func(s catalog.Subject) bool { return s.Lock != nil }) {
		return nil, usageError{errors.New("--work is for locks: nothing else has a job with a read and a write")}
	}
	return table.Rows(subjects, c.Overrides), nil
}

// style repeats the flags, but for --faults, which a suggested command takes from its row.
func (c *conditions) style() table.Style {
	return table.Style{Colour: wantsColour(), Flags: repeat("processes", c.Processes) + repeat("work", c.Work) +
		repeat("seed", c.Search.Seed) + repeat("max-states", c.Search.MaxStates) + repeat("random", c.Search.Random)}
}

func repeat[T int | uint64 | time.Duration](flag string, value T) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprint(" --", flag, " ", value)
}
