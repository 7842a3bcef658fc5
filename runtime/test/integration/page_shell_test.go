//go:build integration && unix

package integration

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func TestPageKeepsTheFocusAndASelection(t *testing.T) {
	b := openPage(t, startShop(t))
	b.isTrue(`document.querySelector('nav a[href="#audit"]').focus() ?? true`)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.await(`nav a[aria-current="page"]`, "audit")
	b.awaitRefreshes(2)
	if focused := evaluate[string](b, `document.activeElement.title`); focused != "audit" {
		t.Errorf("the focus is on %q", focused)
	}

	b.click(`nav a[href="#web"]`)
	b.await("#health", "output_slow")
	// Both texts have figures that change each second.
	for _, selector := range []string{"#health .evidence", "#node"} {
		selected := evaluate[string](b, fmt.Sprintf(`getSelection().selectAllChildren(document.querySelector(%q)) ?? getSelection().toString()`, selector))
		b.awaitRefreshes(2)
		if now := evaluate[string](b, `getSelection().toString()`); now != selected || now == "" {
			t.Errorf("the selection was %q, and is %q", selected, now)
		}
	}
	before := b.texts("#node")[0]
	b.isTrue(`getSelection().removeAllRanges() ?? true`)
	b.awaitTrue(fmt.Sprintf(`document.getElementById("node").textContent !== %q`, before))
}

func TestPageIsNoWiderThanTheScreen(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("w", 90)
	process := app.Pipeline(t, fmt.Sprintf(`
	pipeline %[1]q {
		input "stdin" { id = "in%[1]s" }
		switch {
			case {
				when = event.message != %[1]q
				filter "mutate" {
					id      = "filter%[1]s"
					replace = { %[1]s = %[1]q }
				}
			}
		}
		output "file" {
			id   = "out%[1]s"
			path = "%%{absent}/%[1]s.log"
		}
	}`, long)).Start()
	process.Send("refused\n")
	b := openPage(t, process)
	b.await("#letters", "out"+long)
	b.await("#flow", "filter"+long)
	b.picture("long-names")
	for _, size := range []screen{desktop, phone} {
		b.resize(size)
		b.awaitRefreshes(1)
		if width := evaluate[int64](b, `document.documentElement.scrollWidth`); width > size.width {
			t.Errorf("the page is %d wide on a screen of %d", width, size.width)
		}
	}
}

// tokenPrompt stands in for the reader at the browser's prompt, who types a token or, without one, cancels.
type tokenPrompt struct {
	token atomic.Pointer[string]
	shown atomic.Int64
}

func (p *tokenPrompt) answerIn(b *tab) {
	must(b.t, chromedp.Listen(b.ctx, func(event any) {
		// A listener must not wait for the browser. A reply fails only once the tab has closed.
		switch e := event.(type) {
		case *fetch.EventRequestPaused:
			go chromedp.Call(b.ctx, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID}) //nolint:errcheck // see above
		case *fetch.EventAuthRequired:
			p.shown.Add(1)
			answer := &fetch.AuthChallengeResponse{Response: "CancelAuth"}
			if token := p.token.Load(); token != nil {
				answer = &fetch.AuthChallengeResponse{Response: "ProvideCredentials", Username: "any", Password: *token}
			}
			go chromedp.Call(b.ctx, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: e.RequestID, AuthChallengeResponse: answer}) //nolint:errcheck // see above
		}
	}))
	_, err := chromedp.Call(b.ctx, fetch.Enable, fetch.EnableParams{HandleAuthRequests: new(true)})
	must(b.t, err)
}

func TestPageAsksForAChangedTokenOnce(t *testing.T) {
	t.Parallel()
	pipeline := app.Pipeline(t, apptest.Stdio(""))
	address := fmt.Sprintf("127.0.0.1:%d", apptest.VacantPort(t))
	startWith := func(token string) *apptest.Process {
		return pipeline.Start("--api", address, "--api-token-file", pipeline.WriteFile("token", token))
	}
	process := startWith("the first token")
	var prompt tokenPrompt
	prompt.token.Store(new("the first token"))
	b := newTab(t, process)
	prompt.answerIn(b)
	b.open()

	prompt.token.Store(nil)
	process.Finish("").Want(0)
	startWith("the second token").API()
	b.await("#connection", "does not accept")
	shown := prompt.shown.Load()
	time.Sleep(3 * time.Second) // three refreshes, of which none may ask
	if again := prompt.shown.Load() - shown; again > 0 {
		t.Errorf("the cancelled prompt came back %d times", again)
	}

	prompt.token.Store(new("the second token"))
	b.click("#sign-in")
	b.awaitTrue(`document.getElementById("connection").textContent === "" && document.getElementById("sign-in").hidden`)
}

func TestPageKeepsTheFocusInARowThatChangesPlaces(t *testing.T) {
	t.Parallel()
	b := openPage(t, app.Pipeline(t, apptest.Stdio("")).Start())
	b.isTrue(`import("/ui/update.js").then(({ update }) => {
		const list = document.body.appendChild(document.createElement("div"));
		const row = (key) => {
			const button = document.createElement("button");
			button.dataset.key = button.textContent = key;
			return button;
		};
		update(list, ...[..."abcd"].map(row));
		list.children[2].focus();
		update(list, ...[..."dceba"].map(row));
		window.outcome = list.textContent + " " + document.activeElement.textContent;
	}) !== null`)
	b.awaitTrue(`window.outcome !== undefined`)
	if got := evaluate[string](b, `window.outcome`); got != "dceba c" {
		t.Errorf("the rows and the focus are %q", got)
	}
}

func TestPageIsLaidOutOnceForARedrawOfManyRows(t *testing.T) {
	t.Parallel()
	b := openPage(t, app.Pipeline(t, apptest.Stdio("")).Start())
	b.isTrue(`import("/ui/update.js").then(({ update }) => {
		const list = document.body.appendChild(document.createElement("div"));
		const rows = (text) => Array.from({ length: 700 }, () => Object.assign(document.createElement("p"), { textContent: text }));
		update(list, ...rows("old"));
		// Each look at the selection makes the browser lay the page out.
		const real = getSelection;
		let looks = 0;
		window.getSelection = () => (looks++, real());
		update(list, ...rows("new"));
		window.getSelection = real;
		window.outcome = list.lastChild.textContent + " " + looks;
	}) !== null`)
	b.awaitTrue(`window.outcome !== undefined`)
	if got := evaluate[string](b, `window.outcome`); got != "new 1" {
		t.Errorf("the last row and the looks at the selection are %q", got)
	}
}
