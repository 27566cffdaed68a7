package kubernetes_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/examples/kubernetes"
	"github.com/locksim/locksim/internal/testkit/child"
	"github.com/locksim/locksim/internal/testkit/doctest"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simkube"
)

const verdicts, recipes = "docs/findings.md", "docs/servers.md"

var partition = &sim.Faults{Partitions: 1}

func renewingFor(deadline time.Duration) kubernetes.Settings {
	s := kubernetes.Defaults
	s.RenewDeadline = deadline
	return s
}

func releasing() kubernetes.Settings {
	s := kubernetes.Defaults
	s.ReleaseOnCancel = true
	return s
}

func election(s kubernetes.Settings, faults *sim.Faults) locksim.Leader {
	return locksim.Leader{Services: []sim.Service{simkube.Leases()}, Faults: faults,
		Run: func(ctx context.Context, p *sim.Process, lead func(term context.Context)) error {
			return kubernetes.Elect(klog.NewContext(ctx, klog.Logger{}), simulated(p), rand.Text(), s, lead)
		}}
}

var storyInOutput = regexp.MustCompile(`(?s)[a-z-]+ is violated: .*?\n *\n.*?\n *\n`)

// violated returns the story of a check that must fail. It runs Check in a child, because that stops
// at the first violation, where Explore would go on to settle the other property.
func violated(t *testing.T, l locksim.Leader) string {
	t.Helper()
	if child.Inside() {
		locksim.Check(t, l)
		t.SkipNow()
	}
	output, _ := child.Test{}.Run(t)
	story := storyInOutput.FindString(output)
	if story == "" {
		t.Fatalf("nothing is violated:\n%s", output)
	}
	return regexp.MustCompile(`(?m)^ {8}`).ReplaceAllString(story, "")
}

func TestDefaults(t *testing.T) {
	effort.Long(t)
	locksim.Check(t, billing())
}

// TestBenchClientGo has faults strike only the election and the first renewal.
func TestBenchClientGo(t *testing.T) {
	effort.Long(t)
	l := billing()
	l.Window = kubernetes.Defaults.RetryPeriod
	locksim.Check(t, l)
}

// This is why the recipe skips the pass.
func TestDefaultsFailSlow(t *testing.T) {
	effort.Long(t)
	l := election(kubernetes.Defaults, &sim.Faults{Slows: 1, Partitions: 1})
	story := violated(t, l)
	textcheck.Shows(t, story, "one-leader is violated", `4\.999s`, "cannot reach kube", "have both been leading")
}

func TestWorkThatIgnoresItsTerm(t *testing.T) {
	l := election(kubernetes.Defaults, partition)
	run := l.Run
	l.Run = func(ctx context.Context, p *sim.Process, lead func(term context.Context)) error {
		return run(ctx, p, func(context.Context) { lead(context.Background()) })
	}
	textcheck.Shows(t, violated(t, l), "one-leader is violated", "A leads", "A cannot reach kube", "A Run returns", "B leads")
}

func TestReleaseOnCancel(t *testing.T) {
	story := violated(t, election(releasing(), partition))
	textcheck.Shows(t, story, "one-leader is violated", "2s A cannot reach kube", `7s A update lease billing v1: holder A1 for 15s times out election.go:\d+`,
		"12s A get lease billing times out", "B leads", "17s time passes")
	doctest.File(t, "examples/kubernetes/testdata/release-on-cancel.txt", story)
}

func TestReleaseClearsTheSuccessorsLease(t *testing.T) {
	l := election(releasing(), partition)
	l.Lengths, l.Grace = []time.Duration{14 * time.Second}, 2*time.Second // to look past the overlap of TestReleaseOnCancel
	textcheck.Shows(t, violated(t, l), "B leads", "A get lease billing holder B1", `A update lease billing v\d+: no holder updated`, "A leads")
}

