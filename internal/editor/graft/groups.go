package graft

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/editor/graft/feature"
	"github.com/flawgraft/flawgraft/internal/editor/graft/pattern"
	"github.com/flawgraft/flawgraft/internal/editor/graft/rank"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// What a pair counts for, beside a function of a published fix.
const (
	fragmentWeight = 0.5
	// The weights of mined pairs fall with how surely their commit is about security.
	reportedWeight, securityWeight, weakSignalWeight = 0.6, 0.4, 0.2
	// largeFixFactor applies when a fix changes more functions than smallFix.
	largeFixFactor, smallFix = 0.6, 2
)

func weightOf(pair *schema.Pair) float32 {
	weight := float32(1)
	switch {
	case pair.Fragment:
		weight = fragmentWeight
	case sourceOf(pair) == feature.FromWeakSignal:
		weight = weakSignalWeight
	case pair.Signal == schema.SignalSecurity:
		weight = securityWeight
	case pair.Signal == schema.SignalReport || pair.Signal == schema.SignalListed:
		weight = reportedWeight
	}
	if pair.FunctionsInFix > smallFix {
		weight *= largeFixFactor
	}
	return weight
}

func sourceOf(pair *schema.Pair) feature.Source {
	switch {
	case pair.Fragment:
		return feature.FromFragment
	case pair.Signal == "" || pair.Signal == schema.SignalCVE:
		return feature.FromDataset
	case pair.Signal == schema.SignalFix || pair.Signal == schema.SignalNone:
		return feature.FromWeakSignal
	}
	return feature.FromHistory
}

// partWeight is what undoing a part of a fix counts for, beside undoing all of it.
const partWeight = 0.4

// groupOf returns the ranking group of a pair, with about so many wrong edits, or nil if no edit undoes any of its fix.
// The pair is trained without the patterns that hidden names.
func (m *Model) groupOf(pair *pattern.Fix, negatives float64, hidden func(*pattern.Pattern) bool) *rank.Group {
	if len(pair.Parts) == 0 {
		return nil
	}
	f, _ := syntax.Parse(pair.Fixed)
	random := rand.New(rand.NewPCG(pair.Truth, 0))
	l := newListing(f)
	edits, stock, standsFor := m.everyEdit(l, pair, hidden, random)

	// Only an edit near the fix can be right, and only the right ones and a draw of the others are worth describing.
	exact, partial, totalWeight := false, false, 0.0
	for i := range edits {
		c := &edits[i]
		totalWeight += samplingWeight(c)
		if pair.IsNear(c.Edit.Lost()) && l.tidy(c) {
			exact, partial = exact || c.variant == pair.Truth, partial || pair.Parts[c.variant]
		}
	}
	if !exact && !partial {
		return nil
	}
	isRight := func(c *candidate) bool {
		return c.Script != nil && (c.variant == pair.Truth || !exact && pair.Parts[c.variant])
	}
	offsets := map[uint64]float32{}
	for i := range edits {
		c := &edits[i]
		chance := min(samplingWeight(c)*negatives/totalWeight, 1)
		if !isRight(c) && (random.Float64() >= chance || !l.tidy(c)) {
			continue
		}
		if !isGeneral(&c.Edit) && c.Pattern == nil {
			chance /= standsFor
		}
		if _, known := offsets[c.variant]; !known {
			offsets[c.variant] = float32(-math.Log(chance))
		}
		l.add(edits[i : i+1])
	}
	l.explain(stock)

	group := &rank.Group{Exact: exact, Weight: weightOf(pair.Pair), Fold: int(pair.Group % rank.Folds)}
	if !exact {
		group.Weight *= partWeight
	}
	s := m.newScorer(l, sourceOf(pair.Pair))
	group.Edits = make([]feature.Vector, len(l.kept))
	for i := range l.kept {
		c := &l.kept[i]
		if isRight(c) {
			group.Correct = append(group.Correct, int32(i))
		}
		if c.Pattern.IsStock() {
			isPart := pair.Parts[c.variant] || pair.Shows(c.Pattern.ID) &&
				!slices.ContainsFunc(c.Script, func(op edit.Op) bool { return !pair.IsNear(op.At) })
			group.Parts = append(group.Parts, rank.Part{Edit: i, Right: isPart})
		}
		group.Edits[i], group.Offsets = *s.features.Extract(&c.Input), append(group.Offsets, offsets[c.variant])
		group.Edits[i].Sparse, group.Edits[i].Screen = slices.Clone(group.Edits[i].Sparse), s.features.Screen(&c.Input)
	}
	if len(group.Correct) == 0 {
		return nil
	}
	return group
}

// everyEdit lists edits in the order in which Propose meets them, and apart from that the stock patterns' edits.
// Away from the fix, each statement that gets further edits stands for several.
func (m *Model) everyEdit(l *listing, pair *pattern.Fix, hidden func(*pattern.Pattern) bool, random *rand.Rand) (edits,
	stock []candidate, standsFor float64) {
	const drawnSites, mostSites = 3, 40
	edits = m.singleEdits(l.f, editor.Request{})
	stock, others := matchPatterns(l.f, m.stockPatterns, hidden), matchPatterns(l.f, m.otherPatterns(), hidden)
	statements := statementsOf(l.f)
	standsFor = max(float64(len(statements))/drawnSites, 1)
	sites := slices.DeleteFunc(statements, func(n *node) bool {
		return !pair.IsNear(n.Span) && random.Float64()*standsFor >= 1
	})
	return append(l.withRepeats(edits, stock, others), l.further(sites[:min(len(sites), mostSites)])...), stock,
		standsFor
}

// samplingWeight guesses how likely an edit is to be mistaken for the right one, which is how often it should be drawn.
// The values are rough, and 1 is a deleted call. They change only the variance: a group's offsets undo their bias.
func samplingWeight(c *candidate) float64 {
	switch e := &c.Edit; {
	case c.Pattern != nil:
		return min(100*float64(c.Pattern.Fixes)/float64(c.Pattern.Matches)+0.1, 20)
	case !isGeneral(e):
		return 0.08
	case e.Kind == edit.DeleteStatements && len(e.Removed) == 1 && e.Node.Kind == syntax.If:
		return 3
	case e.Kind == edit.DeleteStatements && len(e.Removed) == 1 && e.Node.Kind == syntax.ExprStmt ||
		e.Kind == edit.KeepOperand && e.Node.IsLogical():
		return 1
	case e.Kind == edit.UnwrapBranch || e.Operator != "":
		return 0.4
	}
	return 0.15
}
