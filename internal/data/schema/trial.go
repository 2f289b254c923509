package schema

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
	// Latent is set if the project's own tests, unaided, are clean on the variant.
	Latent bool `json:"latent"`
	// PredictedCWE is the sample's CWE from before the report corrected it.
	PredictedCWE []string `json:"predicted_cwe,omitempty"`
}

// Frame is one call on a stack. File and Line are those of the project with the one variant in it, or empty outside it.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}
