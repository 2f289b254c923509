package shallow

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// unguardedUse makes functions in which the target is the use that follows no guard.
func unguardedUse(i int) (Example, error) {
	const guard, use, other = 1, 2, 3
	random := rand.New(rand.NewPCG(uint64(i), 0))
	var e Example
	unguarded := random.IntN(30)
	for pair := range 30 {
		before := uint16(guard)
		if pair == unguarded {
			before, e.Target = other, 2*pair+1
		}
		e.Function = append(e.Function, []uint16{before, uint16(10 + random.IntN(50))},
			[]uint16{use, uint16(10 + random.IntN(50))})
	}
	return e, nil
}

func TestLearnsFromTheStatementBeforeAndLeavesItsStartAlone(t *testing.T) {
	found := func(r Ranker) (count int) {
		for i := range 100 {
			e, _ := unguardedUse(1000 + i)
			if p := r.Probabilities(e.Function); slices.Index(p, slices.Max(p)) == e.Target {
				count++
			}
		}
		return count
	}
	start := New(1)
	trained, err := start.Fit(t.Context(), 200, unguardedUse, 1)
	if err != nil {
		t.Fatal(err)
	}
	if before, after := found(start), found(trained); before > 30 || after < 98 {
		t.Errorf("of 100 targets it finds %d before training, and %d after", before, after)
	}
	if trained.Probabilities(nil) != nil {
		t.Error("an unread function has probabilities")
	}
}
