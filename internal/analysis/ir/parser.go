package ir

import (
	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// parser is a recursive-descent parser that emits blocks as it goes. Its buffers serve one text after another.
type parser struct {
	scope       *Scope
	expander    cpp.Expander
	objectsOnly bool
	isVariant   bool
	places      []int32
	heading     []syntax.Token
	lexed       []syntax.Token
	raw, tokens []cpp.Token
	at          int
	// outerPacking holds where the text starts, and pragmas change it.
	outerPacking cpp.Packing
	pragmas      []pragma
	// includes is set if the text has an #include, which may bring elements of an initialiser.
	includes bool
	f        *Function
	lowering
}

// lowering is the parser's state for one text.
type lowering struct {
	// names is the stack of the names in scope.
	names []binding
	// block is the one being filled. isDead is set if it follows a jump, and left tells of that jump.
	block  int32
	isDead bool
	left   departure
	// temps lists the temporaries, of which the first tempsUsed hold values.
	temps     []int64
	tempsUsed int
	labels    []label
	// addressed lists the labels whose address is taken.
	addressed []uint32
	// breakTo and continueTo are -1 outside a loop, and switchAt is 0 outside a switch.
	breakTo, continueTo, switchAt int32
	depth, nestedStatements       int
	// variableSizes counts the uses of sizeof on arrays of variable length.
	variableSizes int
	// constantReturns lists the branches that end by returning a constant, to be compared with lastReturn.
	constantReturns []constantReturn
	lastReturn      *Expr
	// assigned is the target of the last assignment, which needs no evaluation if it is the value of a statement.
	assigned    *Expr
	isFileScope bool
	elements    int64
}

// binding gives a name its meaning: a variable, a typedef, an enumerator, a function or a tag.
type binding struct {
	key  uint32
	kind project.Kind
	typ  *ctype.Type
	// value is a local variable's number, or an enumerator's value if isKnown is set.
	value   int64
	isKnown bool
	isConst bool
}

type label struct {
	hash  uint32
	block int32
}

// syntaxError unwinds the parser.
type syntaxError struct{}

func (p *parser) fail() { panic(syntaxError{}) }

// try runs a part of the parser, and reports whether it could read its text.
func (p *parser) try(parse func()) (ok bool) {
	depth := p.depth
	defer func() {
		if fault := recover(); fault != nil {
			if _, isSyntax := fault.(syntaxError); !isSyntax {
				panic(fault)
			}
			p.depth = depth
		}
	}()
	parse()
	return true
}

func (p *parser) descend() {
	p.depth++
	if p.depth > maxDepth {
		p.fail()
	}
}

func (p *parser) peek() string { return p.tokens[p.at].Text }

func (p *parser) ahead(by int) *cpp.Token { return &p.tokens[p.at+by] }

func (p *parser) next() *cpp.Token {
	t := &p.tokens[p.at]
	if t.Text == "" {
		p.fail()
	}
	p.at++
	return t
}

func (p *parser) accept(text string) bool {
	if p.tokens[p.at].Text != text {
		return false
	}
	p.at++
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.fail()
	}
}

// skipGroup passes over a bracketed group, if one starts here.
func (p *parser) skipGroup() {
	if syntax.BracketStep(p.peek()) > 0 {
		end := cpp.Closing(p.tokens, p.at)
		if end == len(p.tokens) {
			p.fail()
		}
		p.at = end + 1
	}
}

// skipTo returns the place of the next token with a text outside brackets, or else of the end of the group or the text.
func (p *parser) skipTo(text string) int {
	at := p.at
	for depth := 0; p.tokens[at].Text != ""; at++ {
		if depth == 0 && p.tokens[at].Text == text {
			break
		}
		depth += syntax.BracketStep(p.tokens[at].Text)
		if depth < 0 {
			break
		}
	}
	return at
}

func (p *parser) placeOf(at int) Place {
	t := &p.tokens[at]
	return Place{Span{t.First, t.End}, t.Site}
}

// spanFrom covers the tokens from a place to the last one read.
func (p *parser) spanFrom(first int) Span {
	return p.placeOf(first).Join(p.placeOf(max(p.at-1, first)).Span)
}

func (p *parser) local(key uint32) *binding {
	for i := len(p.names) - 1; i >= 0; i-- {
		if p.names[i].key == key {
			return &p.names[i]
		}
	}
	return nil
}

