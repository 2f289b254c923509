package review

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/report/browsertest"
)

func TestInChromium(t *testing.T) {
	// The tests mostly wait for the page's timers. Each needs a browser to itself, as only one tab can have the focus.
	browsers := make(chan browsertest.Browser, 2)
	for range cap(browsers) {
		browsers <- browsertest.Start(t)
	}
	for name, test := range map[string]func(*site){
		"labels a random sample":        labelsARandomSample,
		"each tab keeps its rater":      eachTabKeepsItsRater,
		"one answer is one label":       oneAnswerIsOneLabel,
		"a search is no verdict":        aSearchIsNoVerdict,
		"a note is kept until saved":    aNoteIsKeptUntilSaved,
		"an older tab erases nothing":   anOlderTabErasesNothing,
		"an outage shows no wrong list": anOutageShowsNoWrongList,
		"a restart reloads":             aRestartReloads,
		"seen verdicts are no second":   seenVerdictsAreNotIndependent,
		"a second tab alters no note":   aSecondTabAltersNoNote,
		"a closed tab loses no note":    aClosedTabLosesNoNote,
		"a note has lines":              aNoteHasLines,
		"a note outlives a reload":      aNoteOutlivesAReload,
		"a note outlives a restart":     aNoteOutlivesARestart,
		"a note outlives an outage":     aNoteOutlivesAnOutage,
		"a note follows its verdict":    aNoteFollowsItsVerdict,
		"stray words are no verdicts":   strayWordsAreNoVerdicts,
		"another rater starts clean":    anotherRaterStartsClean,
		"undo erases nothing newer":     undoErasesNothingNewer,
		"undo in an outage":             undoInAnOutage,
		"a reply is lost":               aReplyIsLost,
		"a blind tab stays blind":       aBlindTabStaysBlind,
		"figures end independence":      figuresEndIndependence,
		"a new rater lands in Label":    aNewRaterLandsInLabel,
		"Escape closes each dialog":     escapeClosesEachDialog,
		"keys scroll after a trace":     keysScrollAfterATrace,
		"counts follow the filters":     countsFollowTheFilters,
		"rates realism":                 ratesRealism,
		"filters and searches":          filtersAndSearches,
		"the address holds the view":    theAddressHoldsTheView,
		"reads a verified sample":       readsAVerifiedSample,
		"reads checked pairs":           readsCheckedPairs,
		"follows a folder that loads":   followsAFolderThatLoads,
		"reads the report":              readsTheReport,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			browser := <-browsers
			t.Cleanup(func() { browsers <- browser })
			test(newSite(t, browser))
		})
	}
}

// site is one address, behind which a review can be restarted, lost or held up.
type site struct {
	*testing.T
	browser         browsertest.Browser
	address, folder string
	review          *Review

	mutex   sync.Mutex
	handler http.Handler
	// held is locked while requests are to hang.
	held sync.RWMutex
}

func newSite(t *testing.T, browser browsertest.Browser) *site {
	s := &site{T: t, browser: browser, folder: fixtureFolder(t, 250)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		s.held.RLock()
		s.mutex.Lock()
		handler := s.handler
		s.mutex.Unlock()
		s.held.RUnlock()
		if handler == nil {
			panic(http.ErrAbortHandler)
		}
		handler.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	s.address = server.URL
	s.start(Options{Size: new(6)})
	return s
}

func (s *site) start(o Options) {
	s.review = open(s.T, s.folder, o)
	s.serve(s.review.Handler(""))
}

// serve takes nil for an outage.
func (s *site) serve(handler http.Handler) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.handler = handler
}

func (s *site) resume() { s.serve(s.review.Handler("")) }

// serveBut serves the review, but for the requests whose path has a part. Those go to other, with the review's handler.
func (s *site) serveBut(part string, other func(review http.Handler, w http.ResponseWriter, request *http.Request)) {
	review := s.review.Handler("")
	s.serve(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.Contains(request.URL.Path, part) {
			other(review, w, request)
		} else {
			review.ServeHTTP(w, request)
		}
	}))
}

// hold makes the requests whose path has a part hang until release is called.
func (s *site) hold(part string) (release func()) {
	released := make(chan struct{})
	s.serveBut(part, func(review http.Handler, w http.ResponseWriter, request *http.Request) {
		<-released
		review.ServeHTTP(w, request)
	})
	release = sync.OnceFunc(func() { close(released) })
	s.Cleanup(release)
	return release
}

