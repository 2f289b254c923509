package disguise

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
)

// Side is a version as a record has it.
type Side struct {
	Code string
	// Distance counts the tokens that it lacks or has beyond the source's, whatever its variables are called.
	Tokens, Distance int
	// lines has the line of each token of the version that it was made of, and of Code. Both are nil if it is verbatim.
	lines func() (before, after []int)
	words []perturb.Word
}

// Follow gives the lines of Code that have the tokens of some lines of the version that it was made of. A line without
// tokens stands for the next token.
func (s Side) Follow(lines ...int) (followed []int) {
	if len(s.words) == 0 || len(lines) == 0 {
		return lines
	}
	before, after := s.lines()
	isWanted, first := map[int]bool{}, len(before)
	for _, line := range lines {
		at, _ := slices.BinarySearch(before, line)
		first = min(first, at, len(before)-1)
		isWanted[min(at, len(before)-1)] = true
		for ; at < len(before) && before[at] == line; at++ {
			isWanted[at] = true
		}
	}
	// A brace may get a line of its own, which counts only for want of any other.
	for _, takesBraces := range []bool{false, true} {
		for i, word := range s.words[:min(len(s.words), len(after))] {
			if isWanted[word.From] && !word.IsNew && (takesBraces || !word.IsOneOf("{", "}")) {
				followed = append(followed, after[i])
			}
		}
		if followed != nil {
			return slices.Compact(followed)
		}
	}
	// A rewrite has replaced all those tokens, so the next that is left stands for them.
	next := slices.IndexFunc(s.words, func(word perturb.Word) bool { return word.From >= first })
	return []int{after[min(max(next, 0), len(after)-1)]}
}

func tokenLines(code string) []int { return perturb.LinesOf(code, syntax.Tokenize(code)) }
