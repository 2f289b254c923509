package flow

import "github.com/flawgraft/flawgraft/internal/c/syntax"

// Path is a place in memory as the code spells it, such as n, p->len or a[i].x. Equal spellings give the same *Path.
type Path struct {
	// Parent is the path that this one is a part or a target of; nil for a variable.
	Parent *Path
	// Kind is Name, Arrow, Dot, Index, or Unary for *Parent.
	Kind syntax.Kind
	// Name is the last name in the path: a variable's or a field's.
	Name string
	// Variable is the parameter or local variable that the path starts from; nil for a global.
	Variable *syntax.Variable

	key uint64
}

// PathOf returns the place that an expression or a declarator names, or nil.
func (g *Graph) PathOf(n *syntax.Node) *Path {
	n = n.Bare()
	if n.Kind == syntax.Assign || n.Kind == syntax.Update {
		return g.PathOf(n.Children[0])
	}
	return g.info[n.ID].path
}

// Within reports whether p is outer, or a part or a target of it.
func (p *Path) Within(outer *Path) bool {
	for p != nil && p != outer {
		p = p.Parent
	}
	return p != nil
}

// Root returns the variable that the path starts from.
func (p *Path) Root() *Path {
	for p.Parent != nil {
		p = p.Parent
	}
	return p
}

func (b *builder) pathFor(n *syntax.Node) *Path {
	switch {
	case n.Kind == syntax.Name:
		if n.Parent.Kind == syntax.Call && n.Parent.Children[0] == n && b.Variable(n.Text) == nil {
			return nil
		}
		return b.variablePath(n.Text)
	case n.Kind == syntax.Declarator:
		return b.variablePath(n.Text)
	case n.Kind != syntax.Arrow && n.Kind != syntax.Dot && n.Kind != syntax.Index && !n.Is(syntax.Unary, "*"):
		return nil
	}
	parent := b.PathOf(n.Children[0])
	if parent == nil {
		return nil
	}
	path := Path{
		Parent: parent, Kind: n.Kind, Name: parent.Name, Variable: parent.Variable,
		key: syntax.Mix(parent.key, uint64(n.Kind)),
	}
	switch n.Kind {
	case syntax.Index:
		path.key = syntax.Mix(path.key, b.Key(n.Children[1]))
	case syntax.Arrow, syntax.Dot:
		path.Name, path.key = n.Text, syntax.Mix(path.key, uint64(b.Tokens[n.End-1].Hash))
	default:
	}
	if known := b.paths[path.key]; known != nil {
		return known
	}
	b.paths[path.key] = new(path)
	return b.paths[path.key]
}

func (b *builder) variablePath(name string) *Path {
	key := syntax.Mix(1, uint64(syntax.HashText(name)))
	path := b.paths[key]
	if path == nil {
		path = &Path{Kind: syntax.Name, Name: name, Variable: b.Variable(name), key: key}
		b.paths[key] = path
	}
	return path
}

// Key hashes the value that an expression spells, without parentheses and casts. An assignment has the key of its
// target.
func (g *Graph) Key(n *syntax.Node) uint64 {
	if path := g.PathOf(n); path != nil {
		return path.key
	}
	n = n.Bare()
	info := &g.info[n.ID]
	if info.key == 0 {
		info.key = syntax.Mix(uint64(n.Kind), uint64(syntax.HashText(n.Text)))
		if len(n.Children) == 0 {
			info.key = syntax.Fingerprint(g.TokensOf(n.Span))
		}
		for _, child := range n.Children {
			info.key = syntax.Mix(info.key, g.Key(child))
		}
	}
	return info.key
}
