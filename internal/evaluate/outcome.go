// Package evaluate measures how often an editor undoes real fixes exactly.
//
// The editor is given each pair's fixed function. A variant is right when its tokens are those of the
// vulnerable function; layout and comments do not count. Every pair stays in the denominator, also one
// that does not parse or has no prediction.
package evaluate

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/dataset"
	"github.com/flawgraft/flawgraft/internal/edit"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/parallel"
)

// Outcome is how an editor did on one pair.
type Outcome struct {
	// Rank is the place of the right variant, from 1; 0 if it is not among them.
	Rank int
	// Answered is set if there is a first choice, and Score is then its score.
	Answered bool
	Score    float64
	// ControlRank is Rank for the control, which removes each "if" in turn from the first.
	ControlRank int
	OneFunction bool
	Unparsed    bool
	Seen        bool
}

// start parses a pair and fills in what does not depend on the editor. The function is nil if it does not parse.
func start(pair *dataset.Pair) (Outcome, *csyntax.Function, []csyntax.Token) {
	o, truth := Outcome{OneFunction: pair.FunctionsInFix == 1}, csyntax.Tokenize(pair.Vulnerable)
	f, err := csyntax.Parse(pair.Fixed)
	if err != nil {
		o.Unparsed = true
		return o, nil, truth
	}
	var scripts []edit.Script
	for _, n := range f.Nodes {
		if n.Kind == csyntax.If {
			scripts = append(scripts, (&edit.Edit{Kind: edit.DeleteStatements, Node: n, Removed: []*csyntax.Node{n}}).Script())
		}
	}
	o.ControlRank = rankOf(f, scripts, truth)
	return o, f, truth
}

// rankOf finds the script that gives the true tokens. Hashes pick it out, and the text confirms it.
func rankOf(f *csyntax.Function, scripts []edit.Script, truth []csyntax.Token) int {
	hasher, wanted := edit.NewHasher(f.Tokens), edit.NewHasher(truth).Variant(nil)
	return 1 + slices.IndexFunc(scripts, func(script edit.Script) bool {
		return hasher.Variant(script) == wanted && csyntax.SameTokens(csyntax.Tokenize(edit.Apply(f, script).Text), truth)
	})
}

// Editor runs an editor on the pairs.
func Editor(ctx context.Context, e editor.Editor, pairs []dataset.Pair) ([]Outcome, error) {
	outcomes := slices.Collect(parallel.Map(slices.Values(pairs), 0, func(pair dataset.Pair) Outcome {
		if ctx.Err() != nil {
			return Outcome{}
		}
		o, f, truth := start(&pair)
		o.Seen = e.Info().HasSeen(csyntax.Tokenize(pair.Fixed)) || e.Info().HasSeen(truth)
		if f == nil {
			return o
		}
		var scripts []edit.Script
		for i, proposal := range e.Propose(f, editor.Request{}) {
			if scripts = append(scripts, proposal.Script); i == 0 {
				o.Answered, o.Score = true, proposal.Score
			}
		}
		o.Rank = rankOf(f, scripts, truth)
		return o
	}))
	return outcomes, ctx.Err()
}

// guess is a prediction without its text.
type guess struct {
	rank    int
	score   float64
	variant uint64
}

// Predictions scores variants that were made elsewhere. It also returns how many of them name no pair.
func Predictions(predictions iter.Seq[dataset.Prediction], pairs []dataset.Pair) (outcomes []Outcome, unmatched int) {
	guesses := make(map[string][]guess, len(pairs))
	for _, pair := range pairs {
		guesses[pair.ID] = nil
	}
	for p := range predictions {
		if earlier, known := guesses[p.Origin]; known {
			guesses[p.Origin] = append(earlier, guess{p.Rank, p.Score, csyntax.Fingerprint(csyntax.Tokenize(p.Vulnerable))})
		} else {
			unmatched++
		}
	}
	return slices.Collect(parallel.Map(slices.Values(pairs), 0, func(pair dataset.Pair) Outcome {
		o, _, truth := start(&pair)
		ordered := slices.SortedStableFunc(slices.Values(guesses[pair.ID]), func(a, b guess) int {
			return cmp.Or(a.rank-b.rank, cmp.Compare(b.score, a.score))
		})
		// Several variants of one rank take a place each, and a rank that is left out stays empty.
		place := 0
		for _, g := range ordered {
			if place = max(place+1, g.rank); place == 1 {
				o.Answered, o.Score = true, g.score
			}
			if g.variant == csyntax.Fingerprint(truth) {
				o.Rank = place
				break
			}
		}
		return o
	})), unmatched
}
