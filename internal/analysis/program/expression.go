package program

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// expression notes what the tokens of an expression or a declaration do.
func (b *body) expression(at, end int, c context, isCondition bool) {
	for ; at < end; at++ {
		t := &b.tokens[at]
		if t.Kind != syntax.TokenName {
			switch t.Text {
			case "&&", "||", "?":
				c.certainty = perhaps
			case "sizeof", "typeof", "__typeof__":
				if b.text(at+1) == "(" {
					at = b.after(at+1) - 1
				} else {
					at += 2
				}
			case "return", "goto": // in a statement expression
				b.Does, b.left, b.varies = b.Does|syntax.ReturnsNull, perhaps, true
				if b.isMacro {
					b.Does |= syntax.Jumps
				}
			}
			continue
		}
		before, next := b.text(at-1), b.text(at+1)
		switch isField := before == "->" || before == "."; {
		case next == "(":
			b.call(at, at+1, c, isField, isCondition)
		case next == ")" && b.text(at+2) == "(" && (before == "*" || isField): // (*s->free)(p)
			b.call(at, at+2, c, isField, isCondition)
		case isField:
			if next == "=" && isNullLiteral(b.text(at+2)) && t.Text != b.freedField {
				b.field(t.Text).Cleared = true
			}
		default:
			b.name(at, end, c, isCondition)
		}
	}
}

// lastOfPath returns the place of the last token of the fields and indexes that follow a name.
func (b *body) lastOfPath(at int) int {
	for {
		switch b.text(at + 1) {
		case "->", ".":
			at += 2
		case "[":
			at = b.after(at+1) - 1
		default:
			return at
		}
	}
}

var (
	raisingWords  = idiom.NewVocabulary(`inc get add increment incref`)
	loweringWords = idiom.NewVocabulary(`dec put sub decrement decref`)
)

// noteCounting sees whether the tokens from a variable to last are a count of references that goes up or down.
func (b *body) noteCounting(v variables, at, last int) {
	before, next, root := b.text(at-1), b.text(last+1), b.variable(v).root
	changes := func(step, assignment string, verbs idiom.Vocabulary) bool {
		return (before == step || next == step || next == assignment || before == "&" && b.text(at-2) == "(" &&
			verbs.In(b.text(at-3))) &&
			idiom.IsReferenceCount(b.text(last))
	}
	switch {
	case root == 0:
	case v == 1 && changes("++", "+=", raisingWords):
		b.Does |= syntax.CountsUp
	case changes("--", "-=", loweringWords):
		b.Drops |= 1 << (root - 1)
	}
}

// isUnary reports whether the operator in a place has no left operand. A star in a declaration has the type for one.
func (b *body) isUnary(at int) bool {
	if at == 0 {
		return true
	}
	t := &b.tokens[at-1]
	return t.Kind == syntax.TokenPunct && t.Text != ")" && t.Text != "]" && t.Text != "*" || t.Text == "return" ||
		t.Text == "else"
}

func isAssignment(operator string) bool {
	n := len(operator)
	isComparison := operator == "==" || operator == "!=" || operator == "<=" || operator == ">="
	return operator == "++" || operator == "--" || n > 0 && operator[n-1] == '=' && !isComparison
}

func (b *body) name(at, end int, c context, isCondition bool) {
	name, before, next := b.text(at), b.text(at-1), b.text(at+1)
	v := b.find(name)
	b.bare &^= v
	if v == 0 && next == ";" && at > 0 && (b.tokens[at-1].IsWord() || before == "*") && b.isAutomatic {
		b.bare |= b.declare(name)
		return
	}
	starred, addressed := before == "*" && b.isUnary(at-1), before == "&" && b.isUnary(at-1)
	isFirst := v&b.used == 0
	if starred || !isCondition || next == "->" || next == "[" || next == "," {
		b.used |= v
	}
	switch {
	case starred || next == "->" || next == "[":
		if v == 0 {
			return
		}
		last := b.lastOfPath(at)
		b.noteCounting(v, at, last)
		if addressed {
			return
		}
		if after := b.text(last + 1); isFirst && c.certainty <= ifValid && after != "=" &&
			(starred || after != "," && after != ")") {
			b.Reads |= syntax.Params(v & b.params &^ b.changed)
		}
		if given := syntax.Params(v & b.params &^ b.changed); c.certainty <= ifValid {
			b.Touches, b.Follows = b.Touches|given, b.Follows|given&^syntax.Params(b.tested)
			if starred && next == "=" && b.left <= ifValid {
				b.Sets |= given
			}
		}
		b.checked, b.null, b.everNull = b.checked|v, b.null&^v, b.everNull&^v
	case isAssignment(next) || before == "++" || before == "--" || addressed || b.isMacro && next == ".":
		if v == 0 && b.isMacro && at > 0 && !b.tokens[at-1].IsWord() && before != "*" && next != "." {
			b.Does |= syntax.AssignsOther
		}
		if v == 0 && next == "=" {
			v = b.declare(name)
		} else if v == 0 && addressed {
			b.mention(name)
		}
		b.assign(v, at, end, c)
	case v == 0:
		if (next == "" || len(next) == 1 && strings.ContainsAny(next, ",);}:")) &&
			(at == 0 || !b.tokens[at-1].IsWord() && before != "*" || before == "return") {
			b.mention(name)
		}
	case isCondition || before == "!" || next == "==" || next == "!=" || next == "?" || next == "&&" || next == "||":
		b.checked, b.tested = b.checked|v, b.tested|v
	case before == "=" && next == ";" && (b.text(at-2) == "]" || b.find(b.text(at-2)) == 0 || b.text(at-3) == "->" ||
		b.text(at-3) == "."):
		b.shared |= v
	}
}

