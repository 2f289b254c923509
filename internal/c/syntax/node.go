package syntax

import (
	"sort"
	"strings"
)

// Kind is the syntactic class of a node.
type Kind uint8

// The kinds of node, with their children. A child in brackets may be missing.
const (
	Root        Kind = iota // parameters, then the body
	Param                   // Text is the name
	Type                    // a leaf
	Declarator              // [initial value]; Text is the name
	Block                   // statements; labels and cases are among them
	Declaration             // type, declarators
	ExprStmt                // [expression]
	If                      // condition, then, [else]
	While                   // condition, body
	Do                      // body, condition
	For                     // [init], [condition], [step], body; told apart by Role
	MacroLoop               // call, body: list_for_each(p, list) { ... }
	Switch                  // condition, body
	Case                    // a leaf; Text is "case" or "default"
	Label                   // a leaf; Text is the name
	Goto                    // Text is the label, or empty when it is computed
	Break                   // a leaf
	Continue                // a leaf
	Return                  // [value]
	PreprocIf               // one brace-less block a branch; Text is "else" when one branch is always taken
	Name                    // Text is the name
	Number                  // Text is the literal
	String                  // Text is the first piece of it
	Char                    // Text is the literal
	Call                    // callee, arguments; Text is the callee's last name
	Index                   // array, index
	Arrow                   // pointer; Text is the field
	Dot                     // structure; Text is the field
	Unary                   // operand; Text is the operator
	Update                  // operand; Text is "++" or "--"
	Binary                  // left, right; Text is the operator
	Assign                  // left, right; Text is the operator
	Ternary                 // condition, [then], else
	Cast                    // type, value
	Sizeof                  // a leaf: its operand is not evaluated
	Paren                   // expression
	Comma                   // left, right
	InitList                // values
	Opaque                  // text that is not looked into, such as asm or a macro's type argument
	Invalid                 // text that did not parse
	KindCount
)

var kindNames = strings.Fields(`root param type declarator block declaration statement if while do for macro-loop
	switch case label goto break continue return #if name number string char call index arrow dot unary update
	binary assign ternary cast sizeof paren comma init-list opaque invalid`)

func (k Kind) String() string { return kindNames[k] }

// IsStatement reports whether nodes of this kind are statements.
func (k Kind) IsStatement() bool { return Block <= k && k <= PreprocIf }

// IsLoop reports whether nodes of this kind repeat a body.
func (k Kind) IsLoop() bool { return While <= k && k <= MacroLoop }

// Role is the part that a node plays in its parent, where position does not tell.
type Role uint8

// The roles.
const (
	NoRole Role = iota
	RoleCond
	RoleBody // also the "then" of an if or a ternary
	RoleElse
	RoleInit
	RoleStep
)

// Node is a node of a function's tree. Trees are shared, so nothing may change one.
type Node struct {
	Span
	Kind     Kind
	Role     Role
	ID       int32 // its position in Function.Nodes, which is preorder
	Text     string
	Parent   *Node
	Children []*Node
}

// Child returns the child with the given role, or nil.
func (n *Node) Child(role Role) *Node {
	for _, child := range n.Children {
		if child.Role == role {
			return child
		}
	}
	return nil
}

// Args returns the arguments of a call.
func (n *Node) Args() []*Node { return n.Children[1:] }

// Is reports whether the node has this kind and text. It is false for nil.
func (n *Node) Is(kind Kind, text string) bool { return n != nil && n.Kind == kind && n.Text == text }

// IsLogical reports whether the node is an && or an ||.
func (n *Node) IsLogical() bool { return n.Kind == Binary && (n.Text == "&&" || n.Text == "||") }

// Bare strips the parentheses, casts and branch hints around an expression.
func (n *Node) Bare() *Node {
	for n.IsWrapper() {
		n = n.Children[len(n.Children)-1]
	}
	return n
}

// IsWrapper reports whether the node only passes on the value of its last child.
func (n *Node) IsWrapper() bool {
	if n.Kind == Call && len(n.Children) == 2 {
		switch n.Text {
		case "likely", "unlikely", "LIKELY", "UNLIKELY", "G_LIKELY", "G_UNLIKELY", "EXPECTED", "UNEXPECTED",
			"WARN_ON", "WARN_ON_ONCE", "READ_ONCE", "__predict_false", "__predict_true":
			return true
		}
	}
	return n.Kind == Paren || n.Kind == Cast
}

// Outer is the reverse of Bare: the outermost wrapper around n, or n itself.
func (n *Node) Outer() *Node {
	for n.Parent != nil && n.Parent.IsWrapper() && n.Parent.Children[len(n.Parent.Children)-1] == n {
		n = n.Parent
	}
	return n
}

// Statement returns the innermost statement that holds n, which may be n.
func (n *Node) Statement() *Node {
	for !n.Kind.IsStatement() && n.Parent != nil {
		n = n.Parent
	}
	return n
}

// Sibling returns the node that stands by places after n among its parent's children, or nil.
func (n *Node) Sibling(by int) *Node {
	children := n.Parent.Children
	at := by + sort.Search(len(children), func(i int) bool { return children[i].ID >= n.ID })
	if at < 0 || at >= len(children) {
		return nil
	}
	return children[at]
}

// Statements returns the statements of a block, or any other statement alone.
func (n *Node) Statements() []*Node {
	if n.Kind == Block {
		return n.Children
	}
	return []*Node{n}
}

// Function is one parsed function.
type Function struct {
	Name   string
	Source string
	Tokens []Token
	// Nodes lists the tree in preorder, from the root.
	Nodes []*Node
	Body  *Node
	// Returns is the span before the name: the return type, with any specifiers.
	Returns   Span
	Variables []Variable
	// Damaged is set when part of the body did not parse, so that its flow is unknown.
	Damaged bool
	// Unbuilt lists the tokens that the build leaves out, if it is known.
	Unbuilt []Span

	directivesBefore []int32 // by token; nil without directives
	byName           map[string]int32
	slabs            *slabs
}

// Subtree lists n and its descendants in preorder.
func (f *Function) Subtree(n *Node) []*Node {
	last := n
	for len(last.Children) > 0 {
		last = last.Children[len(last.Children)-1]
	}
	return f.Nodes[n.ID : last.ID+1]
}

// TokensOf returns the tokens of a span.
func (f *Function) TokensOf(s Span) []Token { return f.Tokens[s.First:s.End] }

// Text returns the source of a span, with the layout and comments inside it.
func (f *Function) Text(s Span) string {
	if s.Len() <= 0 {
		return ""
	}
	return f.Source[f.Tokens[s.First].Start:f.Tokens[s.End-1].End()]
}

// Same reports whether two spans spell the same tokens.
func (f *Function) Same(a, b Span) bool { return SameTokens(f.TokensOf(a), f.TokensOf(b)) }

// Plain reports whether a span is free of preprocessor directives, so that it can be cut or moved.
func (f *Function) Plain(s Span) bool {
	return f.directivesBefore == nil || f.directivesBefore[s.First] == f.directivesBefore[s.End]
}

// Line returns the 1-based line of a token within the function.
func (f *Function) Line(token int) int {
	return 1 + strings.Count(f.Source[:f.Tokens[token].Start], "\n")
}

// NodeAt returns the innermost node that holds a token.
func (f *Function) NodeAt(token int) *Node {
	n := f.Nodes[0]
	for {
		at := sort.Search(len(n.Children), func(i int) bool { return n.Children[i].End > token })
		if at == len(n.Children) || n.Children[at].First > token {
			return n
		}
		n = n.Children[at]
	}
}
