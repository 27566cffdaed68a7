package patch_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/locksim/locksim/internal/engine/host/patch"
)

func source(t *testing.T) fs.FS {
	t.Helper()
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	return os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))
}

func TestTheEditsFitThisReleaseAndMoveNoLine(t *testing.T) {
	src := source(t)
	files, err := patch.Files(src)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		original, err := fs.ReadFile(src, name)
		if isNew := strings.Contains(name, "/locksim"); isNew != (err != nil) {
			t.Errorf("reading the original of %s: %v", name, err)
		} else if !isNew && strings.Count(text, "\n") != strings.Count(string(original), "\n") {
			t.Errorf("%s has another number of lines", name)
		}
	}
}

func TestAnEditThatDoesNotFitIsRefused(t *testing.T) {
	const once = "type synctestBubble struct {\n"
	for _, text := range []string{"", once + once} {
		_, err := patch.Files(fstest.MapFS{"runtime/synctest.go": {Data: []byte(text)}})
		if !errors.Is(err, patch.ErrMisfit) || !strings.Contains(err.Error(), "runtime/synctest.go") {
			t.Errorf("for %q: %v", text, err)
		}
	}
}
