package flow

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/idiom"
)

// DefKind is how a place gets a value.
type DefKind uint8

// The kinds of definition.
const (
	Declared DefKind = iota // with no value
	Assigned                // to Value
	Modified                // by ++, --, or a compound assignment with Value
	Escaped                 // perhaps, by code that was given its address or by a macro
)

// Def is a definition of a place.
type Def struct {
	Kind  DefKind
	Path  *Path
	Node  *csyntax.Node
	Value *csyntax.Node

	learnt *Relation
}

// writingMacros look like functions and assign to an argument.
var writingMacros = idiom.NewVocabulary(`get_user __get_user unsafe_get_user do_div sector_div swap va_start va_copy
	spin_lock_irqsave raw_spin_lock_irqsave read_lock_irqsave write_lock_irqsave local_irq_save local_save_flags
	rdmsr rdmsrl rdtsc wait_event_timeout readl_poll_timeout readx_poll_timeout read_poll_timeout`)

func (b *builder) noteDefs(n *csyntax.Node) {
	def := Def{Node: n}
	switch n.Kind {
	case csyntax.Declarator:
		if v := b.Variable(n.Text); v == nil || v.Static {
			return
		}
		if def.Path = b.PathOf(n); len(n.Kids) > 0 {
			def.Kind, def.Value = Assigned, n.Kids[0]
		}
	case csyntax.Assign:
		def.Kind, def.Path, def.Value = Modified, b.PathOf(n), n.Kids[1]
		if n.Text == "=" {
			def.Kind = Assigned
		}
	case csyntax.Update:
		def.Kind, def.Path = Modified, b.PathOf(n)
	case csyntax.Unary:
		if n.Text == "&" {
			def.Kind, def.Path = Escaped, b.PathOf(n.Kids[0])
		}
	case csyntax.Call:
		b.noteMacroDefs(n)
	case csyntax.Opaque, csyntax.Invalid:
		for _, t := range b.TokensOf(n.Span) {
			if t.Kind == csyntax.TokenName && b.Variable(t.Text) != nil {
				b.defs = append(b.defs, Def{Kind: Escaped, Path: b.variablePath(t.Text), Node: n})
			}
		}
	default:
	}
	if def.Path != nil {
		def.Path.isFlag = def.Path.isFlag || def.Value != nil && IsComparison(def.Value.Bare())
		b.defs = append(b.defs, def)
	}
}

// noteMacroDefs takes it that a macro may assign to any variable that it is given.
func (b *builder) noteMacroDefs(call *csyntax.Node) {
	callee := b.Callee(call)
	macro := csyntax.IsUpper(call.Text) || b.Scope.IsMacro(call.Text) || writingMacros[call.Text]
	if call.Parent.Kind != csyntax.MacroLoop &&
		(!macro || callee.Library != nil && call.Text != "do_div" || callee.Traits.Has(idiom.Pure|idiom.Logs|idiom.Asserts)) {
		return
	}
	for _, arg := range call.Args() {
		if path := b.PathOf(arg); path != nil && (arg.Kind == csyntax.Name || writingMacros[call.Text]) {
			b.defs = append(b.defs, Def{Kind: Escaped, Path: path, Node: call})
		}
	}
}

// DefOf returns the step's last definition that changes path, or nil.
func (s *Step) DefOf(path *Path) *Def {
	for i := range slices.Backward(s.Defs) {
		if path.Within(s.Defs[i].Path) {
			return &s.Defs[i]
		}
	}
	return nil
}

// IsWritten reports whether an expression is the target of an assignment or a step, or holds that target.
func IsWritten(n *csyntax.Node) bool {
	n = whole(n)
	return (n.Parent.Kind == csyntax.Assign || n.Parent.Kind == csyntax.Update) && n.Parent.Kids[0] == n
}

// IsAddressed reports whether only the address of an expression, or of a part of it, is taken.
func IsAddressed(n *csyntax.Node) bool { return whole(n).Parent.Is(csyntax.Unary, "&") }

// IsRead reports whether the value of an expression that names a place is used.
func IsRead(n *csyntax.Node) bool {
	outer := whole(n)
	return n.Kind != csyntax.Declarator && !IsAddressed(n) && (!outer.Parent.Is(csyntax.Assign, "=") || outer.Parent.Kids[0] != outer)
}

// whole climbs from a structure to the field of it that is meant.
func whole(n *csyntax.Node) *csyntax.Node {
	for n.Parent.Kind == csyntax.Dot || n.Parent.Kind == csyntax.Paren {
		n = n.Parent
	}
	return n
}

// Reaching returns the definitions of path that reach the start of a step, and whether the value that
// the place had on entry may reach it too.
func (g *Graph) Reaching(s *Step, path *Path) (defs []*Def, fromEntry bool) {
	complete := g.EveryRoute(s, func(edge Edge) Verdict {
		def := edge.From.DefOf(path)
		if def == nil {
			if edge.From == g.Entry {
				fromEntry = true
				return Settled
			}
			return Open
		}
		if !slices.Contains(defs, def) {
			defs = append(defs, def)
		}
		return Settled
	})
	return defs, fromEntry || !complete
}

// Source returns the expression that a variable was last assigned, if that is the same on every route
// to where it is used. Otherwise it returns nil.
func (g *Graph) Source(use *csyntax.Node) *csyntax.Node {
	use = use.Bare()
	if use.Is(csyntax.Assign, "=") {
		return use.Kids[1].Bare()
	}
	path := g.PathOf(use)
	if path == nil || g.StepOf(use) == nil {
		return nil
	}
	defs, fromEntry := g.Reaching(g.StepOf(use), path)
	if fromEntry || len(defs) != 1 || defs[0].Kind != Assigned || defs[0].Path != path {
		return nil
	}
	return defs[0].Value.Bare()
}
