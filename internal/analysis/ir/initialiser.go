package ir

import (
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// startsBracedString reports whether the initialiser of a type is a string in braces, as in char t[] = { "abc" }.
func (p *parser) startsBracedString(t *ctype.Type) bool {
	return p.peek() == "{" && p.ahead(1).Kind == syntax.TokenString && isText(t)
}

func isText(t *ctype.Type) bool { return t.Kind == ctype.Array && t.Elem.Kind == ctype.Int }

// stringElements reads a string that fills an array, and returns the number of its elements, or 0 if that is unknown.
func (p *parser) stringElements() int64 {
	isBraced := p.accept("{")
	e := p.stringLiteral()
	if isBraced {
		p.accept(",")
		p.expect("}")
	}
	if !e.IsExact {
		return 0
	}
	size, _ := e.Type.Elem.Size()
	return e.Value / size
}

// initialiserList evaluates the elements in braces. For an array it returns the length that they give it, or 0 if that
// is unknown.
func (p *parser) initialiserList(t *ctype.Type) (elements int64, isZero bool) {
	return p.innerList(t, Initial{Row: outermost})
}

// innerList is initialiserList for the braces of a part of an object.
func (p *parser) innerList(t *ctype.Type, part Initial) (elements int64, isZero bool) {
	p.descend()
	p.expect("{")
	parts := cursor{list: t, outer: part}
	isZero, isCounted := true, true
	// Without braces of its own, an element that is an aggregate takes as many values as it has scalars.
	element := t.Target()
	scalars := element.Scalars()
	for next, filled := int64(0), int64(0); !p.accept("}"); p.accept(",") {
		first := p.at
		index, designators := p.designators()
		if designators > 0 {
			next, filled, isCounted = index, 0, isCounted && index >= 0
		}
		isWhole := true
		partType, part := parts.next(p.tokens[first:p.at], next, isCounted)
		if p.peek() == "{" {
			_, zero := p.innerList(partType, part)
			isZero, isCounted = isZero && zero, isCounted && filled == 0
		} else {
			value := p.value(p.assignment())
			isZero = isZero && value.Op == Const && value.Value == 0
			isWhole = !element.IsAggregate() || value.Type.Kind == ctype.Struct || value.Op == String && isText(element)
			// A string may fill an array within the element, and an undefined macro may have the braces in it.
			isCounted = isCounted && (isWhole || scalars > 0 && designators <= 1 && value.Op != String &&
				value.Type.Kind != ctype.Unknown)
			p.discard(value)
			p.noteInitial(&parts, partType, part, value)
		}
		elements = max(elements, next+1)
		if filled++; isWhole || filled >= scalars {
			next, filled = next+1, 0
		}
	}
	p.depth--
	if parts.isLost {
		p.noteUnknown(t, 0)
	}
	if !isCounted || p.includes {
		elements = 0
	}
	return elements, isZero
}

// designators reads those before an element, and counts them. index is the last place that the first one names in an
// array, or -1.
func (p *parser) designators() (index int64, count int) {
	if p.ahead(0).Kind == syntax.TokenName && p.ahead(1).Text == ":" {
		p.at += 2
		return -1, 1
	}
	for index = -1; p.peek() == "." || p.peek() == "["; count++ {
		if p.accept(".") {
			p.next()
			continue
		}
		open := p.at
		p.at++
		if end := p.skipTo("..."); p.tokens[end].Text == "..." {
			p.at = end + 1
		}
		p.try(func() {
			if e := p.unevaluated(p.conditional); count == 0 && e.Op == Const && e.IsExact {
				index = e.Value
			}
		})
		p.at = open
		p.skipGroup()
	}
	if count > 0 {
		p.accept("=")
	}
	return index, count
}

// shortInitialiser returns the one that a text starts with, unless it is so long that the index's count of its elements
// must do.
func shortInitialiser(text string) string {
	const most = 4 << 10
	initialiser, _, found := strings.Cut(text[:min(len(text), most)], ";")
	if !found {
		return ""
	}
	return initialiser
}
