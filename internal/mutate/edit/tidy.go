package edit

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Tidier extends scripts for one function so that they leave nothing that gives the edit away, and
// nothing that a compiler would refuse: no unused variable or label, no dead code, no empty block,
// and no braces that the function's own style would not have.
type Tidier struct {
	f *syntax.Function
	// symbols lists the local variables and labels; symbolAt gives, by token, the one it names, from 1.
	symbols  []symbol
	symbolAt []int32
	unbraces bool
	// constants lists the code that must stay constant, and pinned the declarations that it depends on.
	constants []constantContext
	pinned    []syntax.Span
	// onlyIn lists, for each name that stands only in branches of conditionals, those branches.
	onlyIn map[string][]syntax.Span
}

// NewTidier prepares to tidy edits of f.
func NewTidier(f *syntax.Function) *Tidier {
	t := &Tidier{f: f, symbolAt: make([]int32, len(f.Tokens)), unbraces: omitsBraces(f)}
	t.findSymbols()
	t.findConstants()
	t.findConditionalNames()
	return t
}

// tidying is the work on one script.
type tidying struct {
	*Tidier
	edit   *Edit
	script Script
	// touched lists the symbols that lost a mention and have to be looked at.
	touched        []int32
	alwaysUnbraces bool
}

// Tidy returns the edit's script with all that follows from it, or false if the edit cannot be made cleanly.
// An edit with another finish is refused where that makes no difference.
func (t *Tidier) Tidy(e *Edit) (Script, bool) {
	script, isClean := t.finish(e)
	return script, isClean && !slices.ContainsFunc(script, func(op Op) bool {
		return t.isUnbuilt(op) || t.bringsConditionalName(op) || t.readsUnset(op, script)
	})
}

func (t *Tidier) finish(e *Edit) (Script, bool) {
	if e.Kind == Learnt { // a pattern has its tidying in it
		script, apart := Join(e.Script())
		return script, apart && !t.undeclares(script) && !slices.ContainsFunc(script, t.breaksConstant)
	}
	usual, clean := t.tidy(e, false)
	switch e.Finish {
	case Rough:
		rough, apart := Join(e.Script())
		return rough, apart && (!clean || len(rough) != len(usual)) &&
			!slices.ContainsFunc(e.Removed, func(n *syntax.Node) bool {
				return n.Kind == syntax.Declaration || n.Kind == syntax.Label || n.Kind != syntax.PreprocIf &&
					!t.f.Plain(n.Span)
			})
	case Unbraced:
		unbraced, clean := t.tidy(e, true)
		return unbraced, clean && len(unbraced) > len(usual)
	default:
		return usual, clean
	}
}

func (t *Tidier) tidy(e *Edit, alwaysUnbraces bool) (Script, bool) {
	w := tidying{Tidier: t, edit: e, alwaysUnbraces: alwaysUnbraces}
	// The script grows no faster than it is read, so it can take the place of the edit's own.
	own := e.Script()
	if !t.keepsCompiling(e, own) {
		return nil, false
	}
	w.script = own[:0]
	for _, op := range own {
		if !w.add(op) {
			return nil, false
		}
	}
	if e.Kind == SwapStatements && t.hasCommentBetween(e.Node, e.Kept) || e.Kind == UnwrapBranch && !t.canUnwrap(e) {
		return nil, false
	}
	// The way out that followed a branch is dead once the branch is always taken. More than that would be the
	// function's work.
	if e.Kind == UnwrapBranch && e.Node.Parent.Kind == syntax.Block && idiom.Leaves(t.f, e.Kept) {
		if after := e.Node.Sibling(1); after != nil && !isLabel(after) &&
			(after.Kind != syntax.Return || !w.removeDead(e.Node)) {
			return nil, false
		}
	}
	// A name that is deleted, yet lives on in a copy, would be looked at for ever.
	for rounds := 0; len(w.touched) > 0; rounds++ {
		if rounds > maxOps*maxOps {
			return nil, false
		}
		s := &t.symbols[w.touched[0]]
		w.touched = w.touched[1:]
		if s.variable != nil && !w.tidyVariable(s) || s.variable == nil && !w.tidyLabel(s) {
			return nil, false
		}
	}
	if !w.tidyGaps() {
		return nil, false
	}
	return w.script.sorted(), true
}

// undeclares reports whether a script takes away a declaration or a label that is still in use.
func (t *Tidier) undeclares(script Script) bool {
	w := tidying{Tidier: t, script: script}
	for _, op := range script {
		for token := op.At.First; token < op.At.End; token++ {
			if id := t.symbolAt[token]; id > 0 && !w.survives(token) {
				if uses := t.symbols[id-1].uses; !slices.Contains(uses, token) &&
					slices.ContainsFunc(uses, w.survives) {
					return true
				}
			}
		}
	}
	return false
}

// An edit with more operations than this, or over more tokens, is no small change.
const (
	maxOps      = 64
	maxOpTokens = 2000
)

// add puts an operation in the script, in place of any that it covers.
func (w *tidying) add(op Op) bool {
	if len(w.script) == maxOps || op.At.Len() > maxOpTokens || !w.f.Plain(op.At) && !w.keepsDirectives(op) {
		return false
	}
	w.script = slices.DeleteFunc(w.script, func(old Op) bool { return old.At.Len() > 0 && op.At.Contains(old.At) })
	for _, old := range w.script {
		if old.At.First < op.At.End && op.At.First < old.At.End {
			return false
		}
	}
	w.script = append(w.script, op)
	for _, id := range w.symbolAt[op.At.First:op.At.End] {
		if id > 0 && !slices.Contains(w.touched, id-1) {
			w.touched = append(w.touched, id-1)
		}
	}
	return true
}

