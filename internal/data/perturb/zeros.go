package perturb

import (
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

const nullZero, numberZero = "NULL", "0"

// zeros tells pointers from numbers by how some versions of a function use them. Its keys are those of keyAt.
type zeros map[uint32]use

type use uint8

const (
	asPointer use = 1 << iota
	asNumber
)

// keyAt names the variable, the field or the function's result that ends at a token, each apart from its namesakes of
// the other kinds. It is 0 for anything else.
func (o *outline) keyAt(at int) uint32 {
	switch {
	case o.marks[at] == ')' && o.marks[o.partners[at]-1] == markName:
		return o.tokens[o.partners[at]-1].Hash + 2
	case o.marks[at] != markName:
		return 0
	case o.marks[at-1] == markField:
		return o.tokens[at].Hash + 1
	}
	return o.tokens[at].Hash
}

func (z zeros) note(o *outline) {
	for at := o.body.First + 1; at < o.body.End; at++ {
		switch mark := o.marks[at]; {
		case mark == '[', mark == markField && len(o.tokens[at].Text) == len("->"):
			z[o.keyAt(at-1)] |= asPointer
		case mark != markComparison && mark != markAssignment:
		case o.tokens[at+1].Text == nullZero:
			z[o.keyAt(at-1)] |= asPointer
		case o.marks[at+1] == markNumber && o.tokens[at+1].Text != numberZero && o.marks[max(at-2, 0)] != '*':
			z[o.keyAt(at-1)] |= asNumber
		}
	}
	delete(z, 0)
}

// zeroFor is what a person would compare an operand with, or "" if that is not known. A wrong guess keeps the meaning.
func (r *rewriteFinder) zeroFor(operand syntax.Span) string {
	if inner, isGroup := r.inside(operand); isGroup {
		switch e := r.cut(inner); e.rank {
		case rankBits:
			return numberZero
		case rankAssignment:
			operand = e.left()
		}
	}
	name, uses := r.tokens[operand.First].Text, r.zeros[r.keyAt(operand.End-1)]
	switch {
	case r.marks[operand.First] == '*':
		return ""
	case operand.Len() == 1 && r.variables[name].isPointer:
		return nullZero
	case operand.Len() == 1 && r.variables[name].isInteger, uses == asNumber:
		return numberZero
	case uses == asPointer:
		return nullZero
	}
	switch name { // which return numbers that are often tested bare
	case "strcmp", "strncmp", "strcasecmp", "strncasecmp", "memcmp", "strlen":
		return numberZero
	}
	return ""
}
