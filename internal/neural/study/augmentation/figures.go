package augmentation

import (
	"math/rand/v2"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/augment"
	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// Arm has one arm's figures in one setting, as means over its seeds. An interval allows for the seeds and
// for the choice of test functions; with one seed, for the second only.
type Arm struct {
	Name  string         `json:"name"`
	Seeds int            `json:"seeds"`
	Added augment.Counts `json:"added"`
	// Gain and F1Gain are the changes from the baseline, in the same units.
	PRAUC stats.Estimate `json:"pr_auc"`
	Gain  stats.Estimate `json:"pr_auc_gain"`
	// F1, Precision and Recall are at 0.5, as in the paper.
	F1        stats.Estimate `json:"f1"`
	F1Gain    stats.Estimate `json:"f1_gain"`
	Precision float64        `json:"precision"`
	Recall    float64        `json:"recall"`
	// TunedF1 and MCC are at the threshold that is best on the validation functions.
	TunedF1 float64 `json:"f1_at_threshold"`
	MCC     float64 `json:"mcc"`
	VDS     float64 `json:"vd_s"`
	// Pairs are at 0.5. They and Ordered are nil if the test has none.
	Pairs   *detection.PairOutcomes `json:"pairs,omitempty"`
	Ordered *stats.Estimate         `json:"ordered,omitempty"`
	// Collapsed counts the seeds that collapsed to one class.
	Collapsed int `json:"collapsed"`
	// MeetsAim is set if the gain is positive, is at least twice that of each control, and has an interval above
	// theirs.
	MeetsAim bool `json:"meets_aim"`
	// PaperF1 is what Nong et al. report.
	PaperF1 float64 `json:"paper_f1,omitempty"`
}

// resamples is enough for a variance, which is all that is taken from them.
const resamples = 200

// The measures that get an interval.
const (
	prAUC = iota
	f1
	ordered
	measures
)

// trial is one training on one test. Each measure has its value, and then one for each resample.
type trial struct {
	*result
	values       [measures][]float64
	plain, tuned detection.Figures
	collapsed    bool
}

// repeats draws the test's groups again with replacement, and says how often each function then counts.
func (t test) repeats(seed uint64) [][]int32 {
	random, groups := rand.New(rand.NewPCG(seed, 11)), slices.Max(t.Groups)+1
	all := [][]int32{slices.Repeat([]int32{1}, len(t.Groups))}
	for range resamples {
		drawn, repeats := make([]int32, groups), make([]int32, len(t.Groups))
		for range groups {
			drawn[random.Int32N(groups)]++
		}
		for i, group := range t.Groups {
			repeats[i] = drawn[group]
		}
		all = append(all, repeats)
	}
	return all
}

// trials measures every result on one test. All are resampled alike, so that what they share cancels in a gain.
func (f facts) trials(results []*result, at int, seed uint64) []trial {
	valid, functions, repeats := f.Tests[0].functions(), f.Tests[at].functions(), f.Tests[at].repeats(seed)
	return slices.Collect(parallel.Map(slices.Values(results), 0, func(r *result) trial {
		held, scores := r.probabilities(0), r.probabilities(at)
		threshold := detection.Threshold(valid, held)
		t := trial{result: r, collapsed: detection.Collapse(valid, held, 0.5) != ""}
		t.plain, t.tuned = detection.Measure(functions, detection.AnswersAt("", scores, 0.5)),
			detection.Measure(functions, detection.AnswersAt("", scores, threshold))
		ranking := stats.Rank(scores, detection.Labels(functions))
		for _, counts := range repeats {
			var right, pairs float64
			for i := 0; t.plain.Pairs != nil && i < len(functions); i++ {
				if functions[i].Paired {
					right, pairs = right+float64(counts[i])*detection.Order(scores[i], scores[i+1]),
						pairs+float64(counts[i])
				}
			}
			again := ranking.Resampled(counts)
			for m, value := range [measures]float64{again.PRAUC(), again.At(0.5).F1(), right / max(pairs, 1)} {
				t.values[m] = append(t.values[m], value)
			}
		}
		return t
	}))
}

func meanOf(trials []trial, value func(trial) float64) (float64, stats.Doubt) {
	values := make([]float64, len(trials))
	for i, t := range trials {
		values[i] = value(t)
	}
	return stats.Mean(values), stats.DoubtOfMean(values)
}

// difference estimates how much more a measure is in some trials than in others, which may be none.
func difference(trials, others []trial, measure int) stats.Estimate {
	at := func(resample int) (float64, stats.Doubt, stats.Doubt) {
		value := func(t trial) float64 { return t.values[measure][resample] }
		ours, ourDoubt := meanOf(trials, value)
		theirs, theirDoubt := meanOf(others, value)
		return ours - theirs, ourDoubt, theirDoubt
	}
	again := make([]float64, resamples)
	for i := range again {
		again[i], _, _ = at(i + 1)
	}
	value, ours, theirs := at(0)
	return stats.Within(value, ours, theirs, stats.SpreadOf(again))
}

// share estimates a measure, which lies between 0 and 1.
func share(trials []trial, measure int) stats.Estimate {
	e := difference(trials, nil, measure)
	return stats.Estimate{Value: e.Value, Low: max(e.Low, 0), High: min(e.High, 1)}
}

func newArm(trials, base []trial) Arm {
	mean := func(value func(trial) float64) float64 {
		m, _ := meanOf(trials, value)
		return m
	}
	a := Arm{
		Name: trials[0].Arm, Seeds: len(trials), Added: trials[0].Added, PRAUC: share(trials, prAUC),
		F1: share(trials, f1),
		Precision: mean(func(t trial) float64 {
			return t.plain.Precision
		}), Recall: mean(func(t trial) float64 { return t.plain.Recall }),
		TunedF1: mean(func(t trial) float64 {
			return t.tuned.F1
		}), MCC: mean(func(t trial) float64 { return t.tuned.MCC }),
		VDS: mean(func(t trial) float64 { return t.plain.VDS }),
	}
	if a.Name != baseline && len(base) > 0 {
		a.Gain, a.F1Gain = difference(trials, base, prAUC), difference(trials, base, f1)
	}
	if pairs := trials[0].plain.Pairs; pairs != nil {
		a.Ordered = new(share(trials, ordered))
		a.Pairs = &detection.PairOutcomes{
			Count: pairs.Count, Ordered: a.Ordered.Value,
			BothRight:      mean(func(t trial) float64 { return t.plain.Pairs.BothRight }),
			BothVulnerable: mean(func(t trial) float64 { return t.plain.Pairs.BothVulnerable }),
			BothBenign:     mean(func(t trial) float64 { return t.plain.Pairs.BothBenign }),
			Reversed:       mean(func(t trial) float64 { return t.plain.Pairs.Reversed }),
		}
	}
	for _, t := range trials {
		if t.collapsed {
			a.Collapsed++
		}
	}
	return a
}

// judge marks the arms of graft, or of the user's samples, that meet the aim. Each needs a spread of seeds.
func judge(arms []Arm) {
	var controls []Arm
	for _, a := range arms {
		if r, _ := ParseRecipe(a.Name); r.Source == oversampling || r.Source == synthetic {
			controls = append(controls, a)
		}
	}
	for i, a := range arms {
		r, _ := ParseRecipe(a.Name)
		arms[i].MeetsAim = (r.Source == grafted || !slices.Contains(sources, r.Source)) && a.Seeds > 1 &&
			a.Gain.Low > 0 && len(controls) > 0 &&
			!slices.ContainsFunc(controls, func(c Arm) bool {
				return c.Seeds < 2 || a.Gain.Value < 2*c.Gain.Value || a.Gain.Low <= c.Gain.High
			})
	}
}
