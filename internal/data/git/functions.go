package git

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/clone"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/c/testcode"
)

// Change is one function in two versions of a file.
type Change struct {
	Before, After syntax.Definition
	// Cosmetic is set when only layout, comments or the function's own name changed.
	Cosmetic bool
}

// minRenameOverlap is how alike a removed and an added function must be to count as one renamed.
const minRenameOverlap = 0.5

// version is a function whose text is in only one version of the file.
type version struct {
	syntax.Definition
	tokens  []syntax.Token
	summary *clone.Profile
	partner *version
}

// profile leaves the function's name out, so that a short function is recognised under a new one.
func (v *version) profile() *clone.Profile {
	if v.summary == nil {
		v.summary = clone.NewProfile(v.nameless())
	}
	return v.summary
}

func (v *version) nameless() []syntax.Token {
	return slices.DeleteFunc(slices.Clone(v.tokens), func(t syntax.Token) bool { return t.Text == v.Name })
}

// Changes pairs the functions that differ between two versions of a file, in the later one's order.
// Only those are tokenised. A function that was added or removed has no pair.
func Changes(before, after []syntax.Definition) []Change {
	for len(before) > 0 && len(after) > 0 && before[0].Text == after[0].Text {
		before, after = before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1].Text == after[len(after)-1].Text {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	if len(before) == 0 || len(after) == 0 {
		return nil
	}
	removed, added := onlyIn(before, after), onlyIn(after, before)
	matchByName(removed, added)
	matchBySimilarity(removed, added, minRenameOverlap)
	var changes []Change
	for _, v := range added {
		if old := v.partner; old != nil {
			cosmetic := syntax.SameTokens(old.tokens, v.tokens) ||
				old.Name != v.Name && syntax.SameTokens(old.nameless(), v.nameless())
			changes = append(changes, Change{old.Definition, v.Definition, cosmetic})
		}
	}
	return changes
}

func onlyIn(these, those []syntax.Definition) []*version {
	copies := make(map[string]int, len(those))
	for _, d := range those {
		copies[d.Text]++
	}
	var only []*version
	for _, d := range these {
		if copies[d.Text] > 0 {
			copies[d.Text]--
		} else {
			only = append(only, &version{Definition: d, tokens: syntax.Tokenize(d.Text)})
		}
	}
	return only
}

// matchByName pairs namesakes. Conditionals and macro headings give several functions one name.
func matchByName(removed, added []*version) {
	namesakes := map[string][2][]*version{}
	for side, versions := range [2][]*version{removed, added} {
		for _, v := range versions {
			group := namesakes[v.Name]
			group[side] = append(group[side], v)
			namesakes[v.Name] = group
		}
	}
	for _, group := range namesakes {
		if len(group[0]) == 1 && len(group[1]) == 1 {
			group[0][0].partner, group[1][0].partner = group[1][0], group[0][0]
		} else {
			matchBySimilarity(group[0], group[1], minRenameOverlap/2)
		}
	}
}

// maxComparisons stops a wholesale rewrite of a file from costing quadratic time.
const maxComparisons = 100 * 100

// matchBySimilarity pairs the versions that are still single, the most alike first.
func matchBySimilarity(removed, added []*version, least float64) {
	paired := func(v *version) bool { return v.partner != nil }
	removed, added = slices.DeleteFunc(slices.Clone(removed), paired), slices.DeleteFunc(slices.Clone(added), paired)
	if len(removed)*len(added) > maxComparisons {
		return
	}
	type match struct {
		old, current *version
		overlap      float64
	}
	var matches []match
	for _, old := range removed {
		for _, current := range added {
			if overlap := clone.Overlap(old.profile(), current.profile()); overlap >= least {
				matches = append(matches, match{old, current, overlap})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.overlap, a.overlap) })
	for _, m := range matches {
		if !paired(m.old) && !paired(m.current) {
			m.old.partner, m.current.partner = m.current, m.old
		}
	}
}

// IsTest reports whether a path belongs to a project's tests or fuzzing harnesses.
func IsTest(file string) bool {
	kind := testcode.Of(file)
	return kind == testcode.Test || kind == testcode.Fuzz
}
