// Package dataset holds the records that flawgraft reads and writes, and their file formats.
package dataset

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/history"
)

// Pair is a function with and without a flaw. Only Vulnerable and Fixed are required.
type Pair struct {
	ID             string   `json:"id"`
	Source         string   `json:"source,omitempty"`
	Project        string   `json:"project,omitempty"`
	Commit         string   `json:"commit,omitempty"`
	CVE            string   `json:"cve,omitempty"`
	CWE            []string `json:"cwe"`
	CrashType      string   `json:"crash_type,omitempty"`
	Date           string   `json:"date,omitempty"`
	File           string   `json:"file"`
	Function       string   `json:"function"`
	FunctionsInFix int      `json:"functions_in_fix,omitempty"`
	// Signal is why a mined commit counts as a security fix.
	Signal Signal `json:"signal,omitempty"`
	// Family names the template of a synthetic pair. A split keeps a family together.
	Family     string `json:"family,omitempty"`
	Vulnerable string `json:"vulnerable"`
	Fixed      string `json:"fixed"`
	// Fragment is set when the sides are the statements of one hunk, wrapped as a function.
	Fragment bool `json:"-"`
}

// Signal is the strength of the reason to take a commit for a security fix.
type Signal string

// The signals, strongest first.
const (
	SignalCVE      Signal = "cve"      // the message names a CVE or another advisory
	SignalListed   Signal = "listed"   // the user's list names the commit
	SignalReport   Signal = "report"   // it cites a fuzzer or a sanitizer
	SignalSecurity Signal = "security" // it names a weakness, such as an overflow or a use after free
	SignalFix      Signal = "fix"      // it speaks of a crash, a leak or a missing check
	SignalNone     Signal = "none"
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

// Range replaces the bytes [Start, End) of the fixed function with Text.
type Range struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  string `json:"text"`
}

// Level is how well a sample's label is supported.
type Level string

// The levels of evidence, weakest first.
const (
	LevelNone      Level = "none"
	LevelFlow      Level = "flow"
	LevelSanitizer Level = "sanitizer"
)

// Evidence is why a sample counts as vulnerable.
type Evidence struct {
	Level Level `json:"level"`
	// Rule names the flow rule that found the harm.
	Rule string `json:"rule,omitempty"`
	Why  string `json:"why"`
	// Trial is empty until the sample has been through the project's tests.
	Trial
}

// Trial is what a project's own tests made of a sample.
type Trial struct {
	Outcome Outcome `json:"outcome,omitempty"`
	// Detail has the compiler's words, or the test and how it ended.
	Detail string `json:"detail,omitempty"`
	// Exercised is set if a test not only reached the edit, but in a state where it could matter.
	Exercised bool     `json:"exercised,omitempty"`
	Finding   *Finding `json:"finding,omitempty"`
}

// Outcome is how a sample fared under a project's tests.
type Outcome string

// The outcomes.
const (
	OutcomeConfirmed      Outcome = "confirmed"
	OutcomeDoesNotCompile Outcome = "does-not-compile"
	OutcomeNotReached     Outcome = "not-reached"
	OutcomePasses         Outcome = "passes"
	OutcomeFails          Outcome = "fails-without-report"
	OutcomeTimedOut       Outcome = "timed-out"
)

// Finding is a sanitizer's report on a variant.
type Finding struct {
	// Sanitizer is "address", "leak" or "undefined".
	Sanitizer string `json:"sanitizer"`
	Kind      string `json:"kind"`
	// Access is "read" or "write", where the report tells.
	Access string `json:"access,omitempty"`
	// Frames are the top of the stack; for a leak, that of the allocation.
	Frames []Frame `json:"frames"`
	// Line is where the stack passes through the variant, as a line of Vulnerable. It is 0 if it does not.
	Line int `json:"line,omitempty"`
	// Test is the command that showed it, as run from the project's root.
	Test string `json:"test"`
	// PredictedCWE is the sample's CWE from before the report corrected it.
	PredictedCWE []string `json:"predicted_cwe,omitempty"`
}

// Frame is one call on a stack. File and Line are those of the project with the one variant in it, or empty outside it.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

// Label is the class of a single function.
type Label uint8

// The labels.
const (
	LabelUnknown Label = iota
	LabelNormal
	LabelVulnerable
)

// Record is one entry of a dataset: a pair, a sample, or a single function.
//
// ID is always set: the record's id or idx, else "path:line". A single function has Func and Label in
// place of Vulnerable and Fixed, and may have the pair's other keys.
type Record struct {
	Sample
	Func  string
	Label Label
	// Index is the record's idx, which it may have beside an id.
	Index string
	// At is where the record was read.
	At Place

	// sideIDs are those of a pair that was read as two functions, the vulnerable first.
	sideIDs [2]string
	// pairID is shared with a neighbour that is the function's other version. With guessed, the code must show it.
	pairID  string
	guessed bool
}

// IsPair reports whether the record has a vulnerable and a fixed version. Samples do.
func (r *Record) IsPair() bool { return r.Func == "" }

// IsSample reports whether flawgraft made the pair.
func (r *Record) IsSample() bool { return r.IsPair() && r.Evidence.Level != "" }

// Texts returns the record's code: one function, or the vulnerable and then the fixed version.
func (r *Record) Texts() []string {
	if r.IsPair() {
		return []string{r.Vulnerable, r.Fixed}
	}
	return []string{r.Func}
}

// Side is one function of a record.
type Side struct {
	ID, Code string
	Label    Label
}

// Sides returns the record's function, or the vulnerable and then the fixed version. A version that had no
// id of its own has the pair's, with ":vulnerable" or ":fixed" added.
func (r *Record) Sides() []Side {
	if !r.IsPair() {
		return []Side{{r.ID, r.Func, r.Label}}
	}
	ids := r.sideIDs
	if ids[0] == ids[1] {
		ids = [2]string{r.ID + ":vulnerable", r.ID + ":fixed"}
	}
	return []Side{{ids[0], r.Vulnerable, LabelVulnerable}, {ids[1], r.Fixed, LabelNormal}}
}

// PlainID gives a whole number that pandas has saved as 7.0 as 7, and any other id as it is.
func PlainID(id string) string {
	if number := strings.TrimSuffix(id, ".0"); strings.Trim(number, "0123456789") == "" {
		return number
	}
	return id
}

// IDs counts the uses of each id.
type IDs map[string]int

// Unique returns id at its first use, and adds "~2", "~3" and so on after that.
func (ids IDs) Unique(id string) string {
	if ids[id]++; ids[id] > 1 {
		return ids.Unique(id + "~" + strconv.Itoa(ids[id]))
	}
	return id
}

// FromChange is the pair for one function of a file. Fix holds what all the pairs of its fix share.
func FromChange(change history.Change, file string, fix Pair) Record {
	// Copies, so that a record does not keep two whole files in memory.
	fix.File, fix.Function = file, strings.Clone(change.After.Name)
	fix.Vulnerable, fix.Fixed = strings.Clone(change.Before.Text), strings.Clone(change.After.Text)
	fix.ID = fix.FunctionID()
	return Record{Sample: Sample{Pair: fix}}
}

// FunctionID names a function by its project, commit, file and name.
func (p *Pair) FunctionID() string {
	return fmt.Sprintf("%s:%.12s:%s:%s", p.Project, p.Commit, p.File, p.Function)
}

// The files of a folder that generate wrote.
const (
	SamplesFile  = "samples.jsonl"
	SkippedFile  = "skipped.jsonl"
	ManifestFile = "manifest.json"
	// RejectedFile has the samples that verify found not to compile.
	RejectedFile = "rejected.jsonl"
)
