package weakness

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// ignoredResult handles a guard that goes while the call that it checked stays, perhaps with the assignment of its
// result.
func (j *Judge) ignoredResult(guard, call *node) *Finding {
	if !j.isRejection(guard) || guard.Children[1].Len() > maxGuardTokens || !j.Reachable(j.StepOf(call)) {
		return nil
	}
	if call.Kind == syntax.Assign {
		return j.lifted(lift{condition: guard.Children[0], rejects: true, call: call.Children[1].Bare()})
	}
	// If the variable that took the result is read again, the edit changes more than the check.
	if result := call.Outer().Parent; isStore(result) {
		variable := j.PathOf(result)
		if variable == nil || !variable.OnStack() ||
			j.readsUnset(j.After(guard), nil, variable, func(*node) *Finding { return &Finding{} }) != nil {
			return nil
		}
	}
	return j.lifted(lift{condition: guard.Children[0], rejects: true, call: call})
}

// dropsPrivilege holds the calls after whose failure a program must not go on.
var dropsPrivilege = idiom.NewVocabulary(
	`setuid seteuid setreuid setresuid setgid setegid setregid setresgid setgroups chroot`)

func (j *Judge) liftedErrorCheck(c check) *Finding {
	call := j.testedCall(c.bad)
	if call == nil || !c.alone || j.scalar(c.bad.Left).Float || c.bad.Left.Bare() == call && c.call != call ||
		c.bad.Order == flow.Equal && !c.bad.IsZero() && c.bad.Value != -1 {
		return nil
	}
	if dropsPrivilege[call.Text] {
		return j.seek(c.resume, j.facts(c), func(s *flow.Step) (*Finding, bool) {
			if action := j.action(s); action != nil && !dropsPrivilege[action.Text] {
				return found(ErrorCheck, []int{252}, action,
					"%s still runs with privileges if %s fails: the check is gone.", action, call), false
			}
			return nil, true
		})
	}
	for _, arg := range call.Args() {
		if arg = arg.Bare(); !arg.Is(syntax.Unary, "&") && !j.fillsArray(call, arg) {
			continue
		}
		if arg.Kind == syntax.Unary {
			arg = arg.Children[0]
		}
		output := j.localVariable(arg)
		if output == nil || !j.isUnset(j.StepOf(call), output) || j.usesOnFailure(c, output) {
			continue
		}
		if finding := j.readsUnset(c.resume, j.facts(c), output, func(read *node) *Finding {
			// what is left of the check may catch the failure too
			if c.test.Node.Statement().Children[0].Contains(read.Span) {
				return nil
			}
			cwe := []int{252, 457}
			if call.Text == "copy_from_user" { // it fills what it could not read with zeros
				cwe = cwe[:1]
			}
			return found(ErrorCheck, cwe, read, "%s is read although %s may have failed to set it: the check is gone.",
				read, call)
		}); finding != nil && j.mayNotWrite(call, arg) {
			return finding
		}
	}
	return nil
}

// fillsArray reports whether a call that can fail is given an array to fill.
func (j *Judge) fillsArray(call, arg *node) bool {
	if library := j.Callee(call).Library; library != nil {
		return (rawCopies[call.Text] || call.Text == "fgets") && library.Role(call, arg.Outer()) == 'w'
	}
	return arg.Kind == syntax.Name && j.bufferOf(arg).isArray
}

// mayNotWrite reports whether a callee can return without having stored through an argument.
func (j *Judge) mayNotWrite(call, output *node) bool {
	return (j.Callee(call).Skips &^ j.Callee(call).Sets).Has(slices.IndexFunc(call.Args(), func(arg *node) bool {
		return arg.Contains(output.Span)
	}))
}

// usesOnFailure reports whether the branch that was taken for an error reads the output, which shows that it is set
// anyway.
func (j *Judge) usesOnFailure(c check, output *flow.Path) bool {
	guard := c.test.Node.Statement()
	if guard.Kind != syntax.If {
		return true
	}
	branch := guard.Children[1]
	if c.forced {
		branch = guard.Children[len(guard.Children)-1]
	}
	return slices.ContainsFunc(j.Subtree(branch), func(n *node) bool {
		return n.Kind == syntax.Name && j.PathOf(n) == output
	})
}

var destructiveWords = idiom.NewVocabulary(`delete create`)

// action returns a call or a store of a step that has an effect beyond the function, or nil.
func (j *Judge) action(s *flow.Step) *node {
	const harmless = idiom.Pure | idiom.Logs | idiom.Locks | idiom.Unlocks | idiom.Frees | idiom.Releases |
		idiom.Allocates |
		idiom.Asserts | idiom.Validates | idiom.NoReturn
	for _, n := range s.Nodes {
		if n.Kind != syntax.Call || n.IsWrapper() || n.Outer().Parent.Kind == syntax.Call || syntax.IsUpper(n.Text) {
			continue
		}
		if !j.Callee(n).Traits.Has(harmless) && n.Text != "memset" && n.Text != "copy_from_user" ||
			destructiveWords.In(n.Text) {
			return n
		}
	}
	for _, def := range s.Defs {
		if def.Kind != flow.Escaped && !def.Path.OnStack() {
			return def.Node
		}
	}
	return nil
}