func (p *parser) variable(name *cpp.Token, t *ctype.Type, span Span) int64 {
	number := int64(len(p.f.Variables))
	p.f.Variables = append(p.f.Variables, Variable{
		Name: name.Text, Hash: name.Hash, Type: t, Span: span, InMemory: t.IsAggregate(),
	})
	p.names = append(p.names, binding{key: name.Hash, kind: project.Variable, typ: t, value: number})
	return number
}

// temp returns a temporary, which lasts until the end of the statement.
func (p *parser) temp(t *ctype.Type, at Place) *Expr {
	if p.tempsUsed == len(p.temps) {
		p.temps = append(p.temps, int64(len(p.f.Variables)))
		p.f.Variables = append(p.f.Variables, Variable{Hash: uint32(len(p.temps)), Type: ctype.UnknownType})
	}
	number := p.temps[p.tempsUsed]
	p.tempsUsed++
	p.f.Variables[number].fromCall = 0
	return p.expr(Expr{Op: Var, Place: at, Type: t, Value: number})
}

func (p *parser) expr(e Expr) *Expr { return p.f.exprs.add(e) }

// pointerTo returns the type of a pointer. Inside a function it lasts as long as the expressions do.
func (p *parser) pointerTo(elem *ctype.Type, toConst bool) *ctype.Type {
	t := ctype.Type{Kind: ctype.Pointer, Elem: elem, ToConst: toConst}
	if p.isFileScope {
		return new(t)
	}
	return p.f.types.add(t)
}

func (p *parser) constant(value int64, t *ctype.Type, at Place) *Expr {
	return p.expr(Expr{Op: Const, Place: at, Type: t, Value: value, IsExact: true})
}

func (p *parser) unknown(t *ctype.Type, at Place) *Expr {
	return p.expr(Expr{Op: Unknown, Place: at, Type: t})
}

func (p *parser) emit(i Instr) { p.f.instrs = append(p.f.instrs, i) }

func (p *parser) newBlock() int32 {
	p.f.Blocks = append(p.f.Blocks, Block{})
	return int32(len(p.f.Blocks) - 1)
}

// newHead makes a block that a loop may come back to, named after one of the tokens.
func (p *parser) newHead(token int) int32 {
	head := p.newBlock()
	p.f.Blocks[head].Name = p.tokens[token].Site
	return head
}

func (p *parser) enter(block int32) {
	b := &p.f.Blocks[block]
	b.first = int32(len(p.f.instrs))
	b.end = b.first
	p.block, p.isDead = block, false
}

// end gives the current block its exit. Another block must be entered next.
func (p *parser) end(exit Block) {
	b := &p.f.Blocks[p.block]
	exit.first, exit.end, exit.Rejection, exit.Name = b.first, int32(len(p.f.instrs)), b.Rejection, b.Name
	*b = exit
}

func (p *parser) jump(to int32) { p.end(Block{Exit: Jump, Succs: [2]int32{to}}) }

// fallInto ends the current block with a jump to another, and enters that.
func (p *parser) fallInto(block int32) {
	p.jump(block)
	p.enter(block)
}

// leave ends the current block with an exit after which nothing runs.
func (p *parser) leave(exit Block, how departure) {
	p.end(exit)
	p.enter(p.newBlock())
	p.isDead, p.left = true, how
}

func (p *parser) guard(span Span, role Role) GuardID {
	if len(p.f.Guards) == maxGuards {
		p.fail()
	}
	p.f.Guards = append(p.f.Guards, Guard{Span: span, Role: role})
	return GuardID(len(p.f.Guards) - 1)
}

// unevaluated parses an operand and takes back all that it emitted.
func (p *parser) unevaluated(parse func() *Expr) *Expr {
	f := p.f
	block, saved, isDead := p.block, f.Blocks[p.block], p.isDead
	blocks, instrs, guards, labels, returns := len(f.Blocks), len(f.instrs), len(f.Guards), len(p.labels),
		len(p.constantReturns)
	breakTo, continueTo, switchAt := p.breakTo, p.continueTo, p.switchAt
	p.breakTo, p.continueTo, p.switchAt = -1, -1, 0
	e := p.settle(parse())
	f.Blocks, f.instrs, f.Guards = f.Blocks[:blocks], f.instrs[:instrs], f.Guards[:guards]
	p.labels, p.constantReturns = p.labels[:labels], p.constantReturns[:returns]
	p.breakTo, p.continueTo, p.switchAt = breakTo, continueTo, switchAt
	p.block, f.Blocks[block], p.isDead = block, saved, isDead
	return e
}
