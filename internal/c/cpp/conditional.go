package cpp

import (
	"math"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Truth is the value of a condition, which may be a guess. The order makes && a minimum, || a maximum and ! a change of
// sign. The zero value is no answer.
type Truth int8

// The truth values.
const (
	False    Truth = -2
	Unlikely Truth = -1
	Likely   Truth = 1
	True     Truth = 2
)

// TruthOf is True or False.
func TruthOf(holds bool) Truth {
	if holds {
		return True
	}
	return False
}

// IsSure reports whether the value is no guess.
func (t Truth) IsSure() bool { return t == True || t == False }

// Doubted turns the value into a guess.
func (t Truth) Doubted() Truth { return max(min(t, Likely), Unlikely) }

// Environment is the macros that a condition sees.
type Environment interface {
	// Defined says whether a name is a macro.
	Defined(name string) Truth
	// Value returns the macro that a name stands for, or nil, and whether that is sure.
	Value(name string) (m *Macro, isSure bool)
	// Query answers a use of a macro with arguments that has no definition, such as __has_include.
	Query(name, argument string) Truth
}

// Evaluator evaluates the conditions of directives. It keeps its buffers from one to the next.
type Evaluator struct {
	// Environment is nil if no macro is known.
	Environment Environment

	expander    Expander
	words       []syntax.Token
	raw, tokens []Token
	at          int
	// hasGuessed is set once a macro has been expanded that is only a guess.
	hasGuessed bool
}

// operand is a value in a condition.
type operand struct {
	bits               int64
	isUnsigned, isSure bool
}

func (o operand) truth() Truth {
	if o.isSure {
		return TruthOf(o.bits != 0)
	}
	return TruthOf(o.bits != 0).Doubted()
}

func operandOf(t Truth) operand { return operand{bits: int64(max(t.Doubted(), 0)), isSure: t.IsSure()} }

// maxCondition is the most tokens of a condition that is evaluated.
const maxCondition = 500

// Directive evaluates the words that follow the "#" of an #if, an #else or their kin.
func (e *Evaluator) Directive(words []syntax.Token) Truth {
	switch {
	case words[0].Text == "else":
		return True
	case len(words) == 1 || len(words) > maxCondition:
		return Likely
	case words[0].IsOneOf("ifdef", "elifdef"):
		return e.defined(words[1].Text)
	case words[0].IsOneOf("ifndef", "elifndef"):
		return -e.defined(words[1].Text)
	}
	e.words, e.raw = words[1:], e.raw[:0]
	for i, t := range e.words {
		e.raw = append(e.raw, Token{
			Text: t.Text, Hash: syntax.HashText(t.Text), Kind: t.Kind, First: int32(i), End: int32(i + 1),
		})
	}
	e.expander.isCondition, e.hasGuessed = true, false
	e.tokens, e.at = e.expander.Expand(e.tokens[:0], e.raw, e, false), 0
	if value := e.conditional(); e.at == len(e.tokens) {
		return value.truth()
	}
	return Likely // it is no C, as in a template
}

// MayHold is the [syntax.Holds] of code that comes without a project, where the first branch that can be built is.
func MayHold(words []syntax.Token) bool { return new(Evaluator).Directive(words) != False }

// Macro implements [Macros].
func (e *Evaluator) Macro(name string, _ uint32) *Macro {
	if e.Environment == nil || name == "defined" {
		return nil
	}
	m, isSure := e.Environment.Value(name)
	e.hasGuessed = e.hasGuessed || m != nil && !isSure
	return m
}

func (e *Evaluator) defined(name string) Truth {
	if e.Environment == nil {
		return Unlikely
	}
	return e.Environment.Defined(name)
}

func (e *Evaluator) peek() string {
	if e.at >= len(e.tokens) {
		return ""
	}
	return e.tokens[e.at].Text
}

func (e *Evaluator) accept(text string) bool {
	found := e.peek() == text
	if found {
		e.at++
	}
	return found
}

func (e *Evaluator) conditional() operand {
	test := e.binary(1)
	if !e.accept("?") {
		return test
	}
	chosen := e.conditional()
	e.accept(":")
	other := e.conditional()
	if test.bits == 0 {
		chosen, other = other, chosen
	}
	return operand{chosen.bits, chosen.isUnsigned || other.isUnsigned, chosen.isSure && test.isSure}
}

func (e *Evaluator) binary(least int) operand {
	left := e.unary()
	for Precedence(e.peek()) >= least {
		operator := e.peek()
		e.at++
		left = apply(operator, left, e.binary(Precedence(operator)+1))
	}
	return left
}

func apply(operator string, left, right operand) operand {
	switch operator {
	case "&&":
		return operandOf(min(left.truth(), right.truth()))
	case "||":
		return operandOf(max(left.truth(), right.truth()))
	}
	isUnsigned := left.isUnsigned || right.isUnsigned && operator != "<<" && operator != ">>"
	bits, isDefined := ctype.Integer(64, isUnsigned).Apply(operator, left.bits, right.bits)
	isComparison := Precedence(operator) == Precedence("<") || Precedence(operator) == Precedence("==")
	return operand{bits, isUnsigned && !isComparison, isDefined && left.isSure && right.isSure}
}

// Precedence ranks the binary operators from 1, the loosest. It is 0 for any other token.
func Precedence(operator string) int {
	switch operator {
	case "||":
		return 1
	case "&&":
		return 2
	case "|":
		return 3
	case "^":
		return 4
	case "&":
		return 5
	case "==", "!=":
		return 6
	case "<", ">", "<=", ">=":
		return 7
	case "<<", ">>":
		return 8
	case "+", "-":
		return 9
	case "*", "/", "%":
		return 10
	}
	return 0
}

func (e *Evaluator) unary() (value operand) {
	if e.at >= len(e.tokens) {
		return value
	}
	t := &e.tokens[e.at]
	e.at++
	switch {
	case t.Text == "(":
		value = e.conditional()
		e.accept(")")
	case t.Text == "!":
		return operandOf(-e.unary().truth())
	case t.Text == "-", t.Text == "+":
		return apply(t.Text, operand{isSure: true}, e.unary())
	case t.Text == "~":
		return apply("^", operand{bits: -1, isSure: true}, e.unary())
	case t.Text == "defined":
		isEnclosed := e.accept("(")
		if name := e.peek(); name != "" {
			value = operandOf(e.defined(name))
			e.at++
		}
		if isEnclosed {
			e.accept(")")
		}
	case t.Kind == syntax.TokenNumber:
		digits := strings.TrimRight(t.Text, "uUlL")
		bits, err := strconv.ParseUint(digits, 0, 64)
		isGuess := e.hasGuessed && e.words[t.First].Text != t.Text
		return operand{int64(bits), bits > math.MaxInt64 || strings.ContainsAny(t.Text, "uU"), err == nil && !isGuess}
	case t.Kind == syntax.TokenChar && len(t.Text) > len("''"):
		char, _, rest, err := strconv.UnquoteChar(t.Text[1:], '\'')
		return operand{bits: int64(int8(char)), isSure: err == nil && rest == "'"}
	case t.Kind == syntax.TokenName:
		return operandOf(e.leftOver(t.Text))
	}
	return value
}

// leftOver evaluates a name that has no value, with any arguments.
func (e *Evaluator) leftOver(name string) Truth {
	if e.peek() != "(" {
		if truth := e.defined(name); truth != True {
			return truth
		}
		return Unlikely // it may stand for itself, as the system's enumerators do
	}
	end := Closing(e.tokens, e.at)
	var argument strings.Builder
	for _, t := range e.tokens[e.at+1 : end] {
		argument.WriteString(t.Text)
	}
	if e.at = min(end+1, len(e.tokens)); e.Environment == nil {
		return Likely
	}
	return e.Environment.Query(name, argument.String())
}

// Live appends the places of the tokens that are built and in no directive, and tells of the directives that are built.
func Live(places []int32, tokens []syntax.Token, holds syntax.Holds, directive func(int32, []syntax.Token)) []int32 {
	leftOut := syntax.LeftOut(tokens, holds)
	for i := 0; i < len(tokens); i++ {
		switch {
		case len(leftOut) > 0 && i == leftOut[0].First:
			i, leftOut = leftOut[0].End-1, leftOut[1:]
		case tokens[i].StartsDirective:
			directive(int32(i), syntax.DirectiveAt(tokens, i))
		case !tokens[i].InDirective:
			places = append(places, int32(i))
		}
	}
	return places
}
