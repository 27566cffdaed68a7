package main

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/locksim/locksim/internal/cli/table"
)

func newRoot(t *testing.T) *cobra.Command {
	var c conditions
	var asJSON bool
	root := &cobra.Command{
		Use: "locksim [SUBJECT...]",
		Long: `locksim runs locks, elections and jobs in a simulated world, tries every schedule within stated
bounds, and prints a verdict on each property. To check your own, call locksim.Check in a Go test.

Exit codes: 0 done, whatever the verdicts; 1 cannot run; 2 wrong usage; 130 interrupted.`,
		Example: `  locksim                                       a buggy lock and election beside their fixes
  locksim --all                                 every subject, and every property
  locksim -json                                 the same, for programs
  locksim fixed/lock --faults restart           one subject, under other faults
  locksim explain buggy/lock owner-release      how a violation happens
  locksim play buggy/lock                       make it happen yourself`,
		Version:           version(),
		Args:              commandOrSubjects,
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		RunE: func(cmd *cobra.Command, args []string) error {
			text := table.Text
			rows, err := c.rows(args)
			if len(args) == 0 && !c.all && !asJSON {
				text = table.Overview
				rows, err = table.OverviewRows(c.Overrides)
			}
			if err != nil {
				return err
			}
			rows, err = search(cmd.Context(), table.Runner{T: t, Brief: true}, rows)
			if asJSON {
				return errors.Join(table.WriteJSON(cmd.OutOrStdout(), rows), err)
			}
			return errors.Join(write(cmd, text(rows, c.style())), err)
		},
	}
	c.addAllFlag(root)
	root.Flags().BoolVar(&asJSON, "json", false, "print the table as a JSON array")
	c.addScenarioFlags(root)
	c.addSearchFlags(root)
	root.AddCommand(newExplain(t), newPlay(t), newReplay(t), newReport(t), newTest(), newEnv(), newList(), newVersion(), newHelper(t))

	cobra.EnableCaseInsensitive, cobra.EnableCommandSorting = true, false
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ToLower(name))
	})
	root.SetFlagErrorFunc(explainFlagError)
	root.SetVersionTemplate("locksim {{.Version}}\n")
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = helpTopic
	}
	return root
}

func write(cmd *cobra.Command, text string) error {
	_, err := io.WriteString(cmd.OutOrStdout(), text)
	return err
}
