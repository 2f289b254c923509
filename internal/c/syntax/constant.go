package syntax

import (
	"strconv"
	"strings"
)

// NumberValue returns the value of an integer literal.
func NumberValue(text string) (int64, bool) {
	if len(text) == 1 {
		return int64(text[0] - '0'), isDigit(text[0])
	}
	value, err := strconv.ParseInt(strings.TrimRight(text, "uUlL"), 0, 64)
	return value, err == nil
}
