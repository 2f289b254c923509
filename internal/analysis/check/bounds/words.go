package bounds

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
)

var say, when = absint.Say, absint.If

type words = func(*absint.Writer) absint.Wording

// phrases has the words that any flaw of an access is told with. index and count may be empty.
type phrases struct{ verb, buffer, index, count string }

// begin words what is the same for all flaws of an access.
func begin(w *absint.Writer, a *absint.Access) (phrases, absint.Wording) {
	p, does := phrases{verb: "read", buffer: w.Buffer(a), index: indexOf(w, a)}, "reads from"
	if a.IsWrite {
		p.verb, does = "write", "writes to"
	}
	if a.IsCopy && !a.IsUnbounded {
		p.count = when(w.MayDetail(), w.Name(a.Size))
	}
	return p, absint.Wording{
		Operation: say("%s %s %s", w.Op, does, p.buffer),
		Assumes:   []string{absint.ByName(a.IsGuessed, say("%s %s %s", cmp.Or(w.Callee(a.Span), w.Op), does, p.buffer))},
		IsDoubted: slices.ContainsFunc([]absint.Property{belowEnd, aboveStart, naturalSize}, func(p absint.Property) bool {
			return w.Original.HasFailed(absint.Obligation{Property: p, Site: a.Site, Subject: -1})
		}),
	}
}

// indexOf quotes the subscript of an access, if that alone says where in the buffer it is.
func indexOf(w *absint.Writer, a *absint.Access) (index string) {
	count := 0
	w.Within(a, func(e *ir.Expr, _ ir.Span) {
		if e.Op == ir.Advance && e.IsSubscript && w.Base(w.Peek(e)) == a.Base {
			count++
			index = when(e.Y.Op != ir.Const && w.Peek(e.X) == absint.Value{Form: a.Base}, w.Spell(e.Y, e.Span))
		}
	})
	return when(count == 1 && w.MayDetail() && a.Via == nil && !a.IsCopy, index)
}

// extentOf describes a buffer by its limit, if that is more than a number which a guard happens to compare with.
// length is the code that gives its length, if any.
func extentOf(w *absint.Writer, a *absint.Access, limit absint.Value, basis string) (clause, length string) {
	if w.Times(limit, a.Base) == 0 {
		return say(", which ends at %s", when(w.Flags(limit).Has(absint.IsPointer), w.Name(limit))), ""
	}
	size, unit := w.Sub(limit, absint.Value{Form: a.Base}), "bytes"
	if elements, divides := inElements(w.Run, size, a.Element); divides && size.K%a.Element == 0 {
		size, unit = elements, "elements"
	}
	buffer := *w.Symbol(a.Base)
	if basis == declared && buffer.Kind != absint.Allocation && size.IsConstant() {
		return when(size.K > 1, say(", which has %d %s", size.K, unit)), ""
	}
	own := *w.Symbol(size.Form)
	name := own.Name
	if own.Kind == absint.Loaded {
		name = w.Symbol(own.A.Form).Name
	}
	isLength := basis == declared && !buffer.Flags.Has(absint.Guessed) || isTied(w.Run, a, size.Form) ||
		w.IsPaired(a.Base, size.Form) || basis != compared && model.IsLengthName(name)
	length = when(isLength && !own.Flags.Has(absint.IsPointer), w.Name(size))
	if length == w.Name(a.Size) {
		return "", ""
	}
	return say(", whose length is %s", length), length
}

func overrunWords(a absint.Access, o overrun, proof *absint.Proof, basis string) words {
	return func(w *absint.Writer) absint.Wording {
		p, words := begin(w, &a)
		extent, length := extentOf(w, &a, o.limit, basis)
		sized, shared := p.buffer+extent, p.buffer
		if proof != nil && slices.Contains(proof.Limits, o.limit) {
			shared = sized
		}
		if w.Pointer(&a) == "" {
			shared = "that buffer" + shared[len(p.buffer):]
		}
		words.Needs = cmp.Or(say("the index %s must not go past the end of %s", p.index, shared),
			say("%s must be small enough for that to stay within %s", p.count, shared),
			say("the %s must stay within %s", p.verb, shared))
		words.Harm = say("the %s can go past the end of the buffer", p.verb)
		words.Why = say("%s can %s past the end of %s", w.Op, p.verb, sized)
		switch rule := w.Finding.Rule; {
		case rule == "terminator":
			words.Why = say("%s can write a terminator just past the end of %s", w.Op, sized)
			words.Cause, words.Harm = "there is no room for the terminator", "the write can go one past the end"
		case rule == "unbounded-call":
			words.Why = say("%s can write more text than fits in %s", w.Op, sized)
			words.Needs = say("the text and its terminator must fit in %s", shared)
		case rule == "off-by-one":
			words.Why = say("%s can %s just past the end of %s", w.Op, p.verb, sized)
			words.Harm = say("the %s can go just past the end of the buffer", p.verb)
		case rule == "short-input":
			words.Why = cmp.Or(say("%s can %s past the end of %s when %s is too small", w.Op, p.verb, p.buffer, length),
				words.Why)
		case rule == "wrong-size":
			if m := w.State.Mark(absint.Acquired, absint.Value{Form: a.Base}); m != nil {
				words.Cause = say("the block from %s can be too small", w.Code(m.Span))
				words.Why = cmp.Or(say("%s, so that %s %ss past its end", words.Cause, w.Op, p.verb), words.Why)
			}
		case !o.isCertain:
			words.Why = cmp.Or(say("%s can be too large, so that %s %ss past the end of %s", cmp.Or(p.index, p.count), w.Op,
				p.verb, sized), words.Why)
		}
		switch basis {
		case declared:
		case guessed:
			words.Assumes = append(words.Assumes,
				absint.ByName(true, say("%s is the length of %s", cmp.Or(length, "the number that is tested"), p.buffer)))
		default:
			words.Assumes = append(words.Assumes, say("%s in the original is what keeps the %s within %s",
				cmp.Or(w.InOriginal().Test(w.LostGuard(proof)), "a test"), p.verb, p.buffer))
		}
		return words
	}
}

