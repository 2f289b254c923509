package transfer

import (
	"fmt"
	"slices"

	"github.com/flawgraft/flawgraft/internal/neural/detector/lines"
	"github.com/flawgraft/flawgraft/internal/report"
)

// arm is one row of a table: a learner that gets so many pairs of a source, and then so many real fixes.
type arm struct {
	learner string
	// source is nil for real fixes alone.
	source *source
	size   int
	// realSize is 0 for none, or All.
	realSize int
}

// curveSizes are always trained alone. With them the real fixes' learning curve spans all that samples can be worth.
var curveSizes = []int{10, 30, 100, 300, 1_000, All}

// ofReal returns numbers of real fixes in order, with All for any that takes them all.
func (s *study) ofReal(sizes []int) (distinct []int) {
	for _, size := range sizes {
		if size >= s.realPairs {
			size = All
		}
		distinct = append(distinct, size)
	}
	return slices.Compact(slices.Sorted(slices.Values(distinct)))
}

// firstStages lists a learner's arms that start from random weights.
func (s *study) firstStages(learner string) (arms []arm) {
	if slices.Contains(s.Controls, Real) {
		for _, size := range s.ofReal(slices.Concat(curveSizes, s.RealSizes)) {
			arms = append(arms, arm{learner: learner, realSize: size})
		}
	}
	for _, source := range s.sources {
		for _, size := range source.sizes {
			arms = append(arms, arm{learner: learner, source: source, size: size})
		}
	}
	return arms
}

// stagesOf returns an arm, and then those that go on from its weights.
func (s *study) stagesOf(first arm) []arm {
	arms := []arm{first}
	if first.source != nil {
		for _, size := range s.ofReal(s.RealSizes) {
			arms = append(arms, arm{first.learner, first.source, first.size, size})
		}
	}
	return arms
}

func (a arm) fineTuned() bool { return a.source != nil && a.realSize > 0 }

func (a arm) name() string {
	switch {
	case a.source == nil:
		return "real fixes"
	case a.realSize == All:
		return a.source.name + ", then real fixes"
	case a.realSize > 0:
		return a.source.name + ", then " + report.Thousands(a.realSize) + " real fixes"
	}
	return a.source.name
}

func (s *study) resultPath(a arm, seed int) string {
	folder, file := Real, fmt.Sprintf("seed-%d.json", seed)
	if 0 < a.realSize && a.realSize < All {
		file = fmt.Sprintf("%d-%s", a.realSize, file)
	}
	switch {
	case a.fineTuned():
		folder, file = a.source.key, fmt.Sprintf("%d-then-real-%s", a.size, file)
	case a.source != nil:
		folder, file = a.source.key, fmt.Sprintf("%d-alone-%s", a.size, file)
	}
	if a.learner != lines.Kind {
		file = a.learner + "-" + file
	}
	return s.Path("results", folder, file)
}
