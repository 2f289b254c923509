package export

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/shortcut"
	"github.com/flawgraft/flawgraft/internal/data/split"
)

var (
	errSingle      = errors.New("single function, which this format cannot hold (codexglue can)")
	errUnlabelled  = errors.New("no label, and this format needs one")
	errUnexplained = errors.New("single function, with no other version from which to explain its label")
	errEditPastEnd = errors.New("edit lies past --max-tokens")
	errFlawPastEnd = errors.New("flaw lies past --max-tokens")
)

// admit gives the reason why a record is not written, if that can be told without its code.
func (o *Options) admit(j *job) error {
	r := j.record
	if o.Latent != nil {
		if err := checkLatent(r, *o.Latent); err != nil {
			return err
		}
	}
	switch {
	case r.IsPair():
	case o.Format.onlyPairs:
		return errSingle
	case o.Format.onlyLabelled && r.Label == schema.LabelUnknown:
		return errUnlabelled
	case o.Format.onlyExplained:
		return errUnexplained
	}
	return nil
}

// prepare checks a record and brings its code into the form that is written. A sample that is to be evened out must
// then be balanced and completed.
func (o *Options) prepare(j *job) error {
	if err := o.admit(j); err != nil {
		return err
	}
	r := j.record
	if j.source.open(); j.source.project != nil && checkReason(&r.Evidence.Reason) == nil {
		j.context = j.source.project.Context(j.source.file, &r.Sample, o.ContextBudget)
	}
	if err := o.treat(j); err != nil {
		return err
	}
	var err error
	if j.tokens, err = r.Tokens(); err != nil {
		return err
	}
	if o.Format.onlyExplained || o.Format.explains && r.IsSample() {
		if j.answers, err = j.explain(); err != nil && o.Format.onlyExplained {
			return err
		}
	}
	if o.Even {
		if err := o.disguise(j); err != nil || j.pair != nil {
			return err
		}
	}
	return o.complete(j)
}

func (o *Options) treat(j *job) error {
	if o.Treatment == "" {
		return nil
	}
	tokens, err := j.record.Tokens()
	switch {
	case err != nil:
		return err
	case j.record.IsCPlusPlus(tokens):
		return dataset.ErrCPlusPlus
	}
	return perturbRecord(j, o.Treatment, o.Seed)
}

// complete applies the window and the layout, and notes what the format and the probe need of the final code.
func (o *Options) complete(j *job) error {
	r := j.record
	if r.IsPair() && syntax.SameTokens(j.tokens[0], j.tokens[1]) {
		return dataset.ErrNoChange
	}
	if err := checkWindow(r, j.tokens, o.MaxTokens); err != nil {
		return err
	}
	if o.Tokenize {
		j.tokens = reformat(r, j.tokens)
	}
	if o.Format.marksLines && r.IsPair() && len(r.FlawLines) == 0 {
		r.FlawLines = changedLines(listingOf(r.Vulnerable), listingOf(r.Fixed))
	}
	j.isCPlusPlus = o.Format.namesLanguage && r.IsCPlusPlus(j.tokens)
	j.recoded = !o.Format.keepsBytes && slices.ContainsFunc(r.Texts(), func(text string) bool {
		return !utf8.ValidString(text)
	})
	if o.WithoutFixed && r.IsPair() {
		r.DropFixed()
	}
	j.traits = shortcut.TraitsOfRecord(r, j.tokens)
	if o.Format.explains {
		j.converse()
		j.entry = split.EntryOf(r, j.tokens[:len(r.Texts())])
	}
	syntax.Recycle(j.tokens...)
	j.tokens = nil
	return nil
}

// checkWindow fails if the first tokens of a record do not show why it has its label.
func checkWindow(r *dataset.Record, tokens [][]syntax.Token, window int) error {
	if window <= 0 {
		return nil
	}
	vulnerable := tokens[0]
	if r.IsPair() &&
		syntax.SameTokens(vulnerable[:min(window, len(vulnerable))], tokens[1][:min(window, len(tokens[1]))]) {
		return errEditPastEnd
	}
	if len(r.FlawLines) == 0 || len(vulnerable) <= window {
		return nil
	}
	firstUnread := 1 + strings.Count(r.Texts()[0][:vulnerable[window].Start], "\n")
	if slices.Min(r.FlawLines) >= firstUnread {
		return errFlawPastEnd
	}
	return nil
}
