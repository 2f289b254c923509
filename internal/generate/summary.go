package generate

import (
	"errors"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Summary counts what a run has read and made.
type Summary struct {
	Files     int `json:"files"`
	Functions int `json:"functions"`
	// Hosts counts the functions that gave a sample.
	Hosts   int `json:"functions_with_sample"`
	Samples int `json:"samples"`
	Decoys  int `json:"decoys,omitempty"`
	// ByCWE counts each sample once, under its first weakness.
	ByCWE   schema.Tally `json:"by_cwe"`
	ByEdit  schema.Tally `json:"by_edit"`
	Skipped schema.Tally `json:"skipped"`
	// SkippedFiles is the part of Skipped that is no function: whole files, and records that could not be read.
	SkippedFiles schema.Tally `json:"skipped_files,omitempty"`
	// Thinned is the part of Skipped that the mix has left out, by the kind of flaw that those functions could give.
	Thinned schema.Tally `json:"thinned,omitempty"`
	// Failed holds the error of each dataset that broke off after some of its records.
	Failed []string `json:"failed_inputs,omitempty"`
	// Projects has one for each in which proofs were sought.
	Projects []Proving `json:"projects,omitempty"`

	firstFault *Skip
}

// NoEvidence stands in ByCWE for the samples that have no weakness.
const NoEvidence = "none"

// NewSummary returns an empty summary.
func NewSummary() *Summary {
	return &Summary{
		ByCWE: schema.Tally{}, ByEdit: schema.Tally{}, Skipped: schema.Tally{}, SkippedFiles: schema.Tally{},
		Thinned: schema.Tally{},
	}
}

// Add counts a batch.
func (s *Summary) Add(b *Batch) {
	s.Files += b.Files
	s.Failed = append(s.Failed, b.Failed...)
	s.Functions += b.Functions
	s.Hosts += b.Hosts
	s.Samples += len(b.Samples)
	s.Decoys += len(b.Decoys)
	for i := range b.Samples {
		sample := &b.Samples[i]
		s.ByEdit[sample.Edit.Kind]++
		if len(sample.CWE) > 0 {
			s.ByCWE[sample.CWE[0]]++
		} else {
			s.ByCWE[NoEvidence]++
		}
	}
	for _, skip := range b.Skipped {
		s.Skipped[skip.Cause]++
		if skip.Origin == "" && skip.Function == "" {
			s.SkippedFiles[skip.Cause]++
		}
		if skip.thinned != "" {
			s.Thinned[skip.thinned]++
		}
		if s.firstFault == nil && skip.IsFault {
			s.firstFault = &skip
		}
	}
}

// Err is not nil if no input at all could be read to its end.
func (s *Summary) Err() error {
	switch {
	case s.Files > 0:
		return nil
	case len(s.Failed) > 0:
		return errors.New("no input could be read to its end: " + s.Failed[0])
	case s.firstFault != nil:
		return errors.New("no input could be read: " + s.firstFault.String())
	}
	return errors.New("no input could be read")
}

// Join adds the counts of the next shard.
func (s *Summary) Join(next *Summary) {
	s.Files += next.Files
	s.Failed = append(s.Failed, next.Failed...)
	s.Projects = append(s.Projects, next.Projects...)
	s.Functions += next.Functions
	s.Hosts += next.Hosts
	s.Samples += next.Samples
	s.Decoys += next.Decoys
	s.ByCWE.Add(next.ByCWE)
	s.ByEdit.Add(next.ByEdit)
	s.Skipped.Add(next.Skipped)
	s.Thinned.Add(next.Thinned)
	s.SkippedFiles.Add(next.SkippedFiles)
}
