package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/model"
)

func TestMarkupStaysText(t *testing.T) {
	conditions := catalog.Under("restart")
	conditions.Faults.Crashes, conditions.Faults.Total = 1, 1
	conditions.Name = "faults " + markup
	row := explore(t, markupLock, conditions)
	const injected = "img, [onerror]"
	b := open(t, "report.html", write(t, row, explore(t, markupProgram, catalog.Under("none"))), light)
	b.shows(".verdicts", "subject "+markup, "about "+markup, "note "+markup, "faults "+markup)
	// Every step of every story is brought into the page, where an element would come to life.
	seen := eval[string](b, `(async () => {
		let seen = '';
		for (const panel of document.querySelectorAll('.panel')) {
			location.hash = panel.id;
			await new Promise((done) => addEventListener('hashchange', done, {once: true}));
			seen += panel.innerText;
			for (const step of panel.querySelectorAll('[data-step]')) {
				step.click();
				seen += panel.querySelector('aside .state').innerText;
				if (document.querySelector(%q)) throw new Error('injected at ' + location.hash);
			}
		}
		return seen;
	})()`, injected)
	for _, want := range []string{"key</script>", "value</script>", "panic " + markup, "error " + markup, "effect: " + markup, "rule " + markup, "<img src=x onerror=alert(2)>"} {
		if !strings.Contains(seen, want) {
			t.Errorf("no story shows %q", want)
		}
	}
	if n := b.count("script"); n != 2 {
		t.Errorf("the page has %d scripts, want its code and its data", n)
	}

	b.follow(eval[string](b, `document.querySelector('[id$=".lease-exclusion"]').id`))
	b.screenshot("markup")
	if got := b.porcupine(); !strings.Contains(got, "B acquires") {
		t.Errorf("porcupine shows:\n%s", got)
	}
	if n := b.inFrame(fmt.Sprintf("String(document.querySelectorAll(%q).length)", injected)); n != "0" {
		t.Errorf("porcupine's view has %s injected elements", n)
	}
}

// No lock can name a job, so markup gets into porcupine's view only if it is put into the history.
func TestMarkupInAHistoryStaysText(t *testing.T) {
	row := explore(t, must(catalog.Find("buggy/lock"))(t), catalog.SlowWork)
	ledger := row.Report.Result(model.NoLostUpdate).Story.History.Ledger
	for i := range ledger {
		ledger[i].Job += markup
	}
	b := open(t, "report.html", write(t, row), light)
	b.follow(lostUpdate)
	if got := b.porcupine(); !strings.Contains(got, "img src=x onerror=alert(1)") {
		t.Errorf("porcupine shows:\n%s", got)
	}
	if n := b.inFrame("String(document.images.length)"); n != "0" {
		t.Errorf("porcupine's view has %s images", n)
	}
}
