package boost

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestLearnsAnInteraction(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	truth := func(row []uint8) float32 {
		if row[0] == 7 != (row[2] > 10) {
			return 1
		}
		return 0
	}
	table := Table{Width: 3}
	for range 3 * 6000 {
		table.Cells = append(table.Cells, uint8(random.IntN(16)))
	}
	var forest Forest
	gradients := make([]Gradient, table.Len())
	for range 20 {
		flat := forest.Flat()
		for i := range gradients {
			gradients[i] = Gradient{flat.Predict(table.Row(i)) - truth(table.Row(i)), 1}
		}
		forest = append(forest, Grow(&table, gradients, Shape{
			Leaves: 4, Rate: 0.5, Ridge: 1, MinWeight: 1, FeatureShare: 1,
		}, random))
	}
	for _, row := range [][]uint8{{7, 0, 0}, {7, 0, 15}, {6, 9, 11}, {8, 3, 10}} {
		if got := forest.Flat().Predict(row); math.Abs(float64(got-truth(row))) > 0.01 {
			t.Errorf("%v: got %v, want %v", row, got, truth(row))
		}
	}
	if !forest.Valid(3) || forest.Valid(1) {
		t.Error("the forest is valid for rows of three features, and for no narrower ones")
	}
}
