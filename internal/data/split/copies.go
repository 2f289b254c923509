package split

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/clone"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

var (
	errConflict  = errors.New("same code with the opposite label")
	errDuplicate = errors.New("duplicate")
	errRenamed   = errors.New("renamed copy")
	errNearCopy  = errors.New("near copy")
	errRival     = errors.New("a nearer pair from a template has the same fixed function")
)

func (s *splitter) drop(it *item, reason error, other *item) {
	it.dropped = true
	s.loader.Skip(&dataset.Record{Sample: schema.Sample{Pair: schema.Pair{ID: it.id}}, At: it.at},
		fmt.Errorf("%w: see %s", reason, other.id))
}

func (s *splitter) sweep() {
	s.items = slices.DeleteFunc(s.items, func(it *item) bool { return it.dropped })
}

// identity is equal for records with the same tokens and label.
type identity struct {
	hashes [2]uint64
	label  schema.Label
}

func (it *item) identity() identity { return identity{it.fingerprints, it.label} }

// opposite is the identity of the record that contradicts this one: a pair reversed, or a function relabelled.
func (it *item) opposite() (identity, bool) {
	if it.isPair() {
		return identity{hashes: [2]uint64{it.fingerprints[1], it.fingerprints[0]}}, true
	}
	return identity{it.fingerprints, schema.LabelNormal + schema.LabelVulnerable - it.label},
		it.label != schema.LabelUnknown
}

// dropConflicts drops both sides of a contradiction, since nothing says which is right.
func (s *splitter) dropConflicts() {
	first := make(map[identity]*item, len(s.items))
	for _, it := range slices.Backward(s.items) {
		first[it.identity()] = it
	}
	for _, it := range s.items {
		if opposite, labelled := it.opposite(); labelled && first[opposite] != nil {
			s.drop(it, errConflict, first[opposite])
		}
	}
	s.sweep()
}

// dropRivals keeps, of the pairs from templates that have one fixed function, the one whose sides are most alike.
// Juliet mends a read from a socket, a file or the console alike, by a constant, and nothing is left to tell an
// editor which to write: no answer could be right for more than two thirds of its pairs.
func (s *splitter) dropRivals() {
	nearest := map[uint64]*item{}
	overlap := func(it *item) float64 { return clone.Overlap(it.profiles[0], it.profiles[1]) }
	for _, it := range s.items {
		if best := nearest[it.fingerprints[1]]; it.templated && (best == nil || overlap(it) > overlap(best)) {
			nearest[it.fingerprints[1]] = it
		}
	}
	for _, it := range s.items {
		if best := nearest[it.fingerprints[1]]; it.templated && it.identity() != best.identity() {
			s.drop(it, errRival, best)
		}
	}
	s.sweep()
}

// dropCopies keeps the first of each set of copies, or in a split by time the oldest.
// It returns the groups that commits, CVEs, families and near copies make of the rest.
func (s *splitter) dropCopies(ctx context.Context) [][]*item {
	order := slices.Clone(s.items)
	if s.Method == ByTime {
		slices.SortStableFunc(order, func(a, b *item) int { return cmp.Compare(a.date, b.date) })
	}
	exact, renamed := map[identity]*item{}, map[identity]*item{}
	var kept keptRecords
	var sets fixgroup.UnionFind
	for _, it := range order {
		if ctx.Err() != nil {
			return nil
		}
		shape := identity{[2]uint64{it.renamed}, it.label}
		if original := exact[it.identity()]; original != nil {
			s.drop(it, errDuplicate, original)
			continue
		}
		if original := renamed[shape]; original != nil && !s.KeepNearCopies {
			s.drop(it, errRenamed, original)
			continue
		}
		if s.needsNoGroups {
			exact[it.identity()] = it
			continue
		}
		candidates := kept.index.Candidates(it.profiles...)
		if at := slices.IndexFunc(candidates, func(c int32) bool {
			return !s.KeepNearCopies && it.repeats(kept.items[c])
		}); at >= 0 {
			s.drop(it, errNearCopy, kept.items[candidates[at]])
			continue
		}
		exact[it.identity()], renamed[shape] = it, it
		self := sets.Add()
		if other, ok := kept.byFix[it.fix]; ok {
			sets.Join(self, other)
		}
		for _, other := range candidates {
			if sets.Root(other) != sets.Root(self) && kept.index.Holds(other, it.profiles...) {
				sets.Join(self, other)
			}
		}
		kept.add(it)
	}
	s.sweep()
	return groupBy(kept.items, func(i int) int32 { return sets.Root(int32(i)) })
}

// repeats reports whether the record teaches nothing that the other does not. A function's fixed version
// and another edit of the same function are near copies too, but they are kept, in one group.
func (it *item) repeats(other *item) bool {
	switch {
	case it.isPair() != other.isPair() || it.label != other.label:
		return false
	case it.isPair():
		return clone.SameChange(clone.Change{Before: it.profiles[0], After: it.profiles[1]}, clone.Change{
			Before: other.profiles[0], After: other.profiles[1],
		})
	}
	return clone.Near(it.profiles[0], other.profiles[0])
}

// keptRecords finds the records that another may be tied to.
type keptRecords struct {
	items []*item
	index clone.Index
	byFix map[fixgroup.ID]int32
}

func (n *keptRecords) add(it *item) {
	if n.byFix == nil {
		n.byFix = map[fixgroup.ID]int32{}
	}
	n.byFix[it.fix] = int32(len(n.items))
	n.items = append(n.items, it)
	n.index.Add(it.profiles...)
}

// groupBy collects the items that share a key, in the order of each key's first use.
func groupBy[K comparable](items []*item, key func(index int) K) [][]*item {
	var groups [][]*item
	places := map[K]int{}
	for i, it := range items {
		place, ok := places[key(i)]
		if !ok {
			place, places[key(i)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[place] = append(groups[place], it)
	}
	return groups
}