func TestReleaseAfterAPauseClearsTheSuccessorsLease(t *testing.T) {
	s := releasing()
	s.RenewDeadline = 8 * time.Second
	l := election(s, &sim.Faults{Pauses: 1})
	l.Window, l.Lengths = s.RetryPeriod, []time.Duration{25 * time.Second}
	textcheck.Shows(t, violated(t, l), "keeps-lease is violated", "pauses for 25s", "resumes", `update lease billing v\d+: no holder updated v\d+ <- frees the lease of`)
}

func TestLongRenewDeadline(t *testing.T) {
	for seed := range effort.Size[uint64](1, 12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			l := election(renewingFor(14*time.Second), partition)
			l.Search.Seed = seed
			textcheck.Shows(t, violated(t, l), "one-leader is violated", "cannot reach kube", "times out", "leads", "have both been leading")
		})
	}
}

func TestLongestRenewDeadline(t *testing.T) {
	effort.Long(t)
	l := election(renewingFor(12*time.Second), partition)
	l.Window = 2 * time.Second
	locksim.Check(t, l)
}

func TestWorkThatTakesLongToStop(t *testing.T) {
	l := election(kubernetes.Defaults, partition)
	run := l.Run
	l.Run = func(ctx context.Context, p *sim.Process, lead func(term context.Context)) error {
		return run(ctx, p, leadDuring(lead, func(term context.Context) {
			<-term.Done()
			time.Sleep(5 * time.Second)
		}))
	}
	textcheck.Shows(t, violated(t, l), "one-leader is violated", "12s A Run returns", "B leads", "17s time passes")
}

func TestCandidateWithNoTimeout(t *testing.T) {
	l := election(kubernetes.Defaults, &sim.Faults{LostReplies: 1})
	l.Processes, l.Window = 1, kubernetes.Defaults.RetryPeriod
	l.Run = func(ctx context.Context, p *sim.Process, lead func(term context.Context)) error {
		client, err := coordinationv1.NewForConfig(simulated(p))
		if err != nil {
			return err
		}
		lock, err := resourcelock.New(resourcelock.LeasesResourceLock, "default", "billing", nil, client, resourcelock.ResourceLockConfig{Identity: rand.Text()})
		if err != nil {
			return err
		}
		leaderelection.RunOrDie(klog.NewContext(ctx, klog.Logger{}), leaderelection.LeaderElectionConfig{
			Lock: lock, LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second,
			Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: lead, OnStoppedLeading: func() {}},
		})
		return nil
	}
	textcheck.Shows(t, violated(t, l), "has-leader is violated", `get lease billing not found \(reply lost\) .* verdicts_test.go:\d+`, "nobody leads")
}

func TestProtobufSaysWhatToDo(t *testing.T) {
	if child.Inside() {
		l := election(kubernetes.Defaults, nil)
		l.Run = func(ctx context.Context, p *sim.Process, lead func(term context.Context)) error {
			config := &rest.Config{Host: simkube.Host, Transport: simkube.Transport(p)}
			return kubernetes.Elect(ctx, config, "A", kubernetes.Defaults, lead)
		}
		locksim.Check(t, l)
		return
	}
	output, _ := child.Test{}.Run(t)
	textcheck.Has(t, output, `at election.go:\d+: application/vnd.kubernetes.protobuf is not simulated. Set the rest.Config's ContentType`)
}

func TestPagesHaveVersionsAndRecipes(t *testing.T) {
	versions, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "- `{{.Path}}` {{.Version}}",
		"k8s.io/client-go", "sigs.k8s.io/controller-runtime").Output()
	if err != nil {
		t.Fatal(err)
	}
	doctest.Block(t, verdicts, "client-go versions", string(versions))
	const recipe = "examples/kubernetes/recipe_test.go"
	joined := doctest.Source(t, recipe, "simulated") + doctest.Source(t, recipe, "billing")
	doctest.Block(t, recipes, "recipe", strings.Replace(joined, "```\n```go\n", "\n", 1))
	doctest.Block(t, "docs/recipes.md", "callback", doctest.Source(t, recipe, "leadDuring"))
	doctest.Block(t, recipes, "manager", doctest.Source(t, "examples/kubernetes/operator/operator_test.go", "election"))
}
