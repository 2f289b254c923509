package evaluate

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/ml/stats"
)

// Matches is the share of pairs whose right variant is among the first 1, 5 and 10, or among all.
type Matches struct {
	Pairs    int            `json:"pairs"`
	Top1     stats.Estimate `json:"top1"`
	Top5     stats.Estimate `json:"top5"`
	Top10    stats.Estimate `json:"top10"`
	Proposed stats.Estimate `json:"proposed"`
}

// Threshold is how an editor does if it answers only where its first choice scores at least Score.
type Threshold struct {
	Score    float64 `json:"threshold"`
	Answered int     `json:"answered"`
	Correct  int     `json:"correct"`
	// MeanScore is that of the answers. For a calibrated score it is close to Precision.
	MeanScore float64        `json:"mean_score"`
	Precision stats.Estimate `json:"precision"`
	Recall    stats.Estimate `json:"recall"`
	F1        stats.Estimate `json:"f1"`
}

// Report holds the figures for one editor on one dataset.
type Report struct {
	Matches
	// OneFunction covers the pairs from fixes that changed one function.
	OneFunction Matches `json:"one_function"`
	Control     Matches `json:"control"`
	// Thresholds run from answering the surest twentieth to answering wherever possible.
	Thresholds []Threshold `json:"thresholds"`
	// Best has the highest F1. Its threshold is chosen on these very pairs, so it flatters a little.
	Best       Threshold `json:"best_f1"`
	Unanswered int       `json:"unanswered"`
	Unparsed   int       `json:"unparsed"`
	// Seen counts the pairs with a function that the model was trained on; nil if that cannot be known.
	Seen *int `json:"seen_in_training,omitempty"`
}

// Summarise computes the figures. With countSeen it also reports how many pairs the model has seen.
func Summarise(outcomes []Outcome, countSeen bool) Report {
	var ranks, oneFunction, control []int
	var answers []Outcome
	r, seen := Report{Thresholds: []Threshold{}}, 0
	for _, o := range outcomes {
		ranks, control = append(ranks, o.Rank), append(control, o.ControlRank)
		if o.OneFunction {
			oneFunction = append(oneFunction, o.Rank)
		}
		if o.Answered {
			answers = append(answers, o)
		}
		if o.Unparsed {
			r.Unparsed++
		}
		if o.Seen {
			seen++
		}
	}
	r.Matches, r.OneFunction, r.Control = matchesOf(ranks), matchesOf(oneFunction), matchesOf(control)
	r.Unanswered = len(outcomes) - len(answers)
	if countSeen {
		r.Seen = &seen
	}
	r.sweep(answers)
	return r
}

func matchesOf(ranks []int) Matches {
	within := func(most int) stats.Estimate {
		hits := 0
		for _, rank := range ranks {
			if rank > 0 && (most == 0 || rank <= most) {
				hits++
			}
		}
		return stats.Wilson(hits, len(ranks))
	}
	return Matches{Pairs: len(ranks), Top1: within(1), Top5: within(5), Top10: within(10), Proposed: within(0)}
}

// sweep lowers the threshold through every score.
func (r *Report) sweep(answers []Outcome) {
	slices.SortFunc(answers, func(a, b Outcome) int { return cmp.Compare(b.Score, a.Score) })
	marks := []int{5, 10, 20, 30, 40, 50, 75, 100} // percent of the answers
	correct, total := 0, 0.0
	for i, answer := range answers {
		total += answer.Score
		if answer.Rank == 1 {
			correct++
		}
		answered := i + 1
		if answered < len(answers) && answers[answered].Score == answer.Score {
			continue
		}
		t := Threshold{
			Score: answer.Score, Answered: answered, Correct: correct, MeanScore: total / float64(answered),
			Precision: stats.Wilson(correct, answered), Recall: stats.Wilson(correct, r.Pairs),
			F1: stats.F1(correct, answered-correct, r.Pairs-correct),
		}
		if t.F1.Value >= r.Best.F1.Value {
			r.Best = t
		}
		if 100*answered >= marks[0]*len(answers) {
			r.Thresholds = append(r.Thresholds, t)
			marks = slices.DeleteFunc(marks, func(mark int) bool { return 100*answered >= mark*len(answers) })
		}
	}
}
