package browser

import (
	"bytes"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/internal/output/page"
	"github.com/locksim/locksim/model"
)

const (
	blindDelete = "buggy-lock.pause.owner-release"
	lostUpdate  = "buggy-lock.slow-work.no-lost-update"
	state       = ".open aside .state"
)

func TestReadingAStory(t *testing.T) {
	b := open(t, "report.html", sample(t), light)
	if shown := b.text(".panel"); shown != "" {
		t.Errorf("before any click, the page shows:\n%s", shown)
	}
	b.shows("#verdicts", "(the ledger)", "(a tick)", "(raise the alarm)", "no fault, but the work takes 45s", "a process stalls")
	b.follow(blindDelete)
	b.shows(".open h2", "owner-release is violated")
	if title := eval[string](b, "document.title"); !strings.HasPrefix(title, "owner-release is violated: buggy/lock") {
		t.Errorf("the tab is named %q", title)
	}
	b.shows(state, "SETNX lock:settlement", "the lock is A's", "buggy/lock.go:")
	b.shows(".open .advice", "What to do")

	b.press(kb.ArrowRight)
	b.shows(state, "EXPIRE lock:settlement", "expires in 30")
	b.shows(state+" mark", "Expire(")
	b.shows(".open .legend", "but does not", "paused")
	b.press(kb.End, kb.ArrowRight)
	b.shows(".open .violating[aria-current]", "deletes B's lock")
	b.shows(state+" mark", "Del(")
	b.screenshot("lock")
	b.press(kb.ArrowLeft)
	b.shows(state, "the lock is B's")

	b.click(`.open [data-move="first"]`)
	b.click(`.open [data-move="next"]`)
	b.shows(".open .controls", "step 2 of")
	b.click(".open [data-step] .fault")
	b.shows(state, "pauses for", "paused")
	b.checkContrast()
}

// checkContrast holds all visible text to the 4.5:1 of WCAG's level AA.
func (b *tab) checkContrast() {
	b.t.Helper()
	faint := eval[[]string](b, `(() => {
		const luminance = (colour) => colour.match(/[\d.]+/g).slice(0, 3).map((v) => v / 255)
			.map((v) => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
			.reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
		const behind = (e) => getComputedStyle(e).backgroundColor.startsWith('rgba') ? behind(e.parentElement) : getComputedStyle(e).backgroundColor;
		return [...document.querySelectorAll('main *')].filter((e) => e.checkVisibility() && e.innerText).filter((e) => {
			const ratio = luminance(getComputedStyle(e).color) / luminance(behind(e));
			return Math.max(ratio, 1 / ratio) < 4.5;
		}).map((e) => e.innerText);
	})()`)
	if len(faint) > 0 {
		b.t.Errorf("too little contrast: %q", faint)
	}
}

func TestKeyboardAloneAndLinks(t *testing.T) {
	b := open(t, "report.html", sample(t), dark)
	focused := func() string { return eval[string](b, "document.activeElement.hash ?? ''") }
	for tabs := b.count("a"); focused() != "#"+blindDelete; tabs-- {
		if tabs == 0 {
			t.Fatal("Tab never reaches the cell")
		}
		b.press(kb.Tab)
	}
	b.press(kb.Enter)
	b.await(".open")
	b.press("j", "j", "j", "k")
	link, want := eval[string](b, "location.href"), b.text(state)
	if !strings.HasSuffix(link, "#"+blindDelete+"/3") {
		t.Errorf("at the third step, the address is %s", link)
	}
	b.back()
	if got := focused(); got != "#"+blindDelete {
		t.Errorf("Escape leaves the focus on %q, and not on the cell", got)
	}

	b.navigate(link)
	if got := b.text(state); got != want || got == "" {
		t.Errorf("the link shows:\n%s\nwant:\n%s", got, want)
	}
	b.navigate(link + "99")
	b.shows(".open .notice", "no step 399")
	b.press("j")
	if notice := b.text(".notice"); notice != "" {
		t.Errorf("after a step the page still says %q", notice)
	}
	b.navigate(b.url + `#no"such]panel/%zz`)
	b.shows(".notice", "nothing at #no")
	b.press(kb.ArrowRight)
	if b.count(".open") != 0 {
		t.Error("a link to nothing opens a panel")
	}
}

