package tree

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Layout writes words as C is usually written, with this indentation for each level.
func Layout(words []string, indent string) string {
	var text strings.Builder
	depth, parentheses := 0, 0
	var beforePrevious, previous string
	for _, word := range words {
		if word == "}" {
			depth = max(depth-1, 0)
		}
		switch {
		case previous == "":
		case strings.HasPrefix(word, directiveMark):
			text.WriteByte('\n')
		case strings.HasPrefix(previous, directiveMark), parentheses == 0 && endsLine(previous, word):
			text.WriteString("\n" + strings.Repeat(indent, depth))
		case !clings(beforePrevious, previous, word) || syntax.WouldFuse(previous, word):
			text.WriteByte(' ')
		}
		switch word {
		case "{":
			depth++
		case "(":
			parentheses++
		case ")":
			parentheses = max(parentheses-1, 0)
		}
		text.WriteString(word)
		beforePrevious, previous = previous, word
	}
	return text.String()
}

func endsLine(previous, word string) bool {
	return previous == ";" || previous == "{" || previous == "}" && word != ";" && word != "," && word != "else"
}

// clings reports whether a word follows the previous one without a space.
func clings(beforePrevious, previous, word string) bool {
	switch {
	case slices.Contains([]string{",", ";", ")", "]", "[", "->", "."}, word),
		slices.Contains([]string{"(", "[", "!", "~", "->", "."}, previous):
		return true
	case slices.Contains([]string{"*", "&", "-", "++", "--"}, previous):
		return !endsOperand(beforePrevious)
	}
	return slices.Contains([]string{"(", "++", "--"}, word) && (endsOperand(previous) || previous == "sizeof")
}

func endsOperand(word string) bool { return word == ")" || word == "]" || Leaf(word).Class() == Valued }
