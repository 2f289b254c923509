package weakness

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// ifReached drops a finding, which may be nil, if the edit lies in code that the program never runs.
func (j *Judge) ifReached(finding *Finding) *Finding {
	const maxBranches = 8
	if finding == nil || j.own != nil && j.own.Does.Has(syntax.IsUnused) || j.isUnbuilt(j.edit.Node.First) ||
		j.isUnbuilt(finding.Token) {
		return nil
	}
	if !j.isLive(j.edit.Node.Statement()) || finding.Rule == Leak && j.own != nil &&
		j.own.Does.Has(syntax.NeverReturns) && enclosingLoop(j.edit.Node) == nil {
		return nil
	}
	branches := 0
	for n := j.edit.Node; n.Parent != nil && branches < maxBranches && finding != nil; n = n.Parent {
		if guard := n.Parent; guard.Kind == syntax.If && n.Role != syntax.RoleCond {
			finding, branches = finding.given(j.outcomeChance(guard.Children[0], n.Role == syntax.RoleBody)), branches+1
			if n.Role == syntax.RoleBody &&
				(isAssertion(guard) || finding != nil && finding.Rule == Leak && j.endsProgram(guard)) {
				return nil
			}
		}
	}
	return finding
}

// endsProgram reports whether a guard gives up in a function that only main calls, which will hardly go on for long.
func (j *Judge) endsProgram(guard *node) bool {
	return j.own != nil && !j.own.Does.Has(syntax.IsDeep) && j.isRejection(guard)
}

func (j *Judge) isUnbuilt(token int) bool {
	return j.Scope.IsUnbuilt(j.Offset + int(j.Tokens[token].Start))
}

// isLive reports whether some route reaches a statement without a test of constants going the wrong way,
// or the failure of a call that cannot fail.
func (j *Judge) isLive(statement *node) bool {
	if j.live == nil {
		j.live = make([]bool, len(j.Steps))
		infallible := slices.ContainsFunc(j.Nodes, func(n *node) bool {
			return n.Kind == syntax.Call && isInfallible(j.Callee(n))
		})
		isClosed := func(edge flow.Edge) bool {
			return j.IsFixed(edge.From.Node) && !j.Possible(nil, j.Relation(edge)) ||
				infallible && j.cannotFail(j.Relation(edge))
		}
		for stack := []*flow.Step{j.Entry}; len(stack) > 0; {
			s := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			for branch, next := range s.Next {
				if j.live[next.ID] || s.Kind == flow.Test && isClosed(flow.Edge{From: s, Branch: branch}) {
					continue
				}
				j.live[next.ID], stack = true, append(stack, next)
			}
		}
	}
	start := j.Before(statement)
	return start == nil || j.live[start.ID]
}

func isInfallible(callee *idiom.Callee) bool {
	return callee.Does.Has(syntax.ReturnsSame) || printsToBuffer(callee)
}

// outcomeChance says whether a condition can have an outcome.
func (j *Judge) outcomeChance(n *node, outcome bool) chance {
	switch n = n.Bare(); {
	case n.Is(syntax.Unary, "!"):
		return j.outcomeChance(n.Children[0], !outcome)
	case n.IsLogical() && n.Len() > maxGuardTokens:
		return shown
	case n.IsLogical() && (n.Text == "&&") == outcome:
		return min(j.outcomeChance(n.Children[0], outcome), j.outcomeChance(n.Children[1], outcome))
	case n.IsLogical():
		return max(j.outcomeChance(n.Children[0], outcome), j.outcomeChance(n.Children[1], outcome))
	}
	test, r := j.StepOf(n), j.relation(n, outcome)
	switch {
	case !j.Reachable(test):
		return shown
	case j.cannotFail(r):
		return never
	case r.IsZero() && j.Scope.HasProgram() && j.typeOf(j.PathOf(r.Left)).isPointer():
		if chance := j.nullChance(test, r.Left, false, 0); chance != never || j.PathOf(r.Left).Parent == nil {
			return chance
		}
		return presumed
	}
	if guard := n.Statement(); guard.Kind == syntax.If && j.isRejection(guard) {
		return j.failureChance(r)
	}
	return shown
}
