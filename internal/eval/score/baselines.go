package score

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/benchmark"
	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/eval/findings"
)

// baselines scores the rules that look for no flaw, on the function records. None can rank lines, so each names
// all those of a function that it flags.
func (s *Scorer) baselines() []Result {
	items := s.key.Items
	everyLine := func(item *benchmark.Item, a answer) prediction {
		p := prediction{status: findings.Answered, answer: a}
		for line := 1; a.vulnerable && line <= item.Flawed.RecordLines; line++ {
			p.lines = append(p.lines, line)
		}
		return p
	}
	result := func(name string, judge func(at int, item *benchmark.Item) verdict) Result {
		r, verdicts := Result{Tool: name, title: name, Unused: schema.Tally{}}, make([]verdict, len(items))
		for i := range items {
			verdicts[i] = judge(i, &items[i])
		}
		r.measure(items, verdicts)
		return r
	}
	alwaysYes := func(_ int, item *benchmark.Item) verdict {
		return s.judgePair(item, everyLine(item, yesOrNo(true)), everyLine(item, yesOrNo(true)))
	}
	lengths := detection.ByMedianLength(examplesOf(items))
	byLength := func(at int, item *benchmark.Item) verdict {
		side := func(i int) prediction { return everyLine(item, answer{lengths.Vulnerable[i], lengths.Scores[i]}) }
		return s.judgePair(item, side(2*at), side(2*at+1))
	}
	rules := []Result{result("always-yes", alwaysYes), result(detection.NameLength, byLength)}
	// An analyser gives no verdict on a record, so it has no coin to beat.
	if !slices.ContainsFunc(s.tools, func(t tool) bool { _, isModel := t.(*model); return isModel }) {
		return rules
	}
	chance := result("chance", func(at int, item *benchmark.Item) verdict {
		return s.byChance(item, alwaysYes(at, item))
	})
	chance.Pairs = detection.PairOutcomes{
		Count: len(items), BothRight: coin * coin, BothVulnerable: coin * coin, BothBenign: coin * coin,
		Reversed: coin * coin, Ordered: coin,
	}
	chance.VDS, chance.isExpectation = 1-detection.ToleratedFalseAlarms, true
	return append([]Result{chance}, rules...)
}

const coin = 0.5

// byChance gives a verdict the expected credit of tossing a coin for each record, and ranking its lines at random.
func (r *Rules) byChance(item *benchmark.Item, v verdict) verdict {
	near := 0
	for line := 1; line <= item.Flawed.RecordLines; line++ {
		if r.isAtFlaw(line, item) {
			near++
		}
	}
	share := float64(near) / float64(max(item.Flawed.RecordLines, 1))
	v.byFunction = credit{flagged: coin, found: coin * coin, falseAlarm: coin}
	v.byLine = credit{flagged: coin * share, found: coin * coin * share, falseAlarm: coin}
	return v
}
