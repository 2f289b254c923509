package pattern

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

const (
	maxPatterns = 10_000
	// maxPatternOps is the most operations in a fix that patterns are mined from.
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
	const bytesPerFix = 120
	return min(MinFixes+length/bytesPerFix, 2*MinFixes)
}

// Learn returns the patterns that enough fixes show, the most often right first.
func Learn(pairs []Fix) (stored []Stored) {
	type support struct {
		Stored
		fixes, families map[fixgroup.ID]bool
		real            bool
	}
	shown := map[uint64]int{}
	for _, pair := range pairs {
		for _, p := range pair.patterns {
			shown[p.ID]++
		}
	}
	supports := map[uint64]*support{}
	for _, pair := range pairs {
		for _, p := range pair.patterns {
			if shown[p.ID] < fixesNeeded(nil, pair.Family != "") {
				continue
			}
			s := supports[p.ID]
			if s == nil {
				s = &support{Stored{Rules: p.rules}, map[fixgroup.ID]bool{}, map[fixgroup.ID]bool{}, false}
				supports[p.ID] = s
			}
			fix := pair.Group
			if pair.Family != "" { // each case of a template counts as support
				fix = fixgroup.ID(syntax.HashText(pair.ID))
			}
			if !s.fixes[fix] {
				s.fixes[fix], s.families[pair.Group] = true, true
				s.Fixes, s.real = s.Fixes+1, s.real || pair.Family == ""
				if p.whole {
					s.Whole++
				}
			}
		}
	}
	for _, s := range supports {
		s.spare, s.isNarrow = s.Fixes-fixesNeeded(s.Rules, !s.real), len(s.families) == 1
		if _, err := edit.NewPattern(s.Rules); err == nil && s.spare >= 0 {
			stored = append(stored, s.Stored)
		}
	}
	slices.SortFunc(stored, func(a, b Stored) int {
		return cmp.Or(b.Fixes-a.Fixes, cmp.Compare(hashOfRules(a.Rules), hashOfRules(b.Rules)))
	})
	stored = worthMatching(stored[:min(len(stored), maxPatterns)], pairs)
	slices.SortStableFunc(stored, func(a, b Stored) int { return cmp.Compare(b.precision(), a.precision()) })
	return stored
}

// precision estimates how often the pattern is the whole answer where it fits.
func (s *Stored) precision() float64 {
	const partShare = 0.1 // what a fix counts for of which it undoes only a part
	return (float64(s.Whole) + partShare*float64(s.Fixes)) / float64(s.Matches+MinFixes)
}

// worthMatching counts the functions that each pattern fits. It drops the patterns that are almost never right, and
// the other ones that only take code away, as the general edits do.
func worthMatching(stored []Stored, pairs []Fix) []Stored {
	const sampled, maxEditsPerFix, maxMatchesPerStockFix = 3000, 1500, 40
	patterns := Compile(stored, false)
	edits, stride := map[*Stored]int{}, len(pairs)/sampled+1
	for i := 0; i < len(pairs); i += stride {
		f, _ := syntax.Parse(pairs[i].Fixed)
		matcher := edit.NewMatcher(f)
		for _, p := range patterns {
			// The fixes that show a pattern are all known, so only the other functions need sampling.
			if found := len(matcher.Edits(p.Compiled)); found > 0 && !pairs[i].Shows(p.ID) {
				p.Matches, edits[p.Stored] = p.Matches+stride, edits[p.Stored]+found*stride
			}
		}
	}
	trusted := areStock(patterns, pairs)
	var kept []Stored
	for _, p := range patterns {
		p.Matches += p.Fixes
		// Holes and operators alone fit far more code than one family can vouch for.
		p.Sure = trusted && p.Matches <= p.Fixes*maxMatchesPerStockFix &&
			(!p.isNarrow || slices.ContainsFunc(p.Rules, hasWords))
		if p.Sure || (len(p.Rules) > 1 || !onlyTakesAway(p.Rules[0])) &&
			edits[p.Stored] <= p.Fixes*maxEditsPerFix {
			kept = append(kept, *p.Stored)
		}
	}
	return kept
}

// areStock reports whether patterns undo most of the fixes. Among real fixes they undo few, and even one that is
// often right tells less than all that is known of its place.
func areStock(patterns []*Pattern, pairs []Fix) bool {
	known, undone := map[uint64]bool{}, 0
	for _, p := range patterns {
		known[p.ID] = true
	}
	for _, pair := range pairs {
		if slices.ContainsFunc(pair.patterns, func(p shownPattern) bool { return p.whole && known[p.ID] }) {
			undone++
		}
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
