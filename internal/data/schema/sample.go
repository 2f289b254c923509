package schema

import (
	"encoding/json"
	"io"
	"unicode/utf8"
)

// Sample is a pair that flawgraft made: Fixed is the input function, untouched.
type Sample struct {
	Pair
	// Origin is the input record's id, or "file:line".
	Origin string `json:"origin"`
	// Line and Offset place Fixed in File: its first line, from 1, and its first byte, from 0.
	// Line is 0 for a function that came from a dataset.
	Line   int `json:"line,omitempty"`
	Offset int `json:"offset,omitempty"`
	// Rank is 1 for a function's best edit.
	Rank int `json:"rank"`
	// Score is the model's probability that the edit undoes a real fix.
	Score float64 `json:"score"`
	Edit  Edit    `json:"edit"`
	// FlawLines are the 1-based lines of Vulnerable where the unsafe operation is.
	FlawLines []int    `json:"flaw_lines"`
	Evidence  Evidence `json:"evidence"`
	// Raw is set by KeepBytes, and Read restores the code from it.
	Raw *RawText `json:"raw,omitempty"`
}

// Edit is what turned Fixed into Vulnerable.
type Edit struct {
	Kind   string  `json:"kind"`
	Ranges []Range `json:"ranges"`
}

// EditGiven is the kind of an edit that flawgraft did not make: check found it between the two sides of a pair.
const EditGiven = "given"

// Range replaces the bytes [Start, End) of the fixed function with Text.
type Range struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  string `json:"text"`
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

// The files of a folder that generate wrote.
const (
	SamplesFile  = "samples.jsonl"
	SkippedFile  = "skipped.jsonl"
	ManifestFile = "manifest.json"
	// RejectedFile has the samples that verify found not to compile.
	RejectedFile = "rejected.jsonl"
)
