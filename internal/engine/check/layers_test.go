package check_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// The engine is the same for every server and scenario only as long as it cannot name one.
func TestTheEngineImportsNoClientServerOrScenario(t *testing.T) {
	const engine, testkit = "github.com/locksim/locksim/internal/engine/", "github.com/locksim/locksim/internal/testkit/"
	libraries := []string{"pgregory.net/rapid", "github.com/locksim/locksim/internal/fault"}
	clients := []string{"database/sql", "net/http"}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, engine+"...", testkit+"toy").Output()
	if err != nil || !strings.Contains(string(out), engine+"world ") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		for _, path := range paths[1:] {
			host, _, _ := strings.Cut(path, "/")
			standard := !strings.Contains(host, ".")
			isClient := slices.Contains(clients, path) && paths[0] != engine+"host" // which stops real requests
			if isClient || !standard && !strings.HasPrefix(path, engine) && !slices.Contains(libraries, path) {
				t.Errorf("%s imports %s", paths[0], path)
			}
		}
	}
}
