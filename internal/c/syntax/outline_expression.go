package syntax

import "strings"

// expression writes the positions [p, end).
func (o *outline) expression(p, end int) {
	afterOperand := false
	for p < end {
		t := o.token(p)
		if t.Kind == TokenPunct {
			p, afterOperand = o.punctuation(p, afterOperand)
			continue
		}
		next := p + 1
		switch run := o.stringRun(p, end); {
		case afterOperand && t.Kind == TokenName && IsUpper(t.Text): // f(x TSRMLS_CC)
		case run > p:
			next = run
			o.emit(`""`, p, next)
		case t.Kind == TokenKeyword && classOf(t.Text) == sizeofKeyword:
			if !o.is(next, "(") || o.is(o.after(next), "[") || o.is(o.after(next), "->") {
				o.emit("sizeof ", p, next)
				p, afterOperand = next, false
				continue
			}
			next = o.after(next)
			o.emit("0", p, next)
		case t.Kind == TokenName && !afterOperand && next < end && o.isName(next) && IsUpper(t.Text) &&
			!IsUpper(o.token(next).Text): // a macro that is a cast: BYTES p
			o.emit("(int)", p, next)
			p = next
			continue
		case t.Text == "__extension__":
			p++
			continue
		case t.IsWord():
			o.emit("x", p, next)
		default:
			o.emit("0", p, next)
		}
		p, afterOperand = next, true
	}
}

// punctuation writes an operator or a group, and says whether an operand ends with it.
func (o *outline) punctuation(p int, afterOperand bool) (int, bool) {
	end := o.after(p)
	switch text := o.token(p).Text; {
	case text != "(":
		return o.keep(p), text == "]" || afterOperand && (text == "++" || text == "--")
	case afterOperand:
		o.arguments(o.keep(p), end-1)
	case o.is(p+1, "{"): // a statement expression
		o.emit("x", p, end)
		return end, true
	case o.isCast(p, end):
		o.keep(p)
		o.emit("int", p+1, end-1)
		return o.keep(end - 1), false
	case end == p+3 && o.isName(p+1): // keeps (a) - b from being read as a cast
		o.keep(p)
		o.emit("0", p+1, p+2)
	default:
		o.expression(o.keep(p), end-1)
	}
	return o.keep(end - 1), true
}

// stringRun returns the end of a string made of literals and macros side by side, or p.
func (o *outline) stringRun(p, end int) int {
	const maxLeadingMacros = 8
	literal, at := false, p
	for pieces := 0; at < end && (literal || pieces < maxLeadingMacros); pieces++ {
		kind := o.token(at).Kind
		if kind != TokenString && kind != TokenName {
			break
		}
		if literal, at = literal || kind == TokenString, at+1; kind == TokenName && o.is(at, "(") {
			at = o.after(at)
		}
	}
	if !literal {
		return p
	}
	return at
}

func (o *outline) arguments(p, end int) {
	if p == end {
		return
	}
	for {
		next := o.find(p, end, ",")
		if o.isExpression(p, next) {
			o.expression(p, next)
		} else {
			o.emit("x", p, next)
		}
		if next == end {
			return
		}
		p = o.keep(next)
	}
}

// isExpression tells an expression from the types, operators and statements that macros also take.
func (o *outline) isExpression(p, end int) bool {
	if p == end {
		return false
	}
	first, last := o.token(p), o.token(end-1)
	if first.Kind == TokenPunct && !first.IsOneOf("(", "*", "&", "-", "+", "!", "~", "++", "--") {
		return false
	}
	if last.Kind == TokenPunct && !last.IsOneOf(")", "]", "}", "++", "--") {
		return false
	}
	if first.Text == "(" && o.after(p) == end && o.token(p+1).IsTypeKeyword() {
		return false
	}
	questions := 0
	for at := p; at < end; at = o.after(at) {
		switch t := o.token(at); {
		case t.Text == "?":
			questions++
		case t.Text == ";", t.Text == ":" && questions == 0, t.Text == "[" && o.is(at+1, "]"):
			return false
		case t.Kind == TokenKeyword && classOf(t.Text) != sizeofKeyword:
			return false
		case t.Kind == TokenName && at+1 < end && o.isName(at+1) && !IsUpper(o.token(at+1).Text):
			return o.stringRun(at, end) > at
		}
	}
	return true
}

// isCast reports whether the group [open, end) holds a type.
func (o *outline) isCast(open, end int) bool {
	first := o.token(open + 1)
	switch {
	case first.IsTypeKeyword():
		return first.Text != "__extension__"
	case first.Kind != TokenName:
		return false
	case o.is(end-2, "*") || o.token(end-2).IsTypeKeyword():
		return true
	case o.token(open + 2).IsWord():
		return o.stringRun(open+1, end-1) == open+1 && !IsUpper(o.token(open+2).Text)
	case o.is(open+2, "(") && o.is(open+3, "*") && o.is(open+4, ")"):
		return true
	case end != open+3:
		return false
	}
	switch next := o.token(end); next.Text {
	case "(", "~", "!", "{":
		return true
	case "-", "+", "*", "&", "++", "--":
		return LooksLikeType(first.Text)
	default:
		return next.Kind != TokenPunct && next.Kind != TokenEnd && classOf(next.Text) != statementKeyword
	}
}

// LooksLikeType reports whether a name follows one of the usual conventions for integer typedefs.
func LooksLikeType(name string) bool {
	if strings.HasSuffix(name, "_t") {
		return true
	}
	switch strings.ToLower(strings.TrimRight(strings.TrimLeft(name, "_g"), "0123456789")) {
	case "u", "s", "le", "be", "ut", "st":
		return isDigit(name[len(name)-1])
	case "int", "uint", "ulong", "ushort", "uchar", "u_int", "u_long", "u_char", "u_short", "dword", "bool", "byte":
		return true
	}
	return false
}
