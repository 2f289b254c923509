package graft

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

// describe fills the columns about the function, the edit, its place and the code that it loses.
func (s *survey) describe(c *candidate, templateFixes int, r *row) {
	e, n := &c.edit, c.edit.Node
	lost := lostSpan(e)
	r[colTokens], r[colStatements], r[colGuards] = scaled(len(s.Tokens)), scaled(s.total), scaled(s.guards)
	r[colParams] = small(len(s.Nodes[0].Children) - 1)
	r[colReturnsVoid] = flag(s.Returns.Len() > 0 && s.Tokens[s.Returns.End-1].Text == "void")

	r[colKind], r[colNodeKind], r[colParentKind] = uint8(e.Kind), uint8(n.Kind), uint8(n.Outer().Parent.Kind)
	r[colOperator] = small(slices.Index(operators, n.Text) + 1)
	if e.Kept != nil {
		r[colKeptKind], r[colKeptPlace] = uint8(e.Kept.Kind), small(slices.Index(n.Children, e.Kept)+1)
	}
	r[colStatementsRemoved], r[colLostTokens], r[colNodeTokens] = small(len(e.Removed)), scaled(lost.Len()),
		scaled(n.Len())
	r[colRepeats], r[colTemplateFixes] = small(len(e.Also)), scaled(templateFixes)
	ops, tokens := 0, 0
	for _, op := range c.script {
		if !n.Contains(op.At) && !lost.Contains(op.At) {
			ops, tokens = ops+1, tokens+op.At.Len()
		}
	}
	r[colTidyOps], r[colTidyTokens] = small(ops), scaled(tokens)

	statement := n.Statement()
	if cond := statement.Child(syntax.RoleCond); cond != nil && cond.Contains(n.Span) {
		r[colInCondition] = 1
	}
	s.describePlace(e, statement, lost, r)
	s.describeNames(clipped(lost), r)
	s.describeOperators(clipped(lost), r)
	if statement.Kind == syntax.If {
		s.describeTest(e, statement, r)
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

func (s *survey) describePlace(e *edit.Edit, statement *node, lost syntax.Span, r *row) {
	facts, last := s.statements[statement.ID], lastOf(e, statement)
	previous, next := sibling(statement, -1), sibling(last, 1)
	r[colClass], r[colLastClass] = uint8(facts.class), uint8(s.class(last))
	r[colPreviousClass], r[colNextClass], r[colOwnerClass] = uint8(s.class(previous)), uint8(s.class(next)),
		uint8(s.class(owner(statement)))
	r[colPlace] = small(32 * lost.First / len(s.Tokens))
	r[colOrder], r[colOrderFromEnd] = scaled(int(facts.order)), scaled(s.total-int(facts.order))
	r[colIndex], r[colIndexFromEnd] = scaled(int(facts.index)),
		scaled(len(statement.Parent.Children)-int(s.statements[last.ID].index))
	r[colDepth], r[colLoops], r[colAfterLabel] = facts.depth, facts.loops, flag(facts.afterLabel)
	r[colBlockLeaves] = flag(statement.Parent != s.Body && idiom.Leaves(s.Function, statement.Parent))
	r[colOfClass], r[colOfClassFromEnd] = scaled(int(facts.ofClass)),
		scaled(s.classCount[facts.class]-int(facts.ofClass))
	r[colGuardsBefore], r[colGuardsAfter] = scaled(int(facts.guardsBefore)), scaled(s.guards-int(facts.guardsBefore))
	r[colCopies], r[colShapes] = scaled(s.copies[s.hasher.Span(statement.Span)]),
		scaled(s.shapes[s.shape(statement.Span)])
	for i, beside := range []*node{previous, next} {
		if beside != nil && s.shape(beside.Span) == s.shape(statement.Span) {
			r[colSameShapeBeside] += 1 << i
		}
	}
	if statement.Kind == syntax.If && e.Kind == edit.DeleteStatements {
		lost = statement.Children[0].Span
	}
	r[colSharedBefore], r[colSharedAfter] = small(s.shared(lost, previous)), small(s.shared(lost, next))
	r[colSharedTwoAfter] = small(s.shared(lost, sibling(last, 2)))
	if outer := owner(statement); outer != nil && outer.Child(syntax.RoleCond) != nil {
		r[colSharedOwner] = small(s.shared(lost, outer.Child(syntax.RoleCond)))
	}
	if previous != nil && previous.Kind == syntax.ExprStmt && len(previous.Children) == 1 &&
		previous.Children[0].Kind == syntax.Assign {
		r[colDefinedBefore] = small(1 + s.shared(lost, previous.Children[0].Children[0]))
	}
}

func (s *survey) describeNames(lost syntax.Span, r *row) {
	rarest, commonest, subject := math.MaxInt32, 0, -1
	for i := lost.First; i < lost.End; i++ {
		t := &s.Tokens[i]
		if t.Kind != syntax.TokenName || t.Text == "NULL" {
			continue
		}
		m := s.mentions[i]
		name := s.names[m.name]
		r[colNames]++
		r[colNamesOnlyHere] += flag(name.count == 1)
		r[colNamesFirstHere] += flag(m.earlier == 0 ||
			m.earlier == 1 && (name.role == localName || name.role == paramName))
		r[colNamesLastHere] += flag(m.earlier == name.count-1)
		rarest, commonest = min(rarest, int(name.count)), max(commonest, int(name.count))
		switch {
		case name.role == calleeName:
			if r[colCalleeCount] == 0 {
				r[colCalleeCount] = scaled(int(name.count))
			}
		case subject < 0 || subject == i-2 && name.role == fieldName:
			subject = i
		}
		if name.role != calleeName && r[colNames] <= 6 {
			r[colLengthNames] += flag(idiom.IsLength(t.Text) || idiom.IsCount(t.Text))
			r[colLimitNames] += flag(idiom.IsCapacity(t.Text))
		}
	}
	r[colRarestCount], r[colCommonestCount] = scaled(min(rarest, commonest)), scaled(commonest)
	if subject >= 0 {
		m := s.mentions[subject]
		r[colSubjectRole] = uint8(s.names[m.name].role) + 1
		r[colSubjectBefore], r[colSubjectAfter] = scaled(int(m.earlier)), scaled(int(s.names[m.name].count-m.earlier))
	}
}

func (s *survey) describeOperators(lost syntax.Span, r *row) {
	for i := lost.First; i < lost.End; i++ {
		switch t := &s.Tokens[i]; t.Text {
		case "<", "<=", ">", ">=":
			r[colOrderings]++
		case "==", "!=", "!":
			r[colEqualities]++
		case "&&", "||":
			r[colLogicals]++
		case "+", "-", "*", "/", "<<", ">>":
			r[colArithmetic]++
		case "->", ".":
			r[colArrows]++
		case "[":
			r[colIndexes]++
		case "sizeof":
			r[colSizeofs]++
		case "=":
			r[colAssignments]++
		default:
			r[colStrings] += flag(t.Kind == syntax.TokenString)
			r[colNumbers] += flag(t.Kind == syntax.TokenNumber && t.Text != "0")
			if t.Kind == syntax.TokenName && i+1 < len(s.Tokens) && s.Tokens[i+1].Text == "(" {
				r[colCalls]++
				if r[colTraits] == 0 {
					r[colTraits] = uint8(bits.Len32(uint32(idiom.Of(t.Text).Traits)))
				}
			}
		}
	}
}

func (s *survey) describeTest(e *edit.Edit, statement *node, r *row) {
	test := statement.Children[0].Bare()
	if e.Kind == edit.KeepOperand && e.Node.IsLogical() {
		test = e.Node.Children[flag(e.Kept == e.Node.Children[0])].Bare()
	}
	for test.IsLogical() {
		test = test.Children[0].Bare()
	}
	relation := s.RelationOf(test)
	r[colOrderTested], r[colTestedKind] = uint8(relation.Order), uint8(relation.Left.Bare().Kind)
	switch {
	case relation.Right == nil:
	case relation.IsConstant:
		r[colLimitKind] = 1 + min(small(int(relation.Value)+1), 3)
	case s.IsFixed(relation.Right):
		r[colLimitKind] = 5
	default:
		r[colLimitKind] = 6 + uint8(relation.Right.Bare().Kind)
	}
	body := statement.Children[1].Statements()
	r[colBodyStatements] = scaled(len(body))
	if len(body) == 0 {
		return
	}
	exit := body[len(body)-1]
	r[colExitKind], r[colExitCopies] = uint8(s.class(exit)), scaled(s.copies[s.hasher.Span(exit.Span)])
	if exit.Kind == syntax.Return && len(exit.Children) == 1 {
		r[colExitKind] = uint8(classCount) + uint8(exit.Children[0].Bare().Kind-syntax.Name)%24
	}
	for _, n := range body[:min(len(body), 8)] {
		r[colBodyLogs] += flag(s.class(n) == logCall)
		r[colBodyFrees] += flag(s.class(n) == freeCall || s.class(n) == releaseCall || s.class(n) == unlockCall)
	}
}
