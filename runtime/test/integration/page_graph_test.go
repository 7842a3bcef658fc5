//go:build integration && unix

package integration

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// caseOf is a script for the box of the case whose heading has a text.
func caseOf(heading string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(".case-head")].find(e => e.textContent.includes(%q))?.parentElement`, heading)
}

func boxOf(id string) string { return fmt.Sprintf(`#flow [data-plugin="%s"]`, id) }

func (b *tab) awaitBoxInSight(id string) {
	b.t.Helper()
	b.awaitTrue(fmt.Sprintf(`(() => {
		const box = document.querySelector(%q), at = box?.getBoundingClientRect();
		return box?.contains(document.elementFromPoint(at.x + at.width / 2, at.y + at.height / 2)) ?? false;
	})()`, boxOf(id)))
}

func (b *tab) wantGraphToFit() {
	b.t.Helper()
	b.resize(phone)
	b.awaitRefreshes(1)
	const wider = `[...document.querySelectorAll("#flow *")].filter(e => e.getBoundingClientRect().right > %d || e.matches(".steps") && e.scrollWidth > e.clientWidth).map(e => e.className)`
	if found := evaluate[[]string](b, fmt.Sprintf(wider, phone.width)); len(found) > 0 {
		b.t.Errorf("too wide for a phone: %.200s", fmt.Sprint(found))
	}
	b.resize(desktop)
}

func TestGraphShowsConditionsRatesAndOutputs(t *testing.T) {
	b := openPage(t, startShop(t))
	for heading, want := range map[string]string{`if event.path == "/health"`: "reaches no output", "else": "reachessearchmay reachunparsed"} {
		b.awaitTrue(caseOf(heading) + `?.querySelector(".rate").textContent.match(/^[1-9].*\/s$/) != null`)
		if got := evaluate[string](b, caseOf(heading)+`.querySelector(".reach").textContent`); got != want {
			t.Errorf("%s: %s", heading, got)
		}
	}
	b.await(boxOf("unparsed"), "when event.status == null")
	b.await(boxOf("search")+".blamed", "bottleneck")
	b.wantGraphToFit()
	b.picture("graph")

	b.click(boxOf("redact"))
	b.await("#tap", "[REDACTED]")
	if chosen := evaluate[string](b, `document.querySelector("#tap select").value`); chosen != "redact" {
		t.Errorf("the tap is on %q", chosen)
	}
}

func TestGraphShowsConditionsAsText(t *testing.T) {
	t.Parallel()
	when := "event.message == \"" + markup + "\" || event.a == \"\u202e  שלום\" || event.b == 1"
	b := openPage(t, app.Pipeline(t, fmt.Sprintf(`pipeline "main" {
		input "generator" { message = "other" }
		switch {
			case {
				when = %s
				output "null" { id = "constructor" }
			}
		}
	}`, when)).Start())
	b.await(".case-head code", when)
	b.await(boxOf("constructor")+" .rate", "0/s")
	b.awaitTrue(caseOf("no case matches") + `.textContent.match(/reaches no output[1-9].*\/s$/) != null`)
	if b.isTrue(`document.querySelector("#flow img") !== null`) {
		t.Error("a condition became an element")
	}
	if got := b.texts(".case-head code bdi"); !slices.Contains(got, "\"\u202e  שלום\"") {
		t.Errorf("the isolated texts are %q", got)
	}
}

// largePipeline has 700 filters in Logstash's language, and gives the line of each. Its events are of the kind 17.
func largePipeline() (text string, lineOf map[string]int) {
	lines := []string{`input { generator { message => "hello" add_field => { "kind" => "k17" } } }`, "filter {"}
	lineOf = map[string]int{}
	for kind := range 35 {
		lines = append(lines, fmt.Sprintf(`if [kind] == "k%d" {`, kind))
		for step := range 20 {
			if step == 10 {
				lines = append(lines, `if [message] =~ /^h/ {`)
			}
			id := fmt.Sprintf("k%d_step%d", kind, step)
			filter := `mutate { id => %q replace => { "seen" => "yes" } }`
			switch id {
			case "k17_step15":
				filter = `sleep { id => %q time => 0.001 }`
			case "k17_step16":
				filter = `grok { id => %q match => { "message" => "^never" } }`
			}
			lines = append(lines, fmt.Sprintf(filter, id))
			lineOf[id] = len(lines)
		}
		lines = append(lines, "} }")
	}
	return strings.Join(append(lines, "}", "output { null {} }"), "\n"), lineOf
}

