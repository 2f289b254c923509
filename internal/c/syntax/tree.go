package syntax

import (
	"slices"
	"sync"
)

// Grammar nodes that have no node of their own: their children take their place, or they are dropped.
const (
	spliced = KindCount + iota
	dropped
)

var kindBySymbol = sync.OnceValue(func() []Kind {
	byName := map[string]Kind{
		"compound_statement": Block, "declaration": Declaration, "expression_statement": ExprStmt,
		"if_statement": If, "while_statement": While, "do_statement": Do, "for_statement": For,
		"switch_statement": Switch, "case_statement": Case, "labeled_statement": Label, "goto_statement": Goto,
		"break_statement": Break, "continue_statement": Continue, "return_statement": Return,
		"init_declarator": Declarator, "primitive_type": Type, "type_descriptor": Type,
		"identifier": Name, "number_literal": Name, "string_literal": String,
		"call_expression": Call, "subscript_expression": Index, "field_expression": Arrow,
		"unary_expression": Unary, "pointer_expression": Unary, "update_expression": Update,
		"binary_expression": Binary, "assignment_expression": Assign, "conditional_expression": Ternary,
		"cast_expression": Cast, "compound_literal_expression": Cast, "sizeof_expression": Sizeof,
		"parenthesized_expression": Paren, "comma_expression": Comma, "initializer_list": InitList,
		"translation_unit": spliced, "argument_list": spliced, "else_clause": spliced, "initializer_pair": spliced,
		"field_identifier": dropped, "statement_identifier": dropped, "field_designator": dropped,
		"subscript_designator": dropped, "subscript_range_designator": dropped,
	}
	kinds := make([]Kind, len(symbolNames()))
	for symbol, name := range symbolNames() {
		kinds[symbol] = Invalid
		if kind, ok := byName[name]; ok {
			kinds[symbol] = kind
		}
	}
	return kinds
})

// treeBuilder turns tree-sitter's nodes over the outline into nodes over the real tokens.
type treeBuilder struct {
	f       *Function
	outline *outline
	kinds   []Kind
	flat    []flatNode
	at      int
	// pending is a stack of finished nodes that wait for their parent.
	pending []*Node
	*slabs
}

// slabs is the memory that nodes and their lists are cut from.
type slabs struct {
	nodes           []Node
	children, order []*Node
}

var spareSlabs = sync.Pool{New: func() any { return new(slabs) }}

// Release lets a later parse use the tree's memory. Neither the function nor any of its nodes may be used again.
func (f *Function) Release() {
	if f != nil {
		spareSlabs.Put(f.slabs)
		*f = Function{}
	}
}

func (f *Function) buildTree(o *outline, flat []flatNode, params []Span, body Span) {
	room, s := len(flat)+len(params)+2, spareSlabs.Get().(*slabs)
	*s = slabs{slices.Grow(s.nodes[:0], room), slices.Grow(s.children[:0], room), slices.Grow(s.order[:0], room)}
	f.slabs, f.Nodes = s, s.order
	b := treeBuilder{f: f, outline: o, kinds: kindBySymbol(), flat: flat, pending: make([]*Node, 0, 64), slabs: s}
	for _, span := range params {
		b.push(Param, span, len(b.pending))
	}
	b.convert()
	if parts := b.pending[len(params):]; len(parts) != 1 || parts[0].Kind != Block || parts[0].Span != body {
		f.Damaged = true
		if len(parts) > 0 && parts[0].Kind == Block && parts[0].First == body.First {
			b.pending = slices.Concat(b.pending[:len(params)], parts[0].Children, parts[1:])
		}
		b.push(Block, body, len(params))
	}
	f.Body = b.pending[len(params)]
	f.number(b.push(Root, Span{0, len(f.Tokens)}, 0))
}

func (f *Function) number(n *Node) {
	n.ID = int32(len(f.Nodes))
	f.Nodes = append(f.Nodes, n)
	if !wellFormed(n) {
		if n != f.Body {
			n.Kind = Invalid
		}
		n.Children, f.Damaged = nil, true
	}
	f.Damaged = f.Damaged || n.Kind == Invalid
	for _, child := range n.Children {
		child.Parent = n
		f.number(child)
	}
}

