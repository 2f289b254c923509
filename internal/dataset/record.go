// Package dataset holds the records that flawgraft reads and writes, and their file formats.
package dataset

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
	Vulnerable     string   `json:"vulnerable"`
	Fixed          string   `json:"fixed"`
}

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
}