func TestGraphOf700Filters(t *testing.T) {
	t.Parallel()
	text, lineOf := largePipeline()
	p := app.Pipeline(t, "")
	p.File = p.WriteFile("large.conf", text)
	process := p.Start()
	b := openPage(t, process)
	filtersShown := func() int { return len(b.texts("#flow .plugin.filter")) }
	wantFocus := func(script string) {
		t.Helper()
		b.awaitRefreshes(2)
		if !b.isTrue("document.activeElement === " + script) {
			t.Errorf("the focus is on %.200s", evaluate[string](b, "document.activeElement.outerHTML"))
		}
	}
	element := func(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

	b.await("#flow h3", "700 filters")
	b.await(".case.blamed", `[kind] == "k17"`)
	b.await(".case.blamed .summary", "20 filters")
	if n := filtersShown(); n != 0 {
		t.Errorf("%d filters show at first", n)
	}
	b.await("#costliest > :first-child", fmt.Sprintf("k17_step15 large.conf:%d", lineOf["k17_step15"]))
	b.await("#failure-tags > :first-child", fmt.Sprintf("_grokparsefailure k17_step16 large.conf:%d", lineOf["k17_step16"]))

	// Folding, by keyboard.
	fold := caseOf(`"k2"`) + `.querySelector(".fold")`
	b.isTrue(fold + ".focus() ?? true")
	b.do(chromedp.KeyEvent(kb.Enter))
	wantFocus(fold)
	if n := filtersShown(); n != 10 {
		t.Errorf("%d filters show in one case", n)
	}
	b.do(chromedp.KeyEvent(kb.Tab))
	wantFocus(element(boxOf("k2_step0")))

	// The whole id wins over those that start with it.
	b.isTrue(element("#graph-search") + ".focus() ?? true")
	b.do(chromedp.KeyEvent("K31_step1"))
	b.awaitBoxInSight("k31_step1")
	b.do(chromedp.KeyEvent("9"))
	b.awaitBoxInSight("k31_step19")
	wantFocus(element("#graph-search"))
	b.do(chromedp.KeyEvent(kb.Enter))
	wantFocus(element(boxOf("k31_step19")))
	if chosen := evaluate[string](b, element("#tap select")+".value"); chosen != "" {
		t.Errorf("a search tapped %q", chosen)
	}

	// The rows of the list change places, since most filters cost about the same.
	row := element(`#costliest [data-reveal="k17_step15"]`)
	b.isTrue(row + ".focus() ?? true")
	wantFocus(row)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.awaitBoxInSight("k17_step15")
	b.await(boxOf("k17_step15")+".blamed", "bottleneck")
	b.picture("graph-large")

	// A reload moves the lines, and leaves the folds and the focus.
	p.WriteFile("large.conf", "filter { uuid { target => \"id\" } }\n"+text)
	process.Signal(syscall.SIGHUP)
	b.await("#flow h3", "701 filters")
	b.await(boxOf("k2_step0"), fmt.Sprintf("large.conf:%d", lineOf["k2_step0"]+1))
	wantFocus(element(boxOf("k17_step15")))

	b.click("#graph-fold-all")
	if n := filtersShown(); n != 701 {
		t.Errorf("%d filters show when all are unfolded", n)
	}
	b.click("#graph-hide-idle")
	if n, switches := filtersShown(), len(b.texts("#flow .switch")); n != 21 || switches != 2 {
		t.Errorf("%d filters and %d switches are at work", n, switches)
	}
	b.click("#graph-hide-idle")
	b.wantGraphToFit()
	b.resize(phone)
	const sign = `getComputedStyle(document.getElementById("graph-filters").parentElement, "::after").content.includes("Scroll for more")`
	b.awaitTrue(sign)
	b.isTrue(`document.getElementById("graph-filters").scrollTo(0, 1e6) === null`)
	b.awaitTrue("!" + sign)
	const sizes = `performance.getEntriesByType("resource").filter(e => e.name.includes("/ui/graph?")).map(e => e.decodedBodySize)`
	b.awaitRefreshes(0)
	b.awaitTrue(sizes + ".length > 0")
	if largest := slices.Max(evaluate[[]int](b, sizes)); largest > 10_000 {
		t.Errorf("a refresh takes %d bytes", largest)
	}
}

func TestGraphRatesAreSteadyBehindASlowDestination(t *testing.T) {
	t.Parallel()
	b := openPage(t, app.Pipeline(t, fmt.Sprintf(`pipeline "main" {
		workers = 1
		input "generator" { message = "hello" }
		switch {
			case {
				when = event.message == "hello"
				output "http" { url = %q }
			}
		}
	}`, slowDestination(t, 6*time.Second))).Start())
	// Whole cycles first span the window two snapshots after the third batch.
	b.awaitDelivered(500)
	// A batch of 125 every six seconds is 21 a second. A plain window of ten seconds would give 12 and 25 by turns.
	for range 7 {
		b.awaitRefreshes(0)
		if rate := evaluate[float64](b, "parseFloat("+caseOf("hello")+`.querySelector(".rate").textContent)`); rate < 15 || rate > 24 {
			t.Errorf("the rate is %v", rate)
		}
	}
}