// stopPulses keeps a tab from learning what is said elsewhere.
func (s *site) stopPulses(t tab) {
	s.Helper()
	s.serveBut("/pulse", func(http.Handler, http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	t.Sees("#error", "does not answer")
}

func (s *site) visit(view string) tab { return tab{s.browser.Open(s.T, s.address+"/"+view)} }

// labelAs opens Label in a new tab, which must ask for a name.
func (s *site) labelAs(name string) tab {
	t := s.visit("#label")
	t.signIn(name)
	t.Sees("#count", "done")
	return t
}

// drawn is the random sample, in the order of a review that is not blind.
func (s *site) drawn() []label.Key { return itemsOf(get[listing](s.T, s.review, "/api/queue")) }

func (s *site) labels() *label.Set {
	labels, err := label.Read(s.folder)
	must(s.T, err)
	return labels
}

func (s *site) annSaid(item label.Key, want label.Answer) {
	s.Helper()
	if got := s.labels().AnswerOf("ann", label.TaskVerdict, item); got != want {
		s.Errorf("ann said %+v, want %+v", got, want)
	}
}

func (s *site) hasLines(want int) {
	s.Helper()
	if got := s.labels().Revision(); got != want {
		s.Errorf("%d labels were written, want %d", got, want)
	}
}

type tab struct{ browsertest.Tab }

func (t tab) signIn(name string) {
	t.Helper()
	t.Sees("#who", "Who is rating?")
	t.Type(name + kb.Enter)
	t.Sees("#rater", strings.Split(name, kb.Tab)[0])
}

func (t tab) choose(filter, value string) {
	t.Helper()
	t.offers(filter, value)
	t.Value(`Object.assign(document.querySelector('[name=` + filter + `]'), {value: '` + value +
		`'}).dispatchEvent(new Event('input', {bubbles: true}))`)
}

// offers waits until a filter can take a value. The options of a menu arrive after the list does.
func (t tab) offers(filter, value string) {
	t.Helper()
	t.Until(`(({options}) => !options || [...options].some(option => option.value === '` + value + `'))` +
		`(document.querySelector('[name=` + filter + `]'))`)
}

// awaitPulses returns once a whole round of one tab's pulse has run.
func (t tab) awaitPulses() {
	t.Helper()
	t.Value(`(window.pulses = 0, new PerformanceObserver(list => {
		pulses += list.getEntries().filter(entry => entry.name.includes('pulse')).length;
	}).observe({type: 'resource'}))`)
	t.Until("pulses >= 2")
}

func (t tab) reload() {
	t.Helper()
	t.Do(chromedp.Reload())
}

func (t tab) ranNoMarkup() {
	t.Helper()
	if got := t.Value("window.ran ?? document.images.length"); got != "0" {
		t.Error("markup in a text was taken for HTML")
	}
}

// hasInView waits until the first element that a selector matches is on the screen, and not scrolled away.
func (t tab) hasInView(selector string) {
	t.Helper()
	t.Until(`(e => { const box = e?.getBoundingClientRect();
		return e?.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)); })(
		document.querySelector('` + selector + `'))`)
}

// BenchmarkFilterInChromium times a filter on 200,000 samples, from the change to the frame that shows its first.
func BenchmarkFilterInChromium(b *testing.B) {
	server := httptest.NewServer(open(b, fixtureFolder(b, 200_000), Options{}).Handler(""))
	defer server.Close()
	t := tab{browsertest.Start(b).Open(b, server.URL+"/#browse")}
	t.Sees("[name=cwe]", "CWE-787")
	t.Value(`window.times = [], window.began = 0,
		addEventListener('input', () => { began = performance.now(); }, true),
		new MutationObserver(() => requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - began))))
			.observe(document.querySelector('#code'), {childList: true})`)
	filters := [][2]string{
		{"cwe", "CWE-787"}, {"min", "0.5"}, {"order", "score"}, {"labelled", "unlabelled"},
		{"cwe", ""}, {"min", ""}, {"order", ""}, {"labelled", ""},
	}
	for i := 0; b.Loop(); i++ {
		t.choose(filters[i%len(filters)][0], filters[i%len(filters)][1])
		t.Until("times.length > " + strconv.Itoa(i))
	}
	for unit, script := range map[string]string{
		"median-ms": "times.sort((a, b) => a - b)[times.length >> 1]", "slowest-ms": "Math.max(...times)",
	} {
		milliseconds, err := strconv.ParseFloat(t.Value(script), 64)
		must(b, err)
		b.ReportMetric(milliseconds, unit)
	}
}
