package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/locksim/locksim/internal/cli/gotest"
)

const testCommand = "test"

// exitStatus is that of another program, which has already said what went wrong.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func newTest() *cobra.Command {
	return &cobra.Command{
		Use:   testCommand + " [the arguments of go test]",
		Short: "Run go test, for code that dials, holds mutexes or ranges over maps",
		Long: `Runs go test with a standard library that is patched at build time, and gives its output and exit
status. Inside a check, a client that dials for itself then reaches the simulated server, and
mutexes, maps, math/rand/v2, os.Hostname and os.Getpid are under the check's control.`,
		Example:            "  locksim test ./...\n  locksim test -race -run TestLock ./billing",
		DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error {
			status, err := gotest.Run(args)
			if status != 0 {
				return exitStatus(status)
			}
			return err
		},
	}
}

func newEnv() *cobra.Command {
	return &cobra.Command{
		Use:     "env",
		Short:   "Print the settings that give an editor or dlv the build of locksim test",
		Example: `  eval "$(locksim env)" && dlv test ./billing`,
		Args:    between(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			build, err := gotest.Prepare("", "")
			if err != nil {
				return err
			}
			return write(cmd, build.Exports())
		},
	}
}
