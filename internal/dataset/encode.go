package dataset

import (
	"encoding/json"
	"io"
	"unicode/utf8"
)

// Function is a single function as JSON Lines hold it. Target is 1 if vulnerable, 0 if normal, nil if unknown.
type Function struct {
	ID        string   `json:"id"`
	Source    string   `json:"source,omitempty"`
	Project   string   `json:"project,omitempty"`
	Commit    string   `json:"commit_id,omitempty"`
	CVE       string   `json:"cve,omitempty"`
	CWE       []string `json:"cwe,omitempty"`
	Date      string   `json:"date,omitempty"`
	File      string   `json:"file,omitempty"`
	Function  string   `json:"function,omitempty"`
	Family    string   `json:"family,omitempty"`
	Func      string   `json:"func"`
	Target    *int     `json:"target,omitempty"`
	FlawLines []int    `json:"flaw_lines,omitempty"`
}

// Target is the label as datasets write it: 1, 0, or nil if it is unknown.
func (l Label) Target() *int {
	if l == LabelUnknown {
		return nil
	}
	return new(int(l - LabelNormal))
}

// RawText is a sample's code, byte for byte, for when JSON cannot hold it as text.
type RawText struct {
	Vulnerable []byte `json:"vulnerable"`
	Fixed      []byte `json:"fixed"`
}

// KeepBytes sets Raw if the code is not UTF-8. Call it before writing a sample as JSON.
func (s *Sample) KeepBytes() {
	if !utf8.ValidString(s.Fixed) || !utf8.ValidString(s.Vulnerable) {
		s.Raw = &RawText{[]byte(s.Vulnerable), []byte(s.Fixed)}
	}
}

// NewEncoder returns a JSON Lines encoder that leaves "<", ">" and "&" readable.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// Encode writes the record as one line of our own format: a sample, a pair or a function.
func (r *Record) Encode(w io.Writer) error {
	sample := r.Sample
	if sample.CWE == nil {
		sample.CWE = []string{}
	}
	switch {
	case r.IsSample():
		sample.KeepBytes()
		return NewEncoder(w).Encode(&sample)
	case r.IsPair():
		return NewEncoder(w).Encode(&struct {
			Pair
			FlawLines []int `json:"flaw_lines,omitempty"`
		}{sample.Pair, r.FlawLines})
	}
	return NewEncoder(w).Encode(&Function{
		ID: r.ID, Source: r.Source, Project: r.Project, Commit: r.Commit, CVE: r.CVE, CWE: r.CWE, Date: r.Date, File: r.File,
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
