package check

import (
	"errors"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/generate"
)

// Summary counts what a run has read and shown. Each pair counts as a function and as a sample.
type Summary struct {
	*generate.Summary
	FlawShown   int `json:"flaw_shown"`
	NoFlawShown int `json:"no_flaw_shown"`
	// NotAnalysed counts, by reason, those of NoFlawShown that the analysis could not read.
	NotAnalysed schema.Tally `json:"not_analysed"`
	// ByContext counts the pairs by what the project or the repositories hold of them, if any was given.
	ByContext schema.Tally `json:"by_context,omitempty"`
}

func newSummary() *Summary {
	return &Summary{Summary: generate.NewSummary(), NotAnalysed: schema.Tally{}, ByContext: schema.Tally{}}
}

func (s *Summary) add(b *batch) {
	s.Add(&b.Batch)
	for i := range b.Samples {
		if b.Samples[i].Evidence.Level == schema.LevelNone {
			s.NoFlawShown++
		} else {
			s.FlawShown++
		}
	}
	s.NotAnalysed.Add(b.notAnalysed)
	s.ByContext.Add(b.byContext)
}

// err is not nil if there was no pair at all.
func (s *Summary) err() error {
	if s.Samples == 0 && s.Skipped[errNotPair.Error()] > 0 {
		return errors.New("the input holds single functions, and check needs pairs: each function with and without " +
			"a flaw")
	}
	return s.Err()
}