func wrapWords(a absint.Access, wraps ir.Span) words {
	return func(w *absint.Writer) absint.Wording {
		p, words := begin(w, &a)
		sum := cmp.Or(w.Quote(wraps), "the arithmetic in its test")
		words.Why = say("%s can wrap around and pass the test, so that %s %ss outside %s", sum, w.Op, p.verb, p.buffer)
		words.Needs = say("the %s must stay within that buffer", p.verb)
		words.Cause = sum + " can wrap around and pass the test"
		words.Harm = say("the %s can go outside the buffer", p.verb)
		words.Steps = []absint.Note{{At: wraps, Text: sum + " wraps around"}}
		return words
	}
}

func underrunWords(a absint.Access) words {
	return func(w *absint.Writer) absint.Wording {
		p, words := begin(w, &a)
		words.Why = cmp.Or(say("%s can go below zero, so that %s %ss before the start of %s", p.index, w.Op, p.verb,
			p.buffer), say("%s can %s before the start of %s", w.Op, p.verb, p.buffer))
		words.Needs = cmp.Or(say("the index %s must not go below zero", p.index),
			say("the %s must not begin before the start of the buffer", p.verb))
		words.Harm = say("the %s can land before the start of the buffer", p.verb)
		if w.Finding.Subject.IsConstant() && !w.Symbol(a.Base).Flags.Has(absint.HasExtent) {
			words.Why = say("%s can %s before the start of %s", w.Op, p.verb,
				cmp.Or(say("the buffer that %s points into", w.Pointer(&a)), p.buffer))
		}
		return words
	}
}

func negativeSizeWords(a absint.Access) words {
	return func(w *absint.Writer) absint.Wording {
		p, words := begin(w, &a)
		size := cmp.Or(p.count, "the length")
		words.Why = say("%s can go below zero and turn into a huge size, so that %s %ss past the end of %s", size, w.Op,
			p.verb, p.buffer)
		words.Needs = size + " must not go below zero, which would make it a huge size"
		words.Harm = say("the %s can go far past the end of the buffer", p.verb)
		return words
	}
}

func unterminatedWords(filling ir.Span, proof *absint.Proof) words {
	return func(w *absint.Writer) absint.Wording {
		buffer, filler := cmp.Or(w.Name(w.Finding.Subject), "the buffer"), cmp.Or(w.Code(filling), "an earlier call")
		does := "reads %s as a string"
		if w.Finding.IsAssumed {
			does = "hands %s on as a string"
		}
		return absint.Wording{
			Why:       say("%s can leave %s without a terminator, and %s "+does, filler, buffer, w.Op, "it"),
			Operation: say("%s "+does, w.Op, buffer),
			Needs:     buffer + " must have a terminator",
			Ensured:   say("%s gives it one", w.InOriginal().Code(proof.Span)),
			Cause:     filler + " need not write one",
			Harm:      "a read of the string can run past its end",
			Assumes:   []string{when(w.Finding.IsAssumed, buffer+" is used as a string, since the original terminates it")},
			Steps:     []absint.Note{{At: filling, Text: filler + " need not write a terminator"}},
		}
	}
}

func smallBlockWords(element string) words {
	return func(w *absint.Writer) absint.Wording {
		return absint.Wording{
			Why:       w.Op + " allocates too little for the type that the block is used as",
			Operation: w.Op + " allocates a block",
			Needs:     "it must be large enough for the type that it is used as",
			Cause:     w.Op + " asks for less than that",
			Harm:      "a use of the block can go past its end",
			Assumes: []string{when(w.Finding.IsAssumed,
				cmp.Or(say("`%s`", element), "the type")+" is larger than a pointer")},
		}
	}
}

func scanWords(w *absint.Writer) absint.Wording {
	return absint.Wording{
		Why:       w.Op + " can step over the terminator, after which the loop reads past the end",
		Operation: w.Op + " moves a loop along data that ends in a zero",
		Needs:     "it must not step over that terminator",
		Harm:      "the loop can read past the end of the data",
		Assumes:   []string{"the data ends at its first zero, since the original tests for that"},
	}
}

func demandWords(d *facts.Demand) words {
	return func(w *absint.Writer) absint.Wording {
		return absint.Wording{
			Why:       say("%s can store more than %d in a field that other code indexes an array by", w.Op, d.Most),
			Operation: w.Op + " sets a field that other code indexes an array by",
			Needs:     say("the value must be at most %d", d.Most),
			Harm:      "that code can go past the end of the array",
			Assumes:   []string{"nothing tests the field again before it is used"},
		}
	}
}
