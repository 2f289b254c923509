package review

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/chromedp/chromedp/kb"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/report"
	"github.com/flawgraft/flawgraft/internal/report/browsertest"
)

func filtersAndSearches(s *site) {
	t := s.visit("#browse")
	t.Sees("#count", "250 samples")
	for _, place := range []string{
		"#list li", "#heading h3", ".why", ".finding", ".assumes", ".trace", "#code", "[name=project]",
	} {
		t.Sees(place, markup)
	}
	t.ranNoMarkup()
	t.Press("j")
	t.Sees("#code .flaw", "return *p + LIMIT_1")
	t.Click("#code .flaw .constant")
	if uses := t.Value("CSS.highlights.get('name').size"); uses != "2" {
		s.Errorf("%s uses of a name are marked", uses)
	}
	t.choose("trigger", "failure")
	t.Sees("#count", "50 samples")
	t.choose("confidence", "0.85")
	t.Sees("#count", "25 samples")
	t.choose("assumes", "something")
	t.Sees("#empty", "No sample matches")
	t.Click("#reset")
	t.Sees("#count", "250 samples")
	t.choose("order", "score")
	t.Type("/made24" + kb.Enter)
	t.Sees("#count", "11 samples")
	if first := t.Value("document.querySelector('#heading code').innerText"); first != "made24" {
		s.Errorf("%s comes before the function of that name", first)
	}
}

func theAddressHoldsTheView(s *site) {
	const current = "#list [aria-current]"
	t := s.visit("#browse?project=odd")
	t.Sees("#count", "125 samples")
	t.Until("(document.querySelector('#list').scrollTop = 1e6, document.querySelector('#list li:nth-child(125)'))")
	const row = "#list li:nth-child(90) a"
	// A click by position can land on another row while the list still grows and scrolls.
	t.Value("document.querySelector('" + row + "').click()")
	t.Sees("#heading h3", "made179")
	address := t.Value("location.hash")
	t.Press("jf")
	t.Sees("#figures", "No labels yet")
	t.Value("history.back()")
	t.Sees("#heading h3", "made181")
	t.Value("history.back()")
	t.Sees("#heading h3", "made179")

	t.choose("cwe", "CWE-787")
	t.Sees("#count", "42 samples")
	t.Value("location.hash = " + strconv.Quote(address))
	t.Sees("#count", "125 samples")
	t.Sees(current, "made179")
	if cwe := t.Value("document.querySelector('[name=cwe]').value"); cwe != "" {
		s.Errorf("the filter %s outlived its address", cwe)
	}

	t = s.visit(address)
	t.Sees(current, "made179")
	t.hasInView(current)
	t.Until(`(list => (list.scrollTop = 0, list.querySelector('code').textContent == 'made1'))(
		document.querySelector('#list'))`)
	t = s.visit("#browse?item=0123456789abcdef")
	t.Sees("#error", "does not have")
	t.Sees("#count", "250 samples")
}

