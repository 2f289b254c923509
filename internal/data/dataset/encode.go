package dataset

import (
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"io"
	"unicode/utf8"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Encode writes the record as one line of our own format: a sample, a pair or a function.
func (r *Record) Encode(w io.Writer) error {
	line := r.ownJSON()
	if r.columns[0] != nil || r.Revision+r.License != "" || r.IsDecoy() || !r.IsPair() && r.HasEvidence() {
		own, err := ParseColumns(line)
		if err != nil {
			return err
		}
		line = r.Row(own...).AppendJSON(nil)
	}
	_, err := w.Write(append(line, '\n'))
	return err
}

// ownJSON has the keys of our own format, and none of the input's others.
func (r *Record) ownJSON() []byte {
	sample := r.Sample
	if sample.CWE == nil {
		sample.CWE = []string{}
	}
	switch {
	case r.IsSample():
		sample.KeepBytes()
		return marshal(&sample)
	case r.IsPair():
		return marshal(&struct {
			schema.Pair
			FlawLines []int `json:"flaw_lines,omitempty"`
		}{sample.Pair, r.FlawLines})
	}
	return marshal(&schema.Function{
		ID: r.ID, Source: r.Source, Project: r.Project, Commit: r.Commit, CVE: r.CVE, CWE: r.CWE, Date: r.Date,
		File: r.File, Function: r.Function, Family: r.Family, Func: r.Func, Target: r.Label.Target(),
		FlawLines: r.FlawLines,
	})
}

// marshal is for values of our own types, which always encode.
func marshal[T any](value T) []byte {
	text, _ := jsonv2.Marshal(&value, asEncoder)
	return text
}

// asEncoder gives the text of schema.NewEncoder.
var asEncoder = jsonv2.JoinOptions(json.DefaultOptionsV1(), jsontext.EscapeForHTML(false))

// ValidText replaces each byte that is not UTF-8, as JSON does. pandas and Arrow refuse a file that has one.
func ValidText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}
