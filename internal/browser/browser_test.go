//go:build browser

package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/sluice/sluice/internal/storetest"
)

const (
	stepTimeout  = time.Minute
	phoneWidth   = 390
	desktopWidth = 1280
)

// tab is one page in the browser. Its test fails on any console error that it was not told to expect.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu       sync.Mutex
	expected []*regexp.Regexp
}

// newTab opens an empty tab with cookies and storage of its own, at desktop width and in light colours.
func newTab(t *testing.T) *tab {
	t.Helper()
	browser, err := chromium()
	if err != nil {
		t.Fatalf("cannot start Chromium (put it on PATH, or name it in CHROMIUM): %v", err)
	}
	return startTab(browser, t, chromedp.WithNewBrowserContext())
}

// sibling opens an empty tab that shares this one's cookies and storage.
func (b *tab) sibling() *tab { return startTab(b.ctx, b.t) }

func startTab(parent context.Context, t *testing.T, options ...chromedp.ContextOption) *tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(parent, options...)
	b := &tab{t: t, ctx: ctx}
	messages := chromedp.Console(ctx)
	var reader sync.WaitGroup
	reader.Go(func() {
		for m, err := range messages {
			if err == nil && (m.Type == chromedp.ConsoleError || m.IsException()) && !b.expects(m) {
				t.Errorf("console %s (%s:%d)", m, m.URL, m.Line+1)
			}
		}
	})
	t.Cleanup(func() {
		if t.Failed() {
			text, _ := try(b, chromedp.Evaluate[string]("document.body.innerText"))
			t.Logf("the page said:\n%s", text)
		}
		closeTab()
		reader.Wait()
	})
	b.look(desktopWidth, "light")
	return b
}

// expect allows the browser's own notes of failed requests, by status (401) or network error ("ERR_EMPTY_RESPONSE").
func (b *tab) expect(failures ...any) *tab {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, failure := range failures {
		b.expected = append(b.expected, regexp.MustCompile(fmt.Sprintf(`(status of |net::)%v`, failure)))
	}
	return b
}

func (b *tab) expects(m chromedp.ConsoleMessage) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, failure := range b.expected {
		if m.Source == "network" && failure.MatchString(m.Text) {
			return true
		}
	}
	return false
}

func try[T any](b *tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, stepTimeout)
	defer cancel()
	return chromedp.Run(ctx, action)
}

// run does one of chromedp's actions, or fails the test.
func run[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	value, err := try(b, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// call sends one DevTools command.
func call[P, R any](b *tab, command cdp.Command[P, R], params P) R {
	b.t.Helper()
	return run(b, func(ctx context.Context, t *chromedp.Target) (R, error) { return cdp.Call(ctx, t, command, params) })
}

// eval returns the value of a JavaScript expression, awaiting it if it is a promise.
func eval[T any](b *tab, expression string) T {
	b.t.Helper()
	return run(b, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

func (b *tab) open(url string) *tab {
	b.t.Helper()
	run(b, chromedp.Navigate(url))
	return b
}

func (b *tab) reload() {
	b.t.Helper()
	run(b, chromedp.Reload())
}

// await waits until a JavaScript expression is truthy. It outlasts navigations.
func (b *tab) await(expression string) {
	b.t.Helper()
	storetest.Eventually(b.t, expression, func() bool {
		ok, _ := try(b, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		return ok
	})
}

// see waits until a visible element that matches the CSS selector shows the text, which may be empty.
func (b *tab) see(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("[...document.querySelectorAll(%s)].some(e => e.checkVisibility() && e.innerText.includes(%s))", quote(selector), quote(text)))
}

// text returns what the first match shows now.
func (b *tab) text(selector string) string {
	b.t.Helper()
	return strings.TrimSpace(eval[string](b, "document.querySelector("+quote(selector)+").innerText"))
}

//go:embed testdata/aim.js
var aimScript string

// click waits until the first match is visible and enabled, and clicks it with the mouse.
func (b *tab) click(selector string) {
	b.t.Helper()
	b.clickOn("document.querySelector(" + quote(selector) + ")")
}

// clickOn is click for the element that a JavaScript expression gives. The page gets exactly one click.
func (b *tab) clickOn(element string) {
	b.t.Helper()
	storetest.Eventually(b.t, "a click lands on "+element, func() bool {
		at, _ := try(b, chromedp.Evaluate[[]float64](aimScript+"("+element+")"))
		if at == nil {
			return false
		}
		run(b, chromedp.MouseClickXY(at[0], at[1]))
		// This fails if the click has led to another page.
		missed, _ := try(b, chromedp.Evaluate[bool]("aim.lower(), aim.missed()"))
		return !missed
	})
}

// fill types over what a field holds. A "\r" in the text is the Enter key.
func (b *tab) fill(selector, text string) {
	b.t.Helper()
	b.click(selector)
	eval[chromedp.Void](b, "document.activeElement.select()")
	b.press(text)
}

// press sends keys to whatever has the focus.
func (b *tab) press(keys string) {
	b.t.Helper()
	run(b, chromedp.KeyEvent(keys))
}

// look sets the window's width, and the colour scheme: "light" or "dark".
func (b *tab) look(width int64, scheme string) {
	b.t.Helper()
	run(b, chromedp.EmulateViewport(width, 800))
	call(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
		{Name: "prefers-color-scheme", Value: scheme}, {Name: "prefers-reduced-motion", Value: "reduce"},
	}})
}

// shot saves the whole page as name.png, if SCREENSHOTS names a folder.
func (b *tab) shot(name string) {
	b.t.Helper()
	if dir := os.Getenv("SCREENSHOTS"); dir != "" {
		if err := os.WriteFile(filepath.Join(dir, name+".png"), run(b, chromedp.FullScreenshot(100)), 0o644); err != nil {
			b.t.Fatal(err)
		}
	}
}

// quote makes a JavaScript string.
func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}
