package augment

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func item(name string) *Item[string] { return &Item[string]{name, uint64(syntax.HashText(name))} }

func TestNormals(t *testing.T) {
	supply := Supply[string]{
		Chosen: []Variants[string]{
			{item("v1"), item("t1"), item("d1")}, {item("v2"), item("t2"), item("d2")},
			{item("v3"), item("known"), nil},
		},
		Normal: []Item[string]{*item("n1"), *item("t2"), *item("flawed")},
		Spare:  []Variants[string]{{item("v4"), item("t4"), nil}},
		Known:  map[uint64]bool{item("known").Hash: false, item("flawed").Hash: true},
	}
	for _, c := range []struct {
		mix     Mix
		wanted  int
		normals string
		counts  Counts
	}{
		{Mix{true, true}, 2, "d1 t2", Counts{3, 1, 1, 0, 0}},
		{Mix{true, true}, 6, "d1 d2 n1 t1 t2 t4", Counts{3, 2, 2, 2, 0}},
		{Mix{Twins: true}, 9, "known n1 n1 t1 t1 t2 t2 t4 t4", Counts{3, 2, 0, 2, 5}},
		{Mix{}, 2, "n1 n1", Counts{3, 0, 0, 1, 1}},
	} {
		normals, counts := supply.Normals(c.wanted, c.mix, rand.New(rand.NewPCG(1, 1)))
		if got := strings.Join(slices.Sorted(slices.Values(normals)), " "); got != c.normals || counts != c.counts {
			t.Errorf("%+v: got %s %+v, want %s %+v", c.mix, got, counts, c.normals, c.counts)
		}
	}
}

func TestATwinGoesWithEachSampleOfItsFunction(t *testing.T) {
	supply := Supply[string]{
		Chosen: []Variants[string]{{item("v1"), item("t"), nil}, {item("v2"), item("t"), nil}},
		Normal: []Item[string]{*item("n")},
	}
	if normals, _ := supply.Normals(3, Mix{Twins: true}, rand.New(rand.NewPCG(1, 1))); strings.Join(normals,
		" ") != "t t n" {
		t.Errorf("got %v", normals)
	}
}
