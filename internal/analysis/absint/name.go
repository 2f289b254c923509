package absint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// maxQuote is the most bytes of code that a sentence quotes.
const maxQuote = 100

func balanced(tokens []syntax.Token, span ir.Span) []syntax.Token {
	span = balancedSpan(tokens, span)
	return tokens[span.First:span.End]
}

// balancedSpan takes in the brackets inside which a span starts or ends. It is empty if that cannot be done.
func balancedSpan(tokens []syntax.Token, span ir.Span) ir.Span {
	end := min(int(span.End), len(tokens))
	first := min(int(span.First), end)
	depth, least := 0, 0
	for _, t := range tokens[first:end] {
		depth += syntax.BracketStep(t.Text)
		least = min(least, depth)
	}
	for ; least < 0 && first > 0 && tokens[first-1].Text == "("; least, depth = least+1, depth+1 {
		first--
	}
	for ; depth > 0 && end < len(tokens) && tokens[end].Text == ")"; depth-- {
		end++
	}
	if depth != 0 || least < 0 {
		end = first
	} else if first < end && tokens[end-1].Text == ";" {
		end--
	}
	return ir.Span{First: int32(first), End: int32(end)}
}

// Quoted puts code between backquotes, on one line. It is empty if the code is too long, or no part of one statement.
func Quoted(code []syntax.Token) string {
	var text strings.Builder
	for i, t := range code {
		if text.Len()+len(t.Text) > maxQuote || t.StartsDirective || t.Text == ";" ||
			strings.ContainsAny(t.Text, "`\n") {
			return ""
		}
		if i > 0 && code[i-1].End() != int(t.Start) && !t.IsOneOf(")", ",", "]", "[", "->", ".") &&
			!code[i-1].IsOneOf("(", "[", "->", ".") && (t.Text != "(" || !isCallee(code[i-1])) {
			text.WriteByte(' ')
		}
		text.WriteString(t.Text)
	}
	return Say("`%s`", strings.ToValidUTF8(text.String(), ""))
}

// LastName returns the variable or the field that quoted code ends in.
func LastName(quote string) string {
	return strings.Trim(quote[strings.LastIndexAny(quote, ".> ")+1:], "`")
}

func isCallee(t syntax.Token) bool {
	return t.Kind == syntax.TokenName && !t.IsOneOf("return", "sizeof", "if", "while")
}

func occursIn(tokens, code []syntax.Token) bool {
	for ; len(tokens) >= len(code) && len(code) > 0; tokens = tokens[1:] {
		if tokens[0].Hash == code[0].Hash && syntax.SameTokens(tokens[:len(code)], code) {
			return true
		}
	}
	return false
}

func (w *Writer) quote(code []syntax.Token) string {
	if w.isShared && !occursIn(w.Original.Source.Tokens, code) {
		return ""
	}
	return Quoted(code)
}

// Quote returns some of the function's code between backquotes, or nothing.
func (w *Writer) Quote(span ir.Span) string { return w.quote(balanced(w.Source.Tokens, span)) }

// Callee names the function or macro of which some code is a call, if it is one.
func (w *Writer) Callee(span ir.Span) string {
	code := balanced(w.Source.Tokens, span)
	if len(code) < len("f()") || !isCallee(code[0]) || code[1].Text != "(" {
		return ""
	}
	depth := 0
	for _, t := range code[1 : len(code)-1] {
		if depth += syntax.BracketStep(t.Text); depth == 0 {
			return ""
		}
	}
	return w.quote(code[:1])
}

// Code is [Writer.Quote], but refers to a long call by its callee.
func (w *Writer) Code(span ir.Span) string {
	if code := w.Quote(span); code != "" {
		return code
	}
	return Say("the call of %s", w.Callee(span))
}

// Which puts words such as "the last" before what [Writer.Code] gives.
func Which(words, code string) string { return words + " " + strings.TrimPrefix(code, "the ") }

// Unquoted returns the tokens of quoted code.
func Unquoted(quote string) []syntax.Token { return syntax.Tokenize(strings.Trim(quote, "`")) }

// Ident quotes a name, if the function spells it.
func (w *Writer) Ident(name string) string {
	at := slices.IndexFunc(w.Source.Tokens, func(t syntax.Token) bool { return t.Text == name })
	if at < 0 {
		return ""
	}
	return w.quote(w.Source.Tokens[at : at+1])
}

