package browser

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

const drawn = "document.querySelector('.target-rect')?.tagName ?? ''"

// porcupine opens the view, points at each operation, and returns the labels and the tooltips.
func (b *tab) porcupine() string {
	b.t.Helper()
	b.click(".open .porcupine summary")
	b.until("porcupine's drawing", func() bool { return b.inFrame(drawn) != "" })
	return b.inFrame(`[...document.querySelectorAll('.history-text')].map((e) => e.textContent).concat(
		[...document.querySelectorAll('.target-rect')].map((e) => {
			for (const type of ['mouseover', 'mousemove']) e.dispatchEvent(new MouseEvent(type));
			const tooltip = document.querySelector('.tooltip').textContent;
			e.dispatchEvent(new MouseEvent('mouseout'));
			return tooltip;
		})).join('\n')`)
}

func TestPorcupine(t *testing.T) {
	b := open(t, "report.html", sample(t), light.at(phone))
	b.follow(lostUpdate)
	got := b.porcupine()
	for _, want := range []string{"A reads 0", "B reads 0", "A writes 1", "B writes 1", "Previous state"} {
		if !strings.Contains(got, want) {
			t.Errorf("porcupine does not show %q, but:\n%s", want, got)
		}
	}
	b.shows(".open .porcupine p", "linearization point", "red bar")
	if b.inFrame("String(document.getElementById('jump-link').getBoundingClientRect().right < innerWidth)") != "true" {
		t.Error("the link to the error is clipped")
	}
	b.screenshot("porcupine")

	b.click(".open iframe")
	if focused := eval[string](b, "document.activeElement.tagName"); focused != "IFRAME" {
		t.Fatalf("a click in the frame leaves the focus on %s", focused)
	}
	b.press(kb.ArrowRight)
	b.await(`.open [data-step="2"][aria-current]`)
}

// A frame that is not laid out when its script runs measures every label as 0 px wide. That happens
// by chance, so the test hides the frame until it has loaded.
func TestPorcupinesBoxesAreWiderThanTheirLabels(t *testing.T) {
	b := open(t, "report.html", sample(t), light)
	b.follow(threeServers)
	eval[bool](b, `new Promise((done) => {
		const hiding = document.head.appendChild(document.createElement('style'));
		hiding.textContent = 'iframe { display: none }';
		const details = document.querySelector('.open .porcupine');
		details.addEventListener('load', () => { hiding.remove(); details.scrollIntoView(); done(true); }, true);
		details.open = true;
	})`)
	b.until("porcupine's drawing", func() bool { return b.inFrame(drawn) != "" })
	if cramped := b.inFrame(`[...document.querySelectorAll('#canvas .history-text')].filter((label) =>
		!(0 < label.getBBox().width && label.getBBox().width < label.previousSibling.getBBox().width)).map((e) => e.textContent).join()`); cramped != "" {
		t.Errorf("wider than their boxes: %s", cramped)
	}
	b.screenshot("porcupine")
}