// verifiedFolder has one proven sample, with its flaw far below its edit and its fault in another file.
func verifiedFolder(s *site) (project string) {
	body := strings.Repeat("\t\t\tif (table->rows[at].weight > limit) adjust(table, at, limit);\n", 70) +
		"\tstore(table, at);\n}"
	sample := fixtureSample(1)
	sample.ID, sample.Function, sample.Line, sample.Offset, sample.FlawLines = "a b", "put", 2, 9, []int{73}
	sample.Vulnerable = "void put(int at)\n{\n" + body
	sample.Fixed = "void put(int at)\n{\n\tif (at > 8) return;\n" + body
	sample.Evidence = schema.Evidence{
		Level: schema.LevelSanitizer, Why: "`at` is no longer checked.", Trigger: schema.TriggerInput, Confidence: 0.9,
		Assumes: []string{"`at` can exceed 8."},
		Trace: []schema.Step{
			{File: "src/made.c", Function: "put", Line: 40, Note: "`at` is unbounded"},
			{File: "src/store.c", Function: "store", Line: 3, Note: "writes past the end"},
			{File: "src/made.c", Function: "after", Line: 76, Note: "in the same file"},
			{File: "../secret.c", Function: "outside", Line: 1, Note: "not in the project"},
		},
		Trial: schema.Trial{Outcome: schema.OutcomeConfirmed, Finding: &schema.Finding{
			Sanitizer: "address", Kind: "heap-buffer-overflow", Latent: true, Proof: &schema.Proof{
				Report: "WRITE of size 4", FailedCall: &schema.FailedCall{Function: "malloc", Nth: 3},
			},
		}},
	}
	writeLines(s.T, filepath.Join(s.folder, schema.SamplesFile), 0, 1, func(int) schema.Sample { return sample })
	project = filepath.Join(s.TempDir(), "project")
	must(s.T, os.MkdirAll(filepath.Join(project, "src"), 0o777))
	for name, text := range map[string]string{
		"src/made.c":  "/* cc */\n" + sample.Fixed + "\nvoid after(void) {}\n",
		"src/store.c": "void store(int at)\n{\n\tcells[at] = 1;\n}\n", "../secret.c": "int secret;\n",
	} {
		must(s.T, os.WriteFile(filepath.Join(project, name), []byte(text), 0o666))
	}
	return project
}

func readsAVerifiedSample(s *site) {
	project := verifiedFolder(s)
	s.start(Options{})
	t := s.visit("#browse")
	t.Click(`[data-step="1"]`)
	t.Sees("#elsewhere", "--project SRC")
	s.start(Options{Projects: []string{project}})
	t.reload()
	for _, chip := range []string{
		"proven by a sanitizer", "tests miss it", "trigger: unusual input", "confidence 0.90",
	} {
		t.Sees(".chip", chip)
	}
	t.Sees(".assumes", "at can exceed 8")
	t.Sees(".finding", "with call 3 of malloc made to fail\nWRITE of size 4")
	t.Sees(".replay", "name' 'a b' --project "+project)

	for _, width := range []int64{browsertest.Wide, browsertest.Narrow} {
		t.Resize(width)
		t.Click("#to-edit")
		t.hasInView("td.removed:not(.n)")
		t.Sees("#to-flaw", "where the flaw does its harm↓ below")
		t.Click("#to-flaw")
		t.hasInView("td.flaw:not(.n)")
		t.Sees("#to-edit", "↑ above")
		t.Click(`[data-step="0"]`)
		t.hasInView("tr.current td:last-child")
		t.Sees("tr.current .n", "40")
		t.IsLegible()
		t.Press("]")
		t.Sees("#elsewhere .current", "cells[at] = 1")
		t.Press("]")
		t.Sees("#elsewhere .current", "void after(void)")
		t.Press("]")
		t.Sees("#elsewhere", "No code to show")
	}
	// One column has room for three tabs of 8 and a long statement on one line.
	t.Click("#to-edit")
	t.Until(`(cell => cell.offsetHeight < 25 && getComputedStyle(cell).tabSize == 8)(
		document.querySelector('[data-line="5"] td:last-child'))`)
	t.Lacks("#list", "")
	t.Click("#drawer")
	t.Sees("#list", "put")
}

func readsCheckedPairs(s *site) {
	writeLines(s.T, filepath.Join(s.folder, schema.SamplesFile), 1, 4, func(i int) schema.Sample {
		return schema.Sample{
			Pair: realPair(i), Edit: schema.Edit{Kind: "given"}, Evidence: schema.Evidence{Level: schema.LevelNone},
		}
	})
	s.start(Options{})
	t := s.visit("#browse")
	t.Sees(".caveat", "does not mean that there is none")
	t.Sees("[name=evidence]", "no flaw shown (3)")
	t.Sees("#code th", "Given as vulnerable")
	t.Lacks(".chip", "score")
	t.Lacks("#to-flaw", "")
}

