package feature

import (
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

func flag(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

var operators = strings.Fields(`&& || < <= > >= == != + - * / % & | ^ << >> = ! ~`)

// describe fills the dense features about the function, the edit, its place and the code that it loses.
func (c *context) describe(in *Input, templateFixes int, r *Dense) {
	e, n := &in.Edit, in.Edit.Node
	lost := e.Lost()
	r[denseTokens], r[denseStatements], r[denseGuards] = scaled(len(c.Tokens)), scaled(c.total), scaled(c.guards)
	r[denseParams] = small(len(c.Nodes[0].Children) - 1)
	r[denseReturnsVoid] = flag(c.Returns.Len() > 0 && c.Tokens[c.Returns.End-1].Text == "void")

	r[denseKind], r[denseNodeKind], r[denseParentKind] = uint8(e.Kind), uint8(n.Kind), uint8(n.Outer().Parent.Kind)
	r[denseOperator] = small(slices.Index(operators, n.Text) + 1)
	if e.Kept != nil {
		r[denseKeptKind], r[denseKeptPlace] = uint8(e.Kept.Kind), small(slices.Index(n.Children, e.Kept)+1)
	}
	r[denseStatementsRemoved], r[denseLostTokens], r[denseNodeTokens] = small(len(e.Removed)), scaled(lost.Len()),
		scaled(n.Len())
	r[denseRepeats], r[denseTemplateFixes] = small(len(e.Also)), scaled(templateFixes)
	ops, tokens := 0, 0
	for _, op := range in.Script {
		if !n.Contains(op.At) && !lost.Contains(op.At) {
			ops, tokens = ops+1, tokens+op.At.Len()
		}
	}
	r[denseTidyOps], r[denseTidyTokens] = small(ops), scaled(tokens)

	statement := n.Statement()
	if cond := statement.Child(syntax.RoleCond); cond != nil && cond.Contains(n.Span) {
		r[denseInCondition] = 1
	}
	c.describePlace(e, statement, lost, r)
	c.describeNames(clipped(lost), r)
	c.describeOperators(clipped(lost), r)
	if statement.Kind == syntax.If {
		c.describeTest(e, statement, r)
	}
}

// lastOf returns the statement with which an edit's first stretch ends.
func lastOf(e *edit.Edit, statement *node) *node {
	if e.Kind == edit.SwapStatements {
		return e.Kept
	}
	for _, removed := range e.Removed {
		if removed.First == statement.End {
			statement = removed
		}
	}
	return statement
}

func (c *context) describePlace(e *edit.Edit, statement *node, lost syntax.Span, r *Dense) {
	facts, last := c.statements[statement.ID], lastOf(e, statement)
	previous, next := edit.Beside(statement, -1), edit.Beside(last, 1)
	r[denseClass], r[denseLastClass] = uint8(facts.class), uint8(c.class(last))
	r[densePreviousClass], r[denseNextClass], r[denseOwnerClass] = uint8(c.class(previous)), uint8(c.class(next)),
		uint8(c.class(edit.Owner(statement)))
	r[densePlace] = small(32 * lost.First / len(c.Tokens))
	r[denseOrder], r[denseOrderFromEnd] = scaled(int(facts.order)), scaled(c.total-int(facts.order))
	r[denseIndex], r[denseIndexFromEnd] = scaled(int(facts.index)),
		scaled(len(statement.Parent.Children)-int(c.statements[last.ID].index))
	r[denseDepth], r[denseLoops], r[denseAfterLabel] = facts.depth, facts.loops, flag(facts.afterLabel)
	r[denseBlockLeaves] = flag(statement.Parent != c.Body && idiom.Leaves(c.Function, statement.Parent))
	r[denseOfClass], r[denseOfClassFromEnd] = scaled(int(facts.ofClass)),
		scaled(c.classCount[facts.class]-int(facts.ofClass))
	r[denseGuardsBefore], r[denseGuardsAfter] = scaled(int(facts.guardsBefore)),
		scaled(c.guards-int(facts.guardsBefore))
	r[denseCopies], r[denseShapes] = scaled(c.copies[c.hasher.Span(statement.Span)]),
		scaled(c.shapes[c.shape(statement.Span)])
	for i, beside := range []*node{previous, next} {
		if beside != nil && c.shape(beside.Span) == c.shape(statement.Span) {
			r[denseSameShapeBeside] += 1 << i
		}
	}
	if statement.Kind == syntax.If && e.Kind == edit.DeleteStatements {
		lost = statement.Children[0].Span
	}
	r[denseSharedBefore], r[denseSharedAfter] = small(c.shared(lost, previous)), small(c.shared(lost, next))
	r[denseSharedTwoAfter] = small(c.shared(lost, edit.Beside(last, 2)))
	if outer := edit.Owner(statement); outer != nil && outer.Child(syntax.RoleCond) != nil {
		r[denseSharedOwner] = small(c.shared(lost, outer.Child(syntax.RoleCond)))
	}
	if previous != nil && previous.Kind == syntax.ExprStmt && len(previous.Children) == 1 &&
		previous.Children[0].Kind == syntax.Assign {
		r[denseDefinedBefore] = small(1 + c.shared(lost, previous.Children[0].Children[0]))
	}
}

func (c *context) describeNames(lost syntax.Span, r *Dense) {
	rarest, commonest, subject := math.MaxInt32, 0, -1
	for i := lost.First; i < lost.End; i++ {
		t := &c.Tokens[i]
		if t.Kind != syntax.TokenName || t.Text == "NULL" {
			continue
		}
		m := c.mentions[i]
		name := c.names[m.name]
		r[denseNames]++
		r[denseNamesOnlyHere] += flag(name.count == 1)
		r[denseNamesFirstHere] += flag(m.earlier == 0 ||
			m.earlier == 1 && (name.role == localName || name.role == paramName))
		r[denseNamesLastHere] += flag(m.earlier == name.count-1)
		rarest, commonest = min(rarest, int(name.count)), max(commonest, int(name.count))
		switch {
		case name.role == calleeName:
			if r[denseCalleeCount] == 0 {
				r[denseCalleeCount] = scaled(int(name.count))
			}
		case subject < 0 || subject == i-2 && name.role == fieldName:
			subject = i
		}
		if name.role != calleeName && r[denseNames] <= 6 {
			r[denseLengthNames] += flag(idiom.IsLength(t.Text) || idiom.IsCount(t.Text))
			r[denseLimitNames] += flag(idiom.IsCapacity(t.Text))
		}
	}
	r[denseRarestCount], r[denseCommonestCount] = scaled(min(rarest, commonest)), scaled(commonest)
	if subject >= 0 {
		m := c.mentions[subject]
		r[denseSubjectRole] = uint8(c.names[m.name].role) + 1
		r[denseSubjectBefore], r[denseSubjectAfter] = scaled(int(m.earlier)),
			scaled(int(c.names[m.name].count-m.earlier))
	}
}

func (c *context) describeOperators(lost syntax.Span, r *Dense) {
	for i := lost.First; i < lost.End; i++ {
		switch t := &c.Tokens[i]; t.Text {
		case "<", "<=", ">", ">=":
			r[denseOrderings]++
		case "==", "!=", "!":
			r[denseEqualities]++
		case "&&", "||":
			r[denseLogicals]++
		case "+", "-", "*", "/", "<<", ">>":
			r[denseArithmetic]++
		case "->", ".":
			r[denseArrows]++
		case "[":
			r[denseIndexes]++
		case "sizeof":
			r[denseSizeofs]++
		case "=":
			r[denseAssignments]++
		default:
			r[denseStrings] += flag(t.Kind == syntax.TokenString)
			r[denseNumbers] += flag(t.Kind == syntax.TokenNumber && t.Text != "0")
			if t.Kind == syntax.TokenName && i+1 < len(c.Tokens) && c.Tokens[i+1].Text == "(" {
				r[denseCalls]++
				if r[denseTraits] == 0 {
					r[denseTraits] = uint8(bits.Len32(uint32(idiom.Of(t.Text).Traits)))
				}
			}
		}
	}
}

func (c *context) describeTest(e *edit.Edit, statement *node, r *Dense) {
	test := statement.Children[0].Bare()
	if e.Kind == edit.KeepOperand && e.Node.IsLogical() {
		test = e.Node.Children[flag(e.Kept == e.Node.Children[0])].Bare()
	}
	compared := c.firstComparison(test)
	r[denseOrderTested], r[denseTestedKind] = uint8(compared.order), uint8(compared.left.Bare().Kind)
	r[denseLimitKind] = c.limitKind(compared.right)
	body := statement.Children[1].Statements()
	r[denseBodyStatements] = scaled(len(body))
	if len(body) == 0 {
		return
	}
	exit := body[len(body)-1]
	r[denseExitKind], r[denseExitCopies] = uint8(c.class(exit)), scaled(c.copies[c.hasher.Span(exit.Span)])
	if exit.Kind == syntax.Return && len(exit.Children) == 1 {
		r[denseExitKind] = uint8(classCount) + uint8(exit.Children[0].Bare().Kind-syntax.Name)%24
	}
	for _, n := range body[:min(len(body), 8)] {
		r[denseBodyLogs] += flag(c.class(n) == logCall)
		r[denseBodyFrees] += flag(c.class(n) == freeCall || c.class(n) == releaseCall || c.class(n) == unlockCall)
	}
}

// limitKind classes what a test compares with: 0 for nothing, a small number, a named constant, or else by its kind.
func (c *context) limitKind(limit *node) uint8 {
	const firstNumber, lastNumber, named, other = 1, 4, 5, 6
	if limit == nil {
		return 0
	}
	if value, known := c.constants.Constant(limit); known {
		return min(firstNumber+small(int(value)+1), lastNumber)
	}
	if c.constants.IsFixed(limit) {
		return named
	}
	return other + uint8(limit.Bare().Kind)
}
