package weakness

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// chance is what speaks for a bad case arising in the program.
type chance uint8

const (
	never    chance = iota // the tree shows nothing that leads to it
	presumed               // only the code that handles it
	reported               // a function that has a way to report it, for causes that are out of sight
	shown                  // a call that can fail, a caller, or an input
)

// given returns the finding as the chance of its bad case leaves it. f may be nil.
func (f *Finding) given(c chance) *Finding {
	if f == nil || c == never {
		return nil
	}
	f.Presumed, f.indirect = f.Presumed || c == presumed, f.indirect || c == reported
	return f
}

// isTrial reports whether the function is part of a test or an example, which gets only the inputs that it gives
// itself.
func (j *Judge) isTrial() bool { return j.own != nil && j.own.Does.Has(syntax.IsTest) }

func (j *Judge) place(parameter *syntax.Variable) int { return int(parameter.Node.ID) - 1 }

// getsAny reports whether a parameter may be given something other than the program's own constants.
func (j *Judge) getsAny(parameter *syntax.Variable) bool {
	return j.own == nil || j.place(parameter) >= syntax.MaxParams || j.own.GetsAny.Has(j.place(parameter))
}

// varies reports whether an expression depends on more than constants, those that the callers pass included.
func (j *Judge) varies(n *node) bool {
	return n != nil && j.has(n, func(m *node) bool {
		if m.Kind != syntax.Name || j.IsFixed(m) || m.Parent.Is(syntax.Call, "strlen") && m.Parent.Children[0] == m {
			return false
		}
		if source := j.Source(m); source.Is(syntax.Call, "strlen") && len(source.Children) == 2 {
			m = source.Children[1]
		}
		path := j.PathOf(m)
		if !path.IsParam() || j.getsAny(path.Variable) || j.StepOf(m) == nil {
			return true
		}
		defs, _ := j.Reaching(j.StepOf(m), path)
		return len(defs) > 0
	})
}

// arises says whether the case that a check kept out can come about.
func (j *Judge) arises(c check, rule Rule) chance {
	switch subject := c.bad.Left.Bare(); {
	case isAssertion(c.test.Node.Statement()) || j.cannotFail(c.bad):
		return never
	case rule == Null && subject.Kind == syntax.Call:
		return j.nullChance(c.test, subject.Children[1], true, 0)
	case rule == Null && c.repair != nil && j.Scope.HasProgram() && j.PathOf(subject) != nil &&
		!j.PathOf(subject).OnStack():
		return shown // it is made on first use
	case rule == ZeroDivisor && j.Scope.HasProgram() && j.Scope.Program.Bytes() >= syntax.TellingBytes &&
		j.PathOf(subject) != nil && j.PathOf(subject).Parent != nil:
		if j.Source(subject) == nil { // a structure starts as zeros, which says nothing of when its users see it
			return never
		}
		fallthrough
	case rule == Null || rule == ZeroDivisor:
		return j.nullChance(c.test, subject, false, 0)
	case rule == ErrorCheck:
		return j.failureChance(c.bad)
	case !j.Scope.HasProgram():
		return shown
	case j.isTrial() || !j.varies(c.bad.Left) && !j.varies(c.bad.Right):
		return never
	case c.test.Node.Statement().Kind.IsLoop() || c.repair != nil && j.makesRoom(c.repair) ||
		j.isFromOutside(c.bad.Left) || j.isFromOutside(c.bad.Right):
		return shown
	case (rule == Overflow || rule == Conversion) && !j.isGiven(c.bad.Left) && !j.isGiven(c.bad.Right):
		return never // what the program has counted itself is held in memory, and so is far from any type's limit
	}
	return presumed
}

func (j *Judge) makesRoom(repair *node) bool {
	return j.has(repair, func(n *node) bool { return j.Callee(n).Traits.Has(idiom.Grows | idiom.Allocates) })
}

// isGiven reports whether a value depends on a number that is a parameter, or a call's result.
func (j *Judge) isGiven(value *node) bool {
	return value != nil && j.has(value, func(n *node) bool {
		v := j.Variable(n.Text)
		if n.Kind != syntax.Name || v == nil || v.Pointers > 0 {
			return false
		}
		source := j.Source(n)
		return v.IsParam() || source != nil && source.Kind == syntax.Call
	})
}

// isFromOutside reports whether a value is a count of arguments, or the result of a standard function that reads or
// measures.
func (j *Judge) isFromOutside(value *node) bool {
	return value != nil && j.has(value, func(n *node) bool {
		if n.Kind == syntax.Name && !j.IsFixed(n) && n.Text != "argc" {
			if n = j.Source(n); n == nil {
				return false
			}
		}
		library := j.Callee(n).Library
		return n.Text == "argc" || isByteSwap(n) || library != nil && !strings.Contains(library.Roles, "f")
	})
}

// isAssertion reports whether a guard only says that its case cannot happen.
func isAssertion(guard *node) bool {
	if guard.Kind != syntax.If {
		return false
	}
	return slices.ContainsFunc(guard.Children[1].Statements(), func(statement *node) bool {
		call := callIn(statement)
		return call != nil && (impossibleWords.In(call.Text) && len(call.Children) <= 2 ||
			call.Text == "abort" && len(guard.Children[1].Statements()) == 1)
	}) || strings.HasPrefix(guard.Children[0].Text, "WARN_ON")
}

