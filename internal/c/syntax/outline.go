package syntax

import (
	"slices"
	"strings"
)

// outline rewrites a function body as the plain C that tree-sitter is given. It settles what the
// grammar cannot know without headers (which names are types, which macros are loops or statements),
// and it shortens every name and literal to one character, which makes parsing several times faster:
//
//	list_for_each(p, &all) { u8 __user *q = get(p, struct s); }
//	while(x(x,&x)){int x=x(x,x);}
//
// Positions in this file count live tokens.
type outline struct {
	tokens []Token
	live   []int32
	match  []int32 // for a bracket, the position of its partner
	text   []byte
	// firstAt and endAt map the offset at which a piece of text starts or ends to a token index.
	firstAt, endAt []int32
	bareJumps      []string
}

var noToken Token

func (o *outline) token(p int) *Token {
	if p >= len(o.live) {
		return &noToken
	}
	return &o.tokens[o.live[p]]
}

func (o *outline) is(p int, text string) bool { return o.token(p).Text == text }

func (o *outline) isName(p int) bool { return o.token(p).Kind == TokenName }

// after returns the position past the token at p, or past the group that it opens.
func (o *outline) after(p int) int {
	if p < len(o.match) && int(o.match[p]) > p {
		return int(o.match[p]) + 1
	}
	return p + 1
}

// find returns the first position in [p, end) outside any group that holds text or ends the block, or end.
func (o *outline) find(p, end int, text string) int {
	for p < end && !o.is(p, text) && !o.is(p, "}") {
		p = o.after(p)
	}
	return min(p, end)
}

// emit writes text in place of the positions [from, to). An empty range adds text that stands for nothing.
func (o *outline) emit(text string, from, to int) {
	// The grammar would take a sign as part of a number.
	if n := len(o.text); n > 0 &&
		(WouldFuse(string(o.text[n-1:]), text) || text == "0" && (o.text[n-1] == '-' || o.text[n-1] == '+')) {
		o.text = append(o.text, ' ')
	}
	start := len(o.text)
	o.text = append(o.text, text...)
	for len(o.firstAt) <= len(o.text) {
		o.firstAt, o.endAt = append(o.firstAt, 0), append(o.endAt, 0)
	}
	first, end := int32(len(o.tokens)), o.live[max(min(to, len(o.live)), 1)-1]+1
	if from < len(o.live) {
		first = o.live[from]
	}
	for at := start; at < len(o.text); at++ {
		o.firstAt[at], o.endAt[at+1] = first, end
	}
}

// keep writes the token at p as it is.
func (o *outline) keep(p int) int {
	o.emit(o.token(p).Text, p, p+1)
	return p + 1
}

func (o *outline) statements(p, end int) {
	for p < end {
		p = max(o.statement(p, end), p+1)
	}
}

// statement writes a simple statement, or the head of a compound one, and returns the position after it.
func (o *outline) statement(p, end int) int {
	t := o.token(p)
	switch t.Text {
	case "{", "}", ";", "else", "do":
		return o.keep(p)
	case "#":
		return o.marker(p)
	case "if", "while", "switch":
		return o.condition(o.keep(p))
	case "for":
		return o.forHead(o.keep(p))
	case "case":
		colon := o.find(p, end, ":")
		o.keep(p)
		o.emit("0", p+1, colon)
		return o.labelEnd(colon)
	case "default":
		return o.labelEnd(o.keep(p))
	case "goto":
		stop := o.statementEnd(p+1, end)
		o.keep(p)
		o.emit("x", p+1, stop)
		return o.semicolon(stop)
	case "return", "break", "continue":
		return o.expressionStatement(o.keep(p), end)
	case "asm", "__asm", "__asm__":
		return o.opaqueStatement(p, end)
	case "[": // [[fallthrough]]
		return o.after(p)
	}
	if colon := o.after(p + 1); t.Kind == TokenName && o.is(p+1, "(") && o.is(colon, ":") { // CASE_RANGE(a, b):
		o.emit("case", p, p+1)
		o.emit("0", p+1, colon)
		return o.labelEnd(colon)
	}
	if t.Kind == TokenName && o.is(p+1, ":") {
		o.emit("x", p, p+1)
		return o.labelEnd(p + 1)
	}
	if next, ok := o.bareLabel(p); ok {
		return next
	}
	if typeEnd, ok := o.declarationType(p); ok {
		return o.declaration(p, typeEnd, end)
	}
	if t.Kind == TokenName {
		if next, ok := o.macroStatement(p); ok {
			return next
		}
	}
	return o.expressionStatement(p, end)
}

