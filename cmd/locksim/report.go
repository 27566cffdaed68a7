package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/cobra"

	"github.com/locksim/locksim/internal/cli/table"
	"github.com/locksim/locksim/internal/output/render"
)

func newReport(t *testing.T) *cobra.Command {
	var c conditions
	file := "locksim-report.html"
	cmd := &cobra.Command{
		Use:   "report [SUBJECT...]",
		Short: "Write the table and its stories as one HTML file",
		Example: `  locksim report
  locksim report buggy/lock fixed/lock -o locks.html`,
		RunE: func(cmd *cobra.Command, args []string) error {
			rows, err := c.rows(args)
			if err != nil {
				return err
			}
			if len(args) == 0 {
				table.OverviewFirst(rows)
			}
			if _, err := os.Stat(filepath.Dir(file)); err != nil {
				return usagef("--output is %q: %w", file, err)
			}
			rows, err = search(cmd.Context(), table.Runner{T: t}, rows)
			if cmd.Context().Err() != nil || len(rows) == 0 {
				return fmt.Errorf("%w\n%s was not written", err, file)
			}
			if saveErr := table.SavePage(file, rows); saveErr != nil {
				return errors.Join(err, fmt.Errorf("cannot write %s: %w", file, saveErr))
			}
			return errors.Join(err, write(cmd, "Wrote "+render.Printable(file)+"\n"))
		},
	}
	cmd.Flags().FuncP("output", "o", "write to this `file` (default "+file+")", fileName(&file))
	c.addAllFlag(cmd)
	c.addScenarioFlags(cmd)
	c.addSearchFlags(cmd)
	return cmd
}
