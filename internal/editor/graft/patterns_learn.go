package graft

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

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
		fixes, families map[fixgroup.ID]bool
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
				s = &support{storedPattern{Rules: p.rules}, map[fixgroup.ID]bool{}, map[fixgroup.ID]bool{}, false}
				supports[p.id] = s
			}
			fix := pair.fix
			if pair.Family != "" { // each case of a template counts as support
				fix = fixgroup.ID(syntax.HashText(pair.ID))
			}
			if !s.fixes[fix] {
				s.fixes[fix], s.families[pair.fix] = true, true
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
			s.Mirrored = append(s.Mirrored, perturb.Mirrored(rule))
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
		f, _ := syntax.Parse(pairs[i].Fixed)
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
		p.Sure = trusted && p.Matches <= p.Fixes*maxMatchesPerSureFix &&
			(!p.isNarrow || slices.ContainsFunc(p.Rules, hasWords))
		if p.Sure || (len(p.Rules) > 1 || !onlyTakesAway(p.Rules[0])) &&
			edits[p.storedPattern] <= p.Fixes*maxEditsPerFix {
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
		undone += int(flag(slices.ContainsFunc(pair.patterns, func(p shownPattern) bool {
			return p.whole && known[p.id]
		})))
	}
	return 2*undone > len(pairs)
}

func hasWords(rule edit.Rule) bool {
	return slices.ContainsFunc(syntax.Tokenize(rule.Before), func(t syntax.Token) bool {
		return t.Kind != syntax.TokenPunct && t.Text[0] != '$'
	})
}

// onlyTakesAway reports whether a rule leaves some of its tokens, in their order, and adds none.
func onlyTakesAway(rule edit.Rule) bool {
	left := syntax.Tokenize(rule.After)
	for _, t := range syntax.Tokenize(rule.Before) {
		if len(left) > 0 && left[0].Text == t.Text {
			left = left[1:]
		}
	}
	return len(left) == 0
}
