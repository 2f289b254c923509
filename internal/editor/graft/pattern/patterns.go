package pattern

import (
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// Stored is a pattern as a model holds it.
type Stored struct {
	Rules []edit.Rule
	// Fixes counts the training fixes that show it, Whole those that it undoes alone, and Matches the functions that it
	// fits.
	Fixes, Whole, Matches int
	// Sure marks a stock pattern: one that says more about an edit than the edit's own kind and place do.
	Sure bool

	// spare is how many of its fixes it could do without, and isNarrow is set if they are all of one family.
	spare    int
	isNarrow bool
}

// IsStock reports whether a pattern is a stock one. It is false for the nil pattern of any other edit.
func (p *Pattern) IsStock() bool { return p != nil && p.Sure }

// Pattern is a stored pattern, ready to match.
type Pattern struct {
	*Stored
	Compiled *edit.Pattern
	ID       uint64
}

func hashOfRules(rules []edit.Rule) (hash uint64) {
	for _, rule := range rules {
		hash = syntax.Mix(syntax.Mix(hash, uint64(syntax.HashText(rule.Before))), uint64(syntax.HashText(rule.After)))
	}
	return hash
}

// Compile prepares the stock patterns, or all the others, for matching.
func Compile(stored []Stored, stock bool) (patterns []*Pattern) {
	for i := range stored {
		s := &stored[i]
		if s.Sure != stock {
			continue
		}
		if compiled, err := edit.NewPattern(s.Rules); err == nil && len(s.Rules) > 0 {
			patterns = append(patterns, &Pattern{s, compiled, hashOfRules(s.Rules)})
		}
	}
	return patterns
}

// Match calls visit with the edits that patterns make, in the patterns' order.
func Match(f *syntax.Function, patterns []*Pattern, visit func(*Pattern, *edit.Edit)) {
	if len(patterns) == 0 {
		return
	}
	matcher := edit.NewMatcher(f)
	for _, p := range patterns {
		edits := matcher.Edits(p.Compiled)
		for i := range edits {
			visit(p, &edits[i])
		}
	}
}
