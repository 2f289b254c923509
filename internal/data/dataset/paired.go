package dataset

import (
	"cmp"

	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/clone"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// namedPaired reports whether a file is named as PrimeVul's paired files are.
func namedPaired(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return strings.Contains(name, "paired") && !strings.Contains(name, "unpaired") &&
		!strings.Contains(name, "repaired")
}

// joiner turns two neighbouring functions into the pair that they are.
type joiner struct {
	yield   func(Record, error) bool
	waiting *Record
}

func (j *joiner) add(record Record, err error) bool {
	if first := j.waiting; err == nil && first != nil && belongTogether(first, &record) {
		j.waiting = nil
		return j.yield(pairOf(*first, record), nil)
	}
	if !j.flush() {
		return false
	}
	if err == nil && !record.IsPair() && (record.pairID != "" || record.guessed) {
		j.waiting = &record
		return true
	}
	return j.yield(record, err)
}

// flush yields a function that found no partner as the single function that it is.
func (j *joiner) flush() bool {
	single := j.waiting
	if single == nil {
		return true
	}
	j.waiting, single.pairID, single.guessed = nil, "", false
	return j.yield(*single, nil)
}

func belongTogether(a, b *Record) bool {
	if b.IsPair() || a.pairID != b.pairID || a.Label+b.Label != schema.LabelNormal+schema.LabelVulnerable {
		return false
	}
	return !a.guessed || sameFunction(a.Func, b.Func)
}

// sameFunction reports whether two texts can be versions of one function: alike, or namesakes a little alike.
func sameFunction(a, b string) bool {
	const alike = 0.5
	overlap := clone.Overlap(clone.ProfileOf(a), clone.ProfileOf(b))
	return overlap >= alike || overlap > 0 && FunctionName(a) == FunctionName(b) && FunctionName(a) != ""
}

// FunctionName is the name of the first function that a text defines, or "".
func FunctionName(text string) string {
	if functions := syntax.Split(text).Functions; len(functions) > 0 {
		return functions[0].Name
	}
	return ""
}

func pairOf(vulnerable, fixed Record) Record {
	if vulnerable.Label != schema.LabelVulnerable {
		vulnerable, fixed = fixed, vulnerable
	}
	pair := Record{
		Sample: vulnerable.Sample, At: vulnerable.At, Revision: vulnerable.Revision, License: vulnerable.License,
		IsMarkedCPlusPlus: vulnerable.IsMarkedCPlusPlus, inTwoRows: true,
		sideIDs: [2]string{vulnerable.ID, fixed.ID}, sideIndexes: [2]string{vulnerable.Index, fixed.Index},
		columns: [2]Columns{vulnerable.columns[0], fixed.columns[0]},
	}
	pair.ID, pair.Vulnerable, pair.Fixed = cmp.Or(vulnerable.pairID, vulnerable.ID), vulnerable.Func, fixed.Func
	return pair
}

// lookAhead is how many records decide whether a PrimeVul file with any other name is paired.
const lookAhead = 40

type result struct {
	record Record
	err    error
}

// joinPairs joins neighbours that share a pair_id and, in PrimeVul's paired files, which have none, those that match.
func joinPairs(records Records, paired bool) Records {
	return func(yield func(Record, error) bool) {
		join := joiner{yield: yield}
		var head []result
		decided := false
		add := func(r result) bool {
			r.record.guessed = paired && r.record.pairID == ""
			return join.add(r.record, r.err)
		}
		decide := func() bool {
			decided, paired = true, paired || looksPaired(head)
			return !slices.ContainsFunc(head, func(r result) bool { return !add(r) })
		}
		for record, err := range records {
			if decided && !add(result{record, err}) {
				return
			}
			if !decided {
				head = append(head, result{record, err})
				if (len(head) == lookAhead || err == nil && !record.guessed) && !decide() {
					return
				}
			}
		}
		if decided || decide() {
			join.flush()
		}
	}
}

// looksPaired reports whether three quarters of the records are in pairs.
func looksPaired(head []result) bool {
	matched := 0
	for i := 1; i < len(head); i++ {
		if first := &head[i-1].record; first.guessed && first.Label == schema.LabelVulnerable &&
			belongTogether(first, &head[i].record) {
			matched += 2
		}
	}
	return matched*4 >= len(head)*3
}
