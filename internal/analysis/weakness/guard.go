package weakness

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// lift is a condition that an edit no longer asks: control goes on as if it had the forced outcome.
type lift struct {
	condition *node
	forced    bool
	// rejects is set when the other outcome gave up with an error.
	rejects bool
	// chooses is set when the condition picks one of two ways to do the work, and the second way is kept.
	chooses bool
	// repair, if set, is the code that the other outcome ran in order to go on safely.
	repair *node
	// call, if set, is the call in or before the condition that the edit keeps.
	call *node
}

// check is one test of a lifted condition, with the case that it used to keep out.
type check struct {
	lift
	test *flow.Step
	// bad is the relation that can now hold at resume, and others what the rest of the condition said with it.
	bad    *flow.Relation
	others []*flow.Relation
	resume *flow.Step
	// alone is set when bad was enough to be kept out, whatever the rest of the condition said.
	alone bool
}

// maxGuardTokens bounds what a guard may do: more than this is the function's work, and no error handling.
const maxGuardTokens = 100

func (j *Judge) removedGuard(n *node) *Finding {
	finding, judged := j.guards[n]
	if !judged {
		if j.guards == nil {
			j.guards = map[*node]*Finding{}
		}
		// The search must not go through the guard again, whichever edit asks.
		asked := j.edit
		deletion := edit.Deleting(n)
		j.edit = &deletion
		finding = j.withoutGuard(n)
		j.guards[n], j.edit = finding, asked
	}
	if finding == nil {
		return nil
	}
	return new(*finding)
}

func (j *Judge) withoutGuard(n *node) *Finding {
	body := n.Children[1]
	if body.Len() > maxGuardTokens {
		return nil
	}
	if finding := j.removedRetryLimit(n); finding != nil {
		return finding
	}
	if call := j.RelationOf(n.Children[0]).Left.Bare(); call.Kind == syntax.Call && j.isRejection(n) {
		if finding := j.withoutGrowth(call, j.After(n)); finding != nil {
			return finding
		}
	}
	l := lift{condition: n.Children[0], rejects: j.isRejection(n)}
	if !idiom.Leaves(j.Function, body) {
		l.repair = body
	}
	return j.lifted(l)
}

// removedExit handles the deletion of the jump that ends an error branch, which now falls through.
func (j *Judge) removedExit(exit *node) *Finding {
	guard, before := exit.Parent.Parent, exit.Sibling(-1)
	if guard.Kind != syntax.If || len(guard.Children) != 2 || exit.Sibling(1) != nil || before == nil ||
		callIn(before) == nil {
		return nil
	}
	call := callIn(before)
	if pointer := j.destroyed(call); pointer != nil {
		holding, valid := j.Holding(j.StepOf(call)), j.nonNull(pointer)
		if !j.Possible(holding, valid) {
			return nil
		}
		return j.usedAfterFree(j.After(guard), j.With(holding, valid), j.PathOf(pointer), DanglingPointer, "%s is gone",
			exit)
	}
	if len(exit.Parent.Children) > 2 || !j.Callee(call).Traits.Has(idiom.Logs) || mayNotReturn.In(call.Text) {
		return nil
	}
	return j.lifted(lift{condition: guard.Children[0], rejects: j.isRejection(guard)}).because("no longer leaves")
}

// mayNotReturn holds the words of messages that in some projects also end the program.
var mayNotReturn = idiom.NewVocabulary(`error fail`)

func (j *Judge) unwrapped(n, kept *node) *Finding {
	l := lift{condition: n.Children[0], forced: kept.Role == syntax.RoleBody}
	if len(n.Children) == 3 {
		lost := n.Children[1]
		if l.forced {
			lost = n.Children[2]
		}
		if lost.Len() > maxGuardTokens {
			return nil
		}
		l.rejects = j.givesUp(lost)
		l.chooses = !l.rejects && !l.forced
	}
	finding := j.lifted(l)
	// What follows a clamp ran in either case, so the condition never protected it.
	if finding != nil && len(n.Children) == 2 && finding.Token >= n.End && j.isClamp(n) {
		return nil
	}
	return finding
}

