package weakness

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// droppedTerminatorRoom handles malloc(len + 1) and read(fd, buf, sizeof buf - 1) that lose their 1.
func (j *Judge) droppedTerminatorRoom(n *node) *Finding {
	call, length := n.Outer().Parent, n.Children[0]
	if n.Text == "+" && call.Is(syntax.Binary, "*") {
		call = call.Outer().Parent
	}
	if n.Text == "+" && isStore(call) {
		call = j.allocationSizedBy(call, n)
	}
	if call == nil || call.Kind != syntax.Call {
		return nil
	}
	result := call.Outer().Parent
	stored := isStore(result)
	var target, end *node
	switch library := j.Callee(call).Library; {
	case n.Text == "+" && stored && j.Callee(call).Traits.Has(idiom.Allocates) && allocatorWords.In(call.Text):
		target, end = result, length
	case n.Text == "-" && stored && library.Arg(call, "n") == n.Outer() && library.Arg(call, "f") == nil &&
		library.Arg(call, "w") != nil &&
		j.measures(length, j.bufferOf(library.Arg(call, "w"))):
		target, end = library.Arg(call, "w"), result
	default:
		return nil
	}
	path := j.PathOf(target)
	if path == nil {
		return nil
	}
	return j.seekAfter(call, func(s *flow.Step) (*Finding, bool) {
		for _, a := range j.accesses(s) {
			if !a.writes || j.PathOf(a.buffer) != path {
				continue
			}
			if a.offset != nil && j.Equal(a.offset, end) || a.size != nil && n.Text == "+" && j.Equal(a.size, n) &&
				a.node.Text != "snprintf" ||
				j.copiesLongString(a, end) {
				return found(Terminator, []int{193, 787}, a.node,
					"%s writes one past the end: %s has lost its room for the terminator.", a.node, n), false
			}
		}
		return nil, s.DefOf(path) == nil && !slices.ContainsFunc(s.Defs, func(def flow.Def) bool {
			return j.Mentions(end, def.Path)
		})
	})
}

// allocationSizedBy returns the allocation whose size is the variable that a store gave a value, or nil.
func (j *Judge) allocationSizedBy(store, value *node) *node {
	nodes := j.within(j.Body)
	at := slices.IndexFunc(nodes, func(n *node) bool {
		return j.Callee(n).Traits.Has(idiom.Allocates) && len(n.Children) > 1 && j.Equal(n.Children[1], store) &&
			j.Source(n.Children[1]) == value
	})
	if at < 0 {
		return nil
	}
	return nodes[at]
}

var allocatorWords = idiom.NewVocabulary(
	`malloc calloc realloc alloc kmalloc kzalloc kvmalloc vmalloc xmalloc xcalloc xrealloc zalloc allocate`)

// removedTerminator handles the deletion of buf[n] = 0 between a raw copy into buf and its use as a string.
func (j *Judge) removedTerminator(assignment *node) *Finding {
	element := assignment.Children[0].Bare()
	if value, ok := j.Constant(assignment.Children[1]); !ok || value != 0 || element.Kind != syntax.Index {
		return nil
	}
	b := j.bufferOf(element.Children[0])
	if b.path == nil || !j.isFilledRaw(j.StepOf(assignment), b) {
		return nil
	}
	return j.seekAfter(assignment, func(s *flow.Step) (*Finding, bool) {
		if v := b.path.Variable; s == j.Exit && v != nil && v.IsParam() {
			return found(Terminator, []int{170, 125}, assignment,
				"The caller gets %s as a string without its terminator: %s is gone.", b.node,
				assignment).given(presumed), false
		}
		if isReturn(s) && len(s.Node.Children) == 1 && j.PathOf(s.Node.Children[0]) == b.path {
			return found(Terminator, []int{125}, s.Node,
				"%s is returned as a string without its terminator: %s is gone.", b.node, assignment), false
		}
		for _, n := range s.Nodes {
			if n.Kind == syntax.Index && flow.IsWritten(n) && j.PathOf(n.Children[0]) == b.path {
				return nil, false
			}
			if n.Kind != syntax.Call || !j.among(n.Args(), b.node) {
				continue
			}
			library := j.Callee(n).Library
			arg := n.Args()[slices.IndexFunc(n.Args(), func(arg *node) bool { return j.Equal(arg, b.node) })]
			if role := library.Role(n, arg); role == 's' && library.Arg(n, "n") == nil || role == 'p' ||
				role == '.' && j.printsString(n) {
				return found(Terminator, []int{125}, n, "%s reads past the end of an unterminated string: %s is gone.",
					n, assignment), false
			} else if role == 'w' || role == 'W' {
				return nil, false
			}
		}
		return nil, s.DefOf(b.path) == nil
	})
}

// isFilledRaw reports whether a buffer that was never cleared has last been filled by a copy that adds no terminator.
func (j *Judge) isFilledRaw(at *flow.Step, b buffer) bool {
	if call := j.allocation(b); call != nil {
		if j.Callee(call).Traits.Has(idiom.Zeroes) || !allocatorWords.In(call.Text) {
			return false
		}
	} else if v := b.path.Variable; !b.path.OnStack() || b.path.Parent != nil || len(v.Node.Children) > 0 ||
		!b.isArray && (!v.IsParam() || j.typeOf(b.path).name != "char" || v.Pointers != 1) {
		return false
	}
	filled := false
	cleared := j.has(j.Body, func(n *node) bool {
		library := j.Callee(n).Library
		target := library.Arg(n, "w")
		if target == nil || j.bufferOf(target).path != b.path {
			return false
		}
		filled = filled || rawCopies[library.Base] && j.Dominates(j.StepOf(n), at)
		return !rawCopies[library.Base]
	})
	return filled && !cleared
}

var rawCopies = idiom.NewVocabulary(`memcpy memmove strncpy read pread recv recvfrom fread readlink copy_from_user`)

// offerEndlessScan has a loop test its pointer in place of the terminator that the pointer comes to.
func (j *Judge) offerEndlessScan(loop *node, offer offering) {
	condition, step := loop.Child(syntax.RoleCond), loop.Child(syntax.RoleStep)
	if condition == nil || !step.Is(syntax.Update, "++") || !j.isPointer(step) || !j.Reachable(j.StepOf(step)) {
		return
	}
	r := j.RelationOf(condition)
	end := r.Left.Bare()
	if !r.Negated().IsZero() || end.Kind != syntax.Arrow && !end.Is(syntax.Unary, "*") ||
		end.Children[0].Kind != syntax.Name || !j.Equal(end.Children[0], step) ||
		r.Right != nil && !r.Right.Is(syntax.Name, "NULL") {
		return
	}
	pointer, body := j.PathOf(step), loop.Child(syntax.RoleBody)
	e := j.rewrite(end, edit.From(end.Children[0]))
	var use *node
	for _, n := range j.within(body) {
		if n.Kind == syntax.Return || n.Kind == syntax.Goto || n.Kind == syntax.Break && breaks(n) == loop ||
			j.Callee(n).Traits.Has(idiom.NoReturn|idiom.Asserts) {
			return
		}
		if use == nil && (n.Kind == syntax.Arrow || n.Is(syntax.Unary, "*")) && j.PathOf(n.Children[0]) == pointer &&
			j.touchesMemory(n) {
			use = n
		}
	}
	if use == nil {
		return
	}
	cwe := []int{125}
	if j.typeOf(pointer).element().scalar().Bits == 0 { // the null pointer at the end may be followed first
		cwe = append(cwe, 476)
	}
	offer(e, found(Terminator, cwe, use, "%s runs on past the end: the loop now tests the pointer, and not %s.", use,
		end))
}
