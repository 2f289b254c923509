package lock

import (
	"cmp"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/word"
)

var say = absint.Say

// lockWords has the words by which a reader sees that a call takes a lock.
var lockWords = word.NewVocabulary("lock rdlock wrlock trylock mutex spin spinlock sem down acquire")

type words = func(*absint.Writer) absint.Wording

func heldWords(held absint.Mark) words {
	return func(w *absint.Writer) absint.Wording {
		taker := cmp.Or(w.Code(held.Span), "the function")
		return absint.Wording{
			Why:       say("the lock that %s takes is not released on %s", taker, w.Exit()),
			Operation: taker + " takes a lock",
			Needs:     "it must be released before the function returns",
			Ensured:   cmp.Or(say("every path releases it, as %s does", w.Lost()), "every path releases it"),
			Cause:     "it is not released on " + w.Exit(),
			Harm:      "the lock stays held",
			Assumes:   []string{absint.ByName(held.Guessed, cmp.Or(w.Callee(held.Span), taker)+" takes a lock")},
			Steps:     []absint.Note{{At: held.Span, Text: taker + " takes the lock"}},
		}
	}
}

func retakenWords(held absint.Mark) words {
	return func(w *absint.Writer) absint.Wording {
		words := heldWords(held)(w)
		words.Why = w.Op + " can take a lock that is already held, and then waits for ever"
		words.Operation, words.Needs = w.Op+" takes a lock", "the function must not hold it already"
		words.Ensured = cmp.Or(say("%s releases it first", w.Lost()), "no path gets there with the lock held")
		words.Cause, words.Harm = "one path gets there with the lock held", "the call waits for ever"
		return words
	}
}

func unheldWords(w *absint.Writer) absint.Wording {
	return absint.Wording{
		Why:       w.Op + " can release a lock that is not held",
		Operation: w.Op + " releases a lock",
		Needs:     "the function must hold it at that point",
		Ensured:   "every path takes the lock before it releases it",
		Cause:     "one path gets there without the lock",
		Harm:      "a lock that is not held is released",
		Assumes: []string{absint.ByName(w.Finding.IsGuessed,
			cmp.Or(w.Callee(w.Finding.At), w.Op)+" releases a lock")},
	}
}

func raceWords(warrant *absint.Warrant) words {
	return func(w *absint.Writer) absint.Wording {
		taker := cmp.Or(w.InOriginal().Code(warrant.Span), "a call")
		return absint.Wording{
			Why:       w.Op + " changes shared data without holding a lock",
			Operation: w.Op + " changes shared data",
			Needs:     "it must do so under a lock",
			Ensured:   say("the lock that %s takes is held at that point", taker),
			Cause:     "the function holds no lock at that point",
			IsVague:   !lockWords.In(w.Original.Source.Tokens[warrant.Span.First].Text),
			Harm:      "the change can race with another thread",
			Assumes:   []string{say("other threads use the same data, since the original changes it after %s", taker)},
		}
	}
}
