package operator

import (
	"strconv"

	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

var (
	and, or, equal = edit.Literal(" && "), edit.Literal(" || "), edit.Literal(" == ")
	plus, times    = edit.Literal(" + "), edit.Literal(" * ")
	// reversed holds, for each ordering, the one that means the same when the sides change places.
	reversed = map[string]edit.Piece{
		"<": edit.Literal(" > "), "<=": edit.Literal(" >= "), ">": edit.Literal(" < "), ">=": edit.Literal(" <= "),
	}
	orderings = map[string]edit.Piece{
		"<": reversed[">"], "<=": reversed[">="], ">": reversed["<"], ">=": reversed["<="],
	}
)

// isLonePair reports whether n joins two tests with an operator, and is no part of a longer chain.
func isLonePair(n *node, operator string) bool {
	return n.Text == operator && !n.Parent.IsLogical() && !n.Children[0].IsLogical() && !n.Children[1].IsLogical()
}

var andForOr = &Operator{
	Name: "and-for-or",
	Doc:  "A guard that rejects either of two cases rejects only both together.",
	at:   syntax.Binary,
	apply: func(m *mutator, n *node) {
		if isLonePair(n, "||") && m.isGuard(testedBy(n)) {
			m.respell(n, and)
		}
	},
}

var orForAnd = &Operator{
	Name: "or-for-and",
	Doc:  "A value that had to lie within two bounds needs to meet only one.",
	at:   syntax.Binary,
	apply: func(m *mutator, n *node) {
		if isLonePair(n, "&&") && isOrdering(n.Children[0].Bare()) && isOrdering(n.Children[1].Bare()) && isIfTest(n) {
			m.respell(n, or)
		}
	},
}

var equalityForBound = &Operator{
	Name: "equality-for-bound",
	Doc:  "A check catches a bound itself and no longer what lies beyond: n <= 0 becomes n == 0.",
	at:   syntax.Binary,
	apply: func(m *mutator, n *node) {
		if (n.Text == "<=" || n.Text == ">=") && m.isGuard(testedBy(n)) {
			m.respell(n, equal)
		}
	},
}

var wrappingGuard = &Operator{
	Name: "wrapping-guard",
	Doc:  "A sum or a product can wrap inside its check: a > n - b becomes a + b > n, and a > n / b becomes a * b > n.",
	at:   syntax.Binary,
	apply: func(m *mutator, n *node) {
		if !isOrdering(n) || !isIfTest(n) {
			return
		}
		m.moveTermAcross(n, n.Children[0], orderings[n.Text], n.Children[1])
		m.moveTermAcross(n, n.Children[1], reversed[n.Text], n.Children[0])
	},
}

// moveTermAcross rewrites a comparison that means "value ordering room", if room is a difference or a quotient.
func (m *mutator) moveTermAcross(comparison, value *node, ordering edit.Piece, room *node) {
	if room.Kind == syntax.Paren {
		room = room.Children[0]
	}
	isFactor := value.Kind != syntax.Binary || value.Text == "*"
	var inverse edit.Piece
	switch {
	case value.Kind == syntax.Number:
		return
	case room.Is(syntax.Binary, "-") && (isFactor || value.Text == "+"):
		inverse = plus
	case room.Is(syntax.Binary, "/") && isFactor:
		inverse = times
	default:
		return
	}
	limit, term := room.Children[0], room.Children[1]
	m.replace(comparison, nil, edit.From(value), inverse, edit.From(term), ordering, edit.From(limit))
	if term.Kind != syntax.Number && term.Kind != syntax.Sizeof {
		m.replace(comparison, nil, edit.From(term), inverse, edit.From(value), ordering, edit.From(limit))
	}
}

var lowerMinimum = &Operator{
	Name: "lower-minimum",
	Doc:  "A guard asks for less than is used: len < 8 becomes len < 7 or len < 4.",
	at:   syntax.Binary,
	apply: func(m *mutator, n *node) {
		least := n.Children[1]
		if n.Text != "<" || least.Kind != syntax.Number || !m.isGuard(testedBy(n)) {
			return
		}
		value, err := strconv.Atoi(least.Text)
		if err != nil || value < 2 || least.Text[0] == '0' {
			return
		}
		m.replace(least, nil, edit.Literal(strconv.Itoa(value-1)))
		if value > 2 && value%2 == 0 {
			m.replace(least, nil, edit.Literal(strconv.Itoa(value/2)))
		}
	},
}

var wrongBound = &Operator{
	Name: "wrong-bound",
	Doc:  "A condition compares another length or count of the function than the one that matters.",
	at:   syntax.Binary,
	apply: func(m *mutator, n *node) {
		if !isOrdering(n) || testedBy(n) == nil {
			return
		}
		for _, operand := range n.Children {
			m.otherSize(operand, n)
		}
	},
}

// otherSize offers to replace a size by the nearest other one that its context does not name.
func (m *mutator) otherSize(size, context *node) {
	if !m.isSize(size) {
		return
	}
	other := m.nearest(size, func(n *node) bool { return m.isSize(n) && !m.mentions(context, n) })
	if other != nil {
		m.replace(size, other, edit.From(other))
	}
}

var wrongPointerTested = &Operator{
	Name: "wrong-pointer-tested",
	Doc:  "A null check that was copied from the one before still tests that one's pointer.",
	at:   syntax.If,
	apply: func(m *mutator, n *node) {
		pointer := nullTested(n.Children[0])
		if pointer == nil || !m.isGuard(n) {
			return
		}
		source := m.callBefore(n, pointer)
		for by := 2; source != nil && by <= maxMove; by++ {
			earlier := edit.Beside(n, -by)
			if !m.isGuard(earlier) {
				continue
			}
			other := nullTested(earlier.Children[0])
			if other != nil && !m.same(other, pointer) && m.callBefore(earlier, other).Is(syntax.Call, source.Text) {
				m.replace(pointer, other, edit.From(other))
				return
			}
		}
	},
}

// callBefore returns the call whose result the statement before a guard assigns to a pointer, or nil.
func (m *mutator) callBefore(guard, pointer *node) *node {
	store := assignmentIn(edit.Beside(guard, -1))
	if store == nil || !m.same(store.Children[0], pointer) || store.Children[1].Bare().Kind != syntax.Call {
		return nil
	}
	return store.Children[1].Bare()
}

// EndlessScan is known by name to those who choose among edits.
var EndlessScan = &Operator{
	Name: "endless-scan",
	Doc:  "A loop tests the pointer that it steps, and not the terminator that the pointer comes to.",
	at:   syntax.For,
	apply: func(m *mutator, n *node) {
		end, step := n.Child(syntax.RoleCond), n.Child(syntax.RoleStep)
		if end == nil || !step.Is(syntax.Update, "++") {
			return
		}
		if end.Is(syntax.Binary, "!=") && end.Children[1].Is(syntax.Name, "NULL") {
			end = end.Children[0]
		}
		if (end.Kind == syntax.Arrow || end.Is(syntax.Unary, "*")) && m.same(end.Children[0], step.Children[0]) {
			m.replace(end, nil, edit.From(end.Children[0]))
		}
	},
}

// checkedIn returns the variable or field that a test is about, or nil if the test does more than look.
func (m *mutator) checkedIn(test *node) *node {
	n := test.Bare()
	for n.Kind == syntax.Binary || n.Is(syntax.Unary, "!") {
		n = n.Children[0].Bare()
	}
	if !isPlace(n) || !idiom.IsPure(m.Function, test) {
		return nil
	}
	return n
}
