package table

import (
	"bytes"

	"github.com/locksim/locksim/internal/output/atomicfile"
	"github.com/locksim/locksim/internal/output/page"
	"github.com/locksim/locksim/internal/output/schedule"
)

// SavePage writes the rows as one HTML file, all at once or not at all.
func SavePage(path string, rows []Row) error {
	list := make([]page.Row, len(rows))
	for i, row := range rows {
		list[i] = page.Row{Subject: row.Subject.Name, About: row.Subject.About, Note: row.Subject.Note, Faults: row.Conditions.Name,
			Replay: schedule.ReplayCommand(page.ScheduleFile), Report: row.Report}
	}
	var html bytes.Buffer
	if err := page.Write(&html, list); err != nil {
		return err
	}
	return atomicfile.Write(path, html.Bytes())
}
