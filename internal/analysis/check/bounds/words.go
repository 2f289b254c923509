package bounds

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

var say, when = absint.Say, absint.If

type words = func(*absint.Writer) absint.Wording

// phrases has the words that any flaw of an access is told with. index and count may be empty.
type phrases struct {
	verb, buffer, index, count string
	// isNamed is set if buffer is a name, and no description.
	isNamed bool
}

// begin words what is the same for all flaws of an access.
func begin(w *absint.Writer, a *absint.Access) (phrases, absint.Wording) {
	p, does := phrases{verb: "read", index: indexOf(w, a)}, "reads from"
	p.buffer, p.isNamed = w.Buffer(a)
	passed := passedIndex(w, a)
	p.index = cmp.Or(when(w.MayDetail(), passed), p.index)
	if passed != "" && !p.isNamed {
		p.buffer = "a buffer that it indexes"
	} else if p.buffer == absint.UnknownBuffer && a.Via == nil && !a.IsCopy && a.Element > 0 {
		macro := w.Ident(w.Source.Tokens[a.First].Text)
		p.buffer = cmp.Or(say("the buffer that the macro %s indexes", when(w.Source.Tokens[a.First+1].Text == "(" &&
			w.Source.Tokens[a.First].Kind == syntax.TokenName, macro)), p.buffer)
	}
	if a.IsWrite {
		p.verb, does = "write", "writes to"
	}
	if a.IsCopy && !a.IsUnbounded && !isFixed(w, a.Size) {
		p.count = when(w.MayDetail(), w.Name(a.Size))
	}
	cursor := w.Cursor(a)
	return p, absint.Wording{
		Operation: say("%s %s %s", w.Op, does, p.buffer) +
			say(" through %s", when(p.isNamed && cursor != p.buffer && !absint.Mentions(w.Op, p.buffer), cursor)),
		Assumes: []string{absint.ByName(a.IsGuessed,
			say("%s %s %s", cmp.Or(w.Callee(a.Span), w.Op), does, p.buffer))},
		IsDoubted: isDoubted(w, a), IsVague: p.buffer == absint.UnknownBuffer,
	}
}

// isDoubted reports whether the original leaves either bound of an access open. An end that nothing tells of counts
// only if the offset is an argument or data as it came.
func isDoubted(w *absint.Writer, a *absint.Access) bool {
	always := func(absint.Form) bool { return true }
	return w.Doubts(aboveStart, a.Site, always) || w.Doubts(naturalSize, a.Site, always) ||
		w.Doubts(belowEnd, a.Site, func(end absint.Form) bool {
			offset := w.Sub(absint.Value{Form: end}, absint.Value{Form: a.Base})
			return !offset.IsConstant() && (w.Symbol(a.Base).Flags.Has(absint.HasExtent) ||
				slices.Contains([]string{"parameter", "input"}, w.Origin(offset)))
		})
}

// isFixed reports whether a value is made of constants, known or not.
func isFixed(w *absint.Writer, v absint.Value) bool {
	return !slices.ContainsFunc(w.Terms(v.Form), func(t absint.Term) bool {
		return w.Symbol(t.Symbol).Kind != absint.Named
	})
}

// indexOf quotes the subscript of an access, if that alone says where in the buffer it is.
func indexOf(w *absint.Writer, a *absint.Access) (index string) {
	count := 0
	w.Within(a, func(e *ir.Expr, _ ir.Span) {
		if e.Op == ir.Advance && e.IsSubscript && w.Base(w.Peek(e)) == a.Base {
			count++
			index = when(e.Y.Op != ir.Const && e.Y.Op != ir.Named && w.Peek(e.X) == absint.Value{Form: a.Base},
				w.Spell(e.Y, e.Span))
		}
	})
	return when(count == 1 && w.MayDetail() && a.Via == nil && !a.IsCopy, index)
}

