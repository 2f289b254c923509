package perturb

import (
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// ordinary declares automatic variables, each with no more than stars and a name before its value or size, and with a
// type that can be written twice.
type ordinary struct {
	specifiers, last syntax.Span
	isConstant       bool
	// isInert is set if it depends on nothing.
	isInert bool
}

func (r *rewriteFinder) asOrdinary(s *statement) (d ordinary, isOrdinary bool) {
	if s.kind != syntax.Declaration {
		return d, false
	}
	d = ordinary{specifiers: span(s.First, r.declaratorsStart(s.First)), isInert: true}
	// A name anywhere else than at the end, as a tag or a type, could be an attribute or the variable.
	hasType := false
	for at := s.First; at < d.specifiers.End; at++ {
		isLast := at == d.specifiers.End-1
		switch word := r.tokens[at].Text; word {
		case "typedef", "static", "extern", "__label__":
			return d, false
		case "const", "volatile", "register":
			d.isConstant = d.isConstant || word == "const"
		case "struct", "union", "enum":
			if isLast {
				return d, false
			}
		default:
			if r.marks[at] == markName && (hasType || !isLast || r.isMacro(at) || r.isLocal(at) &&
				(at == s.First || r.marks[at-1] != markType)) {
				return d, false
			}
			hasType = true
		}
	}
	for at := d.specifiers.End; at < s.End; at = d.last.End + 1 {
		d.last = span(at, r.find(',', at, s.End-1))
		name := r.nameOf(d.last)
		if name < 0 {
			return d, false
		}
		for i := name + 1; i < d.last.End && d.isInert; i++ {
			mark := r.marks[i]
			d.isInert = mark != '(' && mark != '[' && mark != '{' && mark != markSizeof &&
				(mark != markName || r.tokens[i].Text == nullZero)
		}
	}
	return d, hasType
}

func (r *rewriteFinder) offerDeclaration(s *statement) {
	d, isOrdinary := r.asOrdinary(s)
	if !isOrdinary {
		return
	}
	if d.last.First > d.specifiers.End {
		r.offer(splitDeclarations, s.Span)
		for at := d.specifiers.End; at < s.End; {
			end := r.find(',', at, s.End-1)
			r.goOn(of(d.specifiers), tokens(at, end), lit(";"))
			at = end + 1
		}
	}
	next, both := r.withNext(s)
	switch {
	case next == nil:
	case next.kind != syntax.Declaration:
		name := r.nameOf(d.last)
		if r.marks[name+1] == markAssignment && r.marks[name+2] != '{' &&
			(name > d.last.First || r.variables[r.tokens[name].Text].isInteger && !d.isConstant) &&
			(r.marks[next.First] == markKeyword || r.isSingle(next)) {
			r.offer(initialiseLater, s.Span, tokens(s.First, name+1), lit(";"), tokens(name, s.End))
		}
	case d.isInert:
		if other, isOrdinary := r.asOrdinary(next); isOrdinary && other.isInert {
			if r.same(d.specifiers, other.specifiers) {
				r.offer(joinDeclarations, both, tokens(s.First, s.End-1), lit(","),
					tokens(other.specifiers.End, next.End))
			}
			r.offer(swapDeclarations, both, frozen(next.Span), frozen(s.Span))
		}
	}
}
