package browser

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/locksim/locksim/internal/cli/catalog"
)

const (
	phone        = 390
	threeServers = "shipped-redlock.restart.lease-exclusion"
)

func (b *tab) scrollsSideways(selector string) bool {
	b.t.Helper()
	return eval[bool](b, "[document.querySelector(%q)].some((e) => e.scrollWidth > e.clientWidth)", selector)
}

func TestNamesStayInSightAndEscapeKeepsThePlace(t *testing.T) {
	b := open(t, "report.html", sample(t), light.at(phone))
	const row, place = `tr:has([href="#buggy-lock.slow-work"])`, "[verdicts.scrollLeft, verdicts.scrollTop]"
	eval[bool](b, "!document.querySelector(%q).scrollIntoView()", row+" .more a")
	// Until the row is just under the names that stick, and its last cell is in sight.
	eval[bool](b, "!verdicts.scrollBy(2000, 0)")
	if top := eval[float64](b, "document.querySelector('.verdicts').getBoundingClientRect().top"); top >= 0 {
		t.Fatalf("the table has not scrolled past its heading: its top is at %v", top)
	}
	b.screenshot("scrolled")
	for _, name := range []string{row + " th", ".subject code", ".property:last-child"} {
		if !b.inSight(name) {
			t.Errorf("%s has scrolled out of sight", name)
		}
	}
	before := eval[[2]float64](b, place)
	b.click(row + " .more a")
	b.await(".open")
	b.press(kb.End)
	b.back()
	if after := eval[[2]float64](b, place); after != before || before[0] == 0 || before[1] == 0 {
		t.Errorf("the table was scrolled to %v, and after Escape to %v", before, after)
	}
}

func TestWidestTableFitsALaptop(t *testing.T) {
	row := catalog.Under("late-request")
	row.Search.Random = 20
	html := write(t, explore(t, must(catalog.Find("fixed/lock"))(t), row))
	if b := open(t, "report.html", html, light); b.scrollsSideways("#verdicts") {
		t.Errorf("a table of not-found overflows at %d px", light.width)
	}
}

// brokenWords lists the runs of letters and digits that a line break has cut in two.
func (b *tab) brokenWords() []string {
	b.t.Helper()
	return eval[[]string](b, `(() => {
		const broken = [], range = document.createRange();
		const texts = document.createTreeWalker(document.querySelector('.open') ?? verdicts, NodeFilter.SHOW_TEXT);
		for (let node; (node = texts.nextNode());) {
			for (const word of node.data.matchAll(/\w+/g)) {
				range.setStart(node, word.index);
				range.setEnd(node, word.index + word[0].length);
				if (new Set([...range.getClientRects()].map((r) => r.top)).size > 1) broken.push(word[0]);
			}
		}
		return broken;
	})()`)
}

func TestStoriesOnASmallLaptop(t *testing.T) {
	b := open(t, "report.html", sample(t), light.at(1024))
	for _, story := range stories {
		b.follow(story)
		b.press(kb.End)
		b.screenshot(story)
		if broken := b.brokenWords(); len(broken) > 0 || b.scrollsSideways(".open .view") {
			t.Errorf("%s is cut off, or breaks these words: %q", story, broken)
		}
		if b.text(state+" mark") == "" || !b.inSight(state+" dl") {
			t.Errorf("the last step of %s shows no code, or its state is out of sight", story)
		}
	}
}

func TestStoryOnAPhone(t *testing.T) {
	b := open(t, "report.html", sample(t), light.at(phone))
	b.follow(threeServers)
	b.click(`.open [data-move="last"]`)
	b.screenshot("story")
	if b.scrollsSideways(".open .view") {
		t.Error("the steps are cut off")
	}
	for _, part := range []string{"[aria-current]", ".lane:last-child", ".inset", ".controls"} {
		if !b.inSight(".open " + part) {
			t.Errorf("at the last step, %s is out of sight", part)
		}
	}
	b.shows(".open [aria-current] .who", "B")
	b.shows(".open .inset", "believes it has the lock", "redis3")
	b.shows(".open .advice", "What to do")
}

// With -artifacts, this also keeps a picture of each kind of story on each screen.
func TestNoStoryIsCutOff(t *testing.T) {
	for _, s := range []screen{light, dark} {
		t.Run(s.scheme, func(t *testing.T) {
			b := open(t, "report.html", sample(t), s)
			if isDark := eval[bool](b, `getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128`); isDark != (s == dark) {
				t.Errorf("the background does not follow the %s scheme", s.scheme)
			}
			for _, width := range []int{phone, 1280, 1920} {
				b.resize(width)
				b.navigate(b.url)
				b.screenshot("table")
				for _, story := range stories {
					b.follow(story)
					b.press(kb.End)
					if b.screenshot(story); b.scrollsSideways(".open .view") {
						t.Errorf("%s is cut off at %d px", story, width)
					}
				}
			}
		})
	}
}
