package score

import (
	"cmp"
	"maps"
	"slices"

	"github.com/flawgraft/flawgraft/internal/eval/benchmark"
)

// target is where a finding is at a flaw: in its tree, or at the same lines of the original.
type target struct {
	tree, file string
	function   benchmark.Version
	// edits are the edited and the faulting lines of the function, and faults the places of the fault outside it.
	edits, faults []benchmark.Place
	tolerance     int
}

// widestTolerance bounds the lines that are searched around a fault.
const widestTolerance = 100_000

func targetOf(item *benchmark.Item, tolerance int) target {
	t := target{tree: item.Tree, file: item.File, function: item.Flawed, faults: item.Faults}
	t.tolerance = min(tolerance, widestTolerance)
	for _, line := range item.FlawLines {
		t.edits = append(t.edits, benchmark.Place{File: item.File, Line: item.Flawed.FirstLine - 1 + line})
	}
	return t
}

func (t target) inOriginal(function benchmark.Version, lines *benchmark.TreeLines) target {
	move := func(places []benchmark.Place) (moved []benchmark.Place) {
		for _, p := range places {
			moved = append(moved, benchmark.Place{File: p.File, Line: lines.ToOriginal(p)})
		}
		return moved
	}
	t.tree, t.function, t.edits, t.faults = benchmark.OriginalTree, function, move(t.edits), move(t.faults)
	return t
}

func (t target) holds(p benchmark.Place) bool { return p.File == t.file && t.function.Holds(p.Line) }

func (t target) isAtEdit(p benchmark.Place) bool {
	return t.holds(p) && distance(p, t.edits) <= t.tolerance
}

// isAt reports whether a place is in the function or near the fault.
func (t target) isAt(p benchmark.Place) bool {
	return t.holds(p) || distance(p, t.faults) <= t.tolerance
}

func (t target) countAt(alarms map[*alarm]bool) (count int) {
	for found := range alarms {
		if t.isAt(found.Place) {
			count++
		}
	}
	return count
}

func (t target) places() []benchmark.Place { return slices.Concat(t.edits, t.faults) }

// elsewhere is more lines than any file has.
const elsewhere = 1 << 24

func distance(from benchmark.Place, places []benchmark.Place) int {
	least := elsewhere
	for _, p := range places {
		if p.File == from.File {
			least = min(least, max(p.Line-from.Line, from.Line-p.Line))
		}
	}
	return least
}

// tie is how a report bears on a flaw. The closest is first.
type tie int

const (
	atEdit tie = iota
	throughEdit
	atFault
	// inFunction counts by function alone.
	inFunction
	unrelated
)

// claim ranks the flaws that one report bears on.
type claim struct {
	tie
	// lines is the report's distance from the flaw, and stepsAfter the length of its path from the edit on.
	lines, stepsAfter int
}

func (c claim) compare(other claim) int {
	return cmp.Or(int(c.tie-other.tie), c.lines-other.lines, c.stepsAfter-other.stepsAfter)
}

func (t target) claimTo(at benchmark.Place, path []benchmark.Place) claim {
	c := claim{tie: unrelated, lines: distance(at, t.places())}
	if !t.isAt(at) {
		c.lines = elsewhere // what lies near it in another function says nothing
	}
	for i, step := range path {
		if t.isAtEdit(step) {
			c.tie, c.stepsAfter = throughEdit, len(path)-i
		}
	}
	switch {
	case t.isAtEdit(at):
		c.tie = atEdit
	case c.tie == throughEdit:
	case distance(at, t.faults) <= t.tolerance:
		c.tie = atFault
	case t.holds(at):
		c.tie = inFunction
	}
	return c
}

// tieTo is the closest of any of an alarm's reports.
func (t target) tieTo(found *alarm) tie {
	closest := unrelated
	for _, path := range found.paths {
		closest = min(closest, t.claimTo(found.Place, path).tie)
	}
	return closest
}

// bearingOn lists the alarms that bear on a target, in the order of their places.
func (a *analyser) bearingOn(t target) []*alarm {
	near := map[*alarm]bool{}
	add := func(alarms []*alarm) {
		for _, found := range alarms {
			near[found], found.isNear = true, true
		}
	}
	for line := t.function.FirstLine; line <= t.function.LastLine; line++ {
		here := treeLine{t.tree, benchmark.Place{File: t.file, Line: line}}
		add(a.at[here])
		if t.isAtEdit(here.Place) {
			add(a.through[here])
		}
	}
	for _, fault := range t.faults {
		for line := max(fault.Line-t.tolerance, 1); line <= fault.Line+t.tolerance; line++ {
			add(a.at[treeLine{t.tree, benchmark.Place{File: fault.File, Line: line}}])
		}
	}
	return slices.SortedFunc(maps.Keys(near), func(x, y *alarm) int {
		return cmp.Or(cmp.Compare(x.File, y.File), x.Line-y.Line, cmp.Compare(x.rule, y.rule))
	})
}
