package feature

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
func (c *context) useAt(token int32) use {
	if token < 0 {
		return use{}
	}
	n, through := c.NodeAt(int(token)), noUse
	switch {
	case n.Kind == syntax.Param:
		return use{class: asParameter}
	case n.Kind == syntax.Declarator && len(n.Children) > 0:
		return c.setTo(n.Children[0])
	case n.Kind == syntax.Declarator:
		return use{class: declared}
	case n.Kind < syntax.Name:
		return use{class: usedOtherwise}
	}
	for n = n.Outer(); n.Parent.Kind == syntax.Arrow || n.Parent.Kind == syntax.Dot ||
		n.Parent.Is(syntax.Unary, "*"); n = n.Parent.Outer() {
		through = dereferenced
	}
	u := c.useOf(n)
	return use{u.class + through, u.detail}
}

func (c *context) setTo(value *node) use {
	switch value = value.Bare(); {
	case traitsOf(value).Has(idiom.Allocates):
		return use{setByAllocation, textHash(value)}
	case value.Kind == syntax.Call:
		return use{setByCall, textHash(value)}
	case value.Kind == syntax.Number || value.Kind == syntax.Name && syntax.IsUpper(value.Text):
		return use{setToConstant, textHash(value)}
	}
	return use{setOtherwise, textHash(value) + uint64(value.Kind)}
}

func textHash(n *node) uint64 { return uint64(syntax.HashText(n.Text)) }

func (c *context) useOf(n *node) use {
	parent := n.Parent
	isFirst := n == parent.Children[0]
	u := use{usedOtherwise, textHash(parent) + uint64(flag(isFirst))}
	switch {
	case parent.Is(syntax.Assign, "=") && isFirst:
		return c.setTo(parent.Children[1])
	case parent.Kind == syntax.Update || parent.Kind == syntax.Assign && isFirst:
		u.class = stepped
	case parent.Kind == syntax.Assign || parent.Kind == syntax.Declarator:
		return use{class: stored}
	case parent.Is(syntax.Unary, "&"):
		return use{addressPassed, textHash(parent.Outer().Parent)}
	case parent.Kind == syntax.Call:
		u.class = classOfArgument(idiom.Of(parent.Text))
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
	// previous and next are the tokens of the uses before and after, or -1.
	previous, next int32
}

const maxSubjects = 3

// subjects returns the first few values of a span: its variables, and the last field of each path.
func (c *context) subjects(lost syntax.Span, r *Dense) (found [maxSubjects]subject, count int) {
	for i := lost.First; i < clipped(lost).End && count < maxSubjects; i++ {
		m := c.mentions[i]
		if c.Tokens[i].Kind != syntax.TokenName || i+1 < len(c.Tokens) && c.Tokens[i+1].IsOneOf("->", ".", "(") ||
			c.names[m.name].role == constantName || count > 0 && c.mentions[found[count-1].token].name == m.name {
			continue
		}
		// The bound keeps a long span with many mentions from costing its length.
		before, after := m.previous, m.next
		tries := 0
		for ; tries < maxSpanTokens && int(before) >= lost.First; tries++ {
			before = c.mentions[before].previous
		}
		for ; tries < maxSpanTokens && after >= 0 && int(after) < lost.End; tries++ {
			after = c.mentions[after].next
		}
		found[count] = subject{token: i, before: c.useAt(before), after: c.useAt(after), previous: before, next: after}
		if after >= 0 {
			found[count].then = c.useAt(c.mentions[after].next)
		}
		if count == 0 {
			c.describeSubject(lost, i, before, after, r)
		}
		count++
	}
	r[denseUseBefore], r[denseUseAfter] = uint8(found[0].before.class), uint8(found[0].after.class)
	r[denseSecondUseBefore], r[denseSecondUseAfter] = uint8(found[1].before.class), uint8(found[1].after.class)
	return found, count
}

func (c *context) describeSubject(lost syntax.Span, token int, before, after int32, r *Dense) {
	if before >= 0 {
		r[denseUseBeforeDistance] = scaled(1 + (lost.First-int(before))/4)
	}
	if after >= 0 {
		r[denseUseAfterDistance] = scaled(1 + (int(after)-lost.End)/4)
	}
	for tries := 0; before >= 0 && tries < 8; before, tries = c.mentions[before].previous, tries+1 {
		r[denseDereferencedBefore] += flag(c.Tokens[before+1].IsOneOf("->", "["))
	}
	if v := c.Variable(c.Tokens[token].Text); v != nil {
		switch scalar := idiom.ScalarOfVariable(c.Function, v); {
		case v.Array:
			r[denseSubjectType] = 1
		case v.Pointers > 0:
			r[denseSubjectType] = 2
		default:
			r[denseSubjectType] = small(3 + scalar.Bits/8*2 + int(flag(scalar.Unsigned)))
		}
	}
}
