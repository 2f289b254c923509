package flow

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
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
	Node  *syntax.Node
	Value *syntax.Node

	learnt *Relation
}

func (b *builder) noteDefs(n *syntax.Node) {
	def := Def{Node: n}
	switch n.Kind {
	case syntax.Declarator:
		if v := b.Variable(n.Text); v == nil || v.Static {
			return
		}
		if def.Path = b.PathOf(n); len(n.Children) > 0 {
			def.Kind, def.Value = Assigned, n.Children[0]
		}
	case syntax.Assign:
		def.Kind, def.Path, def.Value = Modified, b.PathOf(n), n.Children[1]
		if n.Text == "=" {
			def.Kind = Assigned
		}
	case syntax.Update:
		def.Kind, def.Path = Modified, b.PathOf(n)
	case syntax.Unary:
		if n.Text == "&" {
			def.Kind, def.Path = Escaped, b.PathOf(n.Children[0])
		}
	case syntax.Call:
		b.noteMacroDefs(n)
	case syntax.Opaque, syntax.Invalid:
		for _, t := range b.TokensOf(n.Span) {
			if t.Kind == syntax.TokenName && b.Variable(t.Text) != nil {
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
func (b *builder) noteMacroDefs(call *syntax.Node) {
	assigns := b.Callee(call).MayAssign()
	if !assigns && call.Parent.Kind != syntax.MacroLoop {
		return
	}
	for _, arg := range call.Args() {
		if path := b.PathOf(arg); path != nil && (arg.Kind == syntax.Name || assigns && !syntax.IsUpper(call.Text)) {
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
func IsWritten(n *syntax.Node) bool {
	n = whole(n)
	return (n.Parent.Kind == syntax.Assign || n.Parent.Kind == syntax.Update) && n.Parent.Children[0] == n
}

// IsAddressed reports whether only the address of an expression, or of a part of it, is taken.
func IsAddressed(n *syntax.Node) bool { return whole(n).Parent.Is(syntax.Unary, "&") }

// IsRead reports whether the value of an expression that names a place is used.
func IsRead(n *syntax.Node) bool {
	outer := whole(n)
	return n.Kind != syntax.Declarator && !IsAddressed(n) &&
		(!outer.Parent.Is(syntax.Assign, "=") || outer.Parent.Children[0] != outer)
}

// whole climbs from a structure to the field of it that is meant.
func whole(n *syntax.Node) *syntax.Node {
	for n.Parent.Kind == syntax.Dot || n.Parent.Kind == syntax.Paren {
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
func (g *Graph) Source(use *syntax.Node) *syntax.Node {
	use = use.Bare()
	if use.Is(syntax.Assign, "=") {
		return use.Children[1].Bare()
	}
	path, info := g.PathOf(use), &g.info[use.ID]
	if path == nil || info.step == nil || !path.isAssigned {
		return nil
	}
	if !info.sought {
		info.sought = true
		if defs, fromEntry := g.Reaching(info.step, path); !fromEntry && len(defs) == 1 && defs[0].Kind == Assigned &&
			defs[0].Path == path {
			info.source = defs[0].Value.Bare()
		}
	}
	return info.source
}
