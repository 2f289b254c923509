package review

import (
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/flawgraft/flawgraft/internal/data/label"
)

// Each note here is mostly of letters that are verdicts outside it.

func aSecondTabAltersNoNote(s *site) {
	first := s.labelAs("ann")
	first.Press("c")
	first.Type("given ")
	second := s.labelAs("ann")
	second.awaitPulses()
	first.awaitPulses()
	first.Type("a  guard ")
	second.awaitPulses()
	first.awaitPulses()
	first.Type("undone" + kb.Enter)
	first.Sees("#status", "The note is saved")
	s.annSaid(s.drawn()[0], label.Answer{Note: "given a  guard undone"})

	// Nor does a tab that has not heard of a note write over it.
	s.stopPulses(second)
	second.Press("j")
	second.Sees("#list li:nth-child(2)[aria-current=true]", "")
	say(s.T, s.review, "ann", s.drawn()[1], `"note": "from elsewhere"`)
	second.Press("c")
	second.Type("from here" + kb.Enter)
	second.Sees("#notice", "both are kept")
	s.annSaid(s.drawn()[1], label.Answer{Note: "from elsewhere\nfrom here"})
}

func aClosedTabLosesNoNote(s *site) {
	t := s.labelAs("ann")
	s.serve(nil)
	t.Press("c")
	t.Type("unguarded")
	t.Do(chromedp.Navigate("about:blank"))
	s.resume()
	s.labelAs("ann").Sees("#status", "The note is saved")
	s.annSaid(s.drawn()[0], label.Answer{Note: "unguarded"})
}

func aNoteHasLines(s *site) {
	t := s.labelAs("ann")
	t.Press("c")
	t.Type("given")
	t.TypeShifted(kb.Enter)
	t.Type("undue " + kb.Enter)
	t.Sees("#status", "The note is saved")
	s.annSaid(s.drawn()[0], label.Answer{Note: "given\nundue "})
	s.hasLines(1)
}

func aNoteOutlivesAReload(s *site) {
	t := s.labelAs("ann")
	t.Press("c")
	t.Type("given ")
	release := s.hold("/api/")
	t.reload()
	t.Type("a ")
	release()
	t.Sees("#count", "0 of 6")
	t.Type("nudge" + kb.Enter)
	t.Sees("#status", "The note is saved")
	s.annSaid(s.drawn()[0], label.Answer{Note: "given a nudge"})
	s.hasOnlyNotes()
}

func aNoteOutlivesARestart(s *site) {
	t := s.labelAs("ann")
	item := s.drawn()[0]
	t.Press("c")
	t.Type("given ")
	s.start(Options{Size: new(4), Seed: new(uint64(9))})
	t.Until(`/will reload|was reloaded/.test(document.body.innerText)`)
	t.Sees("#count", "done")
	t.Type("a nudge" + kb.Enter)
	t.Sees("#count", "0 of 4")
	t.Sees("#status", "The note is saved")
	s.annSaid(item, label.Answer{Note: "given a nudge"})
	s.hasOnlyNotes()
}

func aNoteOutlivesAnOutage(s *site) {
	t := s.labelAs("ann")
	s.serve(nil)
	t.Press("j")
	t.Sees("#empty", "could not be loaded")
	t.Type("cgiven ")
	s.resume()
	t.Sees("#code", "")
	t.Type("a nudge" + kb.Enter)
	t.Sees("#status", "The note is saved")
	s.annSaid(s.drawn()[1], label.Answer{Note: "given a nudge"})
	s.hasOnlyNotes()
}

func aNoteFollowsItsVerdict(s *site) {
	t, items := s.labelAs("ann"), s.drawn()
	// It is begun while the verdict is being saved, and then while the next item is on its way.
	for i, slow := range []string{"/labels", "/items/"} {
		release := s.hold(slow)
		t.Press("v")
		if i == 1 {
			t.Until("location.hash.includes('" + items[2].String() + "')")
		}
		t.Type("cgiven ")
		release()
		t.Sees("#status", "Saved for")
		t.Type("a nudge" + kb.Enter)
		t.Sees("#status", "The note is saved")
		s.annSaid(items[i], label.Answer{Verdict: label.Vulnerable, Note: "given a nudge"})
		s.annSaid(items[i+1], label.Answer{})
		t.Until("location.hash.includes('" + items[i+1].String() + "')")
	}
}

func strayWordsAreNoVerdicts(s *site) {
	t := s.labelAs("ann")
	// One script sends them all, so that no pause of the machine's comes between two.
	t.Value(`[...'is undue'].map(key =>
		document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true})))`)
	t.Sees("#count", "done")
	s.hasLines(0)
	t.Sees("#stray", "Letters were ignored")
	t.Press("v")
	t.Sees("#count", "1 of 6")
}

func (s *site) hasOnlyNotes() {
	s.Helper()
	for _, seen := range s.labels().Sightings(label.TaskVerdict) {
		if answer := s.labels().AnswerOf(seen.Rater.Name, label.TaskVerdict, seen.Item); answer.IsGiven() {
			s.Errorf("%s was given %+v", seen.Item, answer)
		}
	}
}
