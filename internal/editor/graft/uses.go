package graft

import (
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// useClass is what one mention does with a name. Models store these numbers, so new classes go at the end.
type useClass uint8

const (
	noUse useClass = iota
	asParameter
	declared
	setByAllocation
	setByCall
	setToConstant
	setOtherwise
	stepped
	addressPassed
	passedToLibrary
	passedToAllocator
	passedToRelease
	passedToLog
	passedOtherwise
	asIndex
	indexed
	compared
	inLoopTest
	tested
	asDivisor
	asShift
	inArithmetic
	returned
	stored
	usedOtherwise
	// dereferenced is added to the class of what is done with the field or the element.
	dereferenced useClass = 32
)

// use is a class, and a hash that tells more: the operator, or the function and the place among its arguments.
type use struct {
	class  useClass
	detail uint64
}

// useAt says what is done with the name at a token; nothing for a negative one.
func (s *survey) useAt(token int32) use {
	if token < 0 {
		return use{}
	}
	n, through := s.NodeAt(int(token)), noUse
	switch {
	case n.Kind == syntax.Param:
		return use{class: asParameter}
	case n.Kind == syntax.Declarator && len(n.Children) > 0:
		return s.setTo(n.Children[0])
	case n.Kind == syntax.Declarator:
		return use{class: declared}
	case n.Kind < syntax.Name:
		return use{class: usedOtherwise}
	}
	for n = n.Outer(); n.Parent.Kind == syntax.Arrow || n.Parent.Kind == syntax.Dot ||
		n.Parent.Is(syntax.Unary, "*"); n = n.Parent.Outer() {
		through = dereferenced
	}
	u := s.useOf(n)
	return use{u.class + through, u.detail}
}

func (s *survey) setTo(value *node) use {
	switch value = value.Bare(); {
	case value.Kind == syntax.Call && s.Callee(value).Traits.Has(idiom.Allocates):
		return use{setByAllocation, textHash(value)}
	case value.Kind == syntax.Call:
		return use{setByCall, textHash(value)}
	case value.Kind == syntax.Number || value.Kind == syntax.Name && syntax.IsUpper(value.Text):
		return use{setToConstant, textHash(value)}
	}
	return use{setOtherwise, textHash(value) + uint64(value.Kind)}
}

func textHash(n *node) uint64 { return uint64(syntax.HashText(n.Text)) }

func (s *survey) useOf(n *node) use {
	parent := n.Parent
	isFirst := n == parent.Children[0]
	u := use{usedOtherwise, textHash(parent) + uint64(flag(isFirst))}
	switch {
	case parent.Is(syntax.Assign, "=") && isFirst:
		return s.setTo(parent.Children[1])
	case parent.Kind == syntax.Update || parent.Kind == syntax.Assign && isFirst:
		u.class = stepped
	case parent.Kind == syntax.Assign || parent.Kind == syntax.Declarator:
		return use{class: stored}
	case parent.Is(syntax.Unary, "&"):
		return use{addressPassed, textHash(parent.Outer().Parent)}
	case parent.Kind == syntax.Call:
		u.class = classOfArgument(s.Callee(parent))
		for i, arg := range parent.Children[:min(len(parent.Children), 8)] {
			u.detail += uint64(i) * uint64(flag(arg == n))
		}
	case parent.Kind == syntax.Index:
		u.class = asIndex + useClass(flag(isFirst))
	case parent.Kind == syntax.Return:
		u.class = returned
	case parent.Role == syntax.RoleCond && parent.Parent.Kind.IsLoop():
		u.class = inLoopTest
	case n.Role == syntax.RoleCond || parent.IsLogical() || parent.Is(syntax.Unary, "!"):
		u.class = tested
	case parent.Kind == syntax.Binary:
		u.class = classOfOperand(parent.Text, isFirst)
		u.detail = syntax.Mix(u.detail, uint64(parent.Outer().Parent.Kind))
	}
	return u
}

func classOfArgument(callee *idiom.Callee) useClass {
	switch {
	case callee.Traits.Has(idiom.Allocates):
		return passedToAllocator
	case callee.Traits.Has(idiom.Frees | idiom.Releases):
		return passedToRelease
	case callee.Traits.Has(idiom.Logs):
		return passedToLog
	case callee.Library != nil:
		return passedToLibrary
	}
	return passedOtherwise
}

func classOfOperand(operator string, isFirst bool) useClass {
	switch operator {
	case "<", "<=", ">", ">=", "==", "!=":
		return compared
	case "/", "%":
		return [...]useClass{asDivisor, inArithmetic}[flag(isFirst)]
	case "<<", ">>":
		return [...]useClass{asShift, inArithmetic}[flag(isFirst)]
	}
	return inArithmetic
}

// subject is a value that the lost code names, with its nearest uses outside that code.
type subject struct {
	token         int
	before, after use
	then          use
}

const maxSubjects = 3

// subjects returns the first few values of a span: its variables, and the last field of each path.
func (s *survey) subjects(lost syntax.Span, r *row) (found [maxSubjects]subject, count int) {
	for i := lost.First; i < clipped(lost).End && count < maxSubjects; i++ {
		m := s.mentions[i]
		if s.Tokens[i].Kind != syntax.TokenName || i+1 < len(s.Tokens) && s.Tokens[i+1].IsOneOf("->", ".", "(") ||
			s.names[m.name].role == constantName || count > 0 && s.mentions[found[count-1].token].name == m.name {
			continue
		}
		// The bound keeps a long span with many mentions from costing its length.
		before, after := m.previous, m.next
		tries := 0
		for ; tries < maxSpanTokens && int(before) >= lost.First; tries++ {
			before = s.mentions[before].previous
		}
		for ; tries < maxSpanTokens && after >= 0 && int(after) < lost.End; tries++ {
			after = s.mentions[after].next
		}
		found[count] = subject{token: i, before: s.useAt(before), after: s.useAt(after)}
		if after >= 0 {
			found[count].then = s.useAt(s.mentions[after].next)
		}
		if count == 0 {
			s.describeSubject(lost, i, before, after, r)
		}
		count++
	}
	r[colUseBefore], r[colUseAfter] = uint8(found[0].before.class), uint8(found[0].after.class)
	r[colSecondUseBefore], r[colSecondUseAfter] = uint8(found[1].before.class), uint8(found[1].after.class)
	return found, count
}

func (s *survey) describeSubject(lost syntax.Span, token int, before, after int32, r *row) {
	if before >= 0 {
		r[colUseBeforeDistance] = scaled(1 + (lost.First-int(before))/4)
	}
	if after >= 0 {
		r[colUseAfterDistance] = scaled(1 + (int(after)-lost.End)/4)
	}
	for tries := 0; before >= 0 && tries < 8; before, tries = s.mentions[before].previous, tries+1 {
		r[colDereferencedBefore] += flag(s.Tokens[before+1].IsOneOf("->", "["))
	}
	if v := s.Variable(s.Tokens[token].Text); v != nil {
		switch scalar := idiom.ScalarOfVariable(s.Function, v); {
		case v.Array:
			r[colSubjectType] = 1
		case v.Pointers > 0:
			r[colSubjectType] = 2
		default:
			r[colSubjectType] = small(3 + scalar.Bits/8*2 + int(flag(scalar.Unsigned)))
		}
	}
}
