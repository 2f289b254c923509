package neuraleditor

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

func TestHoldingOutPartsNoFixOrFamily(t *testing.T) {
	var pairs []schema.Pair
	for i := range 200 {
		fix, family := fmt.Sprintf("%016x", xxhash.Sum64String(fmt.Sprint(i))), fmt.Sprint("family ", i)
		pairs = append(pairs,
			schema.Pair{ID: fix, Commit: fix}, schema.Pair{ID: fix, Commit: strings.ToUpper(fix[:10])},
			schema.Pair{ID: family, Family: family}, schema.Pair{ID: family, Family: family, Commit: fix[2:]},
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