func followsAFolderThatLoads(s *site) {
	whole := s.review.index
	entries, _ := whole.all()
	x := &index{
		file: whole.file, size: whole.size, begun: whole.begun, done: make(chan struct{}), byKey: whole.byKey,
		byScore: whole.byScore,
	}
	readUpTo := func(n int) {
		x.mutex.Lock()
		defer x.mutex.Unlock()
		x.progress = indexed{entries: entries[:n], bytes: entries[n-1].offset}
	}
	finish := sync.OnceFunc(func() { readUpTo(len(entries)); close(x.done) })
	defer finish()
	readUpTo(10)
	s.review.index = x
	s.resume()

	t := s.visit("#browse")
	t.Sees("#count", "10 samples so far")
	t.Press("jj")
	readUpTo(120)
	t.Sees("#count", "120 samples so far")
	t.Sees("#list li:nth-child(30)", "made29")
	t.Sees("#list [aria-current]", "made2")
	t.Press("l")
	t.Sees("#who", "Who is rating?")
	t.Type("ann" + kb.Enter)
	t.Until("document.querySelector('#empty').innerText == 'Loading…'")
	t.Type("v")
	finish()
	t.Sees("#count", "0 of 6 done")
	t.Press("b")
	t.Sees("#count", "250 samples")
	t.Lacks("#count", "so far")
	t.Sees("[name=cwe]", "CWE-787 out-of-bounds write (84)")
}

func readsTheReport(s *site) {
	say(s.T, s.review, "ann", s.drawn()[0], yes)
	must(s.T, s.review.UpdateReport())
	// Alone in a folder, it can lean on no other file.
	alone := filepath.Join(s.TempDir(), report.File)
	must(s.T, os.Rename(filepath.Join(s.folder, report.File), alone))
	t := tab{s.browser.Open(s.T, "file://"+alone)}
	t.Sees(".summary", "found 1 of 1 vulnerable")
	t.Sees(".rows", "166 · 66.4%")
	t.Sees(".mix", "66% · real 10%")
	t.Sees(".example", markup)
	t.ranNoMarkup()
	t.Until("document.querySelector('.rows rect').getBoundingClientRect().width > 50")
	t.IsLegible()
	t.Resize(browsertest.Narrow)
	t.IsLegible()
}

func aNewRaterLandsInLabel(s *site) {
	t := s.visit("")
	t.Sees("#tabs [aria-current=true]", "")
	t.Lacks("#tabs [aria-current=true]", "Browse")
	t.Click("#only-browse")
	t.Sees("#count", "250 samples")
	t.Sees("#outside", "not among those to be labelled")
	t = s.visit("")
	t.signIn("ann")
	t.Sees("#count", "0 of 6 done")
	t.Lacks("#outside", "")
}

func escapeClosesEachDialog(s *site) {
	s.start(Options{Blind: new(true)})
	t := s.labelAs("ann")
	for _, show := range []func(){func() { t.Press("/") }, func() { t.Press("?") }, func() { t.Click("#rater") }} {
		show()
		t.Sees("dialog", "")
		t.Type(kb.Escape)
		t.Until("!document.querySelector('dialog[open]')")
	}
}

func keysScrollAfterATrace(s *site) {
	s.start(Options{Projects: []string{verifiedFolder(s)}})
	t := s.visit("#browse")
	scrolls := func(key string) {
		s.Helper()
		t.Sees("#code", "")
		t.Value("document.querySelector('#code').scrollTop = 0")
		t.Type(key)
		t.Until("document.querySelector('#code').scrollTop > 0")
	}
	t.Click(`[data-step="0"]`)
	scrolls(" ")
	t.Press("]")
	t.Sees("#elsewhere:focus", "cells[at] = 1")
	t.Press("[")
	scrolls(kb.ArrowDown)
	t.Click("#theme")
	scrolls(" ")
}

func countsFollowTheFilters(s *site) {
	t := s.visit("#browse")
	t.Sees("[name=cwe]", "out-of-bounds write (84)")
	t.choose("project", "odd")
	t.Sees("[name=cwe]", "out-of-bounds write (42)")
	t.Sees("[name=project]", "even (124)")
	t.Type("/made24" + kb.Enter)
	t.Sees("[name=cwe]", "out-of-bounds write (2)")
	t.Sees("[name=project]", "even (6)")
}
