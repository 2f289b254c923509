package detection

import (
	"math"
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

func pairs(count int) (functions []Example) {
	for range count {
		functions = append(functions, Example{Label: schema.LabelVulnerable, Paired: true},
			Example{Label: schema.LabelNormal})
	}
	return functions
}

func TestPairedOutcomes(t *testing.T) {
	scores := []float64{0.9, 0.1, 0.9, 0.8, 0.2, 0.2, 0.1, 0.7, 0.6, 0.3}
	got := *Measure(pairs(5), AnswersAt("", scores, DefaultThreshold)).Pairs
	want := PairOutcomes{Count: 5, BothRight: 0.4, BothVulnerable: 0.2, BothBenign: 0.2, Reversed: 0.2, Ordered: 0.7}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestCollapseNamesTheClassThatTheDetectorGives(t *testing.T) {
	for _, c := range []struct {
		scores    []float64
		threshold float64
		want      string
	}{
		{[]float64{0.3, 0.3}, 0, "vulnerable"},
		{[]float64{0.7, 0.7}, 0.9, "normal"},
		{[]float64{0.4, 0.2}, 0.3, "normal"},
		{[]float64{0.7, 0.2}, 0.3, ""},
	} {
		if got := Collapse(pairs(1), c.scores, c.threshold); got != c.want {
			t.Errorf("%v at %v: got %q, want %q", c.scores, c.threshold, got, c.want)
		}
	}
}

func TestChanceIsTheMeanOverAllOrders(t *testing.T) {
	const candidates = 7
	var every, chance LineRanks
	for a := 1; a <= candidates; a++ {
		for b := a + 1; b <= candidates; b++ {
			every.Add(FirstHit([]int{1, 2, 3, 4, 5, 6, 7}, []int{b, a}))
		}
	}
	chance.AddChance(candidates, 2)
	got, want := chance.Figures(), every.Figures()
	if math.Abs(got.Top1-want.Top1)+math.Abs(got.Top5-want.Top5)+math.Abs(got.MRR-want.MRR) > 1e-12 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
