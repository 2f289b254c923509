package editors

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor/graft"
	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// Training says what an editor of any kind learns from, and how. Graft takes only the pairs, Seed, Log and Epochs,
// which is its number of trees.
type Training = neuraleditor.Training

// Defaults returns the training of a kind, without pairs. Its settings suit Juliet.
func Defaults(kind string) Training {
	if a := Neural(kind); a != nil {
		return a.Training()
	}
	return Training{}
}

// ForRealFixes is Defaults with the settings that did best on validation pairs from real fixes. These are fewer and
// less alike than Juliet's, so a network overfits sooner, and it never gets a long edit right.
func ForRealFixes(kind string) Training {
	t := Defaults(kind)
	if a := Neural(kind); a != nil {
		a.ForRealFixes(&t)
	}
	return t
}

// Report tells how training went. One of its parts is set.
type Report struct {
	Graft  *graft.Report        `json:"graft,omitempty"`
	Neural *neuraleditor.Report `json:"neural,omitempty"`
}

// Model is a trained editor, to be stored.
type Model interface{ Write(w io.Writer) error }

// Train learns an editor of a kind.
func Train(ctx context.Context, kind string, t Training) (Model, Report, error) {
	if a := Neural(kind); a != nil {
		model, report, err := a.Train(ctx, t)
		return model, Report{Neural: &report}, err
	}
	model, report, err := graft.Train(ctx, graft.Training{
		Pairs: t.Pairs, Valid: t.Valid, Trees: t.Epochs, Seed: t.Seed, Log: t.Log,
	})
	return model, Report{Graft: &report}, err
}

// holdsOutNearCopies says whether training a kind must drop near copies of the validation pairs, and not only exact
// ones. Graft calibrates its score on those pairs, while to a neural editor they only say when to stop. Synthetic
// pairs are near copies by design, and their split has decided whether a family may be on both sides.
func holdsOutNearCopies(kind string, valid []schema.Pair) bool {
	return kind == graft.Kind && slices.ContainsFunc(valid, func(p schema.Pair) bool { return p.Family == "" })
}

// Data names the datasets of a training.
type Data struct {
	Inputs  []string
	Valid   string
	Exclude []string
	// OnValid is told what was skipped of Valid, and OnExclusions what is to be kept out.
	OnValid      func(skipped schema.Tally)
	OnExclusions func(*dataset.Exclusions)
}

// Load reads the pairs for a kind of editor, without those that would leak. The loader counts what is left out.
func (d Data) Load(ctx context.Context, kind string, loader *dataset.Loader) (pairs, valid []schema.Pair, err error) {
	heldOut := d.Exclude
	if d.Valid != "" {
		if valid, err = loader.Pairs(ctx, []string{d.Valid}); err != nil {
			return nil, nil, err
		}
		d.OnValid(loader.Skipped)
		if holdsOutNearCopies(kind, valid) {
			heldOut = append(slices.Clip(heldOut), d.Valid)
		}
	}
	loader.Fragments = kind == graft.Kind
	exclusions, err := loader.LoadExclusions(heldOut)
	if err != nil {
		return nil, nil, err
	}
	d.OnExclusions(exclusions)
	if pairs, err = loader.TrainingPairs(ctx, d.Inputs, exclusions); err != nil {
		return nil, nil, err
	}
	pairs = withoutCopies(pairs, valid, loader.Skipped)
	if len(pairs) == 0 {
		return nil, nil, fmt.Errorf("every training pair is also in %s", d.Valid)
	}
	return pairs, valid, nil
}

// withoutCopies drops the pairs whose fixed function is one of the held pairs'.
func withoutCopies(pairs, held []schema.Pair, skipped schema.Tally) []schema.Pair {
	hashOf := func(pair schema.Pair) uint64 { return syntax.Fingerprint(syntax.Tokenize(pair.Fixed)) }
	isHeld := map[uint64]bool{}
	for _, pair := range held {
		isHeld[hashOf(pair)] = true
	}
	return slices.DeleteFunc(pairs, func(pair schema.Pair) bool {
		copied := isHeld[hashOf(pair)]
		if copied {
			skipped["also in the validation pairs"]++
		}
		return copied
	})
}

// TrainInto trains an editor and stores it in place of any earlier file.
func TrainInto(ctx context.Context, path, kind string, t Training) (Report, error) {
	model, report, err := Train(ctx, kind, t)
	if err != nil {
		return report, err
	}
	var stored bytes.Buffer
	if err := model.Write(&stored); err != nil {
		return report, err
	}
	return report, output.Replace(path, stored.Bytes())
}
