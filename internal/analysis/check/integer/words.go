package integer

import (
	"cmp"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
)

var say, when = absint.Say, absint.If

type words = func(*absint.Writer) absint.Wording

// operands quotes those of an operation, as far as the code spells them.
func operands(w *absint.Writer, a *absint.Arithmetic) (x, y string) {
	if !w.MayDetail() {
		return "", ""
	} else if a.Expr == nil || a.Expr.X == nil { // a library function may divide
		return w.Name(a.X), w.Name(a.Y)
	}
	return w.Spell(a.Expr.X, a.Span), w.Spell(a.Expr.Y, a.Span)
}

func divisionWords(a absint.Arithmetic) words {
	return func(w *absint.Writer) absint.Wording {
		_, y := operands(w, &a)
		return absint.Wording{
			Why:       cmp.Or(say("%s can be zero, and %s divides by it", y, w.Op), w.Op+" can divide by zero"),
			Operation: cmp.Or(say("%s divides by %s", w.Op, y), w.Op+" divides one number by another"),
			Needs:     cmp.Or(y, "the divisor") + " must not be zero",
			Harm:      "the code can divide by zero",
			Assumes:   []string{when(w.Finding.IsAssumed, "the division is one of integers")},
		}
	}
}

func demandWords(w *absint.Writer) absint.Wording {
	return absint.Wording{
		Why:       w.Op + " can store zero in a field that other code divides by",
		Operation: w.Op + " sets a field that other code divides by",
		Needs:     "the value must not be zero",
		Harm:      "that code can divide by zero",
		Assumes:   []string{"nothing tests the field again before it is used"},
		IsVague:   true,
	}
}

func differenceWords(a absint.Arithmetic) words {
	return func(w *absint.Writer) absint.Wording {
		x, y := operands(w, &a)
		outcome, kind := "wrap around to a huge number", "one unsigned number from another"
		if w.Finding.IsAssumed {
			outcome, kind = "go below zero", "one number from another"
		}
		words := absint.Wording{
			Why: cmp.Or(say("%s can be less than %s, which makes %s %s", x, y, w.Op, outcome),
				say("%s can %s", w.Op, outcome)),
			Operation: say("%s subtracts %s", w.Op, kind),
			Needs:     cmp.Or(say("%s must be at least %s", x, y), "the result must not go below zero"),
			Harm:      "the result can " + outcome,
			Assumes:   []string{when(w.Finding.IsAssumed, "the difference is unsigned, or must not be negative")},
		}
		if a.Y == absint.Constant(1) && x != "" && !w.Finding.IsAssumed {
			words.Why, words.Needs = say("%s can be zero, which makes %s %s", x, w.Op, outcome), x+" must not be zero"
		} else if a.X.IsConstant() && a.Expr != nil && a.Expr.X.Op == ir.Const && x != "" && y != "" {
			words.Why = say("%s can be more than %s, which makes %s %s", y, x, w.Op, outcome)
			words.Needs = say("%s must be at most %s", y, x)
		}
		return words
	}
}

func truncationWords(a absint.Arithmetic, most int64) words {
	return func(w *absint.Writer) absint.Wording {
		value := cmp.Or(w.Spell(a.Expr.X, ir.Span{}), w.Code(a.Span), "a value")
		return absint.Wording{
			Why: say("%s can be larger than %d, and then does not fit the %d-bit type that it is converted to",
				value, most, a.Type.Bits),
			Operation: say("%s is converted to a narrower type", value),
			Needs:     "it must fit in that type",
			Harm:      say("a value above %d can be changed by the conversion", most),
		}
	}
}

func signWords(w *absint.Writer) absint.Wording {
	value := cmp.Or(w.Code(w.Finding.At), "a difference")
	return absint.Wording{
		Why:       value + " can go below zero, which wraps around to a large number in its unsigned type",
		Operation: "the result of " + value + " is kept in an unsigned type",
		Needs:     "it must not go below zero",
		Harm:      "it can wrap around to a large number",
	}
}

func shiftWords(a absint.Arithmetic, width int64) words {
	return func(w *absint.Writer) absint.Wording {
		_, y := operands(w, &a)
		count := cmp.Or(y, "the count")
		return absint.Wording{
			Why:       say("%s can be too large a shift for %s, whose result is then undefined", count, w.Op),
			Operation: say("%s shifts by %s", w.Op, cmp.Or(y, "a count that varies")),
			Needs: say("%s must be less than %s", count,
				cmp.Or(when(width < 64, say("%d", width)), "the type's width")),
			Harm: "the shift can be undefined",
		}
	}
}

func growthWords(op ir.Op) words {
	return func(w *absint.Writer) absint.Wording {
		result := cmp.Or(when(op == ir.Add, "sum"), when(op == ir.Mul, "product"), "left shift")
		result = cmp.Or(when(strings.Contains(w.Op, op.Symbol()), result), "value")
		return absint.Wording{
			Why:       cmp.Or(w.Code(w.Finding.At), "a "+result) + " can overflow its type",
			Operation: say("%s computes a %s", w.Op, result),
			Needs:     "the result must fit in its type",
			Harm:      say("the %s can overflow", result),
		}
	}
}

func allocationWords(wrapped ir.Span) words {
	return func(w *absint.Writer) absint.Wording {
		size := cmp.Or(w.Quote(wrapped), "the computation of the size")
		return absint.Wording{
			Why:       say("%s can overflow, so that %s allocates too small a block", size, w.Op),
			Operation: w.Op + " allocates a block of a computed size",
			Needs:     size + " must not overflow",
			Harm:      "the block can be smaller than intended",
			Steps:     []absint.Note{{At: wrapped, Text: size + " overflows"}},
		}
	}
}
