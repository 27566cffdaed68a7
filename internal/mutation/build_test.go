package mutation

import (
	"encoding/json"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	var problems strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Stderr = &problems
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s%s", args[0], err, out, &problems)
	}
	return string(out)
}

// compiled imports what the go command has built of these packages and of all that they need.
func compiled(t *testing.T, packages ...string) types.Importer {
	exports := map[string]string{}
	for line := range strings.Lines(goCommand(t, append([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, packages...)...)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
}

// judges are the two test programs that have the mutants in them.
type judges struct{ files, pairs string }

const cases = "../contract/cases"

// build compiles the judges, and changes no file of the checkout.
func build(t *testing.T) (judges, []Mutant) {
	dir, overlay := t.TempDir(), map[string]string{}
	list := func(field, pkg string) []string {
		return strings.Fields(goCommand(t, "list", "-f", `{{join .`+field+` " "}}`, pkg))
	}
	m := Mutator{Importer: compiled(t, append(list("TestImports", cases), "../../fixed", Support)...)}
	mutate := func(from, to string, all, names []string) {
		files := map[string]string{}
		for _, name := range all {
			text, err := os.ReadFile(filepath.Join(from, name))
			must(t, err)
			files[name] = string(text)
		}
		mutated, err := m.Package(files, names...)
		must(t, err)
		for name, text := range mutated {
			place, err := filepath.Abs(filepath.Join(to, name))
			must(t, err)
			overlay[place] = filepath.Join(dir, fmt.Sprint(len(overlay), name))
			must(t, os.WriteFile(overlay[place], []byte(text), 0o600))
		}
	}
	fixed, shapes := list("GoFiles", "../../fixed"), []string{"doc.go", "key.go", "watched.go"}
	mutate("../../fixed", "../../fixed", fixed, fixed)
	// The examples are another module, so these are built as a package of this one.
	mutate("../../examples/shapes", "testdata/shapes", shapes, shapes)
	mutate(cases, cases, list("TestGoFiles", cases), []string{"defaults_locks_test.go", "defaults_others_test.go"})

	text, err := json.Marshal(map[string]map[string]string{"Replace": overlay})
	must(t, err)
	replacements := filepath.Join(dir, "overlay.json")
	must(t, os.WriteFile(replacements, text, 0o600))
	goCommand(t, "test", "-c", "-vet=off", "-overlay", replacements, "-o", dir, "./testdata/judge", cases)
	return judges{filepath.Join(dir, "judge.test"), filepath.Join(dir, "cases.test")}, m.Mutants
}
