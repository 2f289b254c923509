package transfer

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
)

// ownFixes puts each of three pairs in a fix of its own.
var ownFixes = []fixgroup.ID{0, 1, 2}

func TestIntervalsCoverTheTruthAcrossSeedsAndFixes(t *testing.T) {
	const runs, fixCount, pairsOfFix, truth = 400, 60, 4, 0.03
	random, covered := rand.New(rand.NewPCG(1, 1)), 0
	for range runs {
		var fixes []fixgroup.ID
		var difficulty, benefit []float64
		for fix := range fixCount {
			fixes = append(fixes, slices.Repeat([]fixgroup.ID{fixgroup.ID(fix)}, pairsOfFix)...)
			difficulty = append(difficulty, slices.Repeat([]float64{random.Float64()}, pairsOfFix)...)
			benefit = append(benefit, slices.Repeat([]float64{truth + 0.1*random.NormFloat64()}, pairsOfFix)...)
		}
		arm := func(share float64) (s scores) {
			for range 4 {
				luck, seed := 0.02*random.NormFloat64(), make([]float64, len(fixes))
				for i := range seed {
					seed[i] = difficulty[i] + share*benefit[i] + luck
				}
				s = append(s, seed)
			}
			return s
		}
		if e := gain(fixes, arm(1), arm(0)); e.Low <= truth && truth <= e.High {
			covered++
		}
	}
	if share := float64(covered) / runs; share < 0.92 || share > 0.98 {
		t.Errorf("a 95%% interval covers the truth in %.0f%% of runs", 100*share)
	}
}

func TestShareOfTheWay(t *testing.T) {
	chance, onReal := scores{{0.1, 0.3, 0.2}}, scores{{0.5, 0.5, 1}}
	// Every pair is a quarter of the way, so there is no doubt.
	e := shareOfTheWay(ownFixes, scores{{0.2, 0.35, 0.4}}, chance, onReal)
	if math.Abs(e.Value-0.25) > 1e-9 || e.High-e.Low > 1e-6 {
		t.Errorf("the share is %+v", e)
	}
	if shareOfTheWay(ownFixes, onReal, onReal, chance) != nil ||
		shareOfTheWay(ownFixes, onReal, chance, nil) != nil {
		t.Error("there is a share without real fixes that beat chance")
	}
}

func TestWorthIsReadFromTheCurveOfRealFixes(t *testing.T) {
	at := func(mrr float64) scores { return scores{{mrr - 0.1, mrr, mrr + 0.1}} }
	c := curve{{0, 0.2, at(0.2)}, {9, 0.3, at(0.3)}, {999, 0.5, at(0.5)}}
	for _, test := range []struct {
		mrr   float64
		had   int
		worth float64
	}{{0.4, 0, 99}, {0.4, 9, 90}, {0.1, 0, 0}, {0.3, 99, -90}} {
		e := c.worth(ownFixes, at(test.mrr), test.had)
		if math.Abs(e.Value-test.worth) > 1e-6 || e.High-e.Low > 1e-3 {
			t.Errorf("%+v: the worth is %+v", test, e)
		}
	}
	if c.worth(ownFixes, at(0.6), 0) != nil {
		t.Error("an arm above the curve has a worth")
	}
}

func TestChancePutsTheBodyFirst(t *testing.T) {
	const code = "int f(int a,\nint b)\n{\ng(a);\nreturn b;\n}"
	for fixed, want := range map[string]float64{
		strings.Replace(code, "g(a)", "h(a)", 1):    (1 + 1.0/2) / 2,
		strings.Replace(code, "int b", "long b", 1): (1.0/3 + 1.0/4 + 1.0/5) / 3,
	} {
		figures, _ := testSet{flaws: []detector.Flaw{detector.FlawOf(code, fixed, nil)}}.chance()
		if math.Abs(figures.MRR-want) > 1e-9 {
			t.Errorf("%q: chance is %f, want %f", fixed, figures.MRR, want)
		}
	}
}
