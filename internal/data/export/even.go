package export

import (
	"errors"
	"iter"
	"path/filepath"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/disguise"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// This file evens out the sides of samples. Real fixes stay as their authors wrote them.

var errDecoyInPair = errors.New("decoy that is written as its sample's safe side")

// decoyKey names a sample, for its decoy.
type decoyKey struct{ folder, sample string }

func decoyKeyOf(r *dataset.Record, sample string) decoyKey {
	return decoyKey{filepath.Dir(r.At.Path), sample}
}

// readDecoys leaves out those of treated samples, whose code no longer matches theirs.
func (o *Options) readDecoys(inputs []string) {
	if !o.Even || o.Treatment != "" {
		return
	}
	o.decoys = map[string]map[string]string{}
	for _, input := range inputs {
		// Without them the originals are the safe sides, and a format that writes decoys reports the damage.
		o.decoys[filepath.Clean(input)], _ = dataset.DecoysOf(input)
	}
}

// disguise draws the edits of a sample. A decoy gets its edits at once, as it has no other side.
func (o *Options) disguise(j *job) error {
	r := j.record
	if !r.IsDecoy() && (!r.IsSample() || r.Edit.Kind == schema.EditGiven) {
		return nil
	}
	tokens := j.tokens
	err := checkWindow(r, tokens, o.MaxTokens) // afterwards the sides differ anywhere
	switch key := decoyKeyOf(r, r.ID); {
	case err != nil:
	case r.IsDecoy():
		side := disguise.Alone(disguise.Text{Code: r.Func, Tokens: tokens[0]}, perturb.Macros{}, o.Seed)
		relocate(r, func(int) []int { return nil })
		r.Func, j.tokens = side.Code, [][]syntax.Token{side.Tokens}
		syntax.Recycle(tokens...)
	default:
		var macros perturb.Macros
		if j.source.project != nil {
			macros.IsMacro = j.source.project.MacrosOf(j.source.file)
		}
		decoy := disguise.TextOf(o.decoys[key.folder][key.sample])
		j.pair = disguise.Prepare(disguise.Input{
			Original: disguise.Text{Code: r.Fixed, Tokens: tokens[1]},
			Flawed:   disguise.Text{Code: r.Vulnerable, Tokens: tokens[0]},
			Decoy:    decoy,
			Macros:   macros, Quotes: append(r.Evidence.Quotes(), schema.QuotesIn(j.answers...)...), Seed: o.Seed,
		})
		j.tokens, j.usesDecoy = append(j.tokens, decoy.Tokens), j.pair.UsesDecoy
	}
	return err
}

// balanced chooses the edits of each sample that waits for them, and completes it. Each choice rests on the earlier
// ones, so there is one worker, beside the reading and the writing.
func (o *Options) balanced(jobs iter.Seq[*job]) iter.Seq[*job] {
	// The pairs with answers are even by themselves, and so the same in every format that has those.
	balancers := map[bool]*disguise.Balancer{false: {}, true: {}}
	return parallel.Map(jobs, 1, func(j *job) *job {
		if j.err == nil && j.pair != nil {
			j.takeSides(balancers[j.answers != nil].Write(j.pair))
			j.err = o.complete(j)
		}
		return j
	})
}

// takeSides gives a balanced sample its new code.
func (j *job) takeSides(flawed, safe disguise.Side) {
	r := j.record
	relocate(r, func(line int) []int { return flawed.Follow(line) })
	j.pair.Release()
	syntax.Recycle(j.tokens...)
	r.Vulnerable, r.Fixed, j.tokens = flawed.Code, safe.Code, [][]syntax.Token{flawed.Tokens, safe.Tokens}
	r.Edit.Ranges = []schema.Range{replacement(r.Fixed, r.Vulnerable)}
	j.pair = nil
}
