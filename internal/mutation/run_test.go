package mutation

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

var pattern = flag.String("mutants", "", "run the mutants whose names match this regular expression; . for all")

// harmless reads why each mutant that is still proved deserves to be.
func harmless(t *testing.T, mutants []Mutant) map[string]string {
	text, err := os.ReadFile("testdata/harmless.tsv")
	must(t, err)
	reasons := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, why, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if reasons[name] = why; why == "" || !slices.ContainsFunc(mutants, func(m Mutant) bool { return m.Name == name }) {
			t.Errorf("harmless.tsv: %q has no reason, or is no mutant", name)
		}
	}
	return reasons
}

// tests returns the program and the pattern of the tests that judge a mutant.
func (j judges) tests(m Mutant) (program, pattern string) {
	if m.Pairs == nil {
		return j.files, "^TestFile$/^" + m.File + "$"
	}
	var names []string
	for _, name := range m.Pairs {
		names = append(names, regexp.QuoteMeta(name))
	}
	return j.pairs, "^TestDefaults/^(" + strings.Join(names, "|") + ")$/^repair$"
}

// The first is what testdata/judge prints. The second is the end of a repair's test.
var (
	outcome     = regexp.MustCompile(`(?m)^outcome: ((\S+).*)`)
	repairEnded = regexp.MustCompile(`--- (PASS|FAIL): \S+/repair `)
	violation   = regexp.MustCompile(`\S+ is violated`)
)

// run returns how the check of a mutant ends, in a word and in a line. Number 0 is the code as written.
func (j judges) run(t *testing.T, m Mutant, number int) (word, line string) {
	program, pattern := j.tests(m)
	cmd := exec.CommandContext(t.Context(), program, "-test.v", "-test.failfast", "-test.timeout=5m", "-test.run="+pattern)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "LOCKSIM_RELEASE=1", fmt.Sprint("LOCKSIM_MUTANT=", number))
	out, err := cmd.CombinedOutput()
	switch found := outcome.FindSubmatch(out); {
	case found != nil && err == nil:
		return string(found[2]), string(found[1])
	case !repairEnded.Match(out):
		t.Fatalf("the check of %s gave no outcome: %v\n%s", m.Name, err, out)
	case err == nil:
		return "proved", "proved"
	case violation.Match(out):
		return "violated", string(violation.Find(out))
	}
	return "refused", string(out)
}

func choose(t *testing.T, mutants []Mutant) []Mutant {
	wanted, err := regexp.Compile(*pattern)
	must(t, err)
	if mutants = slices.DeleteFunc(mutants, func(m Mutant) bool { return !wanted.MatchString(m.Name) }); len(mutants) == 0 {
		t.Fatal("no mutant matches", *pattern)
	}
	return mutants
}

func TestMutants(t *testing.T) {
	if *pattern == "" {
		t.Skip("this builds and checks hundreds of mutants: give -mutants=. for all")
	}
	judges, mutants := build(t)
	reasons, mutants := harmless(t, mutants), choose(t, mutants)

	// Were the code as written not proved, every mutant would count as caught.
	checked := map[string]bool{}
	for _, m := range mutants {
		if _, tests := judges.tests(m); !checked[tests] {
			checked[tests] = true
			if word, line := judges.run(t, m, 0); word != "proved" {
				t.Fatalf("%s, as written: %s", tests, line)
			}
		}
	}

	var mu sync.Mutex
	score := map[string]int{}
	t.Cleanup(func() { t.Logf("%d mutants: %v", len(mutants), score) })
	for _, m := range mutants {
		t.Run(fmt.Sprint(m.Number), func(t *testing.T) {
			t.Parallel()
			word, line := judges.run(t, m, m.Number)
			t.Logf("%s\t%s", m.Name, line)
			switch why := reasons[m.Name]; {
			case word == "proved" && why == "":
				t.Error("a false proof: fix locksim, or say in testdata/harmless.tsv why this change does no harm")
			case word != "proved" && why != "":
				t.Errorf("a false accusation, or a wrong line in testdata/harmless.tsv: %s", why)
			}
			mu.Lock()
			defer mu.Unlock()
			score[word]++
		})
	}
}
