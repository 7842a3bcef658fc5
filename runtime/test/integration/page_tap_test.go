//go:build integration && unix

package integration

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// awkwardEvent has what a browser would change, hide or turn around.
const awkwardEvent = `{"@timestamp":"2026-03-01T09:00:00.000Z","9":1.0,"2":12345678901234567890,"e":1E+2,"gap":"a   b","turn":"a` + "\u202e" + `bc","pair":["שלום","עולם"]}`

// withOrigin adds the metadata that stdin gives an event.
func withOrigin(t *testing.T, event string) string {
	host, err := os.Hostname()
	must(t, err)
	return fmt.Sprintf(`%s,"@metadata":{"origin":{"host":%q}}}`, strings.TrimSuffix(event, "}"), host)
}

func (b *tab) startTap() {
	b.t.Helper()
	b.awaitTrue(`document.getElementById("tap-selector").length > 1`)
	b.click("#tap-toggle")
	b.await("#tap-status", "Watching")
}

// tapByID chooses from the selector.
func (b *tab) tapByID(id string) {
	b.t.Helper()
	b.await("#tap-selector option", id)
	b.isTrue(fmt.Sprintf(`{
		const select = document.getElementById("tap-selector");
		select.selectedIndex = [...select.options].findIndex(option => option.text === %q);
		select.dispatchEvent(new Event("change"));
	}`, id))
	b.await("#tap-status", "Watching "+id+",")
}

// awaitTapped sends an event until the tap, which takes only a sample, has a text.
func (b *tab) awaitTapped(process *apptest.Process, event, text string) {
	b.t.Helper()
	process.WaitUntil("the tap shows "+text, func() bool {
		process.Send(event + "\n")
		b.awaitRefreshes(0)
		return strings.Contains(b.texts("#tap .feed")[0], text)
	})
}

// copied presses a button, and returns what can then be pasted.
func (b *tab) copied(button string) string {
	b.t.Helper()
	b.click(button)
	b.awaitTrue(fmt.Sprintf(`document.querySelector(%q).previousSibling.textContent === "Copied"`, button))
	b.isTrue(`document.body.appendChild(document.createElement("textarea")).focus() ?? true`)
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Commands: []string{"paste"}})
	must(b.t, err)
	b.awaitTrue(`document.querySelector("textarea").value !== ""`)
	return evaluate[string](b, `{ const area = document.querySelector("textarea"); area.remove(); area.value }`)
}

// isDrawnInOrder reports whether one text starts left of, or above, another in an element.
func (b *tab) isDrawnInOrder(selector, first, second string) bool {
	b.t.Helper()
	return b.isTrue(fmt.Sprintf(`{
		const placeOf = (text) => {
			const nodes = document.createTreeWalker(document.querySelector(%q), NodeFilter.SHOW_TEXT);
			while (nodes.nextNode() && !nodes.currentNode.data.includes(text));
			const range = new Range(), start = nodes.currentNode.data.indexOf(text);
			range.setStart(nodes.currentNode, start);
			range.setEnd(nodes.currentNode, start + 1);
			return range.getBoundingClientRect();
		};
		const a = placeOf(%q), b = placeOf(%q);
		a.bottom <= b.top || a.right <= b.left && a.top < b.bottom
	}`, selector, first, second))
}

