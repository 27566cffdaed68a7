package browser

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
)

const (
	patience = 3 * time.Minute // only turns a hang into a failure
	height   = 768
)

// atExit stops the browser that the tests have started.
var atExit []func()

func TestMain(m *testing.M) {
	m.Run()
	for _, stop := range atExit {
		stop()
	}
}

func lookPath(names ...string) (string, error) {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s: %w", strings.Join(names, " or "), exec.ErrNotFound)
}

// need is must, but outside CI it skips the test if a program is not installed.
func need[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if errors.Is(err, exec.ErrNotFound) && os.Getenv("CI") != "true" {
			t.Skip(err)
		}
		return must(value, err)(t)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

type screen struct {
	scheme string
	width  int
}

func (s screen) at(width int) screen { return screen{s.scheme, width} }

var light, dark = screen{"light", 1280}, screen{"dark", 1280}

// tab shows one file.
type tab struct {
	*chromiumTab
	url    string
	screen screen
}

func open(t *testing.T, name string, contents []byte, s screen) *tab {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, contents, 0o666); err != nil {
		t.Fatal(err)
	}
	b := &tab{url: (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String(), screen: s}
	b.chromiumTab = openChromium(t, b.url, s)
	b.navigate(b.url)
	if got := eval[int](b, "innerWidth"); got != s.width {
		t.Fatalf("the window is %d px wide, want %d", got, s.width)
	}
	return b
}

// eval waits for the expression's value if that is a promise.
func eval[T any](b *tab, format string, args ...any) (value T) {
	b.t.Helper()
	text := b.evaluate("Promise.resolve(" + fmt.Sprintf(format, args...) + ").then((value) => JSON.stringify(value))")
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		b.t.Fatal(err)
	}
	return value
}

// until asks again and again, since the page's policy forbids the script with which chromedp would poll.
func (b *tab) until(what string, done func() bool) {
	b.t.Helper()
	for start := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > patience/3 {
			b.t.Fatal("gave up waiting for", what)
		}
	}
}

func (b *tab) count(selector string) int {
	b.t.Helper()
	return eval[int](b, "document.querySelectorAll(%q).length", selector)
}

func (b *tab) await(selector string) {
	b.t.Helper()
	b.until(selector, func() bool { return b.count(selector) > 0 })
}

// click uses the mouse, so it misses an element that is hidden or covered.
func (b *tab) click(selector string) {
	b.t.Helper()
	if b.count(selector) == 0 {
		b.t.Fatal("nothing matches", selector)
	}
	b.mouse(selector)
}

// follow clicks the table's link to a panel.
func (b *tab) follow(id string) {
	b.t.Helper()
	if b.count(".open") > 0 {
		b.back()
	}
	link := fmt.Sprintf(`.verdicts a[href="#%s"]`, id)
	eval[bool](b, "!document.querySelector(%q).scrollIntoView({block: 'center', inline: 'end'})", link)
	b.click(link)
	b.await(fmt.Sprintf(`.open[id="%s"]`, id))
}

func (b *tab) back() {
	b.t.Helper()
	b.press(kb.Escape)
	b.await("main:not(:has(.open))")
}

// text is what a reader sees of an element: "" if it is hidden.
func (b *tab) text(selector string) string {
	b.t.Helper()
	return eval[string](b, "[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText ?? e.textContent).join('\\n')", selector)
}

func (b *tab) shows(selector string, texts ...string) {
	b.t.Helper()
	got := b.text(selector)
	for _, want := range texts {
		if !strings.Contains(got, want) {
			b.t.Errorf("%s does not show %q, but:\n%s", selector, want, got)
		}
	}
}

// inSight reports whether all of the first match is in the window, with nothing in front of it.
func (b *tab) inSight(selector string) bool {
	b.t.Helper()
	return eval[bool](b, `[document.querySelector(%q)].every((e) => {
		const {left, right, top, bottom} = e.getBoundingClientRect();
		return [[left + 2, top + 2], [right - 2, bottom - 2]].every(([x, y]) => e.contains(document.elementFromPoint(x, y)));
	})`, selector)
}

func keepingArtifacts() bool { return flag.Lookup("test.artifacts").Value.String() == "true" }

func (b *tab) screenshot(name string) {
	b.t.Helper()
	if !keepingArtifacts() {
		return
	}
	file := fmt.Sprintf("%s-%v-%d.png", name, b.screen.scheme, eval[int](b, "innerWidth"))
	if err := os.WriteFile(filepath.Join(b.t.ArtifactDir(), file), b.picture(), 0o666); err != nil {
		b.t.Fatal(err)
	}
}
