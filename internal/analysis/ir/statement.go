package ir

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// departure tells of a jump that ends a branch.
type departure struct {
	Span
	role   Role
	aborts bool
	// value is the constant that it returns, or nil.
	value *Expr
}

// constantReturn is a branch that is an error branch unless it returns what the function returns at its end.
type constantReturn struct {
	departure
	block      int32
	first, end GuardID
}

func (p *parser) compound() {
	p.expect("{")
	names := len(p.names)
	for p.peek() != "}" {
		p.statement()
	}
	p.noteEdit(p.at + 1)
	p.at++
	p.names = p.names[:names]
}

// noteEdit marks the code as edited from here on, if one of the tokens up to a place is.
func (p *parser) noteEdit(end int) {
	for at := p.at; at < end; at++ {
		if p.tokens[at].Edited {
			p.emit(Instr{Op: Edited, Place: p.placeOf(at)})
			return
		}
	}
}

// headEnd returns the end of a statement's own tokens: those before its body, if it has one.
func (p *parser) headEnd() int {
	switch p.peek() {
	case "{", "do":
		return p.at + 1
	case "if", "while", "for", "switch":
		return min(cpp.Closing(p.tokens, p.at+1)+1, len(p.tokens))
	}
	if p.ahead(1).Text == ":" || p.peek() == "case" {
		return p.at + 1
	}
	return p.skipTo(";") + 1
}

func (p *parser) statement() {
	p.descend()
	if p.nestedStatements == 0 {
		p.tempsUsed = 0
	}
	if p.isVariant {
		p.noteEdit(p.headEnd())
	}
	switch t := p.ahead(0); {
	case t.Text == "{":
		p.compound()
	case p.accept(";"), p.pragmaOperator():
	case t.Kind == syntax.TokenName && p.ahead(1).Text == ":":
		p.at += 2
		p.fallInto(p.label(t.Hash))
		p.labelled()
	case t.Text == "_Static_assert" || t.Text == "static_assert":
		p.at = p.skipTo(";")
	case t.Kind == syntax.TokenKeyword && p.keywordStatement():
	case p.startsDeclaration():
		p.declaration()
	default:
		p.expressionStatement()
	}
	p.depth--
}

// labelled reads the statement after a label. Runs of labels must not count as nesting.
func (p *parser) labelled() {
	if text := p.peek(); text != "}" && text != "case" && text != "default" {
		p.statement()
	}
}

func (p *parser) keywordStatement() bool {
	first := p.at
	switch p.next().Text {
	case "if":
		p.ifStatement()
	case "while":
		p.whileStatement()
	case "do":
		p.doStatement()
	case "for":
		p.forStatement()
	case "switch":
		p.switchStatement()
	case "case":
		p.caseLabel()
	case "default":
		p.expect(":")
		p.addCase(nil, true)
	case "return":
		p.returnStatement(first)
	case "goto":
		target, role := p.gotoTarget()
		p.expect(";")
		p.leave(Block{Exit: Jump, Succs: [2]int32{target}}, departure{Span: p.spanFrom(first), role: role})
	case "break":
		p.loopJump(p.breakTo, first)
	case "continue":
		p.loopJump(p.continueTo, first)
	case "asm", "__asm", "__asm__":
		p.assembly()
	default:
		p.at = first
		return false
	}
	return true
}

func (p *parser) label(hash uint32) int32 {
	for _, l := range p.labels {
		if l.hash == hash {
			return l.block
		}
	}
	p.labels = append(p.labels, label{hash, p.newBlock()})
	return p.labels[len(p.labels)-1].block
}

func (p *parser) loopJump(to int32, first int) {
	if to < 0 {
		p.fail()
	}
	p.expect(";")
	p.leave(Block{Exit: Jump, Succs: [2]int32{to}}, departure{Span: p.spanFrom(first), role: Leave})
}

// assembly gives every variable that it names an unknown value.
func (p *parser) assembly() {
	for end := p.skipTo(";"); p.at < end; p.at++ {
		if t := p.ahead(0); t.Kind == syntax.TokenName && p.local(t.Hash) != nil {
			p.havoc(p.name(t, p.placeOf(p.at)))
		}
	}
}

