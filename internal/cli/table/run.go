package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/internal/output/reporter"
	"github.com/locksim/locksim/internal/scenario"
)

// Runner searches rows. The reports are the same with a Helper as without.
type Runner struct {
	T     *testing.T
	Brief bool // verdicts are wanted, and no stories
	// Helper is the command line of a program that calls Serve, or nil. A program holds only one
	// session at a time, so it takes a second one to use a second core.
	Helper []string
	// Progress is optional. It is called often, and from several goroutines.
	Progress func(Progress)
}

// Progress is how far the search of one row has come.
type Progress struct {
	Row      Row
	Position int // of the row, from 1
	Rows     int
	reporter.Progress
}

// task is a row in a form that another program can be sent.
type task struct {
	Subject    string
	Conditions catalog.Row
	Faults     string // the row's own, as text: gob would drop what sim.Faults does not export, which asks for the passes
	Brief      bool
}

func newTask(row Row, brief bool) task {
	return task{row.Subject.Name, row.Conditions, scenario.FormatFaults(row.Conditions.Faults), brief}
}

type searcher func(context.Context, task, func(reporter.Progress)) (*report.Report, error)

// Run returns the rows that it searched, in order and with their reports, and an error for those
// that cannot be run. If ctx ends, the rows under way report on what they have covered.
func (r Runner) Run(ctx context.Context, rows []Row) ([]Row, error) {
	searchers := []searcher{locally(r.T)}
	if r.Helper != nil {
		h, err := startHelper(r.Helper)
		if err != nil {
			return nil, err
		}
		defer h.stop()
		searchers = append(searchers, h.search)
	}
	queue := make(chan int, len(rows))
	for i := range rows {
		queue <- i
	}
	close(queue)

	rows, errs := slices.Clone(rows), make([]error, len(rows))
	var searching sync.WaitGroup
	for _, search := range searchers {
		searching.Go(func() {
			for i := range queue {
				if ctx.Err() != nil {
					return
				}
				rows[i].Report, errs[i] = r.one(ctx, search, Progress{Row: rows[i], Position: i + 1, Rows: len(rows)})
				if errors.Is(errs[i], errHelperLost) {
					return
				}
			}
		})
	}
	searching.Wait()
	return slices.DeleteFunc(rows, func(row Row) bool { return row.Report == nil }), errors.Join(errs...)
}

func (r Runner) one(ctx context.Context, search searcher, at Progress) (*report.Report, error) {
	found, err := search(ctx, newTask(at.Row, r.Brief), func(p reporter.Progress) {
		if at.Progress = p; r.Progress != nil {
			r.Progress(at)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("%v: %w", at.Row, err)
	}
	return found, nil
}

func locally(t *testing.T) searcher {
	return func(ctx context.Context, job task, progress func(reporter.Progress)) (*report.Report, error) {
		subject, err := catalog.Find(job.Subject)
		if err != nil {
			return nil, err
		}
		if job.Conditions.Faults, err = scenario.ParseFaults(job.Faults); err != nil {
			return nil, err
		}
		return reporter.Explore(ctx, t, subject.Scenario(job.Conditions),
			reporter.Options{Subject: subject.Name, Brief: job.Brief, Progress: progress})
	}
}

// Covered says how far a run of some rows came before ErrInterrupted ended it.
func Covered(done []Row, rows int) string {
	finished, partial := len(done), ""
	for _, row := range done {
		if slices.ContainsFunc(row.Report.Results, func(r report.Result) bool { return strings.HasSuffix(r.Reason, ErrInterrupted.Error()) }) {
			finished--
			partial += fmt.Sprintf("\n  %v was stopped after %s", row, render.Searched(row.Report.Coverage))
		}
	}
	return fmt.Sprintf("%d of %d rows were finished%s", finished, rows, partial)
}
