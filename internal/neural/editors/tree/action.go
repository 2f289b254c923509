package tree

import "slices"

// Op is what an action does.
type Op uint8

// The operations.
const (
	Stop Op = iota
	Delete
	Insert
	SetType
	SetValue
)

// Action is one step of an edit.
type Action struct {
	Op Op
	// At is the node to change, by its number in the tree as it is by then. For Insert it is the parent.
	At int
	// Place is where among the children Insert puts Node.
	Place int
	// Node is what to insert: one new node, or a subtree of the original. For SetType and SetValue it holds the new
	// one.
	Node *Node
}

// Apply returns the tree after an action. The root cannot be deleted.
func (n *Node) Apply(a Action) *Node {
	if a.At == 0 {
		switch a.Op {
		case Insert:
			return New(n.Type, n.Value, slices.Concat(n.Children[:a.Place], []*Node{a.Node}, n.Children[a.Place:])...)
		case SetType:
			return New(a.Node.Type, n.Value, n.Children...)
		case SetValue:
			return New(n.Type, a.Node.Value)
		default:
			return n
		}
	}
	place := 0
	for a.At--; a.At >= n.Children[place].Size(); place++ {
		a.At -= n.Children[place].Size()
	}
	children := slices.Clone(n.Children)
	if a.At == 0 && a.Op == Delete {
		children = slices.Delete(children, place, place+1)
	} else {
		children[place] = children[place].Apply(a)
	}
	return New(n.Type, n.Value, children...)
}

// Replay yields each action of a script with the tree that it applies to.
func (n *Node) Replay(script []Action, visit func(step int, before Flat, a Action)) {
	for step, a := range script {
		visit(step, n.Flatten(), a)
		n = n.Apply(a)
	}
}
