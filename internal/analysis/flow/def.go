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

// searchBudget is the number of edges that one search may follow.
const searchBudget = 1000

// Reaching returns the definitions of path that reach the start of a step, and whether the value that
// the place had on entry may reach it too. That is taken to be so when the budget runs out.
func (g *Graph) Reaching(to *Step, path *Path) (defs []*Def, fromEntry bool) {
	g.searches++
	budget := searchBudget
	for stack := append(make([]*Step, 0, 16), to); len(stack) > 0; {
		s := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, edge := range s.Prev {
			budget--
			switch def := edge.From.DefOf(path); {
			case budget < 0:
				return defs, true
			case def != nil:
				if !slices.Contains(defs, def) {
					defs = append(defs, def)
				}
			case edge.From == g.Entry:
				fromEntry = true
			case edge.From.seenBy != g.searches:
				edge.From.seenBy, stack = g.searches, append(stack, edge.From)
			}
		}
	}
	return defs, fromEntry || to == g.Entry
}
