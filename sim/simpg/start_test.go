package simpg_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/sim"
)

// The file of parse trees grows exactly when the parser was needed, and the check passes whatever is in it.
func TestOnlyNewSQLNeedsTheParser(t *testing.T) {
	const variable = "SIMPG_TEST_QUERY"
	if query := os.Getenv(variable); query != "" {
		run(t, func(ctx context.Context, p *sim.Process) error {
			return p.SQL().QueryRowContext(ctx, query, 1).Scan(new(int))
		})
		return
	}
	effort.Long(t)
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	path, size := filepath.Join(must(os.UserCacheDir()), "locksim", "postgres-17"), int64(0)
	check := func(what, query string, parses bool) {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+query)
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", what, err, output)
		}
		t.Logf("%s: %v of processor time", what, child.ProcessState.UserTime()+child.ProcessState.SystemTime())
		before := size
		if size = must(os.Stat(path)).Size(); size > before != parses {
			t.Errorf("%s: the file went from %d to %d bytes", what, before, size)
		}
	}
	check("the first run", "SELECT $1 + 1", true)
	check("the same SQL", "SELECT $1 + 1", false)
	check("a new query, which a process meets first", "SELECT $1 + 2", true)
	size -= 10
	if err := os.Truncate(path, size); err != nil {
		t.Fatal(err)
	}
	check("a file that was cut short", "SELECT $1 + 2", true)
	check("the same again", "SELECT $1 + 2", false)
}