// keepsDirectives reports whether all the directives under an operation are in the one piece that it keeps.
func (w *tidying) keepsDirectives(op Op) bool {
	if len(op.With) != 1 || !op.At.Contains(op.With[0].From) {
		return false
	}
	kept := op.With[0].From
	return w.f.Plain(syntax.Span{First: op.At.First, End: kept.First}) &&
		w.f.Plain(syntax.Span{First: kept.End, End: op.At.End}) &&
		!w.f.Tokens[kept.First].InDirective && !w.f.Tokens[kept.End-1].InDirective
}

// survives reports whether a token is still there after the script, in its place or in a copy.
func (w *tidying) survives(token int) bool {
	covered := false
	for _, op := range w.script {
		covered = covered || op.At.First <= token && token < op.At.End
		for _, piece := range op.With {
			if piece.From.First <= token && token < piece.From.End {
				return true
			}
		}
	}
	return !covered
}

// deleted reports whether a node is gone with nothing in its place.
func (w *tidying) deleted(n *syntax.Node) bool {
	for _, op := range w.script {
		if len(op.With) == 0 && op.At.Contains(n.Span) {
			return true
		}
	}
	return false
}

func (w *tidying) tidyVariable(s *symbol) bool {
	if s.reads == nil {
		s.reads = slices.DeleteFunc(slices.Clone(s.uses), func(use int) bool { return w.storeAt(use) != nil })
	}
	if !w.survives(s.variable.NameToken) {
		return !slices.ContainsFunc(s.uses, w.survives)
	}
	// A variable that was only moved is as much used as it ever was.
	if slices.ContainsFunc(s.reads, w.survives) || !slices.ContainsFunc(s.uses, func(use int) bool {
		return !w.survives(use)
	}) {
		return true
	}
	for _, use := range s.uses {
		if w.survives(use) && !w.removeStore(w.storeAt(use)) {
			return false
		}
	}
	return !w.deleted(s.node) && w.removeDeclarator(s.node)
}

// storeAt returns the assignment or step that only writes the variable named at a token, or nil if it is read there.
func (w *tidying) storeAt(token int) *syntax.Node {
	n := w.f.NodeAt(token)
	for n.Parent != nil && n.Parent.Kind == syntax.Dot {
		n = n.Parent
	}
	store := n.Parent
	if n.Kind != syntax.Name && n.Kind != syntax.Dot || store.Kind != syntax.Assign && store.Kind != syntax.Update ||
		store.Children[0] != n || store.Parent.Kind != syntax.ExprStmt {
		return nil
	}
	return store
}

func (w *tidying) removeStore(store *syntax.Node) bool {
	statement, value := store.Parent, store.Children[len(store.Children)-1]
	return idiom.IsPure(w.f, value) && statement.Parent.Kind == syntax.Block && w.add(Deletion(statement.Span))
}

func (w *tidying) removeDeclarator(n *syntax.Node) bool {
	declaration := n.Parent
	// A type that is defined in the declaration may have other users.
	if len(n.Children) > 0 && !idiom.IsPure(w.f, n.Children[0]) || declaration.Parent.Kind != syntax.Block ||
		w.f.Tokens[declaration.Children[0].End-1].Text == "}" {
		return false
	}
	var left []*syntax.Node
	for _, other := range declaration.Children[1:] {
		if !w.deleted(other) {
			left = append(left, other)
		}
	}
	if len(left) <= 1 {
		return w.add(Deletion(declaration.Span))
	}
	if n == left[0] && n != declaration.Children[1] { // the comma before it is gone already
		return w.add(Deletion(syntax.Span{First: declaration.Children[1].First, End: left[1].First}))
	}
	return w.add(removeListItem(n, left))
}

// tidyLabel removes a label that nothing jumps to any more, and the code that only it led to.
func (w *tidying) tidyLabel(s *symbol) bool {
	label := s.node
	if slices.ContainsFunc(s.uses, w.survives) {
		return w.survives(label.First)
	}
	if !w.survives(label.First) {
		return true
	}
	// one that is gone, yet survives, was made the target of a jump
	if w.deleted(label) || !w.add(Deletion(label.Span)) {
		return false
	}
	if before := w.neighbour(label, -1); before == nil || !idiom.Leaves(w.f, before) {
		return true
	}
	return w.removeDead(label)
}

// removeDead deletes the statements after one, up to the next label.
func (w *tidying) removeDead(last *syntax.Node) bool {
	for dead := w.neighbour(last, 1); dead != nil && !isLabel(dead); dead = w.neighbour(dead, 1) {
		if !w.add(Deletion(dead.Span)) {
			return false
		}
	}
	return true
}

// neighbour returns the nearest statement before (-1) or after (1) another that is not deleted, or nil.
func (w *tidying) neighbour(n *syntax.Node, direction int) *syntax.Node {
	for n = n.Sibling(direction); n != nil && w.deleted(n); {
		n = n.Sibling(direction)
	}
	return n
}

func isLabel(n *syntax.Node) bool { return n.Kind == syntax.Label || n.Kind == syntax.Case }
