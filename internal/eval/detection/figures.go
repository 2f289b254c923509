package detection

import (
	"cmp"

	"github.com/flawgraft/flawgraft/internal/ml/stats"
)

// Answers are what one detector says of each function.
type Answers struct {
	Name       string
	Scores     []float64
	Vulnerable []bool
	// Threshold is nil unless one threshold decided all the answers.
	Threshold *float64
}

// AnswersAt calls vulnerable what scores at least a threshold.
func AnswersAt(name string, scores []float64, threshold float64) Answers {
	a := Answers{name, scores, make([]bool, len(scores)), &threshold}
	for i, score := range scores {
		a.Vulnerable[i] = score >= threshold
	}
	return a
}

// Figures measure a detector's answers. Each is a fraction.
type Figures struct {
	Name      string   `json:"name"`
	Threshold *float64 `json:"threshold,omitempty"`
	stats.Confusion
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`
	MCC       float64 `json:"mcc"`
	PRAUC     float64 `json:"pr_auc"`
	AUC       float64 `json:"roc_auc"`
	// VDS is PrimeVul's score: the share of the vulnerable functions that is missed at 0.5% false alarms.
	VDS float64 `json:"vd_s"`
	// Pairs is nil if there are none.
	Pairs *PairOutcomes `json:"pairs,omitempty"`
}

// PairOutcomes are PrimeVul's four, as shares of the pairs.
type PairOutcomes struct {
	Count          int     `json:"count"`
	BothRight      float64 `json:"p_c"`
	BothVulnerable float64 `json:"p_v"`
	BothBenign     float64 `json:"p_b"`
	Reversed       float64 `json:"p_r"`
	// Ordered is the share in which the vulnerable side scores higher, with ties as half. It needs no threshold.
	Ordered float64 `json:"ordered"`
}

// ToleratedFalseAlarms is the rate of false alarms at which PrimeVul defines VD-S.
const ToleratedFalseAlarms = 0.005

// Measure compares answers with the functions' labels.
func Measure(functions []Example, a Answers) Figures {
	var c stats.Confusion
	for i, f := range functions {
		c.Add(a.Vulnerable[i], f.Vulnerable())
	}
	ranking := stats.Rank(a.Scores, Labels(functions))
	return Figures{
		Name: a.Name, Threshold: a.Threshold, Confusion: c, Precision: c.Precision(), Recall: c.Recall(), F1: c.F1(),
		MCC:   c.MCC(),
		PRAUC: ranking.PRAUC(), AUC: ranking.AUC(), VDS: ranking.Missed(ToleratedFalseAlarms),
		Pairs: pairOutcomes(functions, a),
	}
}

// Order is 1 if the vulnerable side of a pair scores higher, 0 if the fixed side does, and else a half.
func Order(vulnerable, fixed float64) float64 {
	switch {
	case vulnerable > fixed:
		return 1
	case vulnerable < fixed:
		return 0
	}
	return 0.5
}

func pairOutcomes(functions []Example, a Answers) *PairOutcomes {
	// Taking the vulnerable side's answer as the answer, and the fixed side's as the truth, sorts the pairs in four.
	var c stats.Confusion
	var orders []float64
	for i, f := range functions {
		if f.Paired {
			c.Add(a.Vulnerable[i], a.Vulnerable[i+1])
			orders = append(orders, Order(a.Scores[i], a.Scores[i+1]))
		}
	}
	if len(orders) == 0 {
		return nil
	}
	share := func(count int) float64 { return float64(count) / float64(len(orders)) }
	return &PairOutcomes{
		Count: len(orders), BothRight: share(c.FalsePositives), BothVulnerable: share(c.TruePositives),
		BothBenign: share(c.TrueNegatives), Reversed: share(c.FalseNegatives), Ordered: stats.Mean(orders),
	}
}

// DefaultThreshold is the probability from which a function is called vulnerable, where nothing else decides.
const DefaultThreshold = 0.5

// collapsedShare of each class must get the same answer for a detector to count as collapsed.
const collapsedShare = 0.99

// Collapsed names the one class, "vulnerable" or "normal", that nearly all functions of both classes were given.
// It is empty if there is none, or if the functions themselves are all of one class.
func (f Figures) Collapsed() string { return collapsedTo(f.Confusion) }

func collapsedTo(c stats.Confusion) string {
	switch {
	case c.TruePositives+c.FalseNegatives == 0 || c.FalsePositives+c.TrueNegatives == 0:
		return ""
	case min(c.Recall(), c.FalseAlarms()) >= collapsedShare:
		return "vulnerable"
	case max(c.Recall(), c.FalseAlarms()) <= 1-collapsedShare:
		return "normal"
	}
	return ""
}

// Collapse names the one class that a detector gives to nearly all validation functions at its threshold, or else
// at [DefaultThreshold]. It is empty if there is none.
func Collapse(valid []Example, probabilities []float64, threshold float64) string {
	ranking := stats.Rank(probabilities, Labels(valid))
	return cmp.Or(collapsedTo(ranking.At(threshold)), collapsedTo(ranking.At(DefaultThreshold)))
}
