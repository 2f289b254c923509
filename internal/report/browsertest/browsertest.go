// Package browsertest drives pages in a headless Chromium, over the DevTools protocol, for tests. A script's error, or
// a breach of a page's own content policy, fails the test. No other browser is tried.
package browsertest

import (
	"context"
	_ "embed"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// patience is long, since a loaded machine must not fail a test.
const patience = time.Minute

// The sizes of a window, in pixels.
const (
	Wide   = 1360
	Narrow = 768
	height = 800
)

// Browser is one Chromium, for the subtests of a test to share.
type Browser struct{ root context.Context }

// Start starts Chromium, and ends it with the test.
func Start(t testing.TB) Browser {
	t.Helper()
	ctx, stop := chromedp.NewExecAllocator(context.Background(),
		append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.DisableGPU,
			chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
			// On a loaded machine, a script's scroll can cancel the animation of a key that came after it.
			chromedp.Flag("disable-smooth-scrolling", true),
			chromedp.WSURLReadTimeout(2*patience))...)
	// The errors are of events that are newer than the library.
	root, closeRoot := chromedp.NewContext(ctx, chromedp.WithErrorf(func(string, ...any) {}))
	t.Cleanup(func() { closeRoot(); stop() })
	if err := chromedp.Run(root); err != nil {
		t.Fatalf("pages are tested in Chromium: %v", err)
	}
	return Browser{root}
}

// Tab is a tab of the browser, within one test.
type Tab struct {
	testing.TB
	ctx context.Context
}

// Open loads an address in a new, wide tab, which is closed with the test.
func (b Browser) Open(t testing.TB, address string) Tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(b.root)
	t.Cleanup(closeTab)
	chromedp.ListenTarget(ctx, func(event any) {
		if thrown, ok := event.(*runtime.EventExceptionThrown); ok {
			t.Error(thrown.ExceptionDetails)
		} else if logged, ok := event.(*log.EventEntryAdded); ok && logged.Entry.Source == log.SourceSecurity {
			t.Error(logged.Entry.Text)
		}
	})
	tab := Tab{t, ctx}
	tab.Resize(Wide)
	tab.Do(chromedp.Navigate(address))
	return tab
}

// Do runs actions with the tab in front.
func (t Tab) Do(actions ...chromedp.Action) {
	t.Helper()
	if err := chromedp.Run(t.ctx, page.BringToFront(), chromedp.Tasks(actions)); err != nil {
		t.Fatal(err)
	}
}

// Resize sets the window's width.
func (t Tab) Resize(width int64) {
	t.Helper()
	t.Do(chromedp.EmulateViewport(width, height))
}

// Click clicks the first element that a selector matches.
func (t Tab) Click(selector string) {
	t.Helper()
	t.Sees(selector, "")
	t.Do(chromedp.Click(selector, chromedp.ByQuery))
}

// Type presses keys without waiting for the page. A key that the page takes for itself gives no character.
func (t Tab) Type(keys string) {
	t.Helper()
	var strokes chromedp.Tasks
	for _, key := range keys {
		strokes = append(strokes, stroke(key, input.ModifierNone))
	}
	t.Do(strokes)
}

// TypeShifted presses one key with Shift held.
func (t Tab) TypeShifted(key string) {
	t.Helper()
	t.Do(stroke([]rune(key)[0], input.ModifierShift))
}

func stroke(key rune, held input.Modifier) chromedp.Tasks {
	events := kb.Encode(key)
	down, up := events[0], events[len(events)-1]
	down.Text, down.Modifiers = events[1].Text, down.Modifiers|held
	return chromedp.Tasks{down, up}
}

// Press presses each key once the page is at rest.
func (t Tab) Press(keys string) {
	t.Helper()
	for _, key := range keys {
		t.Sees("body", "")
		t.Type(string(key))
	}
}

// Value is that of a script, as text.
func (t Tab) Value(script string) (text string) {
	t.Helper()
	t.Do(chromedp.Evaluate("String("+script+")", &text))
	return text
}

// Until waits for a script to be true, across any reloading of the page.
func (t Tab) Until(script string) {
	t.Helper()
	const interval = 20 * time.Millisecond
	t.Do()
	for began := time.Now(); time.Since(began) < patience; time.Sleep(interval) {
		holds := false
		if chromedp.Run(t.ctx, chromedp.Evaluate("Boolean("+script+")", &holds)) == nil && holds {
			return
		}
	}
	t.Fatalf("never true: %s\n%s\n%s", script, t.Value("location"), t.Value("document.body.innerText"))
}

func showing(selector, text string) string {
	return "[...document.querySelectorAll(" + strconv.Quote(selector) + ")].some(e => e.checkVisibility() && " +
		"(e.innerText + (e.value ?? '')).includes(" + strconv.Quote(text) + "))"
}

// Sees waits until the page is at rest and a visible element has the text.
func (t Tab) Sees(selector, text string) {
	t.Helper()
	t.Until("document.body.ariaBusy !== 'true' && " + showing(selector, text))
}

// Lacks fails the test if a visible element has the text now.
func (t Tab) Lacks(selector, text string) {
	t.Helper()
	if t.Value(showing(selector, text)) == "true" {
		t.Errorf("%q is in %s:\n%s", text, selector, t.Value("document.body.innerText"))
	}
}

//go:embed legible.js
var legible string

// IsLegible fails the test if, in either theme, text has a contrast below 4.5 or the page is wider than its window.
func (t Tab) IsLegible() {
	t.Helper()
	if faults := t.Value(legible); faults != "" {
		t.Errorf("hard to read: %s", faults)
	}
}