// Peek evaluates an expression on the finding's path. The run is over, so no checker is told.
func (w *Writer) Peek(e *ir.Expr) Value { return w.eval(e) }

// Spell quotes an expression that is part of the code at around. It is empty if a macro has written only a part of
// its tokens' meaning, or if the expression changes something.
func (w *Writer) Spell(e *ir.Expr, around ir.Span) string {
	switch e.Op {
	case ir.Var, ir.Addr:
		if name := w.Function.Variables[e.Value].Name; name != "" {
			return w.Ident(name)
		}
	case ir.Global, ir.Named:
		if name := w.Ident(e.Name); name != "" && e.End-e.First <= int32(len("&x")) {
			return name
		}
	case ir.Convert, ir.Undo:
		return w.Spell(e.X, around)
	default:
	}
	code := balanced(w.Source.Tokens, e.Span)
	if len(code) == 0 || slices.ContainsFunc(code, func(t syntax.Token) bool {
		return t.IsOneOf("++", "--", "=", "+=", "-=", "?")
	}) {
		return ""
	}
	last := code[len(code)-1].Text
	isPlain := e.Op == ir.Member && last == e.Name ||
		e.Op == ir.Load && (e.X.Op == ir.Member && last == e.X.Name || code[0].Text == "*" || last == "]")
	if e.Span == around && !isPlain {
		return ""
	} else if e.Op == ir.Member && code[0].Text == "&" {
		code = code[1:]
	}
	if len(code) == 1 && code[0].Kind == syntax.TokenNumber {
		return strings.Trim(w.quote(code), "`")
	}
	return w.quote(code)
}

// Name quotes the code, nearest to the finding, that has a value on its path. It is empty if there is none: a name is
// never made up from how the value came about.
func (w *Writer) Name(v Value) string { return w.NameIn(w.Finding.At, v) }

// NameIn is [Writer.Name] for the code nearest to a place.
func (w *Writer) NameIn(at ir.Span, v Value) string {
	name := w.nameWhere(at, v, func(*ir.Expr) bool { return true })
	if number := w.State.Holder(v); name == "" && number >= 0 && !v.IsConstant() {
		return w.Ident(w.Function.Variables[number].Name)
	}
	return name
}

func (w *Writer) nameWhere(at ir.Span, v Value, admits func(*ir.Expr) bool) (name string) {
	if v.IsConstant() {
		return ""
	}
	nearest := int32(2 * len(w.Source.Tokens))
	w.Function.EachExpr(func(e *ir.Expr, around ir.Span) {
		distance := max(at.First-e.First, 0)
		if e.End > at.End {
			distance = int32(len(w.Source.Tokens)) + e.End - at.End
		}
		isVariable := (e.Op == ir.Var || e.Op == ir.Addr) && w.Function.Variables[e.Value].Name != ""
		if distance < nearest && (distance == 0 || isVariable || w.mayHold(e, v)) && admits(e) && w.Peek(e) == v {
			if own := w.Spell(e, around); own != "" {
				name, nearest = own, distance
			}
		}
	})
	return name
}

// mayHold reports whether an expression is a place or a name that is worth evaluating in a search for a value.
func (w *Writer) mayHold(e *ir.Expr, v Value) bool {
	own := w.Symbol(v.Form)
	if e.Op != ir.Load {
		return e.Op == ir.Global || e.Op == ir.Named || e.Op == ir.Member && e.Hash == own.Hash
	}
	return e.X.Op != ir.Member || e.X.Hash == w.Symbol(own.A.Form).Hash ||
		slices.ContainsFunc(w.State.cells, func(c cell) bool { return c.value == v })
}

// Within visits the expressions of an access's own operand, outermost first.
func (w *Writer) Within(a *Access, visit func(e *ir.Expr, around ir.Span)) {
	at := a.operand()
	w.Function.EachExpr(func(e *ir.Expr, around ir.Span) {
		if at.Contains(e.Span) {
			visit(e, around)
		}
	})
}

func (a *Access) operand() ir.Span {
	if a.Operand != (ir.Span{}) {
		return a.Operand
	}
	return a.Span
}

// isPlace reports whether an expression is a variable, a field or an element that can stand for a pointer.
func isPlace(e *ir.Expr) bool {
	return slices.Contains([]ir.Op{ir.Var, ir.Addr, ir.Global, ir.Member, ir.Load}, e.Op) && e.Type.Kind != ctype.Int
}

