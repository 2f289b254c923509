// Package fixgroup says which fix a record is from, and holds whole fixes out of training.
//
// Records that share a commit (under any abbreviation), a CVE or another advisory, or a template's family are
// joined by union-find, so a CVE that took three commits is one group. It goes by ids alone: a back-port with
// another commit and no CVE can only be found by its text, which packages clone and split do.
package fixgroup

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// ID is shared by the records of one fix. It is a hash, and does not depend on the order of the records.
type ID = uint64

// Keys name the fix that one record is from. Two records with a key in common are from one fix.
type Keys []string

const commitKey = "commit "

// KeysOf returns the keys of a pair, or of a single function whose code is given as Fixed. A record that names no
// fix is grouped with the others of the same function.
func KeysOf(pair *schema.Pair) Keys { return KeysOfTokens(pair, nil) }

// KeysOfTokens is [KeysOf] with the tokens of Fixed, if they are at hand.
func KeysOfTokens(pair *schema.Pair, fixed []syntax.Token) Keys {
	keys := Keys(CVEsIn(pair.CVE))
	if len(keys) == 0 && pair.CVE != "" {
		keys = append(keys, "advisory "+strings.ToLower(pair.CVE))
	}
	for word := range strings.FieldsFuncSeq(pair.Commit, func(c rune) bool { return strings.ContainsRune(" ,;", c) }) {
		commit := CommitIn(word)
		keys = append(keys, commitKey+cmp.Or(commit[:min(len(commit), usualAbbreviation)], strings.ToLower(word)))
	}
	if pair.Family != "" {
		keys = append(keys, "family "+pair.Family)
	}
	if len(keys) > 0 {
		return keys
	}
	if fixed == nil {
		fixed = syntax.TokenizeSpare(pair.Fixed)
		defer syntax.Recycle(fixed)
	}
	return Keys{functionKey(syntax.Fingerprint(fixed))}
}

// Of returns the group of each pair.
func Of(pairs []schema.Pair) []ID {
	keys := make([]Keys, len(pairs))
	for i := range pairs {
		keys[i] = KeysOf(&pairs[i])
	}
	return Join(keys)
}

// Join returns the group of each record, given what KeysOf said of it.
func Join(records []Keys) []ID {
	number := map[string]int32{}
	for _, keys := range records {
		for _, key := range keys {
			number[key] = 0
		}
	}
	sorted := slices.Sorted(maps.Keys(number))
	var sets UnionFind
	for _, key := range sorted {
		number[key] = sets.Add()
	}
	for _, keys := range records {
		for _, key := range keys[1:] {
			sets.Join(number[keys[0]], number[key])
		}
	}
	// In sorted order, a shorter abbreviation than the usual one comes just before the commits that it may mean.
	for i, key := range sorted {
		commit, isCommit := strings.CutPrefix(key, commitKey)
		if !isCommit || len(commit) < shortestAbbreviation || !isHex(commit) {
			continue
		}
		for next := i + 1; next < len(sorted) && strings.HasPrefix(sorted[next], key); next++ {
			sets.Join(int32(i), int32(next))
		}
	}
	groups := make([]ID, len(records))
	for i, keys := range records {
		groups[i] = xxhash.Sum64String(sorted[sets.Root(number[keys[0]])])
	}
	return groups
}

// Divide sets aside the items of about one group in so many. Calls with different oneIn choose independently.
func Divide[T any](items []T, group func(index int) ID, oneIn uint64) (rest, aside []T) {
	for i, item := range items {
		// The high bits, since callers number their cross-validation folds by the low ones.
		if syntax.Mix(group(i), oneIn)>>32%oneIn == 0 {
			aside = append(aside, item)
		} else {
			rest = append(rest, item)
		}
	}
	return rest, aside
}

// HoldOut sets about a tenth of the groups aside for validation. If that would be the greater part, or either part
// would not be enough, there are too few groups to spare any: all items are then returned as both parts.
func HoldOut[T any](items []T, group func(index int) ID, enough func(part []T) bool) (train, valid []T) {
	const oneIn = 10
	train, valid = Divide(items, group, oneIn)
	if len(train) < len(valid) || !enough(train) || !enough(valid) {
		return items, items
	}
	return train, valid
}
