package page_test

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/internal/output/page"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/internal/output/reporter"
	"github.com/locksim/locksim/internal/output/schedule"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

func explore(t *testing.T, name, faults string) page.Row {
	t.Helper()
	subject, err := catalog.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	row := catalog.Under(faults)
	row.Processes = 2
	r, err := reporter.Explore(t.Context(), t, subject.Scenario(row), reporter.Options{Subject: name})
	if err != nil {
		t.Fatal(err)
	}
	return page.Row{Subject: name, About: subject.About, Faults: faults, Report: r}
}

// drawn is the story's timeline, without the symbols that every page defines and the legend.
func drawn(t *testing.T, s *report.Story) string {
	t.Helper()
	var b strings.Builder
	if err := page.WriteStory(&b, s, ""); err != nil {
		t.Fatal(err)
	}
	return all(`(?s)<table class="timeline"(.*?)</table>`, b.String())[0]
}

func TestLanesShowWhatHappened(t *testing.T) {
	for _, c := range []struct {
		subject, faults string
		property        model.Property
		want, not       []string
	}{
		{"buggy/lock", "pause", model.NoLostUpdate,
			[]string{`class="paused"`, `class="belief`, `class="key hue0"`, `class="key hue1"`, `"#fault"`, `"#violation"`, ">ledger<"},
			[]string{`"#crash"`, `"#tick"`, `"#alarm"`}},
		{"buggy/lock", "crash", model.NoDeadlock,
			[]string{`"#crash"`, `class="key hue0"`}, []string{`class="paused"`, `class="belief`}},
		{"shipped/redisson-775", "partition", model.LeaseExclusion,
			[]string{`class="partition"`, `class="lease`, `class="belief`}, []string{`class="paused"`}},
		{"shipped/redisson-775", "outage", model.LeaseExclusion,
			[]string{`class="outage"`, "refused by a server"}, []string{`class="partition"`}},
		{"buggy/mysql-row", "pause", model.OwnerRelease,
			[]string{`class="expired hue0"`, "A&#39;s lease has run out", `class="key hue1"`}, nil},
		{"shipped/redisson-3994", "failover", model.NoOrphan,
			[]string{"its replica is behind, and has lock:settlement = A1"}, nil},
		{"buggy/election-first", "none", model.AtMostOnce,
			[]string{`"#tick"`, `"#alarm"`, ">db<"}, []string{`class="lease`, `class="belief`, `class="key`, ">redis<", ">ledger<"}},
	} {
		t.Run(c.subject+"/"+c.faults, func(t *testing.T) {
			drawing := drawn(t, explore(t, c.subject, c.faults).Report.Result(c.property).Story)
			for _, want := range c.want {
				if !strings.Contains(drawing, want) {
					t.Errorf("%s is not drawn", want)
				}
			}
			for _, not := range c.not {
				if strings.Contains(drawing, not) {
					t.Errorf("%s is drawn", not)
				}
			}
		})
	}
}

// poll never sets an expiry, so after a crash the next process makes all of its attempts, in each of its calls.
func poll(ctx context.Context, p *sim.Process, key string, _ time.Duration) (*model.Lease, error) {
	for range 100 {
		if p.Redis().SetNX(ctx, key, rand.Text(), 0).Val() {
			return &model.Lease{Release: func(ctx context.Context) error { return p.Redis().Del(ctx, key).Err() }}, nil
		}
		time.Sleep(100 * time.Millisecond)
	}
	return nil, nil
}

func TestPollingIsFolded(t *testing.T) {
	lock := locksim.Lock{Acquire: poll}
	lock.Processes, lock.Faults = 1, &sim.Faults{Crashes: 1}
	r, err := reporter.Explore(t.Context(), t, scenario.Of(lock), reporter.Options{})
	if err != nil {
		t.Fatal(err)
	}
	story := r.Result(model.NoDeadlock).Story
	timeline := drawn(t, story)
	if lines := strings.Count(timeline, "<tr") - strings.Count(timeline, " hidden>"); len(story.Steps) < 300 || lines > 20 {
		t.Errorf("%d steps take %d lines", len(story.Steps), lines)
	}
	for _, kept := range []string{"crashes", "98 repeated steps", "B100", "Acquire fails"} {
		if !strings.Contains(timeline, kept) {
			t.Errorf("the timeline does not say %q", kept)
		}
	}
}

// A slow call breaks no lock of the catalog, so its schedule is written by hand.
func TestASlowCallIsDrawn(t *testing.T) {
	subject, err := catalog.Find("buggy/lock")
	if err != nil {
		t.Fatal(err)
	}
	session, err := reporter.Open(t, subject.Scenario(catalog.Under("slow")), reporter.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	walk := &schedule.Schedule{Steps: []schedule.Step{{Label: "A begins"}}}
	position, err := session.Replay(walk)
	if err != nil {
		t.Fatal(err)
	}
	slow := slices.IndexFunc(position.Options, func(o reporter.Option) bool { return o.Fault })
	walk.Steps = append(walk.Steps, schedule.Step{Label: position.Options[slow].Label})
	if position, err = session.Replay(walk); err != nil {
		t.Fatal(err)
	}
	textcheck.Has(t, drawn(t, position.Story), `class="slow"`, "waits for a slow call", `"#fault"`)
}