// wellFormed reports whether a node has the children that its kind promises, in order and inside it.
// Error recovery can give any shape, and everything downstream relies on this.
func wellFormed(n *Node) bool {
	at, end := n.First, n.End
	if n.Kind == Block && n.Parent.Kind == Root {
		at, end = at+1, end-1
	}
	for i, child := range n.Children {
		if child.First < at || child.End > end || child.Len() < 0 || child.Kind != Invalid && n.Kind != Root &&
			!fits(n, i, child) {
			return false
		}
		at = child.End
	}
	return len(n.Children) >= minimumKids[n.Kind] &&
		(maximumKids[n.Kind] == 0 || len(n.Children) <= maximumKids[n.Kind])
}

func fits(parent *Node, place int, child *Node) bool {
	switch {
	case parent.Kind == Block || parent.Kind == PreprocIf || parent.Kind.IsStatement() &&
		(child.Role == RoleBody || child.Role == RoleElse):
		return child.Kind.IsStatement()
	case place == 0 && (parent.Kind == Declaration || parent.Kind == Cast):
		return child.Kind == Type
	case parent.Kind == Declaration:
		return child.Kind == Declarator
	}
	return child.Kind >= Name || child.Kind == Declaration && child.Role == RoleInit
}

// push makes a node whose children are the pending nodes from mark on.
func (b *treeBuilder) push(kind Kind, span Span, mark int) *Node {
	if len(b.nodes) == cap(b.nodes) {
		b.nodes = make([]Node, 0, 16)
	}
	first := len(b.children)
	b.children = append(b.children, b.pending[mark:]...)
	b.nodes = append(b.nodes, Node{Span: span, Kind: kind, Children: b.children[first:len(b.children):len(b.children)]})
	n := &b.nodes[len(b.nodes)-1]
	b.pending = append(b.pending[:mark], n)
	return n
}

// convert turns the next grammar node, with its subtree, into any number of pending nodes.
func (b *treeBuilder) convert() {
	flat := b.flat[b.at]
	b.at++
	kind := Invalid
	if int(flat.symbol) < len(b.kinds) {
		kind = b.kinds[flat.symbol]
	}
	span := Span{int(b.outline.firstAt[flat.start]), int(b.outline.endAt[flat.end])}
	leaf := kind == Type || kind == String || kind == Sizeof || kind == dropped || kind == Invalid
	mark := len(b.pending)
	if kind == Label || kind == Case {
		b.label(kind, span)
	}
	for b.at < len(b.flat) && b.flat[b.at].depth > flat.depth {
		if leaf {
			b.at++
			continue
		}
		before := len(b.pending)
		b.convert()
		if kind == Label && len(b.pending) > before && b.pending[before].Span == b.pending[mark].Span {
			b.pending = b.pending[:before] // the empty statement after a bare label
		}
		b.adopt(kind, before)
	}
	switch {
	case kind == Label || kind == Case || kind == spliced || kind == dropped:
	case flat.start == flat.end || span.Len() <= 0:
		b.pending = b.pending[:mark]
	default:
		b.finish(b.push(kind, span, mark))
	}
}

// label makes a leaf of a label, so that the statements under it become its siblings.
func (b *treeBuilder) label(kind Kind, span Span) {
	end := span.First + 1
	for end < span.End && b.f.Tokens[end-1].Text != ":" {
		end++
	}
	n := b.push(kind, Span{span.First, end}, len(b.pending))
	n.Text = b.f.Tokens[span.First].Text
	if kind == Case && n.Text != "default" {
		n.Text = "case"
		b.at++ // past the value
	}
}

// adopt wraps a labelled statement in a block where its parent has room for one statement only.
func (b *treeBuilder) adopt(parent Kind, mark int) {
	if added := b.pending[mark:]; len(added) > 1 && If <= parent && parent <= Switch {
		b.push(Block, Span{added[0].First, added[len(added)-1].End}, mark)
	}
}