// passedIndex quotes the argument by which a callee indexes a buffer, if that alone says where in it an access is.
func passedIndex(w *absint.Writer, a *absint.Access) string {
	terms := w.Terms(w.Sub(a.Address, absint.Value{Form: a.Base}).Form)
	if a.Via == nil || a.IsCopy || len(terms) != 1 || terms[0].Times <= 0 {
		return ""
	}
	w = w.InVariant()
	index := w.Name(absint.Value{Form: terms[0].Symbol})
	arguments := strings.FieldsFunc(w.Op, func(c rune) bool { return strings.ContainsRune("(,)", c) })
	return when(slices.ContainsFunc(arguments, func(a string) bool { return "`"+strings.TrimSpace(a)+"`" == index }),
		index)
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
		// Bytes say little of an array of larger things.
		return say(", which has %s %s", when(size.K > 1 && (unit != "bytes" || a.IsCopy || a.IsUnbounded ||
			a.Element == 1), spelling(w, size.K)), unit), ""
	}
	length = when(!w.Flags(size).Has(absint.IsPointer), w.Name(size))
	isShown := basis == declared && !buffer.Flags.Has(absint.Guessed) || isTied(w.Run, a, size.Form) ||
		w.IsPaired(a.Base, size.Form)
	if !isShown && (basis == compared || !isCalledLength(w, a, length)) {
		return "", ""
	}
	if length == w.Name(a.Size) {
		return "", ""
	}
	// A field or a variable may count only the part that is in use.
	isWhole := basis == declared || w.Symbol(size.Form).Kind == absint.Param
	return when(isWhole, say(", whose length is %s", length)), length
}

// spelling gives a size. As that may differ from build to build, a reader of the function alone is told it only if the
// code bears it out: with a number, or with the constant that its guard compares with.
func spelling(w *absint.Writer, size int64) (text string) {
	var test string
	if w.Finding.Warrant != nil {
		test = w.InOriginal().Quote(w.Credited().Span)
	}
	if !w.IsShared() || absint.Mentions(test, say("%d", size)) || absint.Mentions(test, say("%d", size-1)) {
		return say("%d", size)
	}
	w.Function.EachExpr(func(e *ir.Expr, around ir.Span) {
		if e.Op == ir.Const && e.Value == size && e.End == e.First+1 && text == "" {
			own := w.Spell(e, around)
			text = when(!strings.HasPrefix(own, "`") || absint.Mentions(test, own), own)
		}
	})
	return text
}

// isCalledLength reports whether quoted code ends in a name for the length of a buffer. A "len" or a "size" beside an
// array of larger things is as often about something else.
func isCalledLength(w *absint.Writer, a *absint.Access, code string) bool {
	name := absint.LastName(code)
	return name != "" && model.IsLengthName(name) && (w.Symbol(a.Base).Flags.Has(absint.ToBytes) || a.IsCopy ||
		strings.HasPrefix(name, absint.LastName(w.Pointer(a))) ||
		!strings.Contains(strings.ToLower(name), "len") && !strings.Contains(strings.ToLower(name), "size"))
}

// isEitherBuffer reports whether a call takes two buffers, and the lost test may as well be about the other.
func isEitherBuffer(w *absint.Writer, a *absint.Access, o overrun, length string) bool {
	hasTwo := w.Function.HasInstr(a.Span, func(i *ir.Instr) bool {
		count := 0
		for place := 0; i.Call != nil && i.Call.Span == a.Span && place < len(i.Call.Args); place++ {
			if role := i.Call.Model.Role(place); (role == model.Read || role == model.Written) &&
				i.Call.Args[place].Op != ir.String {
				count++
			}
		}
		return count > 1
	})
	isRivalled := slices.ContainsFunc(w.Findings, func(f absint.Finding) bool {
		return f.At == a.Span && slices.Contains(f.Traits, "copy") && slices.Contains(f.Traits, "write") != a.IsWrite
	})
	// A constant limit on the size of a copy is for its target.
	isForTarget := a.IsWrite && isFixed(w, w.Sub(o.limit, absint.Value{Form: a.Base}))
	return hasTwo && a.Address.Form == a.Base && !isForTarget && (isRivalled || length == "" && !a.Size.IsConstant())
}

