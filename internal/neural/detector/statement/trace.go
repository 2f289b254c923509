package statement

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// maxSources bounds the definitions that one use is joined to.
const maxSources = 8

// tracer merges the steps of a function's flow into statements.
type tracer struct {
	*Outline
	flow *flow.Graph
	// placeOf gives the node of each tree node that is one, and placeOfStep that of each step. 0 is none,
	// since nothing leads to the entry.
	placeOf, placeOfStep []uint16
	exit                 uint16
}

func (g *Outline) trace() {
	t := tracer{Outline: g, flow: flow.BuildWithJumps(g.Function), placeOf: make([]uint16, len(g.Function.Nodes))}
	t.addNodes()
	t.addFlow()
	t.addControl()
	t.addData()
	g.Edges = slices.Clone(distinct(g.Edges))
}

func distinct(edges []Edge) []Edge {
	slices.SortFunc(edges, func(a, b Edge) int {
		return cmp.Or(int(a.From)-int(b.From), int(a.To)-int(b.To), int(a.Relation)-int(b.Relation))
	})
	return slices.Compact(edges)
}

// unitOf returns the part of a statement that is one node: a declarator, a condition, or all of it.
func unitOf(n *syntax.Node) *syntax.Node {
	for !n.Kind.IsStatement() && !n.Parent.Kind.IsStatement() && n.Parent.Kind != syntax.Root {
		n = n.Parent
	}
	if n.Parent.Kind == syntax.Return {
		return n.Parent
	}
	return n
}

func (t *tracer) addNodes() {
	f := t.flow.Function
	units := make([]*syntax.Node, len(t.flow.Steps))
	isUnit := make([]bool, len(f.Nodes))
	for _, s := range t.flow.Steps {
		if s.Node != nil {
			units[s.ID] = unitOf(s.Node)
			isUnit[units[s.ID].ID] = true
		}
	}
	t.add(syntax.Root, Statement{})
	for _, n := range f.Nodes {
		switch n.Kind {
		case syntax.Param:
			isUnit[n.ID] = true
		case syntax.Label, syntax.Goto, syntax.Break, syntax.Continue:
			if s := t.flow.Before(n); s != nil {
				units[s.ID], isUnit[n.ID] = n, true
			}
		default:
		}
		if !isUnit[n.ID] {
			continue
		}
		t.Cut = len(t.Nodes) == MaxNodes-1
		if t.Cut {
			break
		}
		t.placeOf[n.ID] = uint16(len(t.Nodes))
		switch {
		case n.Parent.Kind == syntax.Declaration:
			t.add(syntax.Declaration, Statement{Type: n.Parent.Children[0].Span, Code: n.Span})
		case n.Kind.IsStatement() || n.Kind == syntax.Invalid || n.Kind == syntax.Param ||
			n.Parent.Kind == syntax.ExprStmt:
			t.add(n.Kind, Statement{Code: n.Span})
		default:
			t.add(n.Parent.Kind, Statement{Code: n.Span})
		}
	}
	t.exit = uint16(len(t.Nodes))
	t.add(syntax.Block, Statement{})
	t.placeOfStep = make([]uint16, len(t.flow.Steps))
	for id, unit := range units {
		if unit != nil {
			t.placeOfStep[id] = cmp.Or(t.placeOf[unit.ID], t.exit)
		}
	}
	t.placeOfStep[t.flow.Exit.ID] = t.exit
}

func (t *tracer) join(from, to uint16, relation Relation) {
	if from != to {
		t.Edges = append(t.Edges, Edge{from, to, relation})
	}
}

func (t *tracer) addFlow() {
	passed := make([]int32, len(t.flow.Steps))
	var follow func(from uint16, s *flow.Step, mark int32)
	follow = func(from uint16, s *flow.Step, mark int32) {
		if len(s.Next) == 0 {
			t.join(from, t.exit, FlowsTo)
		}
		for _, next := range s.Next {
			if to := t.placeOfStep[next.ID]; to != 0 {
				t.join(from, to, FlowsTo)
			} else if passed[next.ID] != mark {
				passed[next.ID] = mark
				follow(from, next, mark)
			}
		}
	}
	last := uint16(0)
	for ; t.Nodes[last+1].Kind == syntax.Param; last++ {
		t.join(last, last+1, FlowsTo)
	}
	follow(last, t.flow.Entry, -1)
	for _, s := range t.flow.Steps {
		if from := t.placeOfStep[s.ID]; from != 0 && from != t.exit {
			follow(from, s, s.ID+1)
		}
	}
	t.Edges = distinct(t.Edges)
}

