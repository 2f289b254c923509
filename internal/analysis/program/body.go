package program

import (
	"math/bits"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// certainty is how sure it is that control gets to some code.
type certainty uint8

const (
	certain certainty = iota
	ifValid           // unless a parameter is null
	perhaps
)

// context is what the statements around some code say of it.
type context struct {
	certainty certainty
	// null holds the variables that a test has found to be null.
	null variables
	// defensive is set where only a null parameter leads.
	defensive bool
	// breakable is set in a loop or a switch.
	breakable bool
}

// variables is a set of a function's first 64 variables. Its parameters come first.
type variables uint64

type variable struct {
	name string
	// source is the call whose result it was last given, or -1.
	source int32
	// root is the parameter, from 1, that its value was reached from; or 0.
	root uint32
}

type label struct {
	name string
	null variables
}

// body reads one function's statements from their tokens, in order. It goes round no loop and joins no routes.
type body struct {
	*reader
	syntax.Summary
	tokens []token
	// partner gives, for an opening bracket, the place of the closing one.
	partner, open []int32
	isMacro       bool
	variables     []variable
	params        variables
	labels        []label
	checkedFields []string
	freedField    string

	// checked holds the variables that have been tested or followed since they were set, and tested those ever tested.
	checked, tested variables
	// null holds those that were last set to null, and everNull those that have been on some route.
	null, everNull variables
	// changed holds those that have been assigned, and shared those that have been stored elsewhere.
	changed, shared variables
	// bare holds those that have been declared with no value and not named since.
	bare variables
	// isAutomatic is set in a statement that may declare variables, but no static ones.
	isAutomatic bool
	// used holds those that have been used for more than a test, and bypassed those that a goto has left unused.
	used, bypassed variables
	// left is how sure it is that the function has not returned yet.
	left            certainty
	results, varies bool
}

const maxNesting = 200

func (b *body) summarise(params []string, tokens []token, isMacro bool) syntax.Summary {
	*b = body{
		reader: b.reader, tokens: tokens, partner: b.partner, open: b.open[:0], isMacro: isMacro,
		variables: b.variables[:0], labels: b.labels[:0], checkedFields: b.checkedFields[:0],
	}
	if tokens == nil || !b.pairBrackets() {
		return syntax.Summary{Does: syntax.ReturnsNull | syntax.AssignsOther, Assigns: ^syntax.Params(0)}
	}
	for place, name := range params {
		b.params |= b.declare(name)
		if place < syntax.MaxParams {
			b.variables[place].root = uint32(place + 1)
		}
	}
	for at := 0; at < len(tokens); {
		at = b.statement(at, len(tokens), context{}, 0)
	}
	if b.results && !b.varies {
		b.Does |= syntax.ReturnsSame
	}
	return b.Summary
}

func (b *body) pairBrackets() bool {
	b.partner = slices.Grow(b.partner[:0], len(b.tokens))[:len(b.tokens)]
	for i := range b.tokens {
		b.partner[i] = int32(i)
		if t := &b.tokens[i]; t.Kind == syntax.TokenPunct {
			switch t.Text[0] {
			case '(', '[', '{':
				if b.open = append(b.open, int32(i)); len(b.open) > maxNesting {
					return false
				}
			case ')', ']', '}':
				if len(b.open) == 0 {
					return false
				}
				b.partner[b.open[len(b.open)-1]], b.open = int32(i), b.open[:len(b.open)-1]
			}
		}
	}
	return len(b.open) == 0
}

// text is the token in a place, or nothing outside the body.
func (b *body) text(at int) string {
	if uint(at) < uint(len(b.tokens)) {
		return b.tokens[at].Text
	}
	return ""
}

// after is the place after a token, or after the group that it opens.
func (b *body) after(at int) int { return int(b.partner[at]) + 1 }

// until is the place of the first token outside brackets with this text, or end.
func (b *body) until(at, end int, text string) int {
	for at < end && b.tokens[at].Text != text {
		at = b.after(at)
	}
	return min(at, end)
}

// find returns the set that holds the variable of a name, which is empty if there is none.
func (b *body) find(name string) variables {
	for i := range b.variables {
		if b.variables[i].name == name {
			return 1 << i
		}
	}
	return 0
}

func (b *body) declare(name string) variables {
	if len(b.variables) == 64 {
		return 0
	}
	b.variables = append(b.variables, variable{name: name, source: -1})
	return 1 << (len(b.variables) - 1)
}

// statement reads the statement at a place, and returns the place after it.
func (b *body) statement(at, end int, c context, depth int) int {
	if at >= end || depth > maxNesting {
		b.varies, b.left = b.varies || at < end, perhaps
		return end
	}
	inner, grouped := c, at+1 < end && b.text(at+1) == "("
	inner.certainty, inner.breakable = perhaps, true
	switch text := b.text(at); {
	case text == "{":
		end = b.after(at) - 1
		for at++; at < end; {
			at = b.statement(at, end, c, depth+1)
		}
		return end + 1
	case text == "if" && grouped:
		return b.branches(at, end, c, depth)
	case (text == "while" || text == "for" || text == "switch") && grouped:
		b.expression(at+2, b.after(at+1)-1, c, true)
		return b.statement(b.after(at+1), end, inner, depth+1)
	case text == "do":
		c.breakable = true
		return b.statement(at+1, end, c, depth+1)
	case text == "case" || text == "default":
		return b.until(at, end, ":") + 1
	case b.text(at+1) == ":":
		b.used &^= b.bypassed
		for _, l := range b.labels {
			if l.name == text {
				b.null, b.everNull, b.checked = b.null|l.null, b.everNull|l.null, b.checked&^l.null
			}
		}
		return at + 2
	case grouped && b.text(b.after(at+1)) == "{": // a loop macro
		if element := b.text(at + 2); b.find(element) == 0 && b.declare(element) != 0 {
			b.variables[len(b.variables)-1].root = b.rootOf(at+2, b.after(at+1))
		}
		b.checked, b.null = b.checked|b.named(at, b.after(at+1)), b.null&^b.named(at, b.after(at+1))
		b.expression(at, b.after(at+1), inner, true)
		return b.statement(b.after(at+1), end, inner, depth+1)
	}
	end = b.until(at, end, ";")
	b.simple(at, end, c)
	return end + 1
}

// branches reads an if statement with all its "else if"s.
func (b *body) branches(at, end int, c context, depth int) int {
	for {
		start, stop := at+2, b.after(at+1)-1
		b.expression(start, stop, c, true)
		inner := c
		null, valid, onlyParams := b.nullTests(start, stop)
		inner.null, inner.certainty = c.null|null, perhaps
		inner.defensive = c.defensive || onlyParams && valid == 0
		if onlyParams && null == 0 {
			inner.certainty = max(c.certainty, ifValid)
		}
		b.null &^= null | valid
		if at = b.statement(stop+1, end, inner, depth+1); at >= end || b.text(at) != "else" {
			b.everNull, b.checked = b.everNull&^null, b.checked&^(valid&^b.params)
			return at
		}
		c.certainty = perhaps
		at++
		if at+1 >= end || b.text(at) != "if" || b.text(at+1) != "(" {
			return b.statement(at, end, c, depth+1)
		}
	}
}

// maxLabels bounds the jumps that are remembered.
const maxLabels = 64

func (b *body) simple(at, end int, c context) {
	switch text := b.text(at); text {
	case "return":
		first := len(b.calls)
		b.expression(at+1, end, c, false)
		if !c.defensive {
			b.result(at+1, end, c, first)
			b.Skips |= syntax.Params(b.params &^ b.used)
		}
		if b.isMacro && b.tokens[at] != returnToken {
			b.Does |= syntax.Jumps
		}
	case "goto":
		if !c.defensive {
			b.bypassed |= b.params &^ b.used
		}
		if null := b.null | c.null; null != 0 && !c.defensive && len(b.labels) < maxLabels {
			b.labels = append(b.labels, label{b.text(at + 1), null})
		}
		fallthrough
	case "break", "continue":
		if text != "goto" && c.breakable {
			return
		}
		if b.isMacro {
			b.Does |= syntax.Jumps
		}
	default:
		b.isAutomatic = text != "static" && text != "extern" && b.until(at, end, "=") == end
		b.expression(at, end, c, false)
		b.isAutomatic = false
		return
	}
	b.left = max(b.left, ifValid)
	if !c.defensive {
		b.left = perhaps
	} else if b.isMacro {
		b.Rejects |= syntax.Params(c.null & b.params)
	}
}

// named returns the variables that some tokens name.
func (b *body) named(at, end int) (all variables) {
	for ; at < end; at++ {
		if b.tokens[at].Kind == syntax.TokenName {
			all |= b.find(b.tokens[at].Text)
		}
	}
	return all
}

// maxRootTokens is how far into an expression its root is sought.
const maxRootTokens = 16

// rootOf returns the parameter, from 1, that the first variable of an expression with such a root was reached from; or
// 0.
func (b *body) rootOf(at, end int) uint32 {
	for end = min(end, at+maxRootTokens); at < end; at++ {
		if b.tokens[at].Kind != syntax.TokenName || b.text(at-1) == "->" || b.text(at-1) == "." {
			continue
		}
		if v := b.find(b.text(at)); v != 0 && b.variable(v).root != 0 {
			return b.variable(v).root
		}
	}
	return 0
}

func (b *body) variable(v variables) *variable { return &b.variables[bits.TrailingZeros64(uint64(v))] }

// nullTests returns the variables that a condition finds null, and those that it finds valid. onlyParams is set if it
// asks nothing but whether parameters are null.
func (b *body) nullTests(at, end int) (null, valid variables, onlyParams bool) {
	onlyParams = true
	for at < end {
		stop := at
		for stop < end && b.text(stop) != "||" && b.text(stop) != "&&" {
			stop = b.after(stop)
		}
		v, isNull := b.nullTest(at, min(stop, end))
		onlyParams = onlyParams && v&b.params&^b.changed != 0
		if isNull {
			null |= v
		} else {
			valid |= v
		}
		at = stop + 1
	}
	return null, valid, onlyParams
}

// nullTest reads "p", "!p", "p == NULL" and their like, where p may be an assignment.
func (b *body) nullTest(at, end int) (v variables, isNull bool) {
	for at < end {
		switch text := b.text(at); {
		case text == "!":
			at, isNull = at+1, !isNull
		case text == "(" && b.after(at) == end:
			at, end = at+1, end-1
		case (text == "unlikely" || text == "likely" || text == "WARN_ON") && at+1 < end && b.after(at+1) == end:
			at++
		case end-at > 2 && isNullLiteral(b.text(end-1)) && (b.text(end-2) == "==" || b.text(end-2) == "!="):
			end, isNull = end-2, isNull != (b.text(end-2) == "==")
		case end-at > 2 && isNullLiteral(text) && (b.text(at+1) == "==" || b.text(at+1) == "!="):
			at, isNull = at+2, isNull != (b.text(at+1) == "==")
		case end-at == 1 || b.text(at+1) == "=":
			return b.find(text), isNull
		default:
			if last := b.text(end - 1); end-at > 2 && (b.text(end-2) == "->" || b.text(end-2) == ".") &&
				(b.text(at+1) == "->" || b.text(at+1) == ".") &&
				!slices.ContainsFunc(b.tokens[at:end], func(t token) bool {
					return t.Kind == syntax.TokenPunct && t.Text != "->" && t.Text != "."
				}) {
				b.checksField(last)
			}
			return 0, false
		}
	}
	return 0, false
}

// maxCheckedFields bounds the fields that one function is counted for.
const maxCheckedFields = 64

func (b *body) checksField(name string) {
	if len(b.checkedFields) < maxCheckedFields && !slices.Contains(b.checkedFields, name) {
		b.checkedFields = append(b.checkedFields, name)
		use := b.field(name)
		use.Checkers = sum(use.Checkers, 1)
	}
}

func isNullLiteral(text string) bool { return text == "NULL" || text == "0" || text == "nullptr" }