var impossibleWords = idiom.NewVocabulary(`bug assert unreachable`)

// testedCall returns the call whose result a relation is about, or nil.
func (j *Judge) testedCall(r *flow.Relation) *node {
	call := r.Left.Bare()
	if call.Kind != syntax.Call {
		call = j.Source(call)
	}
	if call == nil || call.Kind != syntax.Call {
		return nil
	}
	return call
}

// failureChance says how sure it is that the failure which a relation stands for can happen.
func (j *Judge) failureChance(r *flow.Relation) chance {
	call := j.testedCall(r)
	if call == nil {
		return shown
	}
	callee := j.Callee(call)
	if isOwn := callee.Defined || callee.Does.Has(syntax.IsMacro) || call.Children[0].Kind != syntax.Name; isOwn &&
		!callee.Traits.Has(idiom.Allocates) {
		return reported
	}
	return shown
}

// cannotFail reports whether a relation is about a result that its function never gives.
func (j *Judge) cannotFail(r *flow.Relation) bool {
	call := j.testedCall(r)
	if call == nil || !r.IsConstant {
		return false
	}
	callee := j.Callee(call)
	return callee.Does.Has(syntax.ReturnsSame) && !r.Allows(int64(callee.Result)) ||
		printsToBuffer(callee) && !r.Allows(1) && r.Value <= 0
}

// nullChance says whether a value can be null or zero at a step, or else an error pointer.
func (j *Judge) nullChance(at *flow.Step, value *node, isError bool, copies int) chance {
	const maxCopies = 3
	value = value.Bare()
	path := j.PathOf(value)
	switch callee := j.Callee(value); {
	case value.Is(syntax.Assign, "="):
		return j.nullChance(at, value.Children[1], isError, copies)
	case j.IsFixed(value):
		return shown
	case value.Kind == syntax.Ternary && len(value.Children) == 3 && copies <= maxCopies:
		of := func(arm *node) chance { return j.nullChance(j.StepOf(arm.Bare()), arm, isError, copies+1) }
		return max(of(value.Children[1]), of(value.Children[2]))
	case value.Kind == syntax.Call && callee.Defined && !isError &&
		j.typeOf(j.PathOf(value.Outer().Parent)).scalar().Bits == 0:
		if !callee.Does.Has(syntax.ReturnsNull) {
			return never
		}
		if callee.Traits.Has(idiom.Allocates) {
			return shown
		}
		return reported
	// they fail only for a year that no int holds
	case value.Is(syntax.Call, "gmtime") || value.Is(syntax.Call, "localtime"):
		return never
	case value.Kind == syntax.Call && (callee.Library != nil || !callee.Traits.Has(idiom.Pure)):
		return shown
	case path == nil || at == nil || copies > maxCopies:
		return presumed
	}
	defs, fromEntry := j.Reaching(at, path)
	best := never
	for _, def := range defs {
		switch {
		case def.Path != path:
			fromEntry = true
		case def.Kind == flow.Assigned:
			best = max(best, j.nullChance(j.StepOf(def.Node), def.Value, isError, copies+1))
		case def.Kind == flow.Escaped && !j.isTrial() || def.Kind == flow.Modified && j.scalar(value).Bits > 0:
			best = max(best, presumed)
		}
	}
	if fromEntry {
		best = max(best, j.entryChance(path, isError))
	}
	return best
}

// linkWords name the fields that are null where a list or a tree ends.
var linkWords = idiom.NewVocabulary(`next prev previous left right child children head tail first last sibling`)

// leadsToOtherType reports whether a field named next points to another kind of structure than its own, and so is no
// link of a list.
func (j *Judge) leadsToOtherType(field *flow.Path) bool {
	own, next := j.typeOf(field.Parent).members, j.typeOf(field).members
	return strings.EqualFold(field.Name, "next") && own != "" && next != "" && own != next
}

// entryChance says whether the rest of the program can hand the function a place that holds null or zero.
func (j *Judge) entryChance(path *flow.Path, isError bool) chance {
	v := path.Variable
	switch {
	case !j.Scope.HasProgram():
		return presumed
	case path.IsParam():
		if j.own != nil && j.own.GetsNull.Has(j.place(v)) && !isError {
			return shown
		}
		if j.own != nil && (j.own.Does.Has(syntax.IsPublic) || j.typeOf(path).scalar().Bits > 0 && j.getsAny(v)) {
			return presumed
		}
	case j.Scope.Program.Bytes() < syntax.TellingBytes:
		return presumed
	case path.Kind == syntax.Arrow || path.Kind == syntax.Dot:
		words := idiom.Words(path.Name)
		if len(words) > 0 && linkWords[words[len(words)-1]] && !j.isTrial() && !j.leadsToOtherType(path) {
			return shown
		}
		if use := j.Scope.FieldUse(path.Name); use.Cleared && use.Checkers > 1 && !j.isTrial() {
			return presumed
		}
	case path.Kind == syntax.Index && !j.isTrial():
		return presumed
	}
	return never
}

func printsToBuffer(callee *idiom.Callee) bool {
	return callee.Library != nil && strings.HasSuffix(callee.Library.Base, "printf") && callee.Library.Roles[0] == 'w'
}