func overrunWords(a absint.Access, o overrun, warrant *absint.Warrant, basis string) words {
	return func(w *absint.Writer) absint.Wording {
		p, words := begin(w, &a)
		extent, length := extentOf(w, &a, o.limit, basis)
		sized, shared := p.buffer+extent, p.buffer
		if warrant != nil && slices.Contains(warrant.Limits, o.limit) {
			shared = sized
		}
		if !p.isNamed {
			shared = "that buffer" + shared[len(p.buffer):]
		}
		if a.Address.Form != a.Base {
			p.count = "" // the offset may be what is too large
		}
		words.Needs = cmp.Or(when(a.IsUnbounded, "the text and its terminator must fit in "+shared),
			say("the index %s must not go past the end of %s", p.index, shared),
			say("%s must be small enough for that to stay within %s", p.count, shared),
			say("the %s must stay within %s", p.verb, shared))
		words.Harm = say("the %s can go past the end of the buffer", p.verb)
		words.Why = say("%s can %s past the end of %s", w.Op, p.verb, sized)
		switch rule := w.Finding.Rule; {
		case basis != declared && isEitherBuffer(w, &a, o, length):
			p.verb, p.buffer, length, words.IsVague = "call", "its buffers", "", true
			words.Operation, words.Needs = w.Op+" works on two buffers", "it must stay within both"
			words.Why, words.Harm = w.Op+" can go past the end of one of its buffers", "the call can go out of bounds"
		case rule == "terminator":
			words.Why = say("%s can write a terminator just past the end of %s", w.Op, sized)
			words.Cause, words.Harm = "there may be no room for the terminator", "the write can go one past the end"
		case rule == "unbounded-call":
			words.Why = say("%s can write more text than fits in %s", w.Op, sized)
		case rule == "off-by-one":
			words.Why = say("%s can %s just past the end of %s", w.Op, p.verb, sized)
			words.Harm = say("the %s can go just past the end of the buffer", p.verb)
		case rule == "short-input":
			words.Why = cmp.Or(say("%s can %s past the end of %s when %s is too small", w.Op, p.verb, p.buffer, length),
				words.Why)
		case rule == "wrong-size":
			if m := w.State.Mark(absint.Acquired, absint.Value{Form: a.Base}); m != nil {
				words.Cause = say("the block from %s can be too small", w.Code(m.Span))
			} else if isShortened(w, a.Base) {
				words.Cause = say("%s is declared with too few elements", p.buffer)
			}
			words.Why = cmp.Or(say("%s, so that %s %ss past its end", words.Cause, w.Op, p.verb), words.Why)
		case !o.isCertain:
			words.Why = cmp.Or(say("%s can be too large, so that %s %ss past the end of %s", cmp.Or(p.index, p.count),
				w.Op,
				p.verb, sized), words.Why)
		}
		switch basis {
		case declared:
		case guessed:
			words.Assumes = append(words.Assumes,
				absint.ByName(true, cmp.Or(say("%s is the length of %s", length, p.buffer),
					"the number that the original tests is a buffer's length")))
		default:
			words.Assumes = append(words.Assumes, say("%s in the original is what keeps the %s within %s",
				cmp.Or(w.InOriginal().Test(w.Credited()), "a test"), p.verb, p.buffer))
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
		if w.Symbol(w.Finding.Subject.Form).Lo >= 0 && !strings.Contains(p.index, "-") {
			p.index = "" // it is unsigned
		}
		words.Why = cmp.Or(say("%s can go below zero, so that %s %ss before the start of %s", p.index, w.Op, p.verb,
			p.buffer), say("%s can %s before the start of %s", w.Op, p.verb, p.buffer))
		words.Needs = cmp.Or(say("the index %s must not go below zero", p.index),
			say("the %s must not begin before the start of the buffer", p.verb))
		words.Harm = say("the %s can land before the start of the buffer", p.verb)
		if w.Finding.Subject.IsConstant() && !w.Symbol(a.Base).Flags.Has(absint.HasExtent) &&
			w.Symbol(a.Base).Kind != absint.Member {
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
		if isFixed(w, a.Size) {
			words.Why = say("%s can %s past the end of %s", w.Op, p.verb, p.buffer)
			words.Needs = say("the %s must stay within that buffer", p.verb)
		}
		words.Harm = say("the %s can go far past the end of the buffer", p.verb)
		return words
	}
}

func unterminatedWords(filling ir.Span, warrant *absint.Warrant) words {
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
			Ensured:   say("%s gives it one", w.InOriginal().Code(warrant.Span)),
			Cause:     filler + " need not write one",
			Harm:      "a read of the string can run past its end",
			Assumes: []string{when(w.Finding.IsAssumed,
				buffer+" is used as a string, since the original terminates it")},
			Steps: []absint.Note{{At: filling, Text: filler + " need not write a terminator"}},
		}
	}
}

