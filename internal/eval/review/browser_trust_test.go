package review

import (
	"net/http"
	"net/http/httptest"

	"github.com/chromedp/chromedp/kb"

	"github.com/flawgraft/flawgraft/internal/data/label"
)

func anotherRaterStartsClean(s *site) {
	t := s.visit("#label")
	t.signIn("bot" + kb.Tab + " ")
	t.Press("vb")
	t.Sees("#count", "250 samples")
	t.Value("location.hash = 'browse?item=" + s.drawn()[0].String() + "'")
	t.Sees("[aria-pressed=true]", "Vulnerable")
	t.Click("#rater")
	t.signIn("ann")
	t.Lacks("#rater", "model")
	t.Lacks("#status, #others", "vulnerable")
	t.Lacks("[aria-pressed=true], #undo:enabled", "")
	t.Sees("#count", "0 of 6 done")
	t.Press("n")
	t.Sees("#count", "1 of 6 done")
	if f := s.figures(); f.People == nil || f.People.NotIndependent != 0 {
		s.Errorf("%+v", f.People)
	}
}

func undoErasesNothingNewer(s *site) {
	t, items := s.labelAs("ann"), s.drawn()
	// A tab's own answers are undone one by one, with or without a note since.
	t.Press("vknkc")
	t.Type("why" + kb.Enter)
	t.Press("z")
	t.Sees("#status", "Undone")
	s.annSaid(items[0], label.Answer{Verdict: label.Vulnerable, Note: "why"})
	t.Press("z")
	t.Sees("#status", "has no answer")

	for _, newer := range []label.Verdict{label.Unsure, label.Vulnerable} {
		t.Press("v")
		t.Sees("#status", "Saved for")
		say(s.T, s.review, "ann", items[0], `"verdict": "`+string(newer)+`"`)
		t.Press("z")
		t.Sees("#list li:first-child[aria-current=true]", "")
		s.annSaid(items[0], label.Answer{Verdict: newer, Note: "why"})
		t.Sees("#error", "was answered again elsewhere, and is "+string(newer))
	}
}

func undoInAnOutage(s *site) {
	t := s.labelAs("ann")
	t.Press("v")
	t.Sees("#count", "1 of 6")
	s.serve(nil)
	t.Press("z")
	t.Sees("#error", "does not answer")
	t.Lacks("#error", "Not saved")
	s.resume()
	t.Sees("#error", "Not undone")
	t.Sees("#error", "is vulnerable")
	t.Press("z")
	t.Sees("#count", "0 of 6")
	t.Lacks("#error", "")
}

func aReplyIsLost(s *site) {
	t := s.labelAs("ann")
	s.serveBut("/labels", func(review http.Handler, _ http.ResponseWriter, request *http.Request) {
		review.ServeHTTP(httptest.NewRecorder(), request)
		panic(http.ErrAbortHandler)
	})
	t.Press("n")
	t.Sees("#count", "1 of 6")
	t.Lacks("#error", "Not saved")
	t.Sees("#status", "not vulnerable")
	t.Press("z")
	t.Sees("#status", "Undone")
	t.Sees("#count", "0 of 6")
	s.annSaid(s.drawn()[0], label.Answer{})
}

func aBlindTabStaysBlind(s *site) {
	blind, open := Options{Size: new(3), Blind: new(true)}, Options{Size: new(3), Blind: new(false)}
	s.start(blind)
	t := s.labelAs("ann")
	s.start(open)
	t.Until(`/no longer blind|was reloaded/.test(document.body.innerText)`)
	t.Sees("#count", "done")
	t.Lacks("#heading, #list", "made.c")
	s.start(blind)
	t.Until("document.querySelector('#error').hidden")
	t.Press("v")
	t.Sees("#count", "1 of 3")
	if !s.figures().People.Blind {
		s.Error("a verdict on the code alone is not blind")
	}

	s.start(open)
	t.reload()
	t.Sees("#heading", "made.c")
	s.start(blind)
	t.Sees("#heading", "Item")
	t.Press("v")
	t.Sees("#count", "2 of 3")
	if s.figures().People.Blind {
		s.Error("a verdict is blind, though its evidence had been shown")
	}
}

func figuresEndIndependence(s *site) {
	answerAll(s.T, s.review, "ann", yes)
	t := s.labelAs("bob")
	t.Press("vf")
	t.Sees(".tiles", "6 of 6")
	t.Press("ln")
	t.Sees("#count", "2 of 6")
	if p := s.figures().People; p.NotIndependent != 1 || p.AlphaItems != 1 {
		s.Errorf("%+v", p)
	}
	// It is the same if they were open in another tab, without a name.
	t = s.labelAs("carl")
	s.visit("#figures").Sees(".summary", "do not count as independent")
	t.Press("v")
	t.Sees("#count", "1 of 6")
	if p := s.figures().People; p.NotIndependent != 2 {
		s.Errorf("%+v", p)
	}
}

func (s *site) figures() *Figures {
	f, err := s.review.Figures()
	must(s.T, err)
	return f
}
