package feature

import (
	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// class is what a statement is for. Models store these numbers, so new classes go at the end.
type class uint8

const (
	noStatement class = iota
	nullGuard
	rangeGuard
	callGuard
	otherGuard
	clamp
	plainIf
	ifElse
	loopStatement
	switchStatement
	bareDeclaration
	valueDeclaration
	zeroStore
	constantStore
	allocationStore
	callStore
	otherStore
	stepStatement
	freeCall
	releaseCall
	retainCall
	lockCall
	unlockCall
	clearCall
	copyCall
	logCall
	assertCall
	checkCall
	otherCall
	returnStatement
	gotoStatement
	breakStatement
	labelStatement
	caseStatement
	otherStatement
	classCount
)

func (c class) isGuard() bool { return nullGuard <= c && c <= otherGuard }

func (c *context) classOf(n *node) class {
	switch n.Kind {
	case syntax.If:
		return c.classOfIf(n)
	case syntax.While, syntax.Do, syntax.For, syntax.MacroLoop:
		return loopStatement
	case syntax.Switch:
		return switchStatement
	case syntax.Declaration:
		if len(n.Children[len(n.Children)-1].Children) > 0 {
			return valueDeclaration
		}
		return bareDeclaration
	case syntax.Return:
		return returnStatement
	case syntax.Goto:
		return gotoStatement
	case syntax.Break, syntax.Continue:
		return breakStatement
	case syntax.Label:
		return labelStatement
	case syntax.Case:
		return caseStatement
	case syntax.ExprStmt:
		if len(n.Children) > 0 {
			return c.classOfExpression(n.Children[0].Bare())
		}
	default:
	}
	return otherStatement
}

func (c *context) classOfIf(n *node) class {
	if len(n.Children) == 3 {
		return ifElse
	}
	test := c.firstComparison(n.Children[0])
	if !idiom.Leaves(c.Function, n.Children[1]) {
		if body := n.Children[1].Statements(); len(body) == 1 && body[0].Kind == syntax.ExprStmt &&
			len(body[0].Children) == 1 &&
			body[0].Children[0].Kind == syntax.Assign &&
			c.Same(targetOf(body[0].Children[0]).Span, targetOf(test.left).Span) {
			return clamp
		}
		return plainIf
	}
	switch {
	case test.left.Bare().Kind == syntax.Call:
		return callGuard
	case test.order == flow.Equal && c.isZero(test.right):
		return nullGuard
	case test.order != flow.Equal && test.order != flow.Unequal:
		return rangeGuard
	}
	return otherGuard
}

func (c *context) classOfExpression(n *node) class {
	switch {
	case n.Kind == syntax.Call:
		return classOfCall(idiom.Of(n.Text))
	case n.Kind == syntax.Update || n.Kind == syntax.Assign && n.Text != "=":
		return stepStatement
	case n.Kind != syntax.Assign:
		return otherStatement
	}
	value := n.Children[1].Bare()
	switch {
	case c.isZero(value):
		return zeroStore
	case c.constants.IsFixed(value):
		return constantStore
	case traitsOf(value).Has(idiom.Allocates):
		return allocationStore
	case value.Kind == syntax.Call:
		return callStore
	}
	return otherStore
}

func classOfCall(callee *idiom.Callee) class {
	for _, rule := range [...]struct {
		traits idiom.Traits
		class  class
	}{
		{idiom.Frees, freeCall}, {idiom.Releases, releaseCall}, {idiom.Locks, lockCall}, {idiom.Unlocks, unlockCall},
		{idiom.Asserts, assertCall}, {idiom.Logs, logCall}, {idiom.Retains, retainCall}, {idiom.Validates, checkCall},
	} {
		if callee.Traits.Has(rule.traits) {
			return rule.class
		}
	}
	switch {
	case callee.Library == nil:
		return otherCall
	case callee.Library.Base == "memset" || callee.Library.Base == "bzero":
		return clearCall
	}
	return copyCall
}
