package flow

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// builder makes the graph from the end backwards: each method is told what follows and returns where it starts.
type builder struct {
	*Graph
	labels map[string]*Step
	jumps  jumpTargets
	// The slabs that steps, their node lists and their definitions are cut from.
	steps []Step
	nodes []*syntax.Node
	defs  []Def
	// nested is a stack of the && || ?: expressions met inside the steps under construction.
	nested []*syntax.Node
	// marksJumps gives each goto, break and continue a step of its own.
	marksJumps bool
}

type jumpTargets struct {
	breakTo, continueTo *Step
	selector            *Step // of the switch that case labels belong to
}

// Build returns the flow of a function.
func Build(f *syntax.Function) *Graph { return build(f, false) }

// BuildWithJumps is Build with a Join for each goto, break and continue, so that every statement has a step.
func BuildWithJumps(f *syntax.Function) *Graph { return build(f, true) }

func build(f *syntax.Function, marksJumps bool) *Graph {
	g := &Graph{Function: f, info: make([]nodeInfo, len(f.Nodes)), paths: make(map[uint64]*Path, len(f.Nodes)/8)}
	g.Steps = make([]*Step, 0, len(f.Nodes)/4+4)
	b := builder{Graph: g, nodes: make([]*syntax.Node, 0, len(f.Nodes)), marksJumps: marksJumps}
	g.Entry, g.Exit = b.step(Join), b.step(Join)
	link(g.Entry, b.statement(f.Body, g.Exit))
	for _, label := range b.labels {
		if len(label.Next) == 0 { // a macro hides the label
			link(label, g.Exit)
		}
	}
	for _, s := range slices.Backward(g.postorder()) {
		for branch, next := range s.Next {
			next.Prev = append(next.Prev, Edge{s, branch})
		}
	}
	return g
}

func link(from *Step, to ...*Step) *Step {
	from.Next = append(from.Next, to...)
	return from
}

func (b *builder) step(kind StepKind) *Step {
	if len(b.steps) == 0 {
		b.steps = make([]Step, min(cap(b.Steps), 64))
	}
	s := &b.steps[0]
	b.steps = b.steps[1:]
	s.ID, s.Kind, s.Next, s.Prev = int32(len(b.Steps)), kind, s.next[:0], s.prev[:0]
	b.Steps = append(b.Steps, s)
	return s
}

func (b *builder) label(name string) *Step {
	if b.labels == nil {
		b.labels = map[string]*Step{}
	}
	if b.labels[name] == nil {
		b.labels[name] = b.step(Join)
	}
	return b.labels[name]
}

func (b *builder) statement(n *syntax.Node, next *Step) *Step {
	first := b.startOf(n, next)
	if b.marksJumps && (n.Kind == syntax.Goto || n.Kind == syntax.Break || n.Kind == syntax.Continue) {
		first = link(b.step(Join), first)
	}
	b.info[n.ID].first = first
	return first
}

func (b *builder) startOf(n *syntax.Node, next *Step) *Step {
	switch n.Kind {
	case syntax.Block:
		for _, child := range slices.Backward(n.Children) {
			next = b.statement(child, next)
		}
	case syntax.Declaration:
		for _, declarator := range slices.Backward(n.Children[1:]) {
			next = b.evaluate(Eval, declarator, next)
		}
	case syntax.ExprStmt:
		if len(n.Children) > 0 && idiom.NeverReturns(n.Children[0]) {
			return b.evaluate(Eval, n.Children[0])
		} else if len(n.Children) > 0 {
			return b.evaluate(Eval, n.Children[0], next)
		}
	case syntax.Return:
		return b.evaluate(Eval, n, b.Exit)
	case syntax.If:
		otherwise := next
		if len(n.Children) == 3 {
			otherwise = b.statement(n.Children[2], next)
		}
		return b.condition(n.Children[0], b.statement(n.Children[1], next), otherwise)
	case syntax.While, syntax.Do, syntax.For, syntax.MacroLoop:
		return b.loop(n, next)
	case syntax.Switch:
		return b.selection(n, next)
	case syntax.PreprocIf:
		choice := b.step(Choice)
		for _, branch := range n.Children {
			link(choice, b.statement(branch, next))
		}
		if n.Text != "else" {
			link(choice, next)
		}
		return choice
	case syntax.Case:
		label := link(b.step(Join), next)
		if label.Node = n; b.jumps.selector != nil {
			link(b.jumps.selector, label)
		}
		return label
	case syntax.Label:
		return link(b.label(n.Text), next)
	case syntax.Goto:
		return b.jump(n)
	case syntax.Break:
		return b.orExit(b.jumps.breakTo)
	case syntax.Continue:
		return b.orExit(b.jumps.continueTo)
	default:
		return b.evaluate(Eval, n, next)
	}
	return next
}

