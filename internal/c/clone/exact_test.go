package clone

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestExactIndexAgreesWithComparingEveryPairAmidBoilerplate(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	boilerplate := statements(random, 30)
	functions := make([]*Profile, 400)
	for i := range functions {
		lines := slices.Clone(boilerplate[:20+random.IntN(11)])
		for range random.IntN(7) {
			lines[random.IntN(len(lines))] = fmt.Sprintf("own(%d, %d);", random.Int(), random.Int())
		}
		functions[i] = profile(lines, []string{"v_", "w_"}[i%2])
	}
	agreeWithEveryPair(t, functions[:300], functions[300:])
}

func agreeWithEveryPair(t *testing.T, indexed, queries []*Profile) {
	t.Helper()
	index, near := NewExactIndex(indexed), 0
	for q, query := range queries {
		found := slices.Collect(index.Copies(query, nil))
		for i, f := range indexed {
			want := query.grams[spelt].overlaps(f.grams[spelt]) || query.grams[nameless].overlaps(f.grams[nameless])
			if slices.Contains(found, i) != want {
				t.Fatalf("query %d and function %d are near: %v, and the index disagrees", q, i, want)
			}
			if want {
				near++
			}
		}
	}
	if all := len(indexed) * len(queries); near < len(queries) || near > all/2 {
		t.Errorf("%d of %d pairs are near, which tests little", near, all)
	}
}

// Small sets over few n-grams often meet the threshold exactly, and mix rare n-grams with common ones in every way.
func TestExactIndexAgreesWithComparingEveryPairAtTheThreshold(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, size := range []int{1, 3, 10, 17, 34, 70} {
		pool := make([]uint32, 40*size)
		for i := range pool {
			pool[i] = random.Uint32()
		}
		functions := make([]*Profile, 400)
		for i := range functions {
			grams := slices.Clone(pool[:size])
			if i > 0 && random.IntN(2) == 0 {
				grams = slices.Clone(functions[random.IntN(i)].grams[spelt])
			}
			for range random.IntN(size/3 + 2) {
				grams[random.IntN(len(grams))] = pool[random.IntN(1+random.IntN(len(pool)))]
			}
			grams = append(grams, pool[random.IntN(len(pool)):][:random.IntN(2)]...)
			functions[i] = &Profile{grams: [views]set{Distinct(grams), {uint32(i)}}}
		}
		agreeWithEveryPair(t, functions[:300], functions[300:])
	}
}
