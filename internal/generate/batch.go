package generate

import (
	"errors"
	"path"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/generate/choose"
	"github.com/flawgraft/flawgraft/internal/run/private"
)

// Batch is the result for a stretch of the input.
type Batch struct {
	Samples []schema.Sample
	// Findings has the flaw of each sample, or nil.
	Findings []*analysis.Finding
	Decoys   []schema.Decoy
	Skipped  []Skip
	// Functions counts those that were found, and Hosts those that gave a sample.
	Functions, Hosts int
	// Files counts the files that were read, and Bytes their size if they are C.
	Files int
	Bytes int64
	// Failed holds the error of each dataset that broke off after some of its records. Files does not count it.
	Failed []string
}

// Skip is a file or a function that gave no sample.
type Skip struct {
	File     string `json:"file"`
	Function string `json:"function"`
	// Origin is as in a sample. It is empty for a whole file.
	Origin string `json:"origin,omitempty"`
	Reason string `json:"reason"`
	// Cause is Reason without its particulars, for counting.
	Cause string `json:"-"`
	// IsFault is set when the input could not be read, as opposed to having nothing to offer.
	IsFault bool `json:"-"`

	// thinned is the kind of flaw that the mix has left out, if that is the reason.
	thinned string
}

// String names the file, once, and the reason.
func (s Skip) String() string {
	if strings.Contains(s.Reason, path.Base(s.File)+":") {
		return s.Reason
	}
	return s.File + ": " + s.Reason
}

// Because returns the skip with its reason.
func (s Skip) Because(reason error) Skip {
	s.File, s.Reason, s.Cause = private.Hide(s.File), private.Hide(reason.Error()), dataset.ReasonOf(reason)
	if thinned, isThinned := errors.AsType[choose.ThinnedError](reason); isThinned {
		s.thinned = thinned.Kind
	}
	return s
}

// EndDataset accounts for a dataset that gave records, given the last error that reading it yielded.
func (b *Batch) EndDataset(last error) {
	if last == nil || dataset.IsRecordError(last) {
		b.Files = 1
	} else {
		b.Failed = []string{last.Error()}
	}
}

func (b *Batch) skip(s Skip, reason error) { b.Skipped = append(b.Skipped, s.Because(reason)) }