func (p *parser) returnStatement(first int) {
	exit, how := Block{Exit: Return, Place: p.placeOf(first)}, departure{role: Leave}
	if p.peek() != ";" {
		value := p.value(p.expression())
		exit.X = p.convert(value, p.f.Returns)
		switch {
		case value.Op == Const && value.Value >= 0 && p.f.Returns.Kind != ctype.Pointer:
			how.value = value
		case value.Op != Member && value.Op != Load && value.Op != String && value.Op != Advance:
			how.role = Check
		}
		p.lastReturn = value
	}
	p.expect(";")
	exit.Span = p.spanFrom(first)
	how.Span = exit.Span
	p.leave(exit, how)
}

func (p *parser) expressionStatement() {
	first := p.ahead(0)
	e := p.expression()
	if e.Op != Undo {
		p.discard(e)
	}
	if p.accept(";") {
		return
	}
	// Only a macro can do without a semicolon.
	last := p.ahead(-1)
	switch {
	case first.Kind != syntax.TokenName || last.Text != ")" && last != first:
		p.fail()
	case p.peek() == "{" || last.Text == ")" && strings.Contains(strings.ToLower(first.Text), "each"):
		p.macroLoop()
	}
}

// macroLoop lowers the body of an undefined loop macro, whose call has just been emitted.
func (p *parser) macroLoop() {
	var arguments []*Expr
	at := p.placeOf(p.at - 1)
	if last := len(p.f.instrs) - 1; last >= 0 && p.f.instrs[last].Op == Invoke {
		arguments = p.f.instrs[last].Call.Args
		p.f.instrs = p.f.instrs[:max(last, int(p.f.Blocks[p.block].first))]
	}
	head := p.newHead(p.at - 1)
	p.fallInto(head)
	for _, argument := range arguments {
		if argument.Op == Var && int(argument.Value) >= p.f.Params {
			p.havoc(argument)
		}
	}
	yes, no := p.branches(p.unknown(ctype.Int32, at))
	p.loopBody(yes, no, head)
	p.jump(head)
	p.enter(no)
}

// condition lowers a parenthesised condition, and returns its two targets and the guards that it made.
func (p *parser) condition() (yes, no int32, first, end GuardID) {
	first = GuardID(len(p.f.Guards))
	yes, no = p.branches(p.primary()) // its parentheses may be those of an undefined macro
	return yes, no, first, GuardID(len(p.f.Guards))
}

func (p *parser) setRole(first, end GuardID, role Role, exit Span) {
	for id := first; id < end; id++ {
		if g := &p.f.Guards[id]; g.Role != Callee && g.Role != Assertion && (g.Role != Check || role == Check) {
			g.Role, g.Exit = role, exit
		}
	}
}

func (p *parser) ifStatement() {
	after, allLeave := p.newBlock(), true
	// A chain of else-if is a loop here, so that its length is not limited.
	for {
		yes, no, first, end := p.condition()
		allLeave = p.arm(yes, after, first, end) && allLeave
		if !p.accept("else") {
			p.enter(no)
			p.fallInto(after)
			return
		}
		if p.peek() != "if" {
			allLeave = p.arm(no, after, first, end) && allLeave
			p.enter(after)
			p.isDead, p.left = allLeave, departure{Span: p.left.Span}
			return
		}
		p.enter(no)
		p.noteEdit(p.headEnd())
		p.at++
	}
}

// arm lowers one branch of an if, tells its guards what it does, and reports whether it leaves.
func (p *parser) arm(start, after int32, first, end GuardID) (leaves bool) {
	p.enter(start)
	instrs, token := len(p.f.instrs), p.at
	p.statement()
	leaves = p.isDead
	switch own := p.f.instrs[instrs:]; {
	case leaves && p.left.role != Choice:
		p.setRole(first, end, p.left.role, p.left.Span)
		complains := slices.ContainsFunc(p.tokens[token:p.at], func(t cpp.Token) bool {
			return t.Kind == syntax.TokenString
		})
		warns := slices.ContainsFunc(p.tokens[token:p.at], func(t cpp.Token) bool { return t.Text == "__warns" })
		for id := first; id < end; id++ {
			p.f.Guards[id].Aborts, p.f.Guards[id].Complains = p.left.aborts || warns, complains
		}
		if p.left.role == Check {
			p.f.Blocks[start].Rejection = p.left.Span
		} else if p.left.value != nil {
			p.constantReturns = append(p.constantReturns, constantReturn{p.left, start, first, end})
		}
	case len(own) == 1 && own[0].Op == Assign && p.f.Guards[min(first, end-1)].Role == Choice:
		p.setRole(first, end, Clamp, own[0].Span)
	}
	p.jump(after)
	return leaves
}