// Pointer names the pointer that an access is at an offset from.
func (w *Writer) Pointer(a *Access) string {
	return w.nameWhere(a.operand(), Value{Form: a.Base}, isPlace)
}

// firstPointer names the first variable or loaded pointer in some code that passes a test.
func (w *Writer) firstPointer(at ir.Span, admits func(e *ir.Expr, around ir.Span) bool) (name string) {
	w.Function.EachExpr(func(e *ir.Expr, around ir.Span) {
		if name == "" && at.Contains(e.Span) && (e.Op == ir.Var || e.Op == ir.Load) && isPlace(e) && admits(e, around) {
			name = w.Spell(e, around)
		}
	})
	return name
}

// Cursor names the pointer that an access goes through, which may have moved on from its base.
func (w *Writer) Cursor(a *Access) string {
	return w.firstPointer(a.operand(), func(e *ir.Expr, _ ir.Span) bool { return w.Base(w.Peek(e)) == a.Base })
}

// Through names the pointer by which the code of an access comes to an object, which may point to a part of it.
func (w *Writer) Through(at ir.Span, object Value) string {
	return w.firstPointer(at, func(e *ir.Expr, _ ir.Span) bool { return w.Root(w.Peek(e)) == w.Root(object) })
}

// Tested names a pointer as the original's guard does.
func (w *Writer) Tested(pointer Form) string {
	if w.Finding.Warrant == nil {
		return ""
	}
	test := w.InOriginal().Quote(w.Credited().Span)
	return w.firstPointer(ir.Span{End: int32(len(w.Source.Tokens))}, func(e *ir.Expr, around ir.Span) bool {
		return Mentions(test, w.Spell(e, around)) && w.Base(w.Peek(e)) == pointer
	})
}

// UnknownBuffer describes one that the function does not name.
const UnknownBuffer = "its buffer"

// Buffer names what an access is to, or else describes it.
func (w *Writer) Buffer(a *Access) (buffer string, isNamed bool) {
	name, cursor, own := w.Pointer(a), w.Cursor(a), *w.Symbol(a.Base)
	if name != cursor && (own.Kind == Member || own.Kind == Local || own.Kind == Global) {
		// Another pointer to the same place says nothing to the reader.
		name = w.nameWhere(a.operand(), Value{Form: a.Base}, func(e *ir.Expr) bool {
			return e.Op == ir.Member || e.Op == ir.Addr || e.Op == ir.Global
		})
	}
	// Of two untyped operands of a sum, the analysis may have taken the offset for the pointer.
	if len(w.Terms(a.Address.Form)) > 1 && own.Flags.Has(Untyped) && model.IsLengthName(LastName(name)) &&
		!strings.Contains(w.Op, LastName(name)+"[") {
		return UnknownBuffer, false
	}
	switch {
	case cursor == "":
	case name == cursor && !w.moves(strings.Trim(cursor, "`")) && w.Source.Tokens[a.First].Text != "*" &&
		(a.IsCopy || !Mentions(w.Quote(a.Span), cursor+"->")):
	case name != "" && name != cursor && (own.Flags.Has(HasExtent) || own.Kind == Member ||
		own.Kind != Phi && name == w.Ident(own.Name)) && (own.Kind != Allocation || !Mentions(w.Op, cursor+"[")):
	default:
		return "the buffer that " + cursor + " points into", false
	}
	return cmp.Or(name, UnknownBuffer), name != ""
}

// moves reports whether the function steps a variable.
func (w *Writer) moves(name string) bool {
	for i, t := range w.Source.Tokens[1:] {
		before := w.Source.Tokens[i]
		if before.Text == name && t.IsOneOf("++", "--", "+=", "-=") || before.IsOneOf("++", "--") && t.Text == name {
			return true
		}
	}
	return false
}

// Holding names the field or the variable that is at an address.
func (w *Writer) Holding(address Value) (name string) {
	w.Function.EachExpr(func(e *ir.Expr, around ir.Span) {
		if name == "" && e.Op == ir.Load && (e.X.Op != ir.Member || e.X.Hash == w.Symbol(address.Form).Hash) &&
			w.Peek(e.X) == address {
			name = w.Spell(e, around)
		}
	})
	return name
}
