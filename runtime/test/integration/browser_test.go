//go:build integration && unix

package integration

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// The sizes of the screens that the page is tried on.
var (
	desktop = screen{1360, 1000}
	phone   = screen{390, 844}
)

type screen struct{ width, height int64 }

// tab is a page in Chromium. Its test fails if a script throws, or asks anyone but the process.
type tab struct {
	t      *testing.T
	ctx    context.Context
	origin string

	mu     sync.Mutex
	faults []string
}

// newTab starts a browser that can reach only loopback, with a blank tab for the process.
func newTab(t *testing.T, process *apptest.Process) *tab {
	install(t, "debian", "chromium:chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	t.Cleanup(cancel)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(closeBrowser)
	return (&tab{t: t, ctx: ctx, origin: "http://" + process.API()}).another()
}

// openPage shows the process's page on a desktop.
func openPage(t *testing.T, process *apptest.Process) *tab {
	b := newTab(t, process)
	b.open()
	return b
}

// another returns a blank tab in the same browser.
func (b *tab) another() *tab {
	ctx, closeTab := chromedp.NewContext(b.ctx)
	other := &tab{t: b.t, ctx: ctx, origin: b.origin}
	b.t.Cleanup(func() {
		closeTab()
		if faults := other.faultsSoFar(); len(faults) > 0 {
			b.t.Error(faults)
		}
	})
	must(b.t, chromedp.Listen(ctx, other.noteFault))
	return other
}

func (b *tab) noteFault(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, fmt.Sprintf("%+v", e.ExceptionDetails.Exception))
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, b.origin+"/") {
			b.faults = append(b.faults, "a request for "+e.Request.URL)
		}
	}
}

func (b *tab) faultsSoFar() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.faults
}

func (b *tab) open() {
	b.t.Helper()
	b.resize(desktop)
	b.do(chromedp.Navigate(b.origin + "/ui"))
	b.await("#node", " up ")
}

func (b *tab) resize(to screen) { b.do(chromedp.EmulateViewport(to.width, to.height)) }

func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, actions...))
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func evaluate[T any](b *tab, script string) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	must(b.t, err)
	return result
}

func (b *tab) isTrue(script string) bool {
	b.t.Helper()
	return evaluate[bool](b, script)
}

// texts returns the text of each element that a selector finds.
func (b *tab) texts(selector string) []string {
	b.t.Helper()
	return evaluate[[]string](b, fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.textContent)", selector))
}

// awaitTrue waits for a script to give true.
func (b *tab) awaitTrue(script string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); !b.isTrue(script); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("never true: %s\nfaults: %v\nthe page says: %.3000s", script, b.faultsSoFar(), evaluate[string](b, "document.body.innerText"))
		}
	}
}

// await waits for an element that a selector finds to have a text.
func (b *tab) await(selector, text string) {
	b.t.Helper()
	b.awaitTrue(fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q))", selector, text))
}

// awaitRefreshes waits for the page to ask for its state so many more times.
func (b *tab) awaitRefreshes(n int) {
	b.t.Helper()
	// One at a time, since a browser records only 250 requests. The first may have been under way.
	for range n + 1 {
		b.isTrue(`performance.clearResourceTimings() ?? true`)
		b.awaitTrue(`performance.getEntriesByType("resource").some(e => e.name.includes("/ui/state"))`)
	}
}

// picture saves the whole page at both sizes, if WASMPIPE_SCREENSHOTS names a folder.
func (b *tab) picture(name string) {
	b.t.Helper()
	folder := os.Getenv("WASMPIPE_SCREENSHOTS")
	if folder == "" {
		return
	}
	b.isTrue(`document.getElementById("node").hidden = true`) // it has the machine's name
	for _, size := range []screen{phone, desktop} {
		b.resize(size)
		b.awaitRefreshes(1)
		png, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		must(b.t, err)
		must(b.t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s-%d.png", name, size.width)), png, 0o644))
	}
}
