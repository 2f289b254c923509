package dataset

import (
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// tokensBeside is [syntax.TokenizeSpare] for a version of another text whose tokens are known. It lexes only the lines
// from the first difference to the last, since a new line leaves the lexer as it is at the start of a text.
func tokensBeside(text, other string, known []syntax.Token) []syntax.Token {
	first := sort.Search(len(known), func(at int) bool { return !strings.HasPrefix(text, other[:known[at].Start+1]) })
	for first = max(first-1, 0); first > 0 && !isOnNewLine(other, known, first); {
		first--
	}
	end := sort.Search(len(known), func(at int) bool { return strings.HasSuffix(text, other[known[at].Start:]) })
	shift := len(text) - len(other)
	for end < len(known) && (!known[end].StartsLine || int(known[end].Start)+shift < int(known[first].Start)) {
		end++
	}
	if first == 0 || end == len(known) {
		return syntax.TokenizeSpare(text)
	}
	from, to := int(known[first].Start), int(known[end].Start)+shift
	// One byte more shows whether the rest starts as it does in the other, and not within a comment or a directive.
	tokens := syntax.AppendTokens(append(syntax.TokenBuffer(len(text)/4+8), known[:first]...), text[from:to+1])
	moveTokens(tokens[first:], from)
	last := len(tokens) - 1
	if int(tokens[last].Start) != to || !isOnNewLine(text, tokens, last) {
		return syntax.AppendTokens(tokens[:0], text)
	}
	tokens = append(tokens[:last], known[end:]...)
	moveTokens(tokens[last:], shift)
	return tokens
}

// isOnNewLine is false for what could be a byte-order mark, and after a carriage return alone, which a directive reads
// past.
func isOnNewLine(text string, tokens []syntax.Token, at int) bool {
	t := &tokens[at]
	return t.StartsLine && t.Text[0] < utf8.RuneSelf && strings.Contains(text[tokens[at-1].End():t.Start], "\n")
}

func moveTokens(tokens []syntax.Token, by int) {
	for i := range tokens {
		tokens[i].Start += int32(by)
	}
}