// isClamp reports whether all that an if statement does is to give one side of its comparison the value of the other.
func (j *Judge) isClamp(n *node) bool {
	body, r := n.Children[1].Statements(), j.RelationOf(n.Children[0])
	if len(body) != 1 || body[0].Kind != syntax.ExprStmt || len(body[0].Children) == 0 ||
		!body[0].Children[0].Is(syntax.Assign, "=") || r.Right == nil {
		return false
	}
	target, value := body[0].Children[0].Children[0], body[0].Children[0].Children[1]
	return j.Equal(target, r.Left) && j.Equal(value, r.Right) || j.Equal(target, r.Right) && j.Equal(value, r.Left)
}

// guardOf returns the if statement whose whole condition is a chain of || that holds n, or nil.
func guardOf(n *node) *node {
	for n = n.Outer(); n.Parent.Is(syntax.Binary, "||"); {
		n = n.Parent.Outer()
	}
	if n.Parent.Kind == syntax.If {
		return n.Parent
	}
	return nil
}

func (j *Judge) isRejection(guard *node) bool { return j.givesUp(guard.Children[1]) }

var successWords = idiom.NewVocabulary(`ok success true done`)

// givesUp reports whether a branch leaves with something other than plain success.
func (j *Judge) givesUp(branch *node) bool {
	if !idiom.Leaves(j.Function, branch) {
		return false
	}
	statements := branch.Statements()
	last := statements[len(statements)-1]
	if last.Kind != syntax.Return || len(last.Children) == 0 {
		return true
	}
	value := last.Children[0].Bare()
	return value.Kind != syntax.Name || !successWords.In(value.Text)
}

func (j *Judge) lifted(l lift) *Finding {
	resume := j.Target(l.condition, l.forced)
	if resume == nil || !j.canDrop(l) {
		return nil
	}
	return j.checksOf(check{lift: l, resume: resume, alone: true}, l.condition, !l.forced)
}

// canDrop reports whether a condition does nothing but ask, apart from a call that the edit keeps.
func (j *Judge) canDrop(l lift) bool {
	return l.call != nil || !j.has(l.condition, func(n *node) bool {
		return n.Kind == syntax.Assign || n.Kind == syntax.Update || n.Kind == syntax.Opaque && n.Len() > 6 ||
			n.Kind == syntax.Call && !j.Callee(n).Traits.Has(idiom.Pure|idiom.Authorises|idiom.Validates) ||
			n.Is(syntax.Unary, "&") && j.PathOf(n.Children[0]) != nil && j.PathOf(n.Children[0]).OnStack()
	})
}

// checksOf tries the rules on each test under n that helps to give it the outcome.
func (j *Judge) checksOf(c check, n *node, outcome bool) *Finding {
	n = n.Bare()
	if n.Is(syntax.Unary, "!") {
		return j.checksOf(c, n.Children[0], !outcome)
	}
	if n.IsLogical() {
		both := (n.Text == "&&") == outcome
		c.alone = c.alone && !both
		if finding := j.checksOf(c, n.Children[1], outcome); finding != nil {
			return finding
		}
		if both { // the left operand is among the facts at the right one, but not the reverse
			c.others = append(slices.Clip(c.others), j.relation(n.Children[1], outcome))
		}
		return j.checksOf(c, n.Children[0], outcome)
	}
	if c.test = j.StepOf(n); !j.Reachable(c.test) || c.test.Kind != flow.Test {
		return nil
	}
	if c.bad = j.Relation(flow.Edge{From: c.test}); !outcome {
		c.bad = c.bad.Negated()
	}
	finding := j.tryRules(c)
	if finding == nil || !j.Possible(j.Holding(c.test), c.bad) || !j.canHold(c.bad) {
		return nil
	}
	return finding.given(j.arises(c, finding.Rule))
}

// facts returns what holds where control resumes after a lifted check.
func (j *Judge) facts(c check) *flow.Facts {
	return j.With(j.With(j.Holding(c.test), c.bad), c.others...)
}