func TestPageShowsAndCopiesATappedEventExactly(t *testing.T) {
	t.Parallel()
	process := app.Pipeline(t, apptest.Stdio(`filter "mutate" { replace = { gap = "c  d", "[pair][0]" = "תודה", name = "עולם" } }`)).Start()
	b := openPage(t, process)
	b.startTap()
	event := strings.TrimSuffix(awkwardEvent, "}") + `,"name":"שלום"}`
	b.awaitTapped(process, event, "[name]")
	b.click("#tap-toggle")
	b.click("#tap summary")
	b.await("#tap .whole", "As it left")
	b.picture("tap-exact")

	event = withOrigin(t, event)
	// Unlike textContent, innerText is what is drawn.
	if shown, want := evaluate[string](b, `document.querySelector("#tap pre").innerText`), strings.ReplaceAll(event, "\u202e", `\u202e`); shown != want {
		t.Errorf("it shows %s\nwant     %s", shown, want)
	}
	if change := evaluate[string](b, `document.querySelector("#tap .change").innerText`); change != `~ [gap] "a   b" → "c  d"` {
		t.Errorf("the change is %q", change)
	}
	if !b.isDrawnInOrder("#tap .change:last-child", "ש", "ע") || !b.isDrawnInOrder("#tap pre", "שלום", "עולם") {
		t.Error("Hebrew values have changed places")
	}
	if got := b.copied("#tap .copy"); got != event {
		t.Errorf("it copied %q", got)
	}
	// So it is for a page that comes by plain HTTP from another machine.
	b.isTrue(`delete Navigator.prototype.clipboard`)
	if got := b.copied("#tap .whole + .whole .copy"); !strings.Contains(got, "\"gap\":\"c  d\",\"turn\":\"a\u202ebc\"") {
		t.Errorf("without navigator.clipboard it copied %q", got)
	}
}

func TestPageShowsTheChangedPartOfALongValue(t *testing.T) {
	t.Parallel()
	process := app.Pipeline(t, apptest.Stdio(`filter "redact" { detect = ["email"] }`)).Start()
	b := openPage(t, process)
	b.startTap()
	event := `{"@timestamp":"2026-03-01T09:00:00.000Z","message":"` + strings.Repeat("GET /cart 200 ", 400) + `from ops@example.org"}`
	b.awaitTapped(process, event, "[REDACTED]")
	b.click("#tap-toggle")
	b.picture("tap-long")
	if marked := b.texts("#tap article:first-child mark"); !slices.Equal(marked, []string{"ops@example.org", "[REDACTED]"}) {
		t.Errorf("it marks %q", marked)
	}
	for _, size := range []screen{phone, desktop} {
		b.resize(size)
		if height := evaluate[int](b, `document.querySelector("#tap article").offsetHeight`); height > 200 {
			t.Errorf("the entry is %d tall on a screen %d wide", height, size.width)
		}
	}
	b.click("#tap summary")
	b.await("#tap pre", withOrigin(t, event))
}

func TestPageTapFollowsItsBlockThroughReloads(t *testing.T) {
	t.Parallel()
	const first, second = `filter "mutate" { replace = { a = "by the first" } }` + "\n", `filter "mutate" { replace = { b = "by the second" } }` + "\n"
	pipeline := app.Pipeline(t, apptest.Stdio(first+second))
	process := pipeline.Start()
	reload := func(hcl string) {
		pipeline.WriteFile("pipeline.hcl", hcl)
		process.Signal(syscall.SIGHUP)
	}
	b := openPage(t, process)
	b.tapByID("mutate")
	b.awaitTapped(process, `{"n":"one"}`, "by the first")

	reload(apptest.Stdio(second + first))
	b.await("#tap .notice", "renamed mutate to mutate_2")
	b.awaitTapped(process, `{"n":"two"}`, `"two"`)
	newest, chosen := b.texts("#tap article .step")[0], b.texts("#tap-selector :checked")[0]
	if chosen != "mutate_2" || newest != `mutate_2+ [a] "by the first"` {
		t.Errorf("the selector has %s, and the feed %s", chosen, newest)
	}

	// Its first id is now the other block's.
	reload(apptest.Stdio(second))
	b.await("#tap-selector :checked", "mutate_2 (removed)")
	b.await("#tap-status", "The tap has ended: a reload removed")
	b.await("#tap .feed", `"two"`)
	b.picture("tap-removed")

	b.tapByID("mutate")
	b.awaitTapped(process, `{"n":"three"}`, "by the second")
	if feed := b.texts("#tap .feed")[0]; strings.Contains(feed, "by the first") {
		t.Errorf("the feed has another block's events: %s", feed)
	}

	reload(strings.Replace(apptest.Stdio(second), `"main"`, `"other"`, 1))
	b.await("#tap-status", "A reload removed the pipeline main")
}

