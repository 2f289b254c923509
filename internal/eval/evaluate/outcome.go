// Package evaluate measures how often an editor undoes real fixes exactly.
//
// The editor is given each pair's fixed function. A variant is right when its tokens are those of the
// vulnerable function; layout and comments do not count. Every pair stays in the denominator, also one
// that does not parse or has no prediction.
package evaluate

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// Outcome is how an editor did on one pair.
type Outcome struct {
	// Rank is the place of the right variant, from 1; 0 if it is not among them.
	Rank int
	// Answered is set if there is a first choice, and Score is then its score.
	Answered bool
	Score    float64
	// AnswerChange and AnswerParses are about the first choice too.
	AnswerChange Change
	AnswerParses bool
	// ControlRank is Rank for the control, which removes each "if" in turn from the first.
	ControlRank int
	OneFunction bool
	Unparsed    bool
	Seen        bool
	Traits
}

// start parses a pair and fills in what does not depend on the editor. The function is nil if it does not parse.
func start(pair *schema.Pair) (Outcome, *syntax.Function, []syntax.Token) {
	o, truth := Outcome{OneFunction: pair.FunctionsInFix == 1}, syntax.Tokenize(pair.Vulnerable)
	f, err := syntax.Parse(pair.Fixed)
	o.Traits = traitsOf(pair, f, truth)
	if err != nil {
		o.Unparsed = true
		return o, nil, truth
	}
	var scripts []edit.Script
	for _, n := range f.Nodes {
		if n.Kind == syntax.If {
			deletion := edit.Deleting(n)
			scripts = append(scripts, deletion.Script())
		}
	}
	o.ControlRank = rankOf(f, scripts, truth)
	return o, f, truth
}

// rankOf finds the script that gives the true tokens. Hashes pick it out, and the text confirms it.
func rankOf(f *syntax.Function, scripts []edit.Script, truth []syntax.Token) int {
	hasher, wanted := edit.NewHasher(f.Tokens), edit.NewHasher(truth).Variant(nil)
	return 1 + slices.IndexFunc(scripts, func(script edit.Script) bool {
		return hasher.Variant(script) == wanted && syntax.SameTokens(syntax.Tokenize(edit.Apply(f, script).Text), truth)
	})
}

// answer notes the first choice. The function is nil if it does not parse.
func (o *Outcome) answer(pair *schema.Pair, f *syntax.Function, first editor.Draft) {
	o.Answered, o.Score = true, first.Score
	o.AnswerChange = changeOf(syntax.Tokenize(pair.Fixed), syntax.Tokenize(first.Text))
	o.AnswerParses = f != nil && first.Parse(f) != nil
}

// Editor runs an editor on the pairs.
func Editor(interrupted context.Context, e editor.Editor, pairs []schema.Pair) ([]Outcome, error) {
	ctx, fail := context.WithCancelCause(interrupted)
	defer fail(nil)
	outcomes := slices.Collect(parallel.Map(slices.Values(pairs), 0, func(pair schema.Pair) Outcome {
		if ctx.Err() != nil {
			return Outcome{}
		}
		o, err := outcomeOf(e, &pair)
		if err != nil {
			fail(fmt.Errorf("pair %s: %w", pair.ID, err))
		}
		return o
	}))
	if interrupted.Err() != nil {
		return nil, interrupted.Err()
	}
	return outcomes, context.Cause(ctx)
}

func outcomeOf(e editor.Editor, pair *schema.Pair) (Outcome, error) {
	o, f, truth := start(pair)
	o.Seen = e.Info().HasSeen(syntax.Tokenize(pair.Fixed)) || e.Info().HasSeen(truth)
	if f == nil {
		return o, nil
	}
	if drafter, ok := e.(editor.Drafter); ok {
		drafts, err := drafter.Drafts(f)
		if len(drafts) > 0 {
			o.answer(pair, f, drafts[0])
		}
		o.Rank = 1 + slices.IndexFunc(drafts, func(d editor.Draft) bool {
			return syntax.SameTokens(syntax.Tokenize(d.Text), truth)
		})
		return o, err
	}
	var scripts []edit.Script
	for i, proposal := range e.Propose(f, editor.Request{}) {
		scripts = append(scripts, proposal.Script)
		if i == 0 {
			o.answer(pair, f, editor.Draft{Text: edit.Apply(f, proposal.Script).Text, Score: proposal.Score})
		}
	}
	o.Rank = rankOf(f, scripts, truth)
	return o, nil
}

// guess is a prediction, without its text unless it may be the first choice.
type guess struct {
	rank    int
	score   float64
	variant uint64
	text    string
}

// PredictionsIn scores the variants in a file that another editor wrote. The loader counts what is of no use.
func PredictionsIn(path string, columns *dataset.ColumnMap, pairs []schema.Pair,
	loader *dataset.Loader) ([]Outcome, error) {
	var failure, firstBad error
	read := 0
	outcomes, unmatched := scorePredictions(func(yield func(dataset.Prediction) bool) {
		for prediction, err := range (dataset.Reader{Map: columns}).ReadPredictions(path) {
			switch {
			case dataset.IsRecordError(err):
				firstBad = cmp.Or(firstBad, err)
				loader.Skip(&dataset.Record{}, err)
			case err != nil:
				failure = err
			default:
				read++
				yield(prediction)
			}
		}
	}, pairs)
	if unmatched > 0 {
		loader.Skipped["prediction whose origin is no pair's id"] = unmatched
	}
	switch {
	case failure != nil || read == 0 && firstBad != nil:
		return nil, cmp.Or(failure, firstBad)
	case read > 0 && unmatched == read:
		return nil, fmt.Errorf("%s: no origin is the id of a pair; the first pair's id is %q", path, pairs[0].ID)
	}
	return outcomes, nil
}

// scorePredictions also returns how many of the predictions name no pair.
func scorePredictions(predictions iter.Seq[dataset.Prediction], pairs []schema.Pair) (outcomes []Outcome,
	unmatched int) {
	guesses := make(map[string][]guess, len(pairs))
	for _, pair := range pairs {
		guesses[pair.ID] = nil
	}
	for p := range predictions {
		if earlier, known := guesses[p.Origin]; known {
			g := guess{rank: p.Rank, score: p.Score, variant: syntax.Fingerprint(syntax.Tokenize(p.Vulnerable))}
			if p.Rank <= 1 {
				g.text = p.Vulnerable
			}
			guesses[p.Origin] = append(earlier, g)
		} else {
			unmatched++
		}
	}
	return slices.Collect(parallel.Map(slices.Values(pairs), 0, func(pair schema.Pair) Outcome {
		o, f, truth := start(&pair)
		ordered := slices.SortedStableFunc(slices.Values(guesses[pair.ID]), func(a, b guess) int {
			return cmp.Or(a.rank-b.rank, cmp.Compare(b.score, a.score))
		})
		// Several variants of one rank take a place each, and a rank that is left out stays empty.
		place := 0
		for _, g := range ordered {
			place = max(place+1, g.rank)
			if place == 1 {
				o.answer(&pair, f, editor.Draft{Text: g.text, Score: g.score})
			}
			if g.variant == syntax.Fingerprint(truth) {
				o.Rank = place
				break
			}
		}
		return o
	})), unmatched
}