// narrowed returns the check with one more assumption, and whether that can hold.
func (j *Judge) narrowed(c check, r *flow.Relation) (check, bool) {
	possible := j.Possible(j.facts(c), r)
	c.others = append(slices.Clip(c.others), r)
	return c, possible
}

func (j *Judge) relation(n *node, outcome bool) *flow.Relation {
	if outcome {
		return j.RelationOf(n)
	}
	return j.RelationOf(n).Negated()
}

// tryRules tries the rules that a check's shape can suit, the more specific first.
func (j *Judge) tryRules(c check) (finding *Finding) {
	if c.repair != nil && !j.repairs(c) {
		return nil
	}
	subject := c.bad.Left.Bare()
	switch order := c.bad.Order; {
	case subject.Is(syntax.Call, "IS_ERR") || subject.Is(syntax.Call, "IS_ERR_OR_NULL"):
		finding = j.liftedNullCheck(c)
	case c.bad.IsZero():
		finding = first(c, j.liftedNullCheck, j.liftedZeroCheck, j.liftedZeroStep, j.liftedUnderflow, j.liftedLength)
	case order == flow.Equal:
		finding = first(c, j.liftedDepth, j.liftedUpperBound)
	case order != flow.Unequal:
		finding = first(c, j.liftedDepth, j.liftedOverflow, j.liftedZeroCheck, j.liftedUpperBound, j.liftedNegative,
			j.liftedZeroStep, j.liftedLength, j.liftedUnderflow, j.liftedCountLimit)
	case c.bad.Right != nil && c.rejects && c.alone:
		finding = j.liftedLength(c)
	}
	if finding != nil || !c.rejects {
		return finding
	}
	return first(c, j.liftedPermission, j.liftedPathCheck, j.liftedValidation, j.liftedErrorCheck)
}

// repairs reports whether the code under a check changes what was checked, or makes room for it.
func (j *Judge) repairs(c check) bool {
	return j.has(c.repair, func(n *node) bool {
		if n.Kind == syntax.Assign {
			path := j.PathOf(n)
			return path != nil && j.Mentions(c.test.Node, path)
		}
		return j.Callee(n).Traits.Has(idiom.Grows)
	})
}

// sides returns the larger and the smaller side of the bad relation. A nil side is zero.
func (c check) sides() (large, small *node) {
	if c.bad.Order&flow.Less != 0 {
		return c.bad.Right, c.bad.Left
	}
	return c.bad.Left, c.bad.Right
}

// asserts reports whether a step stops the program on some condition about path.
func (j *Judge) asserts(s *flow.Step, path *flow.Path) bool {
	if s.Node == nil {
		return false
	}
	call := callIn(s.Node.Statement())
	if call == nil {
		return false
	}
	traits := j.Callee(call).Traits
	checks := traits.Has(idiom.Asserts) || traits.Has(idiom.Validates) ||
		(syntax.IsUpper(call.Text) || j.Scope.IsMacro(call.Text)) && !traits.Has(idiom.Logs) && hidesCheck.In(call.Text)
	return checks && j.Mentions(call, path)
}

// hidesCheck holds the words of macros that test their argument and may leave.
var hidesCheck = idiom.NewVocabulary(
	`if on unless require ensure expect need fail return goto bail err error null nonnull`)

// askedAbout reports whether a step hands path to a function whose answer may be a check of it.
func (j *Judge) askedAbout(s *flow.Step, given func(arg *node) bool) bool {
	for _, n := range s.Nodes {
		if n.Kind != syntax.Call || n.IsWrapper() || j.Callee(n).Library != nil ||
			!slices.ContainsFunc(n.Args(), given) {
			continue
		}
		if s.Kind == flow.Test {
			return true
		}
		if len(s.Defs) > 0 && len(s.Next) == 1 && s.Next[0].Kind == flow.Test &&
			j.Mentions(s.Next[0].Node, s.Defs[len(s.Defs)-1].Path) {
			return true
		}
	}
	return false
}
