package table

import (
	"encoding/gob"
	"io"
	"testing"

	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/reporter"
)

func TestAHelperRunsThePassesOfADefaultRow(t *testing.T) {
	subject, err := catalog.Find("buggy/settlement")
	if err != nil {
		t.Fatal(err)
	}
	row := Row{Subject: subject, Conditions: catalog.Under("default")}
	want, err := reporter.Explore(t.Context(), t, subject.Scenario(row.Conditions), reporter.Options{Brief: true})
	if err != nil {
		t.Fatal(err)
	}
	taskReader, taskWriter := io.Pipe()
	messageReader, messageWriter := io.Pipe()
	served := make(chan error)
	go func() { served <- Serve(t.Context(), t, taskReader, messageWriter) }()
	h := helper{input: taskWriter, tasks: gob.NewEncoder(taskWriter), messages: gob.NewDecoder(messageReader)}
	got, err := h.search(t.Context(), newTask(row, true), func(reporter.Progress) {})
	if taskWriter.Close(); <-served != nil || err != nil {
		t.Fatal("the helper failed:", err)
	}
	if len(got.Coverage.Passes) == 0 || render.Summary(got) != render.Summary(want) {
		t.Errorf("the helper reports\n%s\nwant\n%s", render.Summary(got), render.Summary(want))
	}
}