func smallBlockWords(element string) words {
	return func(w *absint.Writer) absint.Wording {
		return absint.Wording{
			Why:       w.Op + " allocates too little for the type that the block is used as",
			Operation: w.Op + " allocates a block",
			Needs:     "it must be large enough for the type that it is used as",
			Cause:     w.Op + " can ask for less than that",
			Harm:      "a use of the block can go past its end",
			Assumes: []string{when(w.Finding.IsAssumed,
				cmp.Or(say("`%s`", element), "the type")+" is larger than a pointer")},
		}
	}
}

// scanWords tells of a loop that moves a cursor past an element, so many after the first, which it has not tested.
func scanWords(loop *ir.Loop, cursor ir.Induction, untested int64) words {
	return func(w *absint.Writer) absint.Wording {
		variable := w.Function.Variables[cursor.Var]
		name := w.Ident(variable.Name)
		name = cmp.Or(say("the index %s", when(variable.Type.Kind == ctype.Int, name)), name, "its cursor")
		test := w.InOriginal().Test(w.Credited())
		words := absint.Wording{
			Why:       say("a loop can move %s over the terminator, after which it reads past the end", name),
			Operation: say("%s moves %s along data that ends in a zero", loopOf(w, loop, cursor), name),
			Needs:     "it must not read on past that terminator",
			Ensured:   say("%s keeps it from stepping over the zero", test),
			Cause:     "nothing keeps it from stepping over the zero",
			Harm:      "the loop can read past the end of the data",
			Assumes:   []string{"the data ends at its first zero, since the original tests for that"},
			IsVague:   test == "",
		}
		if untested > 0 {
			words.Ensured = say("where one pass takes more than one step, %s", words.Ensured)
			words.Cause = "one pass can take more than one step, over an element that it has not tested for zero"
		}
		return words
	}
}

// loopOf refers to a loop by a test or a step that no other has.
func loopOf(w *absint.Writer, loop *ir.Loop, cursor ir.Induction) string {
	if !slices.ContainsFunc(w.Function.Blocks, func(b ir.Block) bool { return b.Loop != nil && b.Loop != loop }) {
		return "the loop"
	}
	var repeated string
	for _, exit := range loop.Exits {
		g := w.Function.Guards[w.Function.Blocks[exit].Guard]
		test := when(g.Role == ir.Repeat, w.LocatedInBoth(g.Span))
		if test != "" && test == w.Quote(g.Span) {
			return "the loop that tests " + test
		}
		repeated = cmp.Or(repeated, test)
	}
	return cmp.Or(say("the loop with %s", cmp.Or(repeated, w.LocatedInBoth(cursor.Span))), "a loop")
}

func demandWords(d *facts.Demand) words {
	return func(w *absint.Writer) absint.Wording {
		return absint.Wording{
			Why:       say("%s can store more than %d in a field that other code indexes an array by", w.Op, d.Most),
			Operation: w.Op + " sets a field that other code indexes an array by",
			Needs:     say("the value must be at most %d", d.Most),
			Harm:      "that code can go past the end of the array",
			Assumes:   []string{"nothing tests the field again before it is used"},
			IsVague:   true,
		}
	}
}

// isShortened reports whether a buffer is a local array that the original declares larger.
func isShortened(w *absint.Writer, buffer absint.Form) bool {
	own := w.Symbol(buffer)
	return own.Kind == absint.Local && slices.ContainsFunc(w.Original.Function.Variables, func(v ir.Variable) bool {
		size, _ := v.Type.Size()
		return v.Name == own.Name && own.B.IsConstant() && size > own.B.K
	})
}
