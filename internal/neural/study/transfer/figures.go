package transfer

import (
	"maps"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
)

func figuresOf(ranks ...int) detection.LineFigures {
	var all detection.LineRanks
	for _, rank := range ranks {
		all.Add(rank)
	}
	return all.Figures()
}

// scores has, for each seed of an arm, the reciprocal rank of each tested pair.
type scores [][]float64

func scoresOf(results []result) (s scores) {
	for _, r := range results {
		reciprocals := make([]float64, len(r.Ranks))
		for i, rank := range r.Ranks {
			reciprocals[i] = figuresOf(rank).MRR
		}
		s = append(s, reciprocals)
	}
	return s
}

// chance has the expected figures of a random order, in all and for each pair. It puts the body first: any edit at all
// teaches that, so a learner gets no credit for it.
func (t testSet) chance() (detection.LineFigures, scores) {
	var all detection.LineRanks
	each := make([]float64, len(t.flaws))
	for i, flaw := range t.flaws {
		var one detection.LineRanks
		flaw.AddChanceInBody(&one)
		flaw.AddChanceInBody(&all)
		each[i] = one.Figures().MRR
	}
	return all.Figures(), scores{each}
}

// term is an arm's MRR times a factor.
type term struct {
	factor float64
	scores
}

// estimate gives a sum of terms its 95% interval. The arms are compared pair by pair, and the pairs of one fix
// count as one draw (a cluster-robust variance). Each arm adds the variance of its seeds.
func estimate(fixes []fixgroup.ID, terms ...term) stats.Estimate {
	values := make([]float64, len(fixes))
	var doubts []stats.Doubt
	for _, t := range terms {
		var means []float64
		for _, seed := range t.scores {
			means = append(means, t.factor*stats.Mean(seed))
			for pair, score := range seed {
				values[pair] += t.factor * score / float64(len(t.scores))
			}
		}
		doubts = append(doubts, stats.DoubtOfMean(means))
	}
	mean, residuals := stats.Mean(values), map[fixgroup.ID]float64{}
	for pair, value := range values {
		residuals[fixes[pair]] += value - mean
	}
	var scaled []float64
	for _, fix := range slices.Sorted(maps.Keys(residuals)) {
		scaled = append(scaled, residuals[fix]*float64(len(residuals))/float64(len(values)))
	}
	return stats.Within(mean, append(doubts, stats.DoubtOfMean(scaled))...)
}

// gain is how much better one arm is than another. It is nil if the other has no results.
func gain(fixes []fixgroup.ID, arm, other scores) *stats.Estimate {
	if len(other) == 0 {
		return nil
	}
	return new(estimate(fixes, term{1, arm}, term{-1, other}))
}

// shareOfTheWay places an arm between chance, at 0, and real fixes, at 1. Its interval is by the delta method. It is
// nil unless real fixes beat chance.
func shareOfTheWay(fixes []fixgroup.ID, arm, chance, onReal scores) *stats.Estimate {
	way := gain(fixes, chance, onReal)
	if way == nil || way.Value >= 0 {
		return nil
	}
	length := -way.Value
	share := gain(fixes, arm, chance).Value / length
	e := estimate(fixes, term{1 / length, arm}, term{(share - 1) / length, chance}, term{-share / length, onReal})
	return &stats.Estimate{Value: share, Low: share + e.Low - e.Value, High: share + e.High - e.Value}
}
