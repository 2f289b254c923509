package syntax

// declarationType returns the end of the specifiers if a declaration starts at p.
func (o *outline) declarationType(p int) (int, bool) {
	certain, typed := false, false
	start := p
	for ; o.token(p).IsWord(); p++ {
		t := o.token(p)
		if t.Kind == TokenName {
			if o.is(p+1, "(") && !o.is(p+2, "*") {
				end := o.after(p + 1)
				if typed || o.token(end).StartsLine || !o.startsDeclarator(end) {
					break
				}
				p = end - 1 // a type from a macro: STACK_OF(X509) *chain
			} else if next := o.token(p + 1); typed && next.Text != "*" &&
				(!next.IsWord() || o.isTrailingAttribute(p+1)) {
				break
			}
			typed = true
			continue
		}
		switch classOf(t.Text) {
		case tagKeyword:
			if o.isName(p + 1) {
				p++
			}
			if o.is(p+1, "{") {
				p = o.after(p+1) - 1
			}
			typed = true
		case groupKeyword:
			p = o.after(p+1) - 1
			typed = typed || t.Text != "__attribute__"
		case primitiveKeyword:
			typed = true
		case qualifierKeyword:
		default:
			return 0, false
		}
		certain = true
	}
	if certain || !typed {
		return p, certain
	}
	// A macro in capitals on a line of its own, before an assignment, is a statement and no type.
	if o.token(start+1).StartsLine && IsUpper(o.token(start).Text) && o.is(start+2, "=") {
		return 0, false
	}
	return p, o.startsDeclarator(p)
}

func (o *outline) isTrailingAttribute(p int) bool {
	t, next := o.token(p), o.token(p+1)
	return t.Text == "asm" || LooksLikeAttribute(t.Text) && !next.IsWord() && next.Text != "*"
}

func (o *outline) startsDeclarator(p int) bool {
	if o.is(p, "(") {
		end := o.after(p)
		return o.is(p+1, "*") && o.is(end, "(") && (o.is(o.after(end), ";") || o.is(o.after(end), "="))
	}
	for o.is(p, "*") || o.token(p).IsTypeKeyword() {
		p++
	}
	if !o.isName(p) {
		return false
	}
	switch next := o.token(p + 1); next.Text {
	case ";", "=", ",", "[":
		return true
	default:
		return next.IsWord() && (LooksLikeAttribute(next.Text) || LooksLikeAttribute(o.token(p).Text))
	}
}

// declaration writes the specifiers as "int" and each declarator as "x".
func (o *outline) declaration(p, typeEnd, end int) int {
	stop := o.find(typeEnd, end, ";")
	if typeEnd >= stop || o.is(p, "typedef") || o.isName(typeEnd) && o.is(typeEnd+1, "(") {
		return o.opaqueStatement(p, end)
	}
	o.emit("int", p, typeEnd)
	for p = typeEnd; p < stop; {
		next := o.find(p, stop, ",")
		equals := o.find(p, next, "=")
		o.emit("x", p, equals)
		if equals < next {
			o.expression(o.keep(equals), next)
		}
		p = next
		if next < stop {
			p = o.keep(next)
		}
	}
	return o.semicolon(stop)
}