// bareLabel reads the jumps and labels of tokenised datasets that kept only the label's name of each:
// "if ( ! p ) { out } ... out return ;".
func (o *outline) bareLabel(p int) (int, bool) {
	t := o.token(p)
	if t.Kind != TokenName || IsUpper(t.Text) || t.StartsLine || o.token(p+1).StartsLine ||
		len(o.bareJumps) > maxNesting {
		return 0, false
	}
	switch {
	case o.is(p+1, "}") && p+2 < len(o.match):
		o.bareJumps = append(o.bareJumps, t.Text)
		o.emit("goto x;", p, p+1)
	case (o.token(p+1).IsWord() || o.is(p+1, "*")) && slices.Contains(o.bareJumps, t.Text):
		o.emit("x:;", p, p+1)
	default:
		return 0, false
	}
	return p + 1, true
}

// marker writes a directive of a conditional as the if statement with the same flow.
func (o *outline) marker(p int) int {
	words := DirectiveAt(o.tokens, int(o.live[p]))
	switch role := roleOf(words); {
	case !o.token(p).StartsDirective:
	case role == opensIf:
		o.emit("if(0){", p, p+1)
	case role == closesIf:
		o.emit("}", p, p+1)
		o.endAt[len(o.text)] += int32(len(words))
	case words[0].Text == "else":
		o.emit("}else{", p, p+1)
	default:
		o.emit("}else if(0){", p, p+1)
	}
	return p + 1
}

func (o *outline) condition(p int) int {
	if o.is(p, "(") {
		end := o.after(p)
		o.expression(o.keep(p), end-1)
		return o.keep(end - 1)
	}
	end := p + 1 // a macro brings the parentheses: if IS_ERR(p)
	if o.is(end, "(") {
		end = o.after(end)
	}
	o.emit("(", p, p)
	o.expression(p, end)
	o.emit(")", end, end)
	return end
}

func (o *outline) forHead(p int) int {
	end := o.after(p) - 1
	first := o.find(p+1, end, ";")
	second := o.find(first+1, end, ";")
	if !o.is(p, "(") || second >= end {
		return p
	}
	o.statement(o.keep(p), end)
	o.expression(first+1, second)
	o.expression(o.keep(second), end)
	return o.keep(end)
}

// labelEnd writes a label's colon, and an empty statement where the grammar needs one after it.
func (o *outline) labelEnd(colon int) int {
	next := o.keep(colon)
	if _, declares := o.declarationType(next); declares || o.is(next, "}") || o.is(next, "#") {
		o.emit(";", next, next)
	}
	return next
}

// statementEnd finds a statement's semicolon, or the place where a macro lets it be left out.
func (o *outline) statementEnd(p, end int) int {
	for start := p; p < end; p = o.after(p) {
		t := o.token(p)
		if t.Text == ";" || t.Text == "}" || t.Text == "#" || t.Kind == TokenKeyword &&
			classOf(t.Text) == statementKeyword {
			return p
		}
		if t.Kind == TokenName && t.StartsLine && p > start && o.is(p-1, ")") && o.isName(int(o.match[p-1])-1) {
			return p
		}
	}
	return end
}

func (o *outline) semicolon(p int) int {
	if o.is(p, ";") {
		return o.keep(p)
	}
	o.emit(";", p, p)
	return p
}

func (o *outline) expressionStatement(p, end int) int {
	stop := o.statementEnd(p, end)
	o.expression(p, stop)
	return o.semicolon(stop)
}

func (o *outline) opaqueStatement(p, end int) int {
	stop := o.find(p, end, ";")
	o.emit("x", p, stop)
	return o.semicolon(stop)
}

// macroStatement writes a macro that is followed by another statement: a loop, or a statement of its own.
func (o *outline) macroStatement(p int) (int, bool) {
	next := p + 1
	if o.is(next, "(") {
		next = o.after(next)
	}
	follower := o.token(next)
	steps := (follower.Text == "*" || follower.Text == "(" || follower.Text == "++") && follower.StartsLine &&
		namesLoop(o.token(p).Text)
	if follower.Text != "{" && !follower.IsWord() && !steps || follower.Text == "else" {
		return 0, false
	}
	if follower.Text == "{" || next > p+1 && namesLoop(o.token(p).Text) {
		o.emit("while(", p, p)
		o.expression(p, next)
		o.emit(")", next, next)
	} else {
		o.expression(p, next)
		o.emit(";", next, next)
	}
	return next, true
}

func namesLoop(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "each") || strings.HasPrefix(name, "for") || strings.Contains(name, "for_") ||
		strings.Contains(name, "loop") || strings.Contains(name, "iterat") || strings.Contains(name, "travers")
}
