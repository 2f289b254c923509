package review

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/flawgraft/flawgraft/internal/data/label"
)

func labelsARandomSample(s *site) {
	t := s.visit("#browse")
	t.Sees("#count", "250 samples")
	t.Press("l")
	t.Sees("#who", "Has the edit made the function vulnerable?")
	t.signIn(markup)
	t.Press("vgnz")
	t.Sees("#status", "Undone")
	t.Sees("#count", "2 of 6 done")
	t.Press("c")
	t.Type("not sure, " + markup + kb.Enter)
	t.Press("d")
	t.Sees("#count", "3 of 6 done")
	t.reload()
	t.Sees("#list li:nth-child(4)[aria-current=true]", "made")
	t.Press("k")
	t.Sees("#note", "not sure, ")
	t.Sees("[aria-pressed=true]", "domain-specific")
	t.Press("jnuv")
	t.Sees("#finished", "All 6 are done")
	t.IsLegible()

	t.Click("#rater")
	t.signIn("judge" + kb.Tab + " ")
	t.Sees("#count", "0 of 6 done")
	t.Press("nvvf")
	t.Sees(".tiles", "labelled by people (4 of 6;")
	t.Sees(".tiles", "model-labelled (2 of 3;")
	t.Sees(".figures", markup+" and judge (model)")
	say(s.T, s.review, "second", s.drawn()[0], no)
	t.Sees(".tiles", "labelled by people (3 of 6;")
	t.Sees(".note", "A split vote counts as unsure")
	t.Sees(".note", "from 1 item and 2 raters, which is too few")
	t.ranNoMarkup()
	t.Press("b")
	t.choose("labelled", "noted")
	t.Sees("#others", "vulnerable, domain-specific “not sure, "+markup)
	t.ranNoMarkup()
}

func eachTabKeepsItsRater(s *site) {
	first := s.labelAs("ann")
	first.Press("v")
	first.Sees("#count", "1 of 6")
	s.labelAs("bob").Sees("#count", "0 of 6")
	first.reload()
	first.Sees("#rater", "ann")
	first.Press("n")
	first.Sees("#count", "2 of 6")
	s.annSaid(s.drawn()[1], label.Answer{Verdict: label.NotVulnerable})
	s.hasLines(2)
}

func oneAnswerIsOneLabel(s *site) {
	t := s.labelAs("ann")
	const button = `button[data-key="u"]`
	t.Click(button)
	t.Sees("#count", "1 of 6")
	// However late the second click of a double-click comes, it is none.
	t.Do(chromedp.QueryAfter(button, clickAgain, chromedp.ByQuery))
	t.Sees("#count", "1 of 6")
	s.hasLines(1)

	s.held.Lock()
	t.Type("nnn")
	saying := t.Value("document.querySelector('#status').innerText")
	s.held.Unlock()
	t.Sees("#count", "2 of 6")
	if saying != "Saving…" {
		s.Errorf("while the server hung, the page said %q", saying)
	}
	s.hasLines(2)
}

func clickAgain(ctx context.Context, _ runtime.ExecutionContextID, nodes ...*cdp.Node) error {
	return chromedp.MouseClickNode(nodes[0], chromedp.ButtonType(input.Left), chromedp.ClickCount(2)).Do(ctx)
}

func aSearchIsNoVerdict(s *site) {
	t := s.labelAs("ann")
	t.Type("/made17")
	t.Sees("#count", "11 samples")
	s.start(Options{Blind: new(true)})
	t.Sees("#heading", "Item 1 of")
	t.Press("/")
	t.Type("vend nun" + kb.Enter)
	t.Sees("#heading", "Item 1 of")
	// Nor is a note, if it is begun before the next item has come.
	s.held.Lock()
	t.Type("jc")
	s.held.Unlock()
	t.Sees("#heading", "Item 2 of")
	t.Type("nv")
	t.Sees("#note", "nv")
	s.hasLines(0)
}

func aNoteIsKeptUntilSaved(s *site) {
	items := itemsOf(get[listing](s.T, s.review, "/api/samples"))
	t := s.visit("#browse")
	t.Press("c")
	t.Type("half a thought")
	t.reload()
	t.Sees("#note", "half a thought")
	t.Sees("#unsaved", "not saved yet")
	t.Click(`button[data-key="v"]`)
	t.signIn("ann")
	t.Sees("#heading h3", "made1")
	s.annSaid(items[0], label.Answer{Verdict: label.Vulnerable, Note: "half a thought"})

	s.serve(nil)
	t.Press("c")
	t.Type("in the dark" + kb.Enter)
	t.Sees("#error", "A note is waiting")
	t.Press("j")
	t.Sees("#empty", "could not be loaded")
	s.resume()
	t.Sees("#heading h3", "made2")
	s.annSaid(items[1], label.Answer{Note: "in the dark"})
	t.Lacks("#error", "")
}

