package boost

import (
	"math/rand/v2"
	"testing"
)

func TestAFlatForestSumsItsTrees(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	split := func(left, right int16) Split {
		return Split{uint8(random.IntN(3)), uint8(random.IntN(4)), random.IntN(2) == 0, left, right}
	}
	forest := Forest{{Leaves: []float32{5}}}
	for range 2 * lanes {
		forest = append(forest, Tree{
			Splits: []Split{split(1, ^0), split(^1, 2), split(^2, ^3)},
			Leaves: []float32{random.Float32(), random.Float32(), -random.Float32(), random.Float32()},
		})
	}
	flat := forest.Flat()
	for values := range uint8(64) {
		row, want := []uint8{values % 4, values / 4 % 4, values / 16}, float32(0)
		for i := range forest {
			want += forest[i].Predict(row)
		}
		if got := flat.Predict(row); got != want {
			t.Errorf("%v: got %v, want %v", row, got, want)
		}
	}
}