func (b *body) mention(name string) {
	if !syntax.IsUpper(name) {
		b.mentions = append(b.mentions, keyOf(name))
	}
}

func (b *body) assign(v variables, at, end int, c context) {
	if v == 0 {
		return
	}
	if b.isMacro {
		b.Assigns |= syntax.Params(v & b.params)
	}
	b.changed, b.checked, b.null = b.changed|v, b.checked&^v, b.null&^v
	own := b.variable(v)
	own.source = -1
	if b.text(at+1) != "=" {
		return
	}
	if c.certainty == certain {
		b.everNull &^= v
	}
	at = b.pastCasts(at+2, end)
	if root := b.rootOf(at, b.until(at, min(end, at+maxRootTokens), ",")); root != 0 &&
		(b.text(at+1) != "(" || idiom.Of(b.text(at)).Traits.Has(idiom.Pure) ||
			syntax.IsUpper(b.text(at)) || b.after(at+1) == at+4) {
		own.root = root
	}
	switch next := b.text(at + 1); {
	case isNullLiteral(b.text(at)) && (next == ";" || next == ","):
		b.everNull |= v
		if b.text(at) != "0" {
			b.null |= v
		}
	case at < end && b.tokens[at].Kind == syntax.TokenName && next == "(":
		own.source = int32(len(b.calls)) // the call that is read next
	case b.text(at) == "&" || at < end && b.tokens[at].Kind == syntax.TokenString:
		b.checked |= v
	}
}

// pastCasts returns where the operand of any casts starts.
func (b *body) pastCasts(at, end int) int {
	for at < end && b.text(at) == "(" {
		after := b.after(at)
		if after >= end || b.tokens[after].Kind == syntax.TokenPunct && b.text(after) != "(" &&
			(b.text(after) != "&" || b.text(after-2) != "*") {
			break
		}
		at = after
	}
	return at
}

// operand narrows an expression to what is left without parentheses and casts.
func (b *body) operand(at, end int) (int, int) {
	for {
		if at = b.pastCasts(at, end); at >= end || b.text(at) != "(" || b.after(at) != end {
			return at, end
		}
		at, end = at+1, end-1
	}
}

// result notes what a return statement gives. Its calls start at firstCall.
func (b *body) result(at, end int, c context, firstCall int) {
	at, end = b.operand(at, end)
	if at >= end {
		return
	}
	text := b.text(at)
	value := int8(slices.Index([]string{"0", "1", "false", "true"}, text) % 2)
	b.varies = b.varies || end-at > 1 || value < 0 || b.results && value != b.Result
	b.results, b.Result = true, value
	v := b.find(text)
	switch {
	case text == "&" || b.tokens[at].Kind == syntax.TokenString:
	case end-at == 1 && v == 0:
		if isNullLiteral(text) || syntax.IsUpper(text) {
			b.Does |= syntax.ReturnsNull
		} else { // a global variable or an array
			b.Does |= syntax.ReturnsField
		}
	case end-at == 1:
		b.returnsVariable(v, c)
	case b.text(at+1) == "(" && b.after(at+1) == end && firstCall < len(b.calls):
		b.calls[firstCall].how |= returned | unchecked | fresh
	case slices.ContainsFunc(b.tokens[at:end], func(t token) bool {
		return t.Text == "?" || t.Text == "(" || t.Text == "["
	}):
		b.Does |= syntax.ReturnsNull
	case b.text(end-2) == "->" || b.text(end-2) == ".":
		b.Does |= syntax.ReturnsField
	}
}

func (b *body) returnsVariable(v variables, c context) {
	if v&(b.everNull|c.null) != 0 {
		b.Does |= syntax.ReturnsNull
	}
	source := b.variable(v).source
	if source < 0 || int(source) >= len(b.calls) {
		if v&b.changed != 0 && (v&b.checked == 0 || c.certainty == certain && v&b.tested != 0) {
			b.Does |= syntax.ReturnsNull // as after a loop that found nothing
		}
		return
	}
	record := &b.calls[source]
	record.how |= returned
	if v&b.checked == 0 {
		record.how |= unchecked
	}
	if v&b.shared == 0 {
		record.how |= fresh
	}
}
