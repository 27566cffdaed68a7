package gotest_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/cli/gotest"
	"github.com/locksim/locksim/internal/testkit/effort"
)

func write(t *testing.T, files map[string]string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestTheBuildKeepsTheUsersOverlayAndFlags(t *testing.T) {
	dir := write(t, map[string]string{"mine.json": `{"Replace": {"a.go": "b.go"}}`, "broken.json": `{"Replace": 1}`})
	t.Setenv("GOFLAGS", "-overlay=mine.json -count=1")
	build, err := gotest.Prepare(dir, "")
	if err != nil {
		t.Fatal(err)
	}
	var overlay struct{ Replace map[string]string }
	text, err := os.ReadFile(build.Overlay)
	if err != nil || json.Unmarshal(text, &overlay) != nil || overlay.Replace["a.go"] != "b.go" || !strings.Contains(string(text), "synctest.go") {
		t.Errorf("the overlay is %s (%v)", text, err)
	}
	flags, err := exec.Command("sh", "-c", build.Exports()+"go env GOFLAGS").Output()
	if err != nil || !strings.HasPrefix(string(flags), "-count=1 ") || !strings.Contains(string(flags), build.Overlay) {
		t.Errorf("after the exports GOFLAGS is %s (%v)", flags, err)
	}
	if again, err := gotest.Prepare(dir, build.Overlay); err != nil || again.Overlay != build.Overlay {
		t.Errorf("on top of itself the build is %+v (%v)", again, err)
	}
	if _, err := gotest.Prepare(dir, "broken.json"); err == nil || !strings.Contains(err.Error(), "broken.json") {
		t.Errorf("for a broken overlay: %v", err)
	}
}

func TestAReleaseThatDoesNotFitIsNamed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("its go command is a shell script")
	}
	t.Setenv("PATH", write(t, map[string]string{"go": "#!/bin/sh\necho '{\"GOROOT\": \"" + t.TempDir() + "\", \"GOVERSION\": \"go1.99.1\"}'"}))
	if _, err := gotest.Run(nil); err == nil || !strings.Contains(err.Error(), "cannot patch go1.99.1") {
		t.Errorf("got %v", err)
	}
}

// The module's tests use no check, so they show that the patched library is Go's own outside one.
const ordinaryTests = `package app

import (
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"syscall"
	"testing"
	"testing/synctest"

	"example.com/dep"
)

func TestOrdinary(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	if _, err := http.Get(server.URL); err != nil || Answer() != dep.Answer {
		t.Error(err)
	}
	synctest.Test(t, func(t *testing.T) {
		firsts := map[int]bool{}
		for range 200 {
			for key := range map[int]bool{1: true, 2: true} {
				firsts[key] = true
				break
			}
		}
		if runtime.LocksimHooks() != nil || len(firsts) != 2 || os.Getpid() != syscall.Getpid() || rand.Uint64() == rand.Uint64() {
			t.Error("a bubble of the test's own is treated as a process")
		}
	})
}

func TestFails(t *testing.T) { t.Fail() }
`

func TestGoTestRunsAsUsual(t *testing.T) {
	effort.Long(t) // it builds the standard library
	dir := write(t, map[string]string{
		"app/go.mod":      "module example.com/app\ngo 1.26\nrequire example.com/dep v1.0.0\nreplace example.com/dep => ../dep\n",
		"app/app.go":      "package app\nfunc Answer() int { return 42 }\n",
		"app/app_test.go": ordinaryTests,
		"dep/go.mod":      "module example.com/dep\ngo 1.26\n",
		"dep/dep.go":      "package dep\nconst Answer = 42\n",
	})
	app := filepath.Join(dir, "app")
	expect := func(want int, args ...string) {
		t.Helper()
		if status, err := gotest.Run(append([]string{"-C", app}, args...)); status != want || err != nil {
			t.Errorf("%q: exit status %d (%v), want %d", args, status, err, want)
		}
	}
	run := func(args ...string) {
		t.Helper()
		if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
			t.Fatalf("go %q: %v\n%s", args, err, out)
		}
	}
	expect(1, "-run=Fails")
	expect(2, "-count")
	expect(0, "-run", "Ordinary", "-cover", "./...")
	run("-C", app, "mod", "vendor")
	expect(0, "-run=Ordinary", "-mod=vendor")
	run("-C", dir, "work", "init", "app", "dep")
	expect(0, "-run=Ordinary")
}
