package review

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/report"
)

// browser is a tab of a real Chromium. A script's error, or a breach of the page's own policy, fails the test.
type browser struct {
	*testing.T
	tab context.Context
}

func newBrowser(t *testing.T) browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("the review page is tested in Chromium: %v", err)
	}
	ctx, stopClock := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stop := chromedp.NewExecAllocator(ctx,
		append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
			chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
			chromedp.WindowSize(1300, 800), chromedp.WSURLReadTimeout(2*time.Minute))...)
	// events that are newer than the library
	tab, closeTab := chromedp.NewContext(ctx, chromedp.WithErrorf(func(string, ...any) {}))
	t.Cleanup(func() { closeTab(); stop(); stopClock() })
	chromedp.ListenTarget(tab, func(event any) {
		if thrown, ok := event.(*runtime.EventExceptionThrown); ok {
			t.Error(thrown.ExceptionDetails)
		} else if logged, ok := event.(*log.EventEntryAdded); ok && logged.Entry.Source == log.SourceSecurity {
			t.Error(logged.Entry.Text)
		}
	})
	return browser{t, tab}
}

func (b browser) do(actions ...chromedp.Action) {
	b.Helper()
	must(b.T, chromedp.Run(b.tab, actions...))
}

// press types as a keyboard does, where a key that the page takes for itself gives no character.
func (b browser) press(keys string) {
	b.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		down.Text = events[1].Text
		b.do(down, up)
	}
}

func (b browser) value(script string) (text string) {
	b.Helper()
	b.do(chromedp.Evaluate("String("+script+")", &text))
	return text
}

// sees waits until the page is at rest and a visible element has the text.
func (b browser) sees(selector, text string) {
	b.Helper()
	const seen = `(selector, text) => document.body.ariaBusy !== 'true' &&
		[...document.querySelectorAll(selector)].some(e => e.checkVisibility() && (e.innerText + (e.value ?? '')).includes(text))`
	if err := chromedp.Run(b.tab, chromedp.PollFunction(seen, nil, chromedp.WithPollingArgs(selector, text),
		chromedp.WithPollingInterval(20*time.Millisecond))); err != nil {
		b.Fatalf("no %q in %s: %v\n%s", text, selector, err, b.value("document.body.innerText"))
	}
}

func (b browser) choose(filter, value string) {
	b.Helper()
	b.value(`Object.assign(document.querySelector('[name=` + filter + `]'), {value: '` + value +
		`'}).dispatchEvent(new Event('input', {bubbles: true}))`)
}

func (b browser) ranNoMarkup() {
	b.Helper()
	if got := b.value("window.ran ?? document.images.length"); got != "0" {
		b.Error("markup in a text was taken for HTML")
	}
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestInChromium(t *testing.T) {
	b, folder := newBrowser(t), fixtureFolder(t, 250)
	b.browses(folder)
	b.labels(folder)
	b.ratesRealism(folder)
	b.readsTheReport(folder)
}

func (b browser) browses(folder string) {
	b.do(chromedp.Navigate(serve(b.T, open(b.T, folder, Options{}).Handler(""))))
	b.sees("#count", "250 samples")
	for _, place := range []string{"#list li", "#heading h3", ".why", ".finding", "#code", "[name=project]"} {
		b.sees(place, markup)
	}
	b.ranNoMarkup()
	b.press(strings.Repeat("j", 102) + "k")
	b.sees("#heading h3", "made101")
	b.sees("#code .removed", "if (!p)")
	b.sees("#code .flaw", "return *p + LIMIT_101")
	b.do(chromedp.Click("#code .flaw .constant", chromedp.ByQuery))
	if uses := b.value("CSS.highlights.get('name').size"); uses != "2" {
		b.Errorf("%s uses of a name are marked", uses)
	}
	b.choose("cwe", "CWE-787")
	b.sees("#count", "84 samples")
	b.press("/LIMIT_24" + kb.Enter)
	b.sees("#count", "5 samples")
	b.do(chromedp.Reload())
	b.sees("#count", "5 samples")
	b.choose("min", "0.9")
	b.sees("#empty", "No sample matches")
	b.do(chromedp.Click("#reset", chromedp.ByQuery))
	b.sees("#count", "250 samples")
}

func (b browser) labels(folder string) {
	var down atomic.Bool
	handler := open(b.T, folder, Options{Size: new(6)}).Handler("")
	b.do(chromedp.Navigate(serve(b.T, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if down.Load() {
			panic(http.ErrAbortHandler)
		}
		handler.ServeHTTP(w, request)
	}))))
	b.sees("#count", "250 samples")
	b.press("l")
	b.sees("#who", "Has the edit made the function vulnerable?")
	b.press(markup + kb.Enter)
	b.sees("#count", "0 of 6 done")
	b.press("vgnz")
	b.sees("#status", "Undone")
	b.sees("#count", "2 of 6 done")
	b.press("c")
	b.press("not sure, " + markup + kb.Enter + "d")
	b.sees("#count", "3 of 6 done")

	down.Store(true)
	b.press("n")
	b.sees("#error", "Not saved")
	b.sees("#count", "3 of 6 done")
	down.Store(false)

	b.do(chromedp.Reload())
	b.sees("#list li:nth-child(4)[aria-current=true]", "made")
	b.press("k")
	b.sees("#note", "not sure, ")
	b.sees("[aria-pressed=true]", "domain-specific")
	b.press("jnuv")
	b.sees("#status", "All 6 are done")

	b.do(chromedp.Click("#rater", chromedp.ByQuery))
	b.press("judge" + kb.Tab + " " + kb.Enter)
	b.sees("#count", "0 of 6 done")
	b.press("nvv")
	b.sees("#count", "3 of 6 done")
	b.press("f")
	b.sees(".tiles", "labelled by people (4 of 6;")
	b.sees(".tiles", "model-labelled (2 of 3;")
	b.sees(".figures", markup+" and judge (model)")
	b.ranNoMarkup()
	b.press("b")
	b.sees("#count", "250 samples")
	b.choose("labelled", "noted")
	b.sees("#others", "vulnerable, domain-specific “not sure, "+markup)
	b.ranNoMarkup()
}

func (b browser) ratesRealism(folder string) {
	b.do(chromedp.Navigate(serve(b.T, open(b.T, folder, Options{Realism: true, Size: new(3)}).Handler("")) +
		"#figures"))
	b.sees("#who", "How confident")
	b.press("second" + kb.Enter)
	b.sees("#heading", "Item 1 of 6")
	b.press("bv123412")
	b.sees("#status", "All 6 are done")
	f, err := FiguresOf(folder)
	must(b.T, err)
	sum := 0.0
	for i, rating := range f.People.Realism.Real {
		sum += rating + f.People.Realism.Generated[i]
	}
	if labels, err := label.Read(folder); err != nil || sum != 1+2+3+4+1+2 || len(labels.Raters) != 3 ||
		f.People.Success.Of != 6 {
		b.Errorf("the ratings add up to %v: %v, %+v", sum, err, f.People)
	}
}

func (b browser) readsTheReport(folder string) {
	must(b.T, report.WriteSamples(folder))
	// Alone in a folder, it can lean on no other file.
	alone := filepath.Join(b.TempDir(), report.File)
	must(b.T, os.Rename(filepath.Join(folder, report.File), alone))
	b.do(chromedp.Navigate("file://" + alone))
	b.sees(".rows", "166 · 66.4%")
	b.sees(".example", markup)
	b.ranNoMarkup()
	if width := b.value("document.querySelector('.rows rect').getBoundingClientRect().width > 50"); width != "true" {
		b.Error("the bars are not drawn")
	}
}
