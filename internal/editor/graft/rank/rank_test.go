package rank

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/flawgraft/flawgraft/internal/editor/graft/feature"
)

// planted makes groups in which one sparse feature and one of the screen's mark the correct edit, among noise.
func planted(count int, seed uint64) []Group {
	const edits, mark = 8, 7
	random, groups := rand.New(rand.NewPCG(seed, 0)), make([]Group, count)
	for at := range groups {
		g := Group{Edits: make([]feature.Vector, edits), Offsets: make([]float32, edits), Weight: 1, Fold: at % Folds}
		g.Correct = []int32{random.Int32N(edits)}
		for i := range g.Edits {
			g.Edits[i].Sparse = []feature.Sparse{feature.Sparse(100 + random.IntN(50))}
			g.Edits[i].Screen[0] = uint16(100 + random.IntN(50))
		}
		correct := &g.Edits[g.Correct[0]]
		correct.Sparse, correct.Screen[1] = append(correct.Sparse, mark), mark
		groups[at] = g
	}
	return groups
}

func TestEveryStageLearnsAPlantedFeature(t *testing.T) {
	p := Fit(t.Context(), planted(300, 1), planted(20, 2), Options{Trees: 10, Log: func(string) {}})
	if !p.Valid() {
		t.Fatal("the parameters are not valid")
	}
	r := New(p, false)
	for name, score := range map[string]func(*feature.Vector) float64{
		"screen":  func(v *feature.Vector) float64 { return r.ScreenScore(&v.Screen) },
		"network": func(v *feature.Vector) float64 { return float64(p.Network.score(inputsOf(v, nil))) },
		"whole":   r.Score,
	} {
		for _, g := range planted(20, 3) {
			var scores []float64
			for i := range g.Edits {
				scores = append(scores, score(&g.Edits[i]))
			}
			if best := slices.Index(scores, slices.Max(scores)); best != int(g.Correct[0]) {
				t.Fatalf("the %s puts edit %d first, and not %d: %v", name, best, g.Correct[0], scores)
			}
		}
	}
}

func TestPackingKeepsWeightsOnItsGrid(t *testing.T) {
	random, n := rand.New(rand.NewPCG(1, 1)), make(network, networkSlots)
	slots := []int32{0, 17, 17, sparseSlots, networkSlots - 1}
	for _, slot := range slots {
		for i := range n[slot] {
			n[slot][i] = float32(random.IntN(2*maxLevel+1)-maxLevel) * 20 * scaleStep
		}
	}
	got, want := n.packed().score(slots), n.activate(slots, new(vector))
	if math.Abs(float64(got-want)) > 1e-4 || want == networkBias {
		t.Errorf("the packed network scores %v, and the whole one %v", got, want)
	}
}
