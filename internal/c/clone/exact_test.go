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
	indexed, queries := functions[:300], functions[300:]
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
	if all := len(indexed) * len(queries); near < all/100 || near > all/2 {
		t.Errorf("%d of %d pairs are near, which tests little", near, all)
	}
}