func (p *parser) classifyReturns() {
	for _, r := range p.constantReturns {
		last := p.lastReturn
		if last.Op == Const && last.Value == r.value.Value || last.Op != Const && r.value.Value == 0 {
			continue
		}
		p.setRole(r.first, r.end, Check, r.Span)
		p.f.Blocks[r.block].Rejection = r.Span
	}
}

func (p *parser) loopBody(start, breakTo, continueTo int32) {
	outerBreak, outerContinue := p.breakTo, p.continueTo
	p.breakTo, p.continueTo = breakTo, continueTo
	p.enter(start)
	p.statement()
	p.breakTo, p.continueTo = outerBreak, outerContinue
}

func (p *parser) whileStatement() {
	head := p.newHead(p.at - 1)
	p.fallInto(head)
	yes, no, first, end := p.condition()
	p.setRole(first, end, Repeat, Span{})
	p.loopBody(yes, no, head)
	p.jump(head)
	p.enter(no)
}

func (p *parser) doStatement() {
	head, test, after := p.newHead(p.at-1), p.newBlock(), p.newBlock()
	p.jump(head)
	blocks := len(p.f.Blocks)
	p.loopBody(head, after, test)
	// A macro's do { ... } while (0) that ends in a jump is that jump.
	leaves, how := p.isDead && p.left.role != Choice && !p.reaches(blocks, head, after, test), p.left
	p.fallInto(test)
	p.noteEdit(min(p.skipTo(";")+1, len(p.tokens)))
	p.expect("while")
	yes, no, first, end := p.condition()
	p.accept(";")
	p.setRole(first, end, Repeat, Span{})
	p.enter(yes)
	p.jump(head)
	p.enter(no)
	p.fallInto(after)
	p.isDead, p.left = leaves, how
}

// reaches reports whether head or a block from a number on jumps to one of two others.
func (p *parser) reaches(from int, head, one, other int32) bool {
	jumps := func(b *Block) bool { return b.Exit == Jump && (b.Succs[0] == one || b.Succs[0] == other) }
	for i := from; i < len(p.f.Blocks); i++ {
		if jumps(&p.f.Blocks[i]) {
			return true
		}
	}
	return jumps(&p.f.Blocks[head])
}

func (p *parser) forStatement() {
	names, keyword := len(p.names), p.at-1
	p.expect("(")
	if p.startsDeclaration() {
		p.declaration()
	} else if !p.accept(";") {
		p.discard(p.expression())
		p.expect(";")
	}
	head, step := p.newHead(keyword), p.newBlock()
	p.fallInto(head)
	first, test := GuardID(len(p.f.Guards)), p.constant(1, ctype.Int32, p.placeOf(p.at))
	if p.peek() != ";" {
		test = p.expression()
	}
	yes, no := p.branches(test)
	p.setRole(first, GuardID(len(p.f.Guards)), Repeat, Span{})
	p.expect(";")
	p.enter(step)
	if p.peek() != ")" {
		p.discard(p.expression())
	}
	p.expect(")")
	p.jump(head)
	p.loopBody(yes, no, step)
	p.jump(step)
	p.enter(no)
	p.names = p.names[:names]
}

func (p *parser) switchStatement() {
	at := p.placeOf(p.at)
	p.expect("(")
	subject := p.value(p.expression())
	p.expect(")")
	// The dispatch gets a block of its own, whose number is never 0.
	p.fallInto(p.newBlock())
	outerBreak, outerSwitch, after := p.breakTo, p.switchAt, p.newBlock()
	p.breakTo, p.switchAt = after, p.block
	at.Span = subject.Span
	p.leave(Block{Exit: Switch, Place: at, X: subject, Succs: [2]int32{after}, Guard: p.guard(subject.Span, Choice)},
		departure{})
	p.statement()
	p.fallInto(after)
	p.breakTo, p.switchAt = outerBreak, outerSwitch
}

func (p *parser) caseLabel() {
	value := p.unevaluated(p.conditional)
	if p.accept("...") {
		p.unevaluated(p.conditional)
		value = nil
	} else if value.Op != Const && value.Op != Named {
		value = nil
	}
	p.expect(":")
	p.addCase(value, false)
}

func (p *parser) addCase(value *Expr, isDefault bool) {
	if p.switchAt == 0 {
		p.fail()
	}
	target := p.newBlock()
	p.fallInto(target)
	if dispatch := &p.f.Blocks[p.switchAt]; isDefault {
		dispatch.Succs[0], dispatch.HasDefault = target, true
	} else {
		dispatch.Cases = append(dispatch.Cases, Case{value, target})
	}
	p.labelled()
}
