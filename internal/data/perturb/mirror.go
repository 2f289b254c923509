package perturb

import (
	"strings"

	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// Mirrored returns a rule for code that is written the other way round: each if with its condition negated and
// its branches swapped, and each for as a while. A rule that has neither, or does not parse, stays as it is.
func Mirrored(rule edit.Rule) edit.Rule {
	s, err := parse([2]string{"{\n" + rule.Before + "\n}", "{\n" + rule.After + "\n}"})
	if err != nil || !rule.IsStatements() {
		return rule
	}
	texts := reshape(s)
	inside := func(block string) string { return strings.TrimSpace(block[1 : len(block)-1]) }
	return edit.Rule{Before: inside(texts[0]), After: inside(texts[1])}
}
