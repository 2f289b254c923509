package dataset

import (
	"io"
	"unicode/utf8"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Encode writes the record as one line of our own format: a sample, a pair or a function.
func (r *Record) Encode(w io.Writer) error {
	sample := r.Sample
	if sample.CWE == nil {
		sample.CWE = []string{}
	}
	switch {
	case r.IsSample():
		sample.KeepBytes()
		return schema.NewEncoder(w).Encode(&sample)
	case r.IsPair():
		return schema.NewEncoder(w).Encode(&struct {
			schema.Pair
			FlawLines []int `json:"flaw_lines,omitempty"`
		}{sample.Pair, r.FlawLines})
	}
	return schema.NewEncoder(w).Encode(&schema.Function{
		ID: r.ID, Source: r.Source, Project: r.Project, Commit: r.Commit, CVE: r.CVE, CWE: r.CWE, Date: r.Date,
		File:     r.File,
		Function: r.Function, Family: r.Family, Func: r.Func, Target: r.Label.Target(), FlawLines: r.FlawLines,
	})
}

// ValidText replaces each byte that is not UTF-8, as JSON does. pandas and Arrow refuse a file that has one.
func ValidText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}