// dominators returns each node's immediate dominator, or with backwards its post-dominator; -1 for none.
func dominators(nodes int, edges []Edge, backwards bool) []int {
	steps := make([]flow.Step, nodes)
	g := flow.Graph{Entry: &steps[0], Steps: make([]*flow.Step, nodes)}
	for i := range steps {
		steps[i].ID, g.Steps[i] = int32(i), &steps[i]
	}
	if backwards {
		g.Entry = &steps[nodes-1]
	}
	for _, e := range edges {
		from, to := &steps[e.From], &steps[e.To]
		if backwards {
			from, to = to, from
		}
		from.Next, to.Prev = append(from.Next, to), append(to.Prev, flow.Edge{From: from})
	}
	above := make([]int, nodes)
	for i := range above {
		above[i] = -1
		if s := g.Dominator(&steps[i]); s != nil {
			above[i] = int(s.ID)
		}
	}
	return above
}

// addControl adds dominance, and control dependence as Ferrante, Ottenstein and Warren define it.
func (t *tracer) addControl() {
	flows := t.Edges
	before, after := dominators(len(t.Nodes), flows, false), dominators(len(t.Nodes), flows, true)
	for node := range t.Nodes {
		if before[node] >= 0 {
			t.join(uint16(before[node]), uint16(node), Dominates)
		}
		if after[node] >= 0 {
			t.join(uint16(after[node]), uint16(node), PostDominates)
		}
	}
	for _, e := range flows {
		for at := int(e.To); at >= 0 && after[e.From] >= 0 && at != after[e.From]; at = after[at] {
			t.join(e.From, uint16(at), Controls)
		}
	}
}

func (t *tracer) addData() {
	written := map[*flow.Path]bool{}
	for _, s := range t.flow.Steps {
		for i := range s.Defs {
			written[s.Defs[i].Path.Root()] = true
		}
	}
	var used []*flow.Path
	for _, s := range t.flow.Steps {
		to := t.placeOfStep[s.ID]
		if to == t.exit || !t.flow.Reachable(s) {
			continue
		}
		used = used[:0]
		for _, n := range s.Nodes {
			if path := t.placeUsed(n); path != nil && len(used) < MaxWords && !slices.Contains(used, path) {
				used = append(used, path)
			}
		}
		for _, path := range used {
			var defs []*flow.Def
			fromEntry := true
			if written[path.Root()] {
				defs, fromEntry = t.flow.Reaching(s, path)
			}
			for _, def := range defs[:min(len(defs), maxSources)] {
				if from := t.placeOfStep[t.flow.StepOf(def.Node).ID]; from != t.exit {
					t.join(from, to, Reaches)
				}
			}
			if v := path.Variable; fromEntry && v != nil && v.IsParam() && t.placeOf[v.Node.ID] != 0 {
				t.join(t.placeOf[v.Node.ID], to, Reaches)
			}
		}
	}
}

// placeUsed returns the place whose value an expression uses: all of p->len where it is read, and p where it is
// written.
func (t *tracer) placeUsed(n *syntax.Node) *flow.Path {
	names := func(n *syntax.Node) bool {
		return n.Kind == syntax.Name || n.Kind == syntax.Arrow || n.Kind == syntax.Dot || n.Kind == syntax.Index ||
			n.Is(syntax.Unary, "*")
	}
	if !names(n) || names(n.Parent) && n.Parent.Children[0] == n && t.flow.PathOf(n.Parent) != nil {
		return nil
	}
	path := t.flow.PathOf(n)
	if path != nil && n.Parent.Is(syntax.Assign, "=") && n.Parent.Children[0] == n {
		return path.Parent
	}
	return path
}
