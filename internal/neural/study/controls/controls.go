// Package controls makes the edits that the studies compare samples with. They are made without regard to harm, and
// never leave a study.
package controls

import (
	"math/rand/v2"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// DeleteAtRandom turns a sample into its host without one expression statement or if statement, whatever that
// does. A host that has none to lose stays as it is, and so gives a pair with equal sides.
func DeleteAtRandom(r *dataset.Record, seed uint64) *dataset.Record {
	mutant := &dataset.Record{Sample: schema.Sample{Pair: r.Pair, Rank: r.Rank}, At: r.At}
	mutant.Vulnerable = r.Fixed
	f, err := syntax.Parse(r.Fixed)
	if err != nil {
		return mutant
	}
	tidier := edit.NewTidier(f)
	for _, i := range rand.New(rand.NewPCG(seed, uint64(syntax.HashText(r.ID)))).Perm(len(f.Nodes)) {
		n := f.Nodes[i]
		if n.Kind != syntax.ExprStmt && n.Kind != syntax.If || n.Parent.Kind != syntax.Block {
			continue
		}
		deletion := edit.Deleting(n)
		if script, clean := tidier.Tidy(&deletion); clean {
			mutant.Vulnerable = edit.Apply(f, script).Text
			break
		}
	}
	return mutant
}
