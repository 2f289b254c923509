package augment

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func item(name string) *Item[string] { return &Item[string]{name, uint64(syntax.HashText(name))} }

func variants(vulnerable, twin, decoy string) Variants[string] {
	v := Variants[string]{Vulnerable: item(vulnerable), Twin: item(twin)}
	if decoy != "" {
		v.Decoy = item(decoy)
	}
	return v
}

func TestNormals(t *testing.T) {
	supply := Supply[string]{
		Chosen: []Variants[string]{
			variants("v1", "t1", "d1"), variants("v2", "t2", "d2"), variants("v3", "known", ""),
		},
		Normal: []Item[string]{*item("n1"), *item("t2"), *item("flawed")},
		Spare:  []Variants[string]{variants("v4", "t4", "")},
		Known:  map[uint64]bool{item("known").Hash: false, item("flawed").Hash: true},
	}
	for _, c := range []struct {
		mix     Mix
		wanted  int
		normals string
		counts  Counts
	}{
		{Mix{Twins: true, Decoys: true}, 2, "d1 t2", Counts{3, 1, 1, 0, 0}},
		{Mix{Twins: true, Decoys: true}, 6, "d1 d2 n1 t1 t2 t4", Counts{3, 2, 2, 2, 0}},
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
		Chosen: []Variants[string]{variants("v1", "t", ""), variants("v2", "t", "")},
		Normal: []Item[string]{*item("n")},
	}
	if normals, _ := supply.Normals(3, Mix{Twins: true}, rand.New(rand.NewPCG(1, 1))); strings.Join(normals,
		" ") != "t t n" {
		t.Errorf("got %v", normals)
	}
}

func TestAPartnerComesFirst(t *testing.T) {
	supply := Supply[string]{Chosen: []Variants[string]{variants("v1", "t1", "d1"), variants("v2", "t2", "d2")}}
	supply.Chosen[0].partner, supply.Chosen[1].partner = twinPartner, decoyPartner
	normals, _ := supply.Normals(2, Mix{Twins: true, Decoys: true}, rand.New(rand.NewPCG(1, 1)))
	if !slices.Equal(normals, []string{"t1", "d2"}) {
		t.Errorf("got %v", normals)
	}
}
