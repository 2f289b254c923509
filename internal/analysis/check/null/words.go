package null

import (
	"cmp"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
)

var say = absint.Say

// words tells of an access through a pointer that can be bad.
func words(a absint.Access, bad string) func(*absint.Writer) absint.Wording {
	return func(w *absint.Writer) absint.Wording {
		subject := w.Finding.Subject
		name := cmp.Or(w.Tested(a.Base), w.Pointer(&a), w.Cursor(&a))
		if a.Base == 0 {
			name = nullIn(w, &a)
		}
		source := w.ResultOf(subject, name)
		source = absint.If(source != name && source != w.Op, source)
		pointer := cmp.Or(name, say("the result of %s", source), "a pointer")
		words := absint.Wording{
			Why: cmp.Or(say("%s can return %s, and %s dereferences the result", source, bad, w.Op),
				say("%s can be %s, and %s dereferences it", name, bad, w.Op),
				say("%s dereferences %s, and that can be %s", w.Op, pointer, bad)),
			Operation: say("%s dereferences %s", w.Op, pointer),
			Needs: say("%s must not be %s", cmp.Or(say("%s, the result of %s,", name, source), name,
				"that pointer"), bad),
			Harm: "a null pointer can be dereferenced",
			Assumes: []string{absint.If(w.Finding.IsAssumed,
				say("%s can be %s, since the original tests for that", cmp.Or(name, "the pointer"), bad))},
		}
		words.IsVague = name == "" && source == ""
		// The operation may go through another pointer.
		if own := w.Through(a.Span, subject); own != name && !absint.Mentions(w.Op, name) && a.Base != 0 {
			words.Operation = cmp.Or(say("%s dereferences %s, which points into the same object as %s",
				w.Op, own, name), words.Operation)
		}
		if a.IsCall && a.Via == nil {
			words.Why = say("%s can be %s when the function calls it", cmp.Or(name, "a function pointer"), bad)
			words.Operation = say("the function makes a call through %s", pointer)
		}
		if bad != "null" {
			words.Harm = bad + " can be dereferenced"
		}
		if a.Base == 0 {
			words.Why = say("%s is null on one path to %s, which dereferences it", cmp.Or(name, "the pointer"), w.Op)
			moved := w.MovedAhead(name)
			words.Ensured = say("on the path that gets there, %s comes only afterwards", moved)
			words.Cause = cmp.Or(say("%s comes first and leaves it null", moved),
				say("it is null on a path on which %s", w.Mishap()), "it is null on one path that gets there")
		}
		return words
	}
}

// nullIn names the variable or field in an access that is null, if there is just one.
func nullIn(w *absint.Writer, a *absint.Access) (name string) {
	count := 0
	w.Within(a, func(e *ir.Expr, around ir.Span) {
		if (e.Op == ir.Var || e.Op == ir.Load) && w.Peek(e) == (absint.Value{}) {
			name, count = w.Spell(e, around), count+1
		}
	})
	return absint.If(count == 1 && a.Via == nil, name)
}
