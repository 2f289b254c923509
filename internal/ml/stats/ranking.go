package stats

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// Confusion counts a classifier's answers.
type Confusion struct {
	TruePositives  int `json:"true_positives"`
	FalsePositives int `json:"false_positives"`
	FalseNegatives int `json:"false_negatives"`
	TrueNegatives  int `json:"true_negatives"`
}

// Add counts one answer.
func (c *Confusion) Add(answer, truth bool) {
	switch {
	case answer && truth:
		c.TruePositives++
	case answer:
		c.FalsePositives++
	case truth:
		c.FalseNegatives++
	default:
		c.TrueNegatives++
	}
}

// ratio is 0 where there is nothing to divide by.
func ratio(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// Precision is the share of the positive answers that are right.
func (c Confusion) Precision() float64 {
	return ratio(c.TruePositives, c.TruePositives+c.FalsePositives)
}

// Recall is the share of the positives that are found.
func (c Confusion) Recall() float64 { return ratio(c.TruePositives, c.TruePositives+c.FalseNegatives) }

// FalseAlarms is the share of the negatives that are called positive.
func (c Confusion) FalseAlarms() float64 {
	return ratio(c.FalsePositives, c.FalsePositives+c.TrueNegatives)
}

// F1 is the harmonic mean of precision and recall.
func (c Confusion) F1() float64 {
	return ratio(2*c.TruePositives, 2*c.TruePositives+c.FalsePositives+c.FalseNegatives)
}

// MCC is Matthews' correlation, and 0 if the answers or the truths are all alike.
func (c Confusion) MCC() float64 {
	tp, fp, fn, tn := float64(c.TruePositives), float64(c.FalsePositives), float64(c.FalseNegatives),
		float64(c.TrueNegatives)
	return (tp*tn - fp*fn) / math.Sqrt(max((tp+fp)*(tp+fn)*(tn+fp)*(tn+fn), 1))
}

// Ranking holds scored items, the highest first. Items with one score are always taken together.
type Ranking struct {
	items []ranked
	// repeats, unless nil, says how often each item counts.
	repeats []int32
}

type ranked struct {
	score    float64
	item     int32
	positive bool
}

// Rank orders items by their scores.
func Rank(scores []float64, positive []bool) Ranking {
	items := make([]ranked, len(scores))
	for i, score := range scores {
		items[i] = ranked{score, int32(i), positive[i]}
	}
	slices.SortFunc(items, func(a, b ranked) int { return cmp.Compare(b.score, a.score) })
	return Ranking{items: items}
}

// Resampled is the ranking with each item repeated so often.
func (r Ranking) Resampled(repeats []int32) Ranking { return Ranking{r.items, repeats} }

func (r Ranking) count(item ranked) int {
	if r.repeats == nil {
		return 1
	}
	return int(r.repeats[item.item])
}

// At returns the answers of calling positive what scores at least a threshold.
func (r Ranking) At(threshold float64) (c Confusion) {
	for _, item := range r.items {
		switch n := r.count(item); {
		case item.score >= threshold && item.positive:
			c.TruePositives += n
		case item.score >= threshold:
			c.FalsePositives += n
		case item.positive:
			c.FalseNegatives += n
		default:
			c.TrueNegatives += n
		}
	}
	return c
}

// curve yields the answers at each threshold that makes a difference, with the place of the last item called positive.
func (r Ranking) curve() iter.Seq2[int, Confusion] {
	return func(yield func(int, Confusion) bool) {
		c := r.At(math.Inf(1))
		for i, item := range r.items {
			if n := r.count(item); item.positive {
				c.TruePositives, c.FalseNegatives = c.TruePositives+n, c.FalseNegatives-n
			} else {
				c.FalsePositives, c.TrueNegatives = c.FalsePositives+n, c.TrueNegatives-n
			}
			if (i+1 == len(r.items) || r.items[i+1].score != item.score) && !yield(i, c) {
				return
			}
		}
	}
}

// PRAUC is the area under the curve of precision and recall, as average precision: it does not interpolate.
func (r Ranking) PRAUC() (area float64) {
	found := 0
	for _, c := range r.curve() {
		if c.TruePositives > found {
			area += c.Precision() * ratio(c.TruePositives-found, c.TruePositives+c.FalseNegatives)
			found = c.TruePositives
		}
	}
	return area
}

// AUC is the chance that a positive scores above a negative, with ties as half. With one class it is 0.5.
func (r Ranking) AUC() float64 {
	var last Confusion
	doubled := 0
	for _, c := range r.curve() {
		doubled, last = doubled+(c.FalsePositives-last.FalsePositives)*(c.TruePositives+last.TruePositives), c
	}
	if last.TruePositives == 0 || last.FalsePositives == 0 {
		return 0.5
	}
	return ratio(doubled, 2*last.TruePositives*last.FalsePositives)
}

// Missed is the least share of the positives that is missed at a threshold with at most so many false alarms.
func (r Ranking) Missed(falseAlarms float64) float64 {
	missed := 1.0
	for _, c := range r.curve() {
		if c.FalseAlarms() > falseAlarms {
			break
		}
		missed = 1 - c.Recall()
	}
	return missed
}

// BestThreshold returns the highest threshold with the best F1, halfway between two scores. Scores cannot be negative.
func (r Ranking) BestThreshold() (threshold float64) {
	best := -1.0
	for i, c := range r.curve() {
		if c.F1() > best {
			best, threshold = c.F1(), 0
			if i+1 < len(r.items) {
				threshold = (r.items[i].score + r.items[i+1].score) / 2
			}
		}
	}
	return threshold
}
