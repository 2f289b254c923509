package graft

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// storedPattern is a pattern as a model holds it.
type storedPattern struct {
	Rules []edit.Rule
	// Mirrored, if it differs, is the same change for code with negated conditions and no for loops.
	Mirrored []edit.Rule
	// Fixes counts the training fixes that show it, Whole those that it undoes alone, and Matches the functions that it
	// fits.
	Fixes, Whole, Matches int
	// Sure is set if the pattern says more about an edit than the edit's own kind and place do.
	Sure bool

	// spare is how many of its fixes it could do without, and isNarrow is set if they are all of one family.
	spare    int
	isNarrow bool
}

// isSure is false for the nil pattern of any other edit.
func (p *pattern) isSure() bool { return p != nil && p.Sure }

// pattern is a stored pattern in one of its forms, ready to match.
type pattern struct {
	*storedPattern
	compiled *edit.Pattern
	id       uint64
	// suits says, for plain and for mirrored functions, whether this form is tried.
	suits [2]bool
}

func hashOfRules(rules []edit.Rule) (hash uint64) {
	for _, rule := range rules {
		hash = syntax.Mix(syntax.Mix(hash, uint64(syntax.HashText(rule.Before))), uint64(syntax.HashText(rule.After)))
	}
	return hash
}

func compilePatterns(stored []storedPattern, sure bool) (patterns []*pattern) {
	for i := range stored {
		s := &stored[i]
		if s.Sure != sure {
			continue
		}
		// Where both forms fit the same code, the function's habit decides between them.
		rivals := slices.EqualFunc(s.Rules, s.Mirrored, func(a, b edit.Rule) bool { return a.Before == b.Before })
		for form, rules := range [][]edit.Rule{s.Rules, s.Mirrored} {
			if compiled, err := edit.NewPattern(rules); err == nil && len(rules) > 0 {
				patterns = append(patterns, &pattern{
					s, compiled, hashOfRules(s.Rules), [2]bool{!rivals || form == 0, !rivals || form == 1},
				})
			}
		}
	}
	return patterns
}

// isMirrored reports whether most of a function's if statements test the opposite, and act in their else.
func isMirrored(f *syntax.Function) bool {
	balance := 0
	for _, n := range f.Nodes {
		if n.Kind == syntax.If {
			balance += 2*int(flag(isNegated(n))) - 1
		}
	}
	return balance > 0
}

func isNegated(n *node) bool {
	return len(n.Children) == 3 && n.Children[0].Is(syntax.Unary, "!") && n.Children[0].Children[0].Kind == syntax.Paren
}

// matchPatterns returns the edits that patterns make, in the patterns' order.
func matchPatterns(f *syntax.Function, patterns []*pattern, hidden func(*pattern) bool) (found []candidate) {
	if len(patterns) == 0 {
		return nil
	}
	matcher, form := edit.NewMatcher(f), flag(isMirrored(f))
	for _, p := range patterns {
		if !p.suits[form] {
			continue
		}
		if edits := matcher.Edits(p.compiled); len(edits) > 0 && (hidden == nil || !hidden(p)) {
			for _, e := range edits {
				found = append(found, candidate{edit: e, pattern: p})
			}
		}
	}
	return found
}
