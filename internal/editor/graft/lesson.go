package graft

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// lesson is one fixed function with a draw of its edits, of which some undo the fix or a part of it.
type lesson struct {
	edits []description
	// offsets holds, for each edit, the log of the number of edits that it stands for. A correct one is always drawn,
	// but has the offset that it would have if it were wrong: else rare kinds of edit would seem better than they are.
	offsets []float32
	// correct lists the edits to prefer. They undo the whole fix if exact, and else a part.
	correct []int32
	exact   bool
	// parts says of each sure pattern's edit whether it undoes some of the fix.
	parts  []part
	weight float32
	// fold keeps the functions of one fix together when the linear stage is cross-fitted.
	fold int
}

type part struct {
	edit  int
	right bool
}

// weightOf says how much a pair counts: less when its commit is less surely about security, or changes many functions.
func weightOf(pair *schema.Pair) float32 {
	weight := float32(1)
	switch {
	case pair.Fragment:
		weight = 0.5
	case sourceOf(pair) == fromWeakSignal:
		weight = 0.2
	case pair.Signal == schema.SignalSecurity:
		weight = 0.4
	case pair.Signal == schema.SignalReport || pair.Signal == schema.SignalListed:
		weight = 0.6
	}
	if pair.FunctionsInFix > 2 {
		weight *= 0.6
	}
	return weight
}

func sourceOf(pair *schema.Pair) source {
	switch {
	case pair.Fragment:
		return fromFragment
	case pair.Signal == "" || pair.Signal == schema.SignalCVE:
		return fromDataset
	case pair.Signal == schema.SignalFix || pair.Signal == schema.SignalNone:
		return fromWeakSignal
	}
	return fromHistory
}

// partWeight is what undoing a part of a fix counts for, beside undoing all of it.
const partWeight = 0.4

// lessonOf returns what a pair teaches, with about so many wrong edits, or nil if no edit undoes any of its fix.
// The pair is taught without the patterns that hidden names.
func (m *Model) lessonOf(pair *reading, wrong float64, hidden func(*pattern) bool) *lesson {
	if len(pair.parts) == 0 {
		return nil
	}
	f, _ := syntax.Parse(pair.Fixed)
	random := rand.New(rand.NewPCG(pair.truth, 0))
	l := newListing(f)
	edits, sure, standsFor := m.everyEdit(l, pair, hidden, random)

	// Only an edit near the fix can be right, and only the right ones and a draw of the others are worth describing.
	exact, partial, appeal := false, false, 0.0
	for i := range edits {
		c := &edits[i]
		appeal += appealOf(c)
		if pair.isNear(lostSpan(&c.edit)) && l.tidy(c) {
			exact, partial = exact || c.variant == pair.truth, partial || pair.parts[c.variant]
		}
	}
	if !exact && !partial {
		return nil
	}
	isRight := func(c *candidate) bool {
		return c.script != nil && (c.variant == pair.truth || !exact && pair.parts[c.variant])
	}
	offsets := map[uint64]float32{}
	for i := range edits {
		c := &edits[i]
		chance := min(appealOf(c)*wrong/appeal, 1)
		if !isRight(c) && (random.Float64() >= chance || !l.tidy(c)) {
			continue
		}
		if !isGeneral(&c.edit) && c.pattern == nil {
			chance /= standsFor
		}
		if _, known := offsets[c.variant]; !known {
			offsets[c.variant] = float32(-math.Log(chance))
		}
		l.add(edits[i : i+1])
	}
	l.explain(sure)

	taught := &lesson{exact: exact, weight: weightOf(pair.Pair), fold: int(pair.fix % folds)}
	if !exact {
		taught.weight *= partWeight
	}
	d := m.newDescriber(l, sourceOf(pair.Pair))
	taught.edits = make([]description, len(l.kept))
	for i := range l.kept {
		c := &l.kept[i]
		if isRight(c) {
			taught.correct = append(taught.correct, int32(i))
		}
		if c.pattern.isSure() {
			isPart := pair.parts[c.variant] || pair.shows(c.pattern.id) &&
				!slices.ContainsFunc(c.script, func(op edit.Op) bool { return !pair.isNear(op.At) })
			taught.parts = append(taught.parts, part{i, isPart})
		}
		taught.edits[i], taught.offsets = *d.describeEdit(c), append(taught.offsets, offsets[c.variant])
		taught.edits[i].cues = slices.Clone(d.cues)
	}
	if len(taught.correct) == 0 {
		return nil
	}
	return taught
}

// everyEdit lists edits in the order in which Propose meets them, and apart from that the sure patterns' edits.
// Away from the fix, each statement that gets further edits stands for several.
func (m *Model) everyEdit(l *listing, pair *reading, hidden func(*pattern) bool, random *rand.Rand) (edits,
	sure []candidate, standsFor float64) {
	const drawnSites = 8
	edits = m.singleEdits(l.f, nil)
	edits = append(edits, repeated(edits, l.hasher)...)
	sure, others := matchPatterns(l.f, m.surePatterns, hidden), matchPatterns(l.f, m.otherPatterns(), hidden)
	statements := statementsOf(l.f)
	standsFor = max(float64(len(statements))/drawnSites, 1)
	sites := slices.DeleteFunc(statements, func(n *node) bool {
		return !pair.isNear(n.Span) && random.Float64()*standsFor >= 1
	})
	return slices.Concat(edits, sure, repeated(sure, l.hasher), others, repeated(others, l.hasher),
		l.further(sites[:min(len(sites), maxSites)])), sure, standsFor
}

// appealOf guesses how likely an edit is to be mistaken for the right one, which is how often it should be drawn.
func appealOf(c *candidate) float64 {
	switch e := &c.edit; {
	case c.pattern != nil:
		return min(100*float64(c.pattern.Fixes)/float64(c.pattern.Matches)+0.1, 20)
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
