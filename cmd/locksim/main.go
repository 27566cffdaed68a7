// Locksim prints the verdicts on a catalog of locks and elections, tells the stories of their
// violations, and lets you schedule them by hand. Run "locksim help", or see docs/cli.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"testing"

	"github.com/locksim/locksim/internal/cli/table"
	"github.com/locksim/locksim/internal/output/render"
)

const (
	exitDone        = 0
	exitCannotRun   = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	// synctest needs a real *testing.T. Package testing gets no arguments to parse, and the program
	// exits from inside its one test, before there is an outcome to print.
	testing.Init()
	_ = flag.CommandLine.Parse(nil)
	everything := func(_, _ string) (bool, error) { return true, nil }
	testing.Main(everything, []testing.InternalTest{{Name: "locksim", F: func(t *testing.T) { os.Exit(run(t)) }}}, nil, nil)
}

func run(t *testing.T) int {
	ctx := interruptible()
	root := newRoot(t)
	root.SetArgs(doubleDashes(os.Args[1:]))
	err := root.ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "locksim:", render.PrintableLines(err.Error()))
	}
	switch {
	case ctx.Err() != nil:
		return exitInterrupted
	case errors.As(err, new(usageError)):
		return exitUsage
	case err != nil:
		return exitCannotRun
	}
	return exitDone
}

// interruptible ends with the first Ctrl-C. A second one ends the program at once.
func interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	go func() {
		<-interrupts
		signal.Stop(interrupts)
		cancel(table.ErrInterrupted)
	}()
	return ctx
}