// finish gives a node its text, its final kind and its children's roles.
func (b *treeBuilder) finish(n *Node) {
	tokens := b.f.Tokens
	first := tokens[n.First]
	if len(n.Children) < minimumKids[n.Kind] && n.Kind != If || len(n.Children) == 0 && n.Kind == Declarator {
		n.Kind, n.Children = Invalid, nil
	}
	switch n.Kind {
	case Name:
		n.Kind, n.Text = leafKind(first, n.Len()), first.Text
	case String:
		n.Text = first.Text
	case Unary, Update:
		n.Text = first.Text
		if n.Children[0].First == n.First {
			n.Text = tokens[n.End-1].Text
		}
	case Binary, Assign:
		at := n.Children[1].First - 1
		for at > n.Children[0].End && (tokens[at].InDirective || tokens[at].Kind != TokenPunct) {
			at--
		}
		n.Text = tokens[at].Text
	case Arrow:
		n.Text = tokens[n.End-1].Text
		if tokens[n.End-2].Text == "." {
			n.Kind = Dot
		}
	case Call:
		if callee := n.Children[0]; callee.Kind == Name || callee.Kind == Arrow || callee.Kind == Dot {
			n.Text = callee.Text
		}
	case Goto:
		if label := tokens[min(n.First+1, n.End-1)]; label.Kind == TokenName {
			n.Text = label.Text
		}
	case Declarator:
		n.Children = n.Children[1:]
	case Declaration:
		for _, child := range n.Children[1:] {
			if child.Kind != Declarator {
				child.Kind, child.Children = Declarator, nil
			}
		}
	case Ternary:
		n.Children[1].Role = RoleBody
		n.Children[0].Role, n.Children[len(n.Children)-1].Role = RoleCond, RoleElse
	case If, While, Switch, Do:
		b.finishControl(n)
	case For:
		b.finishFor(n)
	default:
	}
}

var minimumKids = [KindCount]int{
	Unary: 1, Update: 1, Arrow: 1, Dot: 1, Call: 1, Paren: 1, For: 1,
	Declaration: 2, Binary: 2, Assign: 2, Index: 2, Cast: 2, Comma: 2, Ternary: 2, If: 2, While: 2, MacroLoop: 2,
	Switch: 2, Do: 2,
}

var maximumKids = [KindCount]int{
	Unary: 1, Update: 1, Arrow: 1, Dot: 1, Paren: 1, Declarator: 1, ExprStmt: 1, Return: 1,
	Binary: 2, Assign: 2, Index: 2, Cast: 2, Comma: 2, While: 2, MacroLoop: 2, Switch: 2, Do: 2, Ternary: 3, If: 3,
	For: 4,
}

func leafKind(first Token, length int) Kind {
	switch {
	case first.Kind == TokenKeyword && classOf(first.Text) == sizeofKeyword:
		return Sizeof
	case length > 1:
		return Opaque
	case first.Kind == TokenName:
		return Name
	case first.Kind == TokenNumber:
		return Number
	case first.Kind == TokenChar:
		return Char
	}
	return Opaque
}

func (b *treeBuilder) finishControl(n *Node) {
	first := b.f.Tokens[n.First]
	if first.StartsDirective {
		b.finishPreprocIf(n)
		return
	}
	if len(n.Children) < 2 {
		n.Kind, n.Children = Invalid, nil
		return
	}
	cond, body := 0, 1
	if n.Kind == Do {
		cond, body = 1, 0
	}
	if n.Children[cond].Kind == Paren {
		n.Children[cond] = n.Children[cond].Children[0]
	}
	n.Children[cond].Role, n.Children[body].Role = RoleCond, RoleBody
	if n.Kind == While && first.Text != "while" {
		n.Kind = MacroLoop
	}
	if len(n.Children) > 3 { // a label after "else"
		rest := append([]*Node(nil), n.Children[2:]...)
		n.Children = append(n.Children[:2], &Node{Span: Span{rest[0].First, n.End}, Kind: Block, Children: rest})
	}
	if len(n.Children) == 3 {
		n.Children[2].Role = RoleElse
	}
}

// finishPreprocIf keeps only the branches of a conditional, each spanning just its statements.
func (b *treeBuilder) finishPreprocIf(n *Node) {
	var branches []*Node
	n.Kind = PreprocIf
	for _, child := range n.Children {
		switch child.Kind {
		case PreprocIf:
			branches, n.Text = append(branches, child.Children...), child.Text
		case Block:
			if words := DirectiveAt(b.f.Tokens, child.First); len(words) > 0 && words[0].Text == "else" {
				n.Text = "else"
			}
			child.Span = Span{child.First, child.First}
			if last := len(child.Children) - 1; last >= 0 {
				child.Span = Span{child.Children[0].First, child.Children[last].End}
			}
			branches = append(branches, child)
		default:
		}
	}
	n.Children = branches
}

// finishFor tells the three clauses apart by the semicolons before each.
func (b *treeBuilder) finishFor(n *Node) {
	clause, at := 0, n.First
	for _, child := range n.Children[:len(n.Children)-1] {
		for ; at < child.First; at++ {
			if b.f.Tokens[at].Text == ";" {
				clause++
			}
		}
		child.Role = [...]Role{RoleInit, RoleCond, RoleStep}[min(clause, 2)]
		at = child.End
		if child.Kind == Declaration {
			at--
		}
	}
	n.Children[len(n.Children)-1].Role = RoleBody
}