func TestPageTapKeepsItsEventsAndSaysWhyItEnded(t *testing.T) {
	t.Parallel()
	pipeline := app.Pipeline(t, apptest.Stdio(`filter "uuid" { target = "id" }`))
	address := fmt.Sprintf("127.0.0.1:%d", apptest.VacantPort(t))
	process := pipeline.Start("--api", address)
	b := openPage(t, process)
	b.startTap()
	b.awaitTapped(process, `{"n":"before the pause"}`, "before the pause")
	b.click("#tap-toggle")
	b.await("#tap-status", "Paused")
	b.startTap()
	b.awaitTapped(process, `{"n":"after the pause"}`, "after the pause")

	// A hidden tab asks for nothing, so it misses the time when no process answers.
	b.isTrue(`Object.defineProperty(document, "hidden", { value: true, configurable: true }).hidden`)
	process.Finish("").Want(0)
	process = pipeline.Start("--api", address)
	process.API()
	b.isTrue(`delete document.hidden`)
	b.await("#tap-status", "The tap has ended: wasmpipe has restarted")

	b.startTap()
	process.Finish("").Want(0)
	b.await("#tap-status", "The tap has ended: wasmpipe has stopped")
	b.await("#tap .feed", "before the pause")
}

func TestPageTapsInEightTabsAndRefusesANinth(t *testing.T) {
	process := app.Pipeline(t, apptest.Stdio(`filter "uuid" { target = "id" }`)).Start()
	var tabs []*tab
	browser := newTab(t, process)
	for i := range 9 {
		b := browser.another()
		b.open()
		// As in a window of its own.
		b.isTrue(`Object.defineProperty(document, "hidden", { value: false }).hidden`)
		if i < 8 {
			b.startTap()
		}
		tabs = append(tabs, b)
	}
	ninth := tabs[8]
	ninth.awaitRefreshes(1)
	ninth.click("#tap-toggle")
	ninth.await("#tap-status", "8 taps are open already")
	app.Command(t, "tap", "--api", process.API()).Want(2, "8 taps are open already")
	process.Send(`{"n":"for every tab"}` + "\n")
	for _, b := range tabs[:8] {
		b.await("#tap .feed", "for every tab")
		if text := b.texts("#connection")[0]; text != "" {
			t.Errorf("a tab says %q", text)
		}
	}

	// A tab that goes without a word gives up its place too.
	tabs[0].do(chromedp.Navigate(browser.origin + "/healthz"))
	process.WaitUntil("a place is free", func() bool {
		response, err := http.Get(browser.origin + "/_tap")
		must(t, err)
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
}

func TestPageTapIsUsableWithHundredsOfFilters(t *testing.T) {
	var filters strings.Builder
	for i := range 700 {
		fmt.Fprintf(&filters, "filter \"mutate\" {\nid = \"step_%d\"\nreplace = { last = \"%d\" }\n}\n", i, i)
	}
	process := app.Pipeline(t, apptest.Stdio(filters.String()+`filter "drop" {}`)).Start("-w", "1")
	b := openPage(t, process)
	b.startTap()
	b.awaitTapped(process, "{}", "dropped it")
	b.await("#tap .omitted", "692 more changes")
	b.await("#tap summary", "its way through 701 filters")
	if height := evaluate[int](b, `document.querySelector("#tap article").offsetHeight`); height > 300 {
		t.Errorf("the entry is %d tall", height)
	}

	b.click("#tap-search")
	b.do(chromedp.KeyEvent("p_65"))
	b.await("#tap-matches", "11 of 702")
	b.awaitRefreshes(1)
	b.picture("tap-many")
	if options := b.texts("#tap-selector option"); len(options) != 12 {
		t.Errorf("it offers %q", options)
	}
	b.do(chromedp.KeyEvent("4" + kb.Enter))
	b.await("#tap-selector :checked", "step_654")
	b.awaitTapped(process, "{}", `"653" → "654"`)

	b.resize(phone)
	b.isTrue(`scrollTo(0, 0); import("/ui/tap.js").then(tap => tap.tapPlugin("step_3")); true`)
	b.await("#tap-status", "Watching step_3,")
	b.awaitTrue(`document.getElementById("tap-status").getBoundingClientRect().bottom < innerHeight`)
}
