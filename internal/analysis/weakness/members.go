package weakness

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// isReliedOn reports whether other functions take a field's first value as it is: they test it, or free it.
func (j *Judge) isReliedOn(field string) bool {
	use := j.Scope.FieldUse(field)
	return use.Frees > 0 && use.Checkers > 0 || use.Checkers > 1
}

// isGivenUnset reports whether an expression is a parameter for which some caller passes memory that has no value yet.
func (j *Judge) isGivenUnset(n *node) bool {
	path := j.PathOf(n)
	return j.own != nil && path.IsParam() && j.own.GetsUnset.Has(j.place(path.Variable))
}

// isHandedToACall reports whether a call other than one, or a store of the whole, may fill an object.
func (j *Judge) isHandedToACall(object *flow.Path, except *node) bool {
	return j.has(j.Body, func(n *node) bool {
		return n != except && n.Kind == syntax.Call &&
			!j.Callee(n).Traits.Has(idiom.Frees|idiom.Releases|idiom.Logs|idiom.Asserts) && !n.IsWrapper() &&
			slices.ContainsFunc(n.Args(), func(arg *node) bool { return j.PathOf(arg) == object }) ||
			n.Is(syntax.Unary, "*") && j.PathOf(n.Children[0]) == object && flow.IsWritten(n)
	})
}

// removedDefault handles the deletion of "*out = 0" or "out->field = 0", where a caller's variable then stays unset.
func (j *Judge) removedDefault(assignment *node) *Finding {
	target, path := assignment.Children[0], j.PathOf(assignment)
	if target.Kind != syntax.Arrow && !target.Is(syntax.Unary, "*") || !j.isGivenUnset(target.Children[0]) ||
		fillerWords.In(path.Name) || j.isOnlyWork(assignment) ||
		target.Kind == syntax.Arrow &&
			(!j.isReliedOn(path.Name) && !setUpWords.In(j.Name) || j.isHandedToACall(path.Parent, nil)) {
		return nil
	}
	uses := func(s *flow.Step) bool {
		return slices.ContainsFunc(s.Nodes, func(n *node) bool {
			return j.PathOf(n) == path || j.PathOf(n) == path.Parent && !j.isBase(n) &&
				n.Outer().Parent.Kind == syntax.Call
		})
	}
	if !j.EveryRoute(j.StepOf(assignment), func(edge flow.Edge) flow.Verdict {
		if edge.From == j.Entry {
			return flow.Settled
		} else if uses(edge.From) {
			return flow.Failed
		}
		return flow.Open
	}) {
		return nil
	}
	isVoid := j.returnsNothing()
	return j.seekAfter(assignment, func(s *flow.Step) (*Finding, bool) {
		if def := s.DefOf(path); def != nil && def.Kind == flow.Modified && def.Path == path {
			return found(Uninitialised, []int{457}, def.Node,
				"%s builds on a value that the caller never set: %s is gone.", def.Node, assignment), false
		}
		// Only a function that cannot fail promises its output on every way out.
		if s == j.Exit && (isVoid || j.own.Does.Has(syntax.ReturnsSame)) {
			return found(Uninitialised, []int{457, 908}, assignment,
				"The caller goes on with %s never set: %s is gone.", target, assignment), false
		}
		return nil, !uses(s)
	})
}

// escapeOf returns where a new object is returned or stored for good, unless some call may have filled it by then.
func (j *Judge) escapeOf(cause *node, object *flow.Path) (escape *node) {
	if object.Parent != nil || !object.OnStack() || j.isHandedToACall(object, cause) {
		return nil
	}
	own := j.StepOf(cause)
	j.seek(own, nil, func(s *flow.Step) (*Finding, bool) {
		if kept := j.keeps(s, object); kept != nil && s != own &&
			j.Possible(j.Holding(s), j.nonNull(object.Variable.Node)) {
			escape = kept
			return &Finding{}, false
		}
		return nil, s == own || s.DefOf(object) == nil
	})
	return escape
}

// mentionsField reports whether the function names a field anywhere but in one node.
func (j *Judge) mentionsField(name string, except *node) bool {
	return j.has(j.Body, func(n *node) bool {
		return n != except && (n.Kind == syntax.Arrow || n.Kind == syntax.Dot) && n.Text == name
	})
}

// leavesUnset handles a new structure that cleared no longer fills with zeros, and that goes out with pointers never
// set.
func (j *Judge) leavesUnset(pointer, cleared *node) *Finding {
	const enough = 2 // the caller may set one itself
	object := j.PathOf(pointer)
	var unset []string
	for member := range j.typeOf(object).element().firstMembers() {
		if len(unset) == enough {
			break
		}
		if member.Pointers > 0 && !member.Array && j.isReliedOn(member.Name) && !j.mentionsField(member.Name, nil) {
			unset = append(unset, member.Name)
		}
	}
	if len(unset) < enough {
		return nil
	}
	escape := j.escapeOf(cleared, object)
	if escape == nil {
		return nil
	}
	return found(Uninitialised, []int{908, 457}, escape,
		"%s hands on an object whose `"+strings.Join(unset, "` and `")+
			"` are never set, and other functions test or free them: %s no longer clears it.", escape, cleared)
}

