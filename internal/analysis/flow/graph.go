// Package flow gives the control-flow graph of one function as it is written, with its dominators and reaching
// definitions, for the features of models and for decoys. Verdicts rest on package ir instead.
//
// A [Graph] has one [Step] for each statement and each operand of &&, || and ?:, so a branch
// inside an expression is treated like that of an if:
//
//	if (!p || p->len < 4) return;     entry → [p] → [p->len < 4] → [p->data[3] = 0] → exit
//	p->data[3] = 0;                            ↘ [return] ↙
//
// It knows no types, and of a callee only its name. Variables are told apart by name, and a call is
// taken to write only what it is given the address of. Every search has a fixed budget, so the work for a function
// grows with its size and no faster.
package flow

import (
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// StepKind is how control leaves a step.
type StepKind uint8

// The kinds of step.
const (
	Join   StepKind = iota // does nothing: the entry, the exit, a label, the head of a loop
	Eval                   // evaluates Node; it has no successor if that never returns
	Test                   // goes to Next[0] if Node is true and to Next[1] if not
	Choice                 // a switch, a loop macro or an "#if": any successor may follow
)

// Step is one point of control flow.
type Step struct {
	ID   int32
	Kind StepKind
	// Node is the expression, declarator or return statement that is evaluated. It may be nil.
	Node *syntax.Node
	// Nodes lists what is evaluated here, operands first.
	Nodes []*syntax.Node
	Defs  []Def
	Next  []*Step
	Prev  []Edge

	// seenBy is the number of the last search that came here.
	seenBy int32
	// Room for the usual number of edges.
	next [2]*Step
	prev [2]Edge
}

// Edge leads from a step to From.Next[Branch].
type Edge struct {
	From   *Step
	Branch int
}

// Graph is the flow of one function. It caches as it goes, so it serves one goroutine.
type Graph struct {
	*syntax.Function
	Entry, Exit *Step
	Steps       []*Step

	info       []nodeInfo // by node
	paths      map[uint64]*Path
	dominators []*Step
	searches   int32
}

type nodeInfo struct {
	step *Step
	// first is where a statement starts.
	first  *Step
	path   *Path
	callee *idiom.Callee
	key    uint64
}

// StepOf returns the step that evaluates an expression, or nil.
func (g *Graph) StepOf(n *syntax.Node) *Step { return g.info[n.ID].step }

// Before returns the step at which a statement starts.
func (g *Graph) Before(statement *syntax.Node) *Step { return g.info[statement.ID].first }

var noCallee idiom.Callee

// Callee returns what is known of the function that n calls; nothing, if n is no call.
func (g *Graph) Callee(n *syntax.Node) *idiom.Callee {
	if callee := g.info[n.ID].callee; callee != nil {
		return callee
	}
	return &noCallee
}

// Reachable reports whether any route leads from the entry to a step.
func (g *Graph) Reachable(s *Step) bool { return s != nil && (s == g.Entry || len(s.Prev) > 0) }

// postorder lists the reachable steps, each after all that a depth-first walk reaches through it.
func (g *Graph) postorder() []*Step {
	order := make([]*Step, 0, len(g.Steps))
	seen := make([]bool, len(g.Steps))
	seen[g.Entry.ID] = true
	for stack := []Edge{{From: g.Entry}}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		if top.Branch == len(top.From.Next) {
			order, stack = append(order, top.From), stack[:len(stack)-1]
			continue
		}
		next := top.From.Next[top.Branch]
		if top.Branch++; !seen[next.ID] {
			seen[next.ID] = true
			stack = append(stack, Edge{From: next})
		}
	}
	return order
}
