package forest

import (
	"math/rand/v2"
	"slices"
)

// Example is a set of traits with its class.
type Example struct {
	Traits   []string
	Positive bool
}

// Settings say how a forest grows.
type Settings struct {
	Trees int
	// Leaf is the fewest examples in a leaf. A tree must stay below 65,536 nodes.
	Leaf int
	// Tried is the share of the traits that a split is picked from.
	Tried float64
}

// row is an example with its traits numbered.
type row struct {
	traits   []uint16
	positive int
}

// Fit grows a forest. The same examples give the same one.
func Fit(examples []Example, s Settings) *Forest {
	f := &Forest{}
	for _, e := range examples {
		f.Traits = append(f.Traits, e.Traits...)
	}
	slices.Sort(f.Traits)
	f.Traits = slices.Compact(f.Traits)
	f.number()
	rows := make([]row, len(examples))
	for i, e := range examples {
		for _, name := range e.Traits {
			rows[i].traits = append(rows[i].traits, f.numbers[name])
		}
		slices.Sort(rows[i].traits)
		if rows[i].traits = slices.Compact(rows[i].traits); e.Positive {
			rows[i].positive = 1
		}
	}
	g := grower{f, s, rand.New(rand.NewPCG(1, 1))}
	for range s.Trees {
		f.Roots = append(f.Roots, int32(len(f.Asks)))
		g.grow(rows)
	}
	return f
}

type grower struct {
	*Forest
	Settings
	random *rand.Rand
}

// tally counts rows.
type tally struct{ all, positive int }

// purity is greater the less the Gini impurity of the rows is.
func (t tally) purity() float64 { return float64(t.positive*t.positive) / float64(t.all) }

func (g grower) grow(rows []row) {
	trait, total := g.split(rows)
	at := len(g.Asks)
	g.Asks, g.Values = append(g.Asks, trait), append(g.Values, uint16(whole*total.positive/total.all))
	if trait == 0 {
		return
	}
	var with, without []row
	for _, r := range rows {
		if _, has := slices.BinarySearch(r.traits, trait); has {
			with = append(with, r)
		} else {
			without = append(without, r)
		}
	}
	g.grow(without)
	g.Values[at] = uint16(len(g.Asks) - at)
	g.grow(with)
}

// split returns the best of some random traits to part rows by, or 0 if none helps.
func (g grower) split(rows []row) (best uint16, total tally) {
	byTrait := make([]tally, len(g.Traits)+1)
	for _, r := range rows {
		total = tally{total.all + 1, total.positive + r.positive}
		for _, trait := range r.traits {
			byTrait[trait] = tally{byTrait[trait].all + 1, byTrait[trait].positive + r.positive}
		}
	}
	most := total.purity()
	for trait, with := range byTrait {
		without := tally{total.all - with.all, total.positive - with.positive}
		if min(with.all, without.all) < g.Leaf || g.random.Float64() >= g.Tried {
			continue
		}
		if purity := with.purity() + without.purity(); purity > most {
			best, most = uint16(trait), purity
		}
	}
	return best, total
}
