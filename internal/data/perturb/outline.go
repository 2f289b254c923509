package perturb

import (
	"bytes"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// outline is as much of a function's structure as harmless rewrites need: its brackets, its statements and its
// variables. A syntax tree would cost more than all the rest of writing a dataset. What it does not recognise is
// Opaque, and stays as it is.
type outline struct {
	tokens []syntax.Token
	// marks has a byte for each token, and two more that are 0:   if (p->n <= 3) i++;   is   k(n.n<0)nu;
	marks []byte
	// partners has, for a bracket, the place of the other.
	partners      []int32
	hasDirectives bool
	variables     map[string]variable
	returnsVoid   bool
	body          *statement
	spare         []statement
	depth         int
}

// The marks of what is not a punctuator of one byte, which is its own.
const (
	markName       = 'n'
	markNumber     = '0' // or a character
	markString     = '"'
	markType       = 't' // a keyword of a declaration
	markSizeof     = 's'
	markKeyword    = 'k' // of a statement
	markDirective  = '#' // any token of one
	markField      = '.'
	markStep       = 'u'
	markComparison = '<'
	markAssignment = '='
	markShift      = '>'
	markAnd        = 'A'
	markOr         = 'O'
)

func markOf(t *syntax.Token) byte {
	first := t.Text[0]
	switch {
	case t.InDirective:
		return markDirective
	case t.Kind == syntax.TokenName:
		return markName
	case t.Kind == syntax.TokenPunct && len(t.Text) == 1 && first != '>':
		return first
	case t.Kind == syntax.TokenString:
		return markString
	case t.Kind == syntax.TokenNumber, t.Kind == syntax.TokenChar:
		return markNumber
	case t.Kind == syntax.TokenPunct:
	case t.IsTypeKeyword():
		return markType
	case t.Text == "sizeof" || first == '_' && !strings.HasPrefix(t.Text, "__asm"):
		return markSizeof
	default:
		return markKeyword
	}
	switch t.Text {
	case "->", "...":
		return markField
	case "++", "--":
		return markStep
	case ">", "==", "!=", "<=", ">=":
		return markComparison
	case "<<", ">>":
		return markShift
	case "&&":
		return markAnd
	case "||":
		return markOr
	case "##":
		return markDirective
	}
	return markAssignment
}

// statement is a Block, an If, a loop or a Switch, or else a leaf. A MacroLoop is anything unknown that another
// statement follows without a semicolon between, as it may govern that.
type statement struct {
	syntax.Span
	kind syntax.Kind
	// holds has a bit for its kind and for that of each statement in it.
	holds uint64
	// head is the inside of the parentheses after its keyword.
	head syntax.Span
	// A block's statements run from body to last, by next.
	body, otherwise, last, next *statement
}

func (s *statement) has(kinds ...syntax.Kind) bool {
	for _, kind := range kinds {
		if s.holds&(1<<kind) != 0 {
			return true
		}
	}
	return false
}

// mostDepth bounds the nesting of statements, in which each "else if" counts.
const mostDepth = 2000

// read reports whether the tokens hold a body whose brackets match, with all branches of its conditionals in.
func (o *outline) read(tokens []syntax.Token) bool {
	o.tokens, o.marks, o.partners, o.hasDirectives = tokens, o.marks[:0], o.partners[:0], false
	// Until it is closed, a bracket's partner is the one around it.
	open, body := int32(-1), -1
	for i := range tokens {
		mark, partner := markOf(&tokens[i]), int32(0)
		switch mark {
		case markDirective:
			o.hasDirectives = true
		case '(', '[', '{':
			if mark == '{' && open < 0 && body < 0 {
				body = i
			}
			partner, open = open, int32(i)
		case ')', ']', '}':
			if open < 0 || mark-o.marks[open] > 2 {
				return false
			}
			partner, open, o.partners[open] = open, o.partners[open], int32(i)
		}
		o.marks, o.partners = append(o.marks, mark), append(o.partners, partner)
	}
	if open >= 0 || body < 0 {
		return false
	}
	o.marks, o.spare, o.depth = append(o.marks, 0, 0), o.spare[:0], 0
	o.readHeading(body)
	o.body = o.statement(body, o.after(body))
	return o.depth == 0
}

// after returns the place past a token, or past the group that it opens.
func (o *outline) after(at int) int {
	if mark := o.marks[at]; mark == '(' || mark == '[' || mark == '{' {
		return int(o.partners[at]) + 1
	}
	return at + 1
}

// find returns the first place of a span, outside its groups, that has a mark, or else its end.
func (o *outline) find(mark byte, at, end int) int {
	for at < end && o.marks[at] != mark {
		at = o.after(at)
	}
	return min(at, end)
}

func (o *outline) marksOf(s syntax.Span) []byte { return o.marks[s.First:s.End] }

func (o *outline) spells(at int, marks string) bool {
	return len(o.marks)-at >= len(marks) && string(o.marks[at:at+len(marks)]) == marks
}

func (o *outline) isKeyword(at int, word string) bool {
	return o.marks[at] == markKeyword && o.tokens[at].Text == word
}

func (o *outline) same(a, b syntax.Span) bool {
	return syntax.SameTokens(o.tokens[a.First:a.End], o.tokens[b.First:b.End])
}

func span(first, end int) syntax.Span { return syntax.Span{First: first, End: end} }

// statement reads the one that starts at a place of a block, which ends at end.
func (o *outline) statement(at, end int) *statement {
	if len(o.spare) == cap(o.spare) {
		o.spare = make([]statement, 0, 2*cap(o.spare)+64)
	}
	o.spare = append(o.spare, statement{Span: span(at, min(at+1, end)), kind: syntax.Opaque})
	s := &o.spare[len(o.spare)-1]
	if o.depth++; o.depth > mostDepth {
		s.End = end // and the depth stays, which fails the whole
		return s
	}
	switch mark := o.marks[at]; {
	case at == end:
	case mark == markDirective:
		for o.marks[s.End] == markDirective {
			s.End++
		}
	case mark == '{':
		o.block(s)
	case mark == markKeyword:
		o.keyword(s, end)
	case o.spells(at, "n:"):
		s.kind, s.End = syntax.Label, at+2
	default:
		o.simple(s, end)
	}
	s.holds |= 1 << s.kind
	o.depth--
	return s
}

func (o *outline) block(s *statement) {
	s.kind, s.End = syntax.Block, o.after(s.First)
	for at, link := s.First+1, &s.body; at < s.End-1; at, link = s.last.End, &s.last.next {
		s.last = o.statement(at, s.End-1)
		*link, s.holds = s.last, s.holds|s.last.holds
	}
}

// govern reads the statement that follows what there is of another, and belongs to it.
func (o *outline) govern(s *statement, end int) *statement {
	inner := o.statement(s.End, end)
	s.End, s.holds = inner.End, s.holds|inner.holds
	for last := inner; last.kind == syntax.Label || last.kind == syntax.Case; {
		last = o.statement(s.End, end)
		s.End, s.holds = last.End, s.holds|last.holds
	}
	return inner
}

func (o *outline) keyword(s *statement, end int) {
	switch word := o.tokens[s.First].Text; word {
	case "if":
		o.control(s, syntax.If, end)
	case "while":
		o.control(s, syntax.While, end)
	case "for":
		o.control(s, syntax.For, end)
	case "switch":
		o.control(s, syntax.Switch, end)
	case "else": // of an "if" that a directive or a macro hides
		s.body = o.govern(s, end)
	case "do":
		if s.body = o.govern(s, end); o.isKeyword(s.End, "while") && o.marks[s.End+1] == '(' {
			s.kind, s.head = syntax.Do, span(s.End+2, o.after(s.End+1)-1)
			s.End = min(o.find(';', s.End, end)+1, end)
		}
	case "case", "default":
		s.kind, s.End = syntax.Case, min(o.find(':', s.First, end)+1, end)
	default:
		o.simple(s, end)
	}
}

func (o *outline) control(s *statement, kind syntax.Kind, end int) {
	if o.marks[s.End] != '(' { // a macro brings the parentheses
		o.simple(s, end)
		return
	}
	s.kind, s.End = kind, o.after(s.End)
	s.head = span(s.First+2, s.End-1)
	if bytes.IndexByte(o.marksOf(s.head), '{') >= 0 {
		s.holds |= 1 << syntax.Opaque
	}
	if kind == syntax.For && o.startsDeclaration(s.head.First) {
		o.declare(span(s.head.First, o.find(';', s.head.First, s.head.End)))
	}
	if s.body = o.govern(s, end); kind == syntax.If && o.isKeyword(s.End, "else") {
		s.End++
		s.otherwise = o.govern(s, end)
	}
}

// simple reads up to a semicolon, or to where a macro lets that be left out.
func (o *outline) simple(s *statement, end int) {
	declares := o.startsDeclaration(s.First)
	for s.End = o.after(s.First); s.End < end && o.marks[s.End-1] != ';'; s.End = o.after(s.End) {
		mark, before := o.marks[s.End], o.marks[s.End-1]
		if mark == markDirective || o.isKeyword(s.End, "else") {
			return
		}
		followsCall := before == ')' && o.partners[s.End-1] > 0 && o.marks[o.partners[s.End-1]-1] == markName
		if mark == markKeyword || !declares && (mark == '{' && (followsCall || before == markName) ||
			followsCall && (mark == markName || mark == markType)) {
			s.kind, s.body = syntax.MacroLoop, o.govern(s, end)
			s.holds |= 1 << syntax.Opaque
			return
		}
	}
	switch word := o.tokens[s.First].Text; {
	case o.marks[s.End-1] != ';':
	case declares:
		s.kind = syntax.Declaration
		o.declare(span(s.First, s.End-1))
	case bytes.IndexByte(o.marksOf(s.Span), '{') >= 0:
	case o.marks[s.First] != markKeyword:
		s.kind = syntax.ExprStmt
	case word == "return":
		s.kind = syntax.Return
	case word == "goto" && o.spells(s.First, "kn;"):
		s.kind = syntax.Goto
	case word == "break":
		s.kind = syntax.Break
	case word == "continue":
		s.kind = syntax.Continue
	}
}

func (o *outline) startsDeclaration(at int) bool {
	if o.marks[at] != markName {
		return o.marks[at] == markType
	}
	next := o.marks[at+1]
	return next == markName || next == markType || next == '*' || o.spells(at, "n(*n)(") || o.spells(at, "n(*n)[")
}

// variable is what all the declarations of a name agree on.
type variable struct{ isAutomatic, isPointer, isInteger bool }

func (o *outline) readHeading(body int) {
	if o.variables == nil {
		o.variables = map[string]variable{}
	}
	clear(o.variables)
	heading, found := syntax.HeadingOf(o.tokens[:body])
	if o.returnsVoid = false; !found {
		return
	}
	result := heading.Specifiers()
	o.returnsVoid = len(result) > 0 && result[len(result)-1].Text == "void"
	list, separator := heading.Params(), byte(',')
	if heading.IsOldStyle() {
		list, separator = span(list.End+1, body), ';'
	}
	for at := list.First; at < list.End; {
		end := o.find(separator, at, list.End)
		o.declare(span(at, end))
		at = end + 1
	}
}

// declaratorsStart returns where the specifiers of a declaration end, if they are only words.
func (o *outline) declaratorsStart(at int) int {
	for o.marks[at] == markName || o.marks[at] == markType {
		at++
	}
	if o.marks[at] == '*' || at == 0 || o.marks[at-1] != markName {
		return at
	}
	return at - 1
}

// nameOf returns the place of the name of a declarator that has only stars before it and a size or a value after it, or
// -1.
func (o *outline) nameOf(declarator syntax.Span) int {
	at := declarator.First
	for o.marks[at] == '*' {
		at++
	}
	if o.marks[at] == markName && (at+1 == declarator.End || o.marks[at+1] == '[' || o.marks[at+1] == '=') {
		return at
	}
	return -1
}

// declare notes the variables of a declaration, given without its semicolon.
func (o *outline) declare(declaration syntax.Span) {
	start := o.declaratorsStart(declaration.First)
	isAutomatic, isInteger, isFloating := true, false, false
	for i := declaration.First; i < start; i++ {
		switch o.tokens[i].Text {
		case "static", "extern", "typedef":
			isAutomatic = false
		case "double":
			isFloating = true
		case "char", "short", "int", "long", "unsigned", "size_t", "ssize_t", "uint8_t", "uint16_t", "uint32_t",
			"uint64_t", "int32_t", "int64_t":
			isInteger = true
		}
	}
	for at := start; at < declaration.End; {
		end := o.find(',', at, declaration.End)
		if name := o.nameOf(span(at, end)); name >= 0 {
			v := variable{isAutomatic, name > at, isInteger && !isFloating && name == at && o.marks[name+1] != '['}
			if earlier, found := o.variables[o.tokens[name].Text]; found && earlier != v {
				v = variable{isAutomatic: v.isAutomatic && earlier.isAutomatic}
			}
			o.variables[o.tokens[name].Text] = v
		}
		at = end + 1
	}
}
