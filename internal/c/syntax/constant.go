package syntax

import (
	"strconv"
	"strings"
)

// maxConstantTokens bounds the macro definitions that are read as constants.
const maxConstantTokens = 24

// Evaluate computes a constant made of numbers, known macros, parentheses and + - * / << >>.
func (s *Scope) Evaluate(tokens []Token) (int64, bool) {
	if len(tokens) == 0 || len(tokens) > maxConstantTokens {
		return 0, false
	}
	if len(tokens) == 1 {
		if tokens[0].Kind == TokenNumber {
			return NumberValue(tokens[0].Text)
		}
		return s.Constant(tokens[0].Text)
	}
	at, loosest := -1, 0
	for i := 0; i < len(tokens); i++ {
		switch binding := looseness(tokens[i].Text); {
		case tokens[i].Text == "(":
			end := closing(tokens, i)
			if i == 0 && end == len(tokens)-1 {
				return s.Evaluate(tokens[1:end])
			}
			i = end
		case binding > 0 && binding >= loosest && i > 0:
			at, loosest = i, binding
		}
	}
	if at < 0 {
		if tokens[0].Text != "-" {
			return 0, false
		}
		value, ok := s.Evaluate(tokens[1:])
		return -value, ok
	}
	left, ok := s.Evaluate(tokens[:at])
	if !ok {
		return 0, false
	}
	right, ok := s.Evaluate(tokens[at+1:])
	if !ok {
		return 0, false
	}
	return Arithmetic(tokens[at].Text, left, right)
}

func looseness(operator string) int {
	switch operator {
	case "*", "/":
		return 1
	case "+", "-":
		return 2
	case "<<", ">>":
		return 3
	}
	return 0
}

// Arithmetic applies a C operator to two constants.
func Arithmetic(operator string, left, right int64) (int64, bool) {
	switch {
	case operator == "+":
		return left + right, true
	case operator == "-":
		return left - right, true
	case operator == "*":
		return left * right, true
	case operator == "|":
		return left | right, true
	case operator == "/" && right != 0:
		return left / right, true
	case operator == "<<" && 0 <= right && right < 63:
		return left << right, true
	case operator == ">>" && 0 <= right && right < 63:
		return left >> right, true
	}
	return 0, false
}

// NumberValue returns the value of an integer literal.
func NumberValue(text string) (int64, bool) {
	if len(text) == 1 {
		return int64(text[0] - '0'), isDigit(text[0])
	}
	value, err := strconv.ParseInt(strings.TrimRight(text, "uUlL"), 0, 64)
	return value, err == nil
}
