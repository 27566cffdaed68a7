package verdict

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/output/page"
	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/report"
)

func saveReport(t *testing.T, r *report.Report) {
	t.Helper()
	faults, _, _ := strings.Cut(render.Faults(r.Bounds), ";")
	savePage(t, func(w io.Writer) error {
		return page.Write(w, []page.Row{{Subject: r.Subject, Faults: faults, Replay: rerun(t, page.ScheduleFile), Report: r}})
	})
}

func saveStory(t *testing.T, s *report.Story) {
	t.Helper()
	savePage(t, func(w io.Writer) error { return page.WriteStory(w, s, rerun(t, page.ScheduleFile)) })
}

// savePage does nothing without go test -artifacts, since ArtifactDir is then deleted with the test.
func savePage(t *testing.T, write func(io.Writer) error) {
	t.Helper()
	if f := flag.Lookup("test.artifacts"); f == nil || f.Value.String() != "true" {
		return
	}
	file, err := createPage(t.ArtifactDir())
	if err == nil {
		err = errors.Join(write(file), file.Close())
	}
	if err != nil {
		t.Error("locksim: cannot write the report:", err)
		return
	}
	t.Log("locksim: open the report in a browser:", file.Name())
}

// createPage takes the first free name, since one test may fail several checks.
func createPage(dir string) (*os.File, error) {
	name := "locksim.html"
	for n := 2; ; n++ {
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if !errors.Is(err, fs.ErrExist) {
			return file, err
		}
		name = fmt.Sprintf("locksim-%d.html", n)
	}
}