func TestBoundsAndReasons(t *testing.T) {
	b := open(t, "report.html", sample(t), light)
	b.shows(".reasons", "random")
	b.click(".verdicts a.not-found")
	b.await(".open")
	b.shows(".open", "fixed/lock", "2 processes", "up to 1 crash", "5 random schedules", "not-found")
	b.screenshot("bounds")
	b.follow("fixed-lock.pause")
	b.shows(".panel", "every schedule")
}

func TestCopyingTheSchedule(t *testing.T) {
	b := open(t, "report.html", sample(t), light)
	b.follow(blindDelete)
	b.click(".open .schedule summary")
	b.click(".open .copy")
	b.await(`.open [role="status"]:not(:empty)`)
	b.shows(`.open [role="status"]`, "Copied")
	if got := eval[string](b, "getSelection().toString()"); !strings.Contains(got, "owner-release") {
		t.Errorf("the selection is %q", got)
	}
}

func TestSeveralServersWithoutColour(t *testing.T) {
	b := open(t, "report.html", sample(t), light)
	eval[string](b, "document.documentElement.style.filter = 'grayscale(1)'")
	b.screenshot("grey-table")
	b.follow("shipped-redlock.restart.lease-exclusion")
	b.press(kb.End)
	b.shows(".open .lane", "A\nB\nredis1\nredis2\nredis3")
	b.shows(".open .holder", "A", "B")
	b.shows(".open .legend", "but does not")
	b.shows(state, "believes it has the lock, but does not")
	b.screenshot("grey-servers")
}

func TestElection(t *testing.T) {
	b := open(t, "report.html", sample(t), light)
	b.follow("buggy-election-second.crash.at-most-once")
	b.press(kb.End)
	b.shows(".open .legend", "tick", "alarm")
	b.shows(state, "alarms:", "by A", "by B")
	if n := b.count(".open .timeline :is(.lease, .belief, .key)"); n != 0 {
		t.Errorf("an election has %d bars", n)
	}
	b.screenshot("election")
	b.follow("buggy-election-second.crash.at-least-once")
}

func TestFoldedStepsOpen(t *testing.T) {
	const story, shown = "buggy-election-second.crash.at-least-once", ".open [data-step]:not([hidden])"
	b := open(t, "report.html", sample(t), light)
	b.follow(story)
	b.shows(".open .folded", "routine steps")
	before, first := b.count(shown), eval[string](b, "document.querySelector('.open [hidden]').dataset.step")
	b.click(".open .folded button")
	b.shows(".open .controls", "step "+first+" of")
	opened := b.count(shown)
	if opened <= before {
		t.Errorf("%d steps were shown, and after the click %d", before, opened)
	}
	b.navigate(b.url + "#" + story + "/" + first)
	if n := b.count(shown); n != opened || !b.inSight(".open [aria-current]") {
		t.Errorf("a link to a folded step shows %d steps, want %d with that one in sight", n, opened)
	}
}

func TestStoryAlone(t *testing.T) {
	story := explore(t, must(catalog.Find("buggy/lock"))(t), catalog.SlowWork).Report.Result(model.OwnerRelease).Story
	var html bytes.Buffer
	if err := page.WriteStory(&html, story, "locksim replay story.txt"); err != nil {
		t.Fatal(err)
	}
	b := open(t, "story.html", html.Bytes(), light)
	b.press(kb.End)
	b.shows(state, "DEL lock:settlement")
	if got := eval[string](b, "document.querySelector('.schedule pre').textContent"); got != story.Schedule {
		t.Errorf("the schedule is:\n%s\nwant:\n%s", got, story.Schedule)
	}
}