func (b *builder) orExit(target *Step) *Step {
	if target == nil {
		return b.Exit
	}
	return target
}

func (b *builder) jump(n *syntax.Node) *Step {
	if n.Text != "" {
		return b.label(n.Text)
	}
	if b.labels["*"] == nil { // a computed goto may reach any label
		computed := b.label("*")
		computed.Kind = Choice
		for _, other := range b.Nodes {
			if other.Kind == syntax.Label {
				link(computed, b.label(other.Text))
			}
		}
	}
	return b.labels["*"]
}

func (b *builder) loop(n *syntax.Node, next *Step) *Step {
	head, again := b.step(Join), b.step(Join)
	outer := b.jumps
	b.jumps.breakTo, b.jumps.continueTo = next, again
	body := b.statement(n.Child(syntax.RoleBody), again)
	b.jumps = outer

	cond := n.Child(syntax.RoleCond)
	if n.Kind == syntax.Do {
		link(again, b.condition(cond, head, next))
		return link(head, body)
	}
	switch {
	case n.Kind == syntax.MacroLoop:
		link(head, b.evaluate(Choice, cond, body, next))
	case cond == nil:
		link(head, body)
	default:
		link(head, b.condition(cond, body, next))
	}
	if step := n.Child(syntax.RoleStep); step != nil {
		link(again, b.evaluate(Eval, step, head))
	} else {
		link(again, head)
	}
	if init := n.Child(syntax.RoleInit); init != nil {
		return b.statement(init, head)
	}
	return head
}

func (b *builder) selection(n *syntax.Node, next *Step) *Step {
	first := b.evaluate(Choice, n.Children[0])
	selector := b.StepOf(n.Children[0])
	outer := b.jumps
	b.jumps.breakTo, b.jumps.selector = next, selector
	b.statement(n.Children[1], next)
	b.jumps = outer
	slices.Reverse(selector.Next)
	if !slices.ContainsFunc(selector.Next, func(s *Step) bool { return s.Node.Text == "default" }) {
		link(selector, next)
	}
	return first
}

func (b *builder) condition(n *syntax.Node, yes, no *Step) *Step {
	switch {
	case n.Is(syntax.Binary, "&&"):
		return b.condition(n.Children[0], b.condition(n.Children[1], yes, no), no)
	case n.Is(syntax.Binary, "||"):
		return b.condition(n.Children[0], yes, b.condition(n.Children[1], yes, no))
	case n.Is(syntax.Unary, "!"):
		return b.condition(n.Children[0], no, yes)
	case n.IsWrapper():
		return b.condition(n.Children[len(n.Children)-1], yes, no)
	case isZeroLiteral(n) || n.Is(syntax.Name, "false"):
		return no
	case n.Kind == syntax.Number || n.Is(syntax.Name, "true") || n.Is(syntax.Name, "TRUE"):
		return yes
	}
	return b.evaluate(Test, n, yes, no)
}

func isZeroLiteral(n *syntax.Node) bool {
	if n.Kind != syntax.Number {
		return false
	}
	value, ok := syntax.NumberValue(n.Text)
	return ok && value == 0
}

// evaluate makes the step for n, preceded by the steps of any branching expressions inside it.
func (b *builder) evaluate(kind StepKind, n *syntax.Node, next ...*Step) *Step {
	s := link(b.step(kind), next...)
	s.Node = n
	nodes, defs, nested := len(b.nodes), len(b.defs), len(b.nested)
	b.collect(s, n)
	s.Nodes, s.Defs = slices.Clip(b.nodes[nodes:]), slices.Clip(b.defs[defs:])

	first := s
	for len(b.nested) > nested {
		inner := b.nested[len(b.nested)-1]
		b.nested = b.nested[:len(b.nested)-1]
		if inner.Kind != syntax.Ternary {
			first = b.condition(inner, first, first)
			continue
		}
		yes, no := first, b.evaluate(Eval, inner.Child(syntax.RoleElse), first)
		if then := inner.Child(syntax.RoleBody); then != nil {
			yes = b.evaluate(Eval, then, first)
		}
		first = b.condition(inner.Children[0], yes, no)
	}
	return first
}

func (b *builder) collect(s *Step, n *syntax.Node) {
	if n.Kind == syntax.Ternary || n.IsLogical() {
		b.nested = append(b.nested, n)
	} else {
		for _, child := range n.Children {
			b.collect(s, child)
		}
	}
	info := &b.info[n.ID]
	info.step, info.path = s, b.pathFor(n)
	if n.Kind == syntax.Call {
		info.callee = idiom.Of(n.Text)
	}
	b.nodes = append(b.nodes, n)
	b.noteDefs(n)
}
