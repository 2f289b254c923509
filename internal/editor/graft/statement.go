package graft

import (
	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/flow"
	"github.com/flawgraft/flawgraft/internal/idiom"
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

func classOf(g *flow.Graph, n *node) class {
	switch n.Kind {
	case csyntax.If:
		return classOfIf(g, n)
	case csyntax.While, csyntax.Do, csyntax.For, csyntax.MacroLoop:
		return loopStatement
	case csyntax.Switch:
		return switchStatement
	case csyntax.Declaration:
		if len(n.Kids[len(n.Kids)-1].Kids) > 0 {
			return valueDeclaration
		}
		return bareDeclaration
	case csyntax.Return:
		return returnStatement
	case csyntax.Goto:
		return gotoStatement
	case csyntax.Break, csyntax.Continue:
		return breakStatement
	case csyntax.Label:
		return labelStatement
	case csyntax.Case:
		return caseStatement
	case csyntax.ExprStmt:
		if len(n.Kids) > 0 {
			return classOfExpression(g, n.Kids[0].Bare())
		}
	default:
	}
	return otherStatement
}

func classOfIf(g *flow.Graph, n *node) class {
	if len(n.Kids) == 3 {
		return ifElse
	}
	test := n.Kids[0].Bare()
	for test.IsLogical() {
		test = test.Kids[0].Bare()
	}
	r := g.RelationOf(test)
	if !idiom.Leaves(g.Function, n.Kids[1]) {
		if body := n.Kids[1].Statements(); len(body) == 1 && body[0].Kind == csyntax.ExprStmt && len(body[0].Kids) == 1 &&
			body[0].Kids[0].Kind == csyntax.Assign && g.Equal(body[0].Kids[0], r.Left) {
			return clamp
		}
		return plainIf
	}
	switch {
	case r.Left.Bare().Kind == csyntax.Call:
		return callGuard
	case r.IsZero():
		return nullGuard
	case r.Order != flow.Equal && r.Order != flow.Less|flow.Greater:
		return rangeGuard
	}
	return otherGuard
}

func classOfExpression(g *flow.Graph, n *node) class {
	switch {
	case n.Kind == csyntax.Call:
		return classOfCall(g.Callee(n))
	case n.Kind == csyntax.Update || n.Kind == csyntax.Assign && n.Text != "=":
		return stepStatement
	case n.Kind != csyntax.Assign:
		return otherStatement
	}
	value := n.Kids[1].Bare()
	switch constant, known := g.Constant(value); {
	case known && constant == 0:
		return zeroStore
	case g.IsFixed(value):
		return constantStore
	case g.Callee(value).Traits.Has(idiom.Allocates):
		return allocationStore
	case value.Kind == csyntax.Call:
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
