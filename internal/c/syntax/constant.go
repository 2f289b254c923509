package syntax

import (
	"strconv"
	"strings"
)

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
