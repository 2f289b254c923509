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
		def.Path.isAssigned = def.Path.isAssigned || def.Kind == Assigned
		b.defs = append(b.defs, def)
	}
}

// noteMacroDefs takes it that a macro whose text is unknown may assign to any variable that it is given.
func (b *builder) noteMacroDefs(call *csyntax.Node) {
	callee := b.Callee(call)
	all := call.Parent.Kind == csyntax.MacroLoop ||
		!callee.Defined && callee.Library == nil && !callee.Traits.Has(idiom.Pure|idiom.Logs|idiom.Asserts) && b.Scope.IsMacro(call.Text)
	if !all && callee.Assigns == 0 {
		return
	}
	isKnown := callee.Defined || !csyntax.IsUpper(call.Text)
	for place, arg := range call.Args() {
		assigns := callee.Assigns.Has(min(place, csyntax.MaxParams-1))
		if path := b.PathOf(arg); path != nil && (arg.Kind == csyntax.Name && (all || assigns) || assigns && isKnown) {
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
	path, info := g.PathOf(use), &g.info[use.ID]
	if path == nil || info.step == nil || !path.isAssigned {
		return nil
	}
	if !info.sought {
		info.sought = true
		if defs, fromEntry := g.Reaching(info.step, path); !fromEntry && len(defs) == 1 && defs[0].Kind == Assigned && defs[0].Path == path {
			info.source = defs[0].Value.Bare()
		}
	}
	return info.source
}
