package simetcd_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"go.etcd.io/etcd/client/v3/concurrency"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/doctest"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simetcd"
)

const (
	findingsPage = "docs/findings.md"
	serversPage  = "docs/servers.md"
)

var etcd = []sim.Service{simetcd.Server()}

func TestMutex(t *testing.T) {
	locksim.Check(t, locksim.Lock{
		Acquire:   acquire,
		Services:  []sim.Service{simetcd.Server()},
		TTL:       10 * time.Second,
		Processes: 2,
		Faults:    &sim.Faults{Crashes: 1},
	})
}

// TestBenchEtcd is timed by the benchmark.
func TestBenchEtcd(t *testing.T) {
	effort.Long(t)
	locksim.Check(t, locksim.Leader{
		Run:      campaign,
		Services: []sim.Service{simetcd.Server()},
		Grace:    time.Second,
	})
}

func TestMutexWithoutATokenLosesAnUpdate(t *testing.T) {
	r := locksim.Explore(t, locksim.Lock{Acquire: acquireWithoutToken, Services: etcd, TTL: ttl, Processes: 2, Faults: &sim.Faults{Pauses: 1}})
	expectStory(t, r, model.NoLostUpdate, "pause.txt", "pauses for", "lease a001 expires")
}

func TestCampaignReturnsAfterItsLeaseHasExpired(t *testing.T) {
	r := locksim.Explore(t, locksim.Leader{Run: campaignUnchecked, Services: etcd, Grace: time.Second, Faults: &sim.Faults{Partitions: 1}})
	expectStory(t, r, model.OneLeader, "campaign.txt", "cannot reach etcd", "lease a001 expires", "reaches etcd again", "leads")
}

func TestDoneClosesUpToASecondLate(t *testing.T) {
	r := locksim.Explore(t, locksim.Leader{Run: campaign, Services: etcd, Grace: 900 * time.Millisecond, Faults: &sim.Faults{Partitions: 1}})
	expectStory(t, r, model.OneLeader, "done.txt", "leads", "cannot reach etcd", "lease a001 expires", "leads")
}

// expectStory wants a violation whose story has the steps in this order, and is the one in the file that the docs link to.
func expectStory(t *testing.T, r *locksim.Report, p model.Property, file string, steps ...string) {
	t.Helper()
	rest := r.Story(p)
	for _, step := range steps {
		var found bool
		if _, rest, found = strings.Cut(rest, step); !found {
			t.Fatalf("want %s violated with the step %q, but got:\n%s\n%s", p, step, r, r.Story(p))
		}
	}
	doctest.File(t, "sim/simetcd/testdata/"+file, r.Story(p))
}

type properties = []model.Property

var conditions = []struct {
	name   string
	faults sim.Faults
}{
	{"crash", sim.Faults{Crashes: 1}},
	{"pause", sim.Faults{Pauses: 1}},
	{"lost reply", sim.Faults{LostReplies: 1}},
	{"late request", sim.Faults{LateRequests: 1}},
	{"partition", sim.Faults{Partitions: 1}},
	{"failed call", sim.Faults{FailedCalls: 1}},
	{"cancel", sim.Faults{Cancels: 1}},
	{"disconnect", sim.Faults{Disconnects: 1}},
}

func TestVerdictsByFault(t *testing.T) {
	effort.Long(t)
	lock := properties{model.LeaseExclusion, model.NoDeadlock, model.Handover, model.OwnerRelease, model.RisingTokens,
		model.ExclusiveAccess, model.NoStaleWrite, model.NoLostUpdate}
	table := "| fault | mutex | election | election, unchecked |\n" + strings.Repeat("| --- ", 4) + "|\n"
	for _, c := range conditions {
		cells := []string{c.name}
		for _, s := range []struct {
			scenario locksim.Scenario
			required properties
		}{
			{locksim.Lock{Acquire: acquire, Services: etcd, TTL: ttl, Processes: 2, Faults: &c.faults}, lock},
			{locksim.Leader{Run: campaign, Services: etcd, Grace: time.Second, Faults: &c.faults}, model.LeaderProperties()},
			{locksim.Leader{Run: campaignUnchecked, Services: etcd, Grace: time.Second, Faults: &c.faults}, model.LeaderProperties()},
		} {
			cells = append(cells, cell(t, locksim.Explore(t, s.scenario), s.required))
		}
		table += "| " + strings.Join(cells, " | ") + " |\n"
	}
	doctest.Block(t, findingsPage, "etcd verdicts", table)
}

func cell(t *testing.T, r *locksim.Report, required properties) string {
	var violated []string
	for _, p := range required {
		if r.Verdict(p) == model.Violated {
			violated = append(violated, string(p))
		} else if r.Verdict(p) != model.Proved {
			t.Errorf("%s is neither proved nor violated:\n%s", p, r)
		}
	}
	if len(violated) == 0 {
		return "proved"
	}
	return "**" + strings.Join(violated, ", ") + "**"
}

func TestDocsShowTheSubjects(t *testing.T) {
	for _, name := range []string{"acquire", "campaign"} {
		doctest.Block(t, serversPage, name, doctest.Source(t, "sim/simetcd/subjects_test.go", name))
	}
}

// The loser's key, which it deletes, would have outlived the holder's.
func TestALoserThatLeavesTheQueueCutsNothingShort(t *testing.T) {
	locksim.Check(t, locksim.Lock{Services: etcd, TTL: ttl, Processes: 2, Faults: &sim.Faults{LateRequests: 1}, Require: properties{model.OwnerRelease},
		Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
			session, err := concurrency.NewSession(simetcd.Client(p), concurrency.WithTTL(int(ttl.Seconds())))
			if err != nil {
				return nil, err
			}
			if err := concurrency.NewMutex(session, resource).TryLock(ctx); err != nil {
				return nil, errors.Join(err, session.Close())
			}
			return &model.Lease{Lost: session.Done(), Release: func(context.Context) error { return session.Close() }}, nil
		}})
}
