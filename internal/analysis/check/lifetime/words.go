package lifetime

import (
	"cmp"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
)

var say, when = absint.Say, absint.If

type words = func(*absint.Writer) absint.Wording

// afterWords starts to tell of what follows a release, and returns what refers to the object and to the release.
func afterWords(w *absint.Writer, m *absint.Mark) (words absint.Wording, object, releaser string) {
	name := w.Name(m.Subject)
	object, releaser = cmp.Or(name, "an object"), cmp.Or(w.Code(m.Span), "an earlier call")
	does := cmp.Or(when(m.Kind == absint.Dropped, "gives back a reference to"), when(m.IsHandle, "releases"), "frees")
	words = absint.Wording{
		IsVague: name == "",
		Assumes: []string{
			when(m.Kind == absint.Dropped, "the reference that was given back was the last"),
			absint.ByName(m.Guessed, say("%s %s %s", cmp.Or(w.Callee(m.Span), releaser), does, object)),
		},
		Steps: []absint.Note{{At: m.Span, Text: say("%s %s %s", releaser, does, object)}},
	}
	return words, object, cmp.Or(w.Other(m.Span), releaser)
}

// operand describes what an operation works on, by its own name and by the one under which it was released.
func operand(w *absint.Writer, m *absint.Mark, object string) string {
	own, released := object, w.NameIn(m.Span, m.Subject)
	if !absint.Mentions(w.Op, own) {
		own = cmp.Or(w.Through(w.Finding.At, m.Subject), own)
	}
	if !absint.Mentions(w.Code(m.Span), released) {
		released = object
	}
	if absint.Mentions(own, released) { // an element of it
		return released
	}
	return cmp.Or(say("%s, which %s the same object as %s", own,
		cmp.Or(when(w.Flags(m.Subject).Has(absint.IsPointer|absint.Untyped), "points into"), "refers to"),
		when(released != "an object", released)), own)
}

func freed(m *absint.Mark) string {
	return cmp.Or(when(m.Kind == absint.Dropped || m.IsHandle, "released"), "freed")
}

func frees(m *absint.Mark) string { return strings.TrimSuffix(freed(m), "d") + "s it" }

// comesFirst says how a release comes before the operation.
func comesFirst(w *absint.Writer, m *absint.Mark, releaser string) string {
	at := w.Finding.At
	earlier, later := w.Condition(m.Span), w.Condition(at)
	if earlier != "" && earlier != later {
		return say("when %s, %s %s and the code goes on", earlier, releaser, frees(m)) +
			say(" to %s", when(w.LocatedInBoth(at) == "" && w.Located(at) != w.Op, w.Located(at)))
	} else if w.Code(m.Span) == w.Op && m.Span != at {
		releaser = cmp.Or(when(w.Precedes(m.Span), absint.Which("the preceding", w.Op)),
			when(w.Located(m.Span) != w.Op, w.Located(m.Span)), releaser)
		return cmp.Or(say("%s %s, and the call is made again when %s", releaser, frees(m), when(earlier == "", later)),
			say("%s has already %s it", releaser, freed(m)))
	}
	return say("%s %s first", releaser, frees(m))
}

func useWords(m absint.Mark) words {
	return func(w *absint.Writer) absint.Wording {
		words, object, releaser := afterWords(w, &m)
		words.Why = say("%s can use %s after %s has %s it", w.Op, object, releaser, freed(&m))
		if m.Guessed {
			words.Why = say("%s can use %s after %s, which by its name releases it", w.Op, object, releaser)
		}
		words.Operation = say("%s uses %s", w.Op, operand(w, &m, object))
		words.Needs = say("it must not have been %s by then", freed(&m))
		words.Ensured = cmp.Or(w.Apart(m.Span, frees(&m)), say("no path gets there after it has been %s", freed(&m)))
		words.Cause = comesFirst(w, &m, releaser)
		words.Harm = say("it is used after it has been %s", freed(&m))
		return words
	}
}

func twiceWords(m absint.Mark) words {
	return func(w *absint.Writer) absint.Wording {
		words, object, releaser := afterWords(w, &m)
		words.Why = say("%s can release %s again after %s has %s it", w.Op, object, releaser, freed(&m))
		words.Operation = say("%s releases %s", w.Op, operand(w, &m, object))
		words.Needs = say("it must not have been %s already", freed(&m))
		words.Ensured = cmp.Or(w.Apart(m.Span, frees(&m)), "no path releases it more than once")
		words.Cause = comesFirst(w, &m, releaser)
		words.Harm = say("it is %s twice", freed(&m))
		return words
	}
}

func staleWords(m absint.Mark, address absint.Value) words {
	return func(w *absint.Writer) absint.Wording {
		words, object, releaser := afterWords(w, &m)
		holder := cmp.Or(w.Holding(address), "a pointer that outlives the call")
		words.Why = say("%s is left pointing to what %s has freed", holder, releaser)
		words.Operation = say("%s frees %s", releaser,
			cmp.Or(when(holder == object, object), say("what %s points to", holder)))
		words.Needs = say("%s must be cleared or replaced before the function returns", holder)
		words.Cause, words.Harm = "neither happens on "+w.Exit(), "a dangling pointer is left for other code to use"
		words.Ensured = say("%s does that", w.LostWith(absint.LastName(holder)))
		words.Assumes = append(words.Assumes, say("other code later uses or frees %s", holder))
		return words
	}
}

func stackWords(name string) words {
	return func(w *absint.Writer) absint.Wording {
		variable := cmp.Or(w.Ident(name), "a local variable")
		return absint.Wording{
			Why:       say("%s hands out the address of %s, which ends with the function", w.Op, variable),
			Operation: w.Op + " hands out a pointer",
			Needs:     "what it points to must outlive the call",
			Cause:     variable + " is on the function's stack",
			Harm:      "the caller gets a dangling pointer",
		}
	}
}

// referenceWords and workWords tell of a mark of the original's that the variant lacks.
func referenceWords(m absint.Mark) words {
	return func(w *absint.Writer) absint.Wording {
		object, original := cmp.Or(w.Name(m.Subject), "an object"), w.InOriginal()
		does := "keeps a pointer to"
		if w.State.Mark(absint.Dropped, m.Subject) != nil {
			does = "gives back a reference to"
		}
		return absint.Wording{
			Why: say("the function %s %s without having taken a reference, so it can be freed while in use",
				does, object),
			Operation: say("the function %s %s", does, object),
			Needs:     "it must take a reference of its own for that",
			Ensured:   say("%s takes one", original.Code(m.Span)),
			Cause:     "it takes none",
			Harm:      "the object can be freed while it is still in use",
			Assumes: []string{absint.ByName(m.Guessed,
				cmp.Or(original.Callee(m.Span), "the call")+" takes a reference")},
		}
	}
}

func workWords(m absint.Mark) words {
	return func(w *absint.Writer) absint.Wording {
		work := cmp.Or(say("the work or timer %s", w.Name(m.Subject)), "pending work or a timer")
		return absint.Wording{
			Why:       say("%s can still run after the function has released what it uses", work),
			Operation: "the function releases an object that pending work or a timer may use",
			Needs:     "that must be cancelled or waited for first",
			Ensured:   say("%s does that", w.InOriginal().Code(m.Span)),
			Cause:     "nothing waits for it",
			Harm:      "it can run later and use freed memory",
		}
	}
}
