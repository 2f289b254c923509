package neuraleditor

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/dataset"
)

func TestHoldingOutPartsNoFixOrFamily(t *testing.T) {
	var pairs []dataset.Pair
	for i := range 200 {
		fix, family := fmt.Sprintf("%016x", xxhash.Sum64String(fmt.Sprint(i))), fmt.Sprint("family ", i)
		pairs = append(pairs,
			dataset.Pair{ID: fix, Commit: fix}, dataset.Pair{ID: fix, Commit: strings.ToUpper(fix[:10])},
			dataset.Pair{ID: family, Family: family}, dataset.Pair{ID: family, Family: family, Commit: fix[2:]},
		)
	}
	train, valid := holdOut(pairs)
	held := map[string]bool{}
	for _, pair := range valid {
		held[pair.ID] = true
	}
	for _, pair := range train {
		if held[pair.ID] {
			t.Fatalf("%s is on both sides", pair.ID)
		}
	}
}