func anOlderTabErasesNothing(s *site) {
	older := s.labelAs("ann")
	s.stopPulses(older)
	items := s.drawn()
	say(s.T, s.review, "ann", items[0], yes+`, "domain": "generic"`)
	older.Press("c")
	older.Type("a note" + kb.Enter)
	older.Sees("#status", "The note is saved")
	s.annSaid(items[0], label.Answer{Verdict: label.Vulnerable, Domain: label.Generic, Note: "a note"})

	say(s.T, s.review, "ann", items[0], `"note": "a newer note"`)
	older.Press("n")
	older.Sees("#status", "not vulnerable")
	s.annSaid(items[0], label.Answer{Verdict: label.NotVulnerable, Note: "a newer note"})
}

func anOutageShowsNoWrongList(s *site) {
	t := s.labelAs("ann")
	s.serve(nil)
	t.Press("n")
	t.Sees("#error", "It is not known yet whether your answer")
	s.resume()
	t.Sees("#error", "Not saved: your answer")
	t.Press("b")
	t.Sees("#count", "250 samples")

	s.serve(nil)
	t.Press("l")
	t.Sees("#error", "does not answer")
	t.Lacks("#list li", "")
	t.Press("v")
	s.resume()
	t.Sees("#count", "0 of 6 done")
	if rows := t.Value("document.querySelectorAll('#list li').length"); rows != "6" {
		s.Errorf("the random sample has %s rows", rows)
	}

	t.Press("b")
	t.Sees("#count", "250 samples")
	t.offers("cwe", "CWE-787")
	s.serve(nil)
	t.choose("cwe", "CWE-787")
	t.Sees("#empty", "could not be loaded")
	s.resume()
	t.Sees("#count", "84 samples")
	s.hasLines(0)
}

func aRestartReloads(s *site) {
	t := s.labelAs("ann")
	t.Sees("#heading", "made.c")
	s.held.Lock()
	t.Type("v")
	s.start(Options{Size: new(6), Blind: new(true)})
	s.held.Unlock()
	t.Sees("#notice", "was reloaded")
	t.Sees("#heading", "Item 1 of 6")
	s.hasLines(0)
	page := t.Value("document.documentElement.outerHTML + location")
	for _, secret := range []string{"made.c", "CWE-476", "CWE-787", filepath.Base(s.folder)} {
		if strings.Contains(page, secret) {
			s.Errorf("a blind page has %q", secret)
		}
	}
	s.start(Options{Size: new(4), Seed: new(uint64(9)), Blind: new(true)})
	t.Sees("#count", "0 of 4 done")
}

func seenVerdictsAreNotIndependent(s *site) {
	items := s.drawn()
	for _, item := range items {
		say(s.T, s.review, "ann", item, yes)
	}
	// What was seen before there was a name, and on another tab of the page, counts too.
	t := s.visit("#browse?item=" + items[1].String())
	t.Sees("#others", "ann: vulnerable")
	t.Press("l")
	t.signIn("bob")
	t.Press("nv")
	t.Sees("#count", "2 of 6")
	// A change of mind in view of the other's verdict leaves the first as the independent one.
	t.Value("location.hash = 'browse?item=" + items[0].String() + "'")
	t.Sees("#others", "ann: vulnerable")
	t.Press("vf")
	t.Sees(".note", "not independent: 2 verdicts")
	f, err := s.review.Figures()
	must(s.T, err)
	if same := f.Pairings[0].Same; same.Of != 1 || same.Count != 0 || f.People.AlphaItems != 1 ||
		f.People.Success.Count != 6 {
		s.Errorf("%+v, %+v", same, f.People)
	}
}

func ratesRealism(s *site) {
	s.start(Options{Realism: true, Size: new(3)})
	t := s.visit("#figures")
	t.Sees("#who", "How confident")
	t.Sees("#who", "too small to test")
	t.signIn("ann")
	t.Sees("#heading", "Item 1 of 6")
	t.Press("bv123412")
	t.Sees("#finished", "flawgraft review figures")
	f, err := FiguresOf(s.folder)
	must(s.T, err)
	sum := 0.0
	for i, rating := range f.People.Realism.Real {
		sum += rating + f.People.Realism.Generated[i]
	}
	if sum != 1+2+3+4+1+2 {
		s.Errorf("the ratings add up to %v", sum)
	}
	s.start(Options{})
	t.Sees("#tabs", "Figures")
	t.Sees("#notice", "was reloaded")
	t.Press("f")
	t.Sees(".subtitle", "3 generated flaws and 3 real ones from real.jsonl")
	t.Sees(".note", "With 3 couples, the study is too small to test")
	t.Lacks(".subtitle", "random sample")
}
