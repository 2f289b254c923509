package augmentation

import (
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/statement"
)

func TestHeldOutFunctionsAreNeverAddedBack(t *testing.T) {
	// One of two groups of equal size is held out only now and then.
	split := 0
	for group := range uint64(100) {
		s := setting{tested: make([][]detector.Function, 1), base: make([]detector.Function, 4)}
		s.supply.Known = map[uint64]bool{}
		for i := range uint64(4) {
			f := &s.base[i]
			f.Graph = &statement.Graph{}
			f.Hash, f.Group, f.Label = i, group+i/2, schema.LabelNormal
			if i%2 == 0 {
				f.Label = schema.LabelVulnerable
			}
		}
		s.holdOut()
		isSplit := len(s.base) < 4
		if isSplit {
			split++
		}
		for _, f := range s.tested[0] {
			if s.supply.Known[f.Hash] != isSplit {
				t.Fatalf("with %d of 4 functions left to train on, a validation function is barred: %v", len(s.base),
					!isSplit)
			}
		}
	}
	if split == 0 {
		t.Fatal("nothing was ever held out")
	}
}
