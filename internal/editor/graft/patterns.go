package graft

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/edit"
	"github.com/flawgraft/flawgraft/internal/treat"
)

// storedPattern is a pattern as a model holds it.
type storedPattern struct {
	Rules []edit.Rule
	// Mirrored, if it differs, is the same change for code with negated conditions and no for loops.
	Mirrored []edit.Rule
	// Fixes counts the training fixes that show it, Whole those that it undoes alone, and Matches the functions that it fits.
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
		hash = csyntax.Mix(csyntax.Mix(hash, uint64(csyntax.HashText(rule.Before))), uint64(csyntax.HashText(rule.After)))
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
				patterns = append(patterns, &pattern{s, compiled, hashOfRules(s.Rules), [2]bool{!rivals || form == 0, !rivals || form == 1}})
			}
		}
	}
	return patterns
}

// isMirrored reports whether most of a function's if statements test the opposite, and act in their else.
func isMirrored(f *csyntax.Function) bool {
	balance := 0
	for _, n := range f.Nodes {
		if n.Kind == csyntax.If {
			balance += 2*int(flag(isNegated(n))) - 1
		}
	}
	return balance > 0
}

func isNegated(n *node) bool {
	return len(n.Kids) == 3 && n.Kids[0].Is(csyntax.Unary, "!") && n.Kids[0].Kids[0].Kind == csyntax.Paren
}

// matchPatterns returns the edits that patterns make, in the patterns' order.
func matchPatterns(f *csyntax.Function, patterns []*pattern, hidden func(*pattern) bool) (found []candidate) {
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

const (
	maxPatterns = 10_000
	// maxPatternOps is the most operations in a fix that teaches patterns.
	maxPatternOps = 24
)

// fixesNeeded grows with a pattern's length, so that only stock code gets into a model, and no function's own.
// Synthetic pairs are all stock code.
func fixesNeeded(rules []edit.Rule, synthetic bool) int {
	if synthetic {
		return 2
	}
	length := 0
	for _, rule := range rules {
		length += len(rule.Before) + len(rule.After)
	}
	return min(minFixes+length/120, 2*minFixes)
}

// learnPatterns returns the patterns that enough fixes show, the most often right first.
func learnPatterns(pairs []reading) (stored []storedPattern) {
	type support struct {
		storedPattern
		fixes, families map[string]bool
		real            bool
	}
	shown := map[uint64]int{}
	for _, pair := range pairs {
		for _, p := range pair.patterns {
			shown[p.id]++
		}
	}
	supports := map[uint64]*support{}
	for _, pair := range pairs {
		for _, p := range pair.patterns {
			if shown[p.id] < fixesNeeded(nil, pair.Family != "") {
				continue
			}
			s := supports[p.id]
			if s == nil {
				s = &support{storedPattern{Rules: p.rules}, map[string]bool{}, map[string]bool{}, false}
				supports[p.id] = s
			}
			if fix := cmp.Or(pair.Commit, pair.CVE, pair.ID); !s.fixes[fix] {
				s.fixes[fix], s.families[fixOf(pair.Pair)] = true, true
				s.Fixes, s.Whole, s.real = s.Fixes+1, s.Whole+int(flag(p.whole)), s.real || pair.Family == ""
			}
		}
	}
	for _, s := range supports {
		s.spare, s.isNarrow = s.Fixes-fixesNeeded(s.Rules, !s.real), len(s.families) == 1
		if _, err := edit.NewPattern(s.Rules); err == nil && s.spare >= 0 {
			stored = append(stored, s.storedPattern)
		}
	}
	slices.SortFunc(stored, func(a, b storedPattern) int {
		return cmp.Or(b.Fixes-a.Fixes, cmp.Compare(hashOfRules(a.Rules), hashOfRules(b.Rules)))
	})
	stored = worthMatching(stored[:min(len(stored), maxPatterns)], pairs)
	for i := range stored {
		s := &stored[i]
		for _, rule := range s.Rules {
			s.Mirrored = append(s.Mirrored, treat.Mirrored(rule))
		}
		if !s.Sure || slices.Equal(s.Mirrored, s.Rules) {
			s.Mirrored = nil
		}
	}
	slices.SortStableFunc(stored, func(a, b storedPattern) int { return cmp.Compare(b.precision(), a.precision()) })
	return stored
}

// precision estimates how often the pattern is the whole answer where it fits.
func (s *storedPattern) precision() float64 {
	return (float64(s.Whole) + 0.1*float64(s.Fixes)) / float64(s.Matches+minFixes)
}

// worthMatching counts the functions that each pattern fits. It drops the patterns that are almost never right, and
// the unsure ones that only take code away, as the general edits do.
func worthMatching(stored []storedPattern, pairs []reading) []storedPattern {
	const surveyed, maxEditsPerFix, maxMatchesPerSureFix = 3000, 1500, 40
	patterns := compilePatterns(stored, false)
	edits, stride := map[*storedPattern]int{}, len(pairs)/surveyed+1
	for i := 0; i < len(pairs); i += stride {
		f, _ := csyntax.Parse(pairs[i].Fixed)
		matcher := edit.NewMatcher(f)
		for _, p := range patterns {
			// The fixes that show a pattern are all known, so only the other functions need sampling.
			if found := len(matcher.Edits(p.compiled)); found > 0 && !pairs[i].shows(p.id) {
				p.Matches, edits[p.storedPattern] = p.Matches+stride, edits[p.storedPattern]+found*stride
			}
		}
	}
	trusted := areStock(patterns, pairs)
	var kept []storedPattern
	for _, p := range patterns {
		p.Matches += p.Fixes
		// Holes and operators alone fit far more code than one family can vouch for.
		p.Sure = trusted && p.Matches <= p.Fixes*maxMatchesPerSureFix && (!p.isNarrow || slices.ContainsFunc(p.Rules, hasWords))
		if p.Sure || (len(p.Rules) > 1 || !onlyTakesAway(p.Rules[0])) && edits[p.storedPattern] <= p.Fixes*maxEditsPerFix {
			kept = append(kept, *p.storedPattern)
		}
	}
	return kept
}

// areStock reports whether patterns undo most of the fixes. Among real fixes they undo few, and even one that is
// often right tells less than all that is known of its place.
func areStock(patterns []*pattern, pairs []reading) bool {
	known, undone := map[uint64]bool{}, 0
	for _, p := range patterns {
		known[p.id] = true
	}
	for _, pair := range pairs {
		undone += int(flag(slices.ContainsFunc(pair.patterns, func(p shownPattern) bool { return p.whole && known[p.id] })))
	}
	return 2*undone > len(pairs)
}

func hasWords(rule edit.Rule) bool {
	return slices.ContainsFunc(csyntax.Tokenize(rule.Before), func(t csyntax.Token) bool { return t.Kind != csyntax.TokenPunct && t.Text[0] != '$' })
}

// onlyTakesAway reports whether a rule leaves some of its tokens, in their order, and adds none.
func onlyTakesAway(rule edit.Rule) bool {
	left := csyntax.Tokenize(rule.After)
	for _, t := range csyntax.Tokenize(rule.Before) {
		if len(left) > 0 && left[0].Text == t.Text {
			left = left[1:]
		}
	}
	return len(left) == 0
}