var (
	// requestWords name the members that the receiver of a request reads, whether or not the sender has a use for them.
	requestWords = idiom.NewVocabulary(`flags`)
	// standardRequests lists such members for the standard structures.
	standardRequests = map[string][]string{
		"struct sigaction": {"sa_flags"}, "struct addrinfo": {"ai_protocol", "ai_flags"},
		"struct msghdr":       {"msg_control", "msg_name"},
		"struct sockaddr_in6": {"sin6_scope_id"}, "struct sockaddr_nl": {"nl_groups"},
	}
)

// passedPartlySet handles a local structure that is given to a call with only some members written.
func (j *Judge) passedPartlySet(object *node, written []*flow.Path, cleared *node) *Finding {
	address, t := object.Outer().Parent, j.typeOf(j.PathOf(object))
	if !address.Is(syntax.Unary, "&") || len(written) == 0 || t.isArray || t.pointers > 0 {
		return nil
	}
	call := address.Outer().Parent
	callee := j.Callee(call)
	if call.Kind != syntax.Call || callee.Library != nil || callee.Sets != 0 ||
		callee.Traits.Has(idiom.Pure|idiom.Logs) || initialWords.In(call.Text) {
		return nil
	}
	needed := slices.Clone(standardRequests[t.name])
	for member := range t.firstMembers() {
		if strings.Contains(strings.ToLower(call.Text), "ioctl") && requestWords.In(member.Name) &&
			!idiom.IsLength(member.Name) ||
			callee.Touches.Has(slices.Index(call.Args(), address.Outer())) && member.Pointers > 0 &&
				j.isReliedOn(member.Name) {
			needed = append(needed, member.Name)
		}
	}
	for _, name := range needed {
		// One that the function reads later is an answer.
		if !j.mentionsField(name, nil) && (t.structure() == "" || len(needed) > 1 || requestWords.In(name)) {
			return found(Uninitialised, []int{908, 457}, call,
				"%s is given a structure whose `"+name+"` is never set: %s no longer clears it.", call, cleared)
		}
	}
	return nil
}

var initialWords = idiom.NewVocabulary(`init initialize initialise setup fill prepare reset get parse read load`)

var fillerWords = idiom.NewVocabulary(`pad padding reserved unused revents zero spare rsvd dummy`)

// removedFieldValue handles the deletion of the only store to a member of a new structure that other code then reads.
func (j *Judge) removedFieldValue(assignment *node) *Finding {
	field, member := j.PathOf(assignment), assignment.Children[0]
	if field == nil || member.Kind != syntax.Arrow && member.Kind != syntax.Dot ||
		j.localVariable(member.Children[0]) == nil || fillerWords.In(field.Name) {
		return nil
	}
	object, own := field.Parent, j.StepOf(assignment)
	if member.Kind == syntax.Arrow {
		source := j.allocation(j.bufferOf(member.Children[0]))
		if source == nil || !strings.HasSuffix(source.Text, "malloc") || !j.isReliedOn(field.Name) ||
			j.mentionsField(field.Name, member) {
			return nil
		}
		if escape := j.escapeOf(assignment, object); escape != nil {
			return found(Uninitialised, []int{908, 457}, escape,
				"%s hands on an object in which %s is never set, and other functions test it.", escape, member)
		}
		return nil
	}
	if len(object.Variable.Node.Children) > 0 || j.typeOf(object).isArray ||
		strings.HasPrefix(j.typeOf(object).name, "union") || !j.isOnlyFilledByMembers(own, object) {
		return nil
	}
	// A zero may be no more than a default for what the call sets.
	value, isConstant := j.Constant(assignment.Children[1])
	if isConstant && value == 0 || j.mentionsField(field.Name, member) {
		return nil
	}
	return j.seekAfter(assignment, func(s *flow.Step) (*Finding, bool) {
		def := s.DefOf(object)
		if def == nil {
			return nil, true
		}
		call := def.Node.Outer().Parent
		if callee := j.Callee(call); !def.Node.Is(syntax.Unary, "&") || call.Kind != syntax.Call ||
			callee.Library.Role(call, def.Node.Outer()) == 'w' || callee.Sets != 0 {
			return nil, false
		}
		return found(Uninitialised, []int{457, 908}, call,
			"%s is given a structure in which %s is never set: %s is gone.", call, member, assignment), false
	})
}

// isOnlyFilledByMembers reports whether, on every route to a step, nothing has written a local structure as a whole.
func (j *Judge) isOnlyFilledByMembers(at *flow.Step, object *flow.Path) bool {
	return j.EveryRoute(at, func(edge flow.Edge) flow.Verdict {
		switch def := edge.From.DefOf(object); {
		case def == nil:
			return flow.Open
		case def.Kind == flow.Declared:
			return flow.Settled
		}
		return flow.Failed
	})
}
