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

// run returns how the check of a mutant ends, in a word and in a line. Mutant 0 is the code as written.
func run(t *testing.T, judge, file string, number int) (word, line string) {
	cmd := exec.CommandContext(t.Context(), judge, "-test.timeout=5m", "-test.run=^TestFile$/^"+file+"$")
	cmd.Env = append(os.Environ(), fmt.Sprint("LOCKSIM_MUTANT=", number))
	out, err := cmd.CombinedOutput()
	found := regexp.MustCompile(`(?m)^outcome: ((\S+).*)`).FindSubmatch(out)
	if err != nil || found == nil {
		t.Fatalf("the check of %s gave no outcome: %v\n%s", file, err, out)
	}
	return string(found[2]), string(found[1])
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
	judge, mutants := build(t)
	reasons, mutants := harmless(t, mutants), choose(t, mutants)

	// Were the code as written not proved, every mutant would count as caught.
	sound := map[string]bool{}
	for _, m := range mutants {
		if _, known := sound[m.File]; !known {
			word, line := run(t, judge, m.File, 0)
			if sound[m.File] = word == "proved"; !sound[m.File] {
				t.Errorf("%s, as written: %s", m.File, line)
			}
		}
	}

	var mu sync.Mutex
	score := map[string]int{}
	t.Cleanup(func() { t.Logf("%d mutants: %v", len(mutants), score) })
	for _, m := range slices.DeleteFunc(slices.Clone(mutants), func(m Mutant) bool { return !sound[m.File] }) {
		t.Run(fmt.Sprint(m.Number), func(t *testing.T) {
			t.Parallel()
			word, line := run(t, judge, m.File, m.Number)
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
