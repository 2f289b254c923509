package schema

import "slices"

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
	// Reason is Why in parts. It is zero without flow evidence, and in samples of earlier releases.
	Reason Reason `json:"reason,omitzero"`
	// Trigger is what it takes to reach the fault. It is empty without evidence, and in samples of release 0.1.
	Trigger Trigger `json:"trigger,omitempty"`
	// Confidence is the estimated probability that the label is true; 0 if it was not estimated.
	Confidence float64 `json:"confidence,omitempty"`
	// Assumes lists, as sentences, what the analysis believes and has not shown.
	Assumes []string `json:"assumes,omitempty"`
	// Trace is the path to the fault, which is its last step.
	Trace []Step `json:"trace,omitempty"`
	// PublishedCWE holds the weaknesses that a pair came with, when check made the sample of it.
	PublishedCWE []string `json:"published_cwe,omitempty"`
	// Trial is empty until the sample has been through the project's tests.
	Trial
}

// Reason explains an operation that is safe in one version of a function and flawed in another. Each part is whole
// sentences, and none speaks of an edit.
type Reason struct {
	// Operation is what is at risk, and Needs what must hold for it. Both are true of either version.
	Operation string `json:"operation"`
	Needs     string `json:"needs"`
	// Ensured is why that holds in the safe version. It is empty if the analysis cannot name the cause.
	Ensured string `json:"ensured,omitempty"`
	// Broken is why it does not hold in the flawed one.
	Broken string `json:"broken,omitempty"`
	// Doubted is set if the operation is not shown to be safe in the safe version either. Ensured is then empty.
	Doubted bool `json:"doubted,omitempty"`
}

// Parts returns the four parts, to be changed in place.
func (r *Reason) Parts() []*string { return []*string{&r.Operation, &r.Needs, &r.Ensured, &r.Broken} }

// Trigger is what it takes to reach a fault.
type Trigger string

// The triggers.
const (
	TriggerInput   Trigger = "input"   // data from outside, or a public function's arguments
	TriggerState   Trigger = "state"   // an unusual value for which no source outside was shown
	TriggerFailure Trigger = "failure" // a call fails
	TriggerRace    Trigger = "race"
	// TriggerOrdinary is for a lost guard that valid data soon trips, as a long file does.
	TriggerOrdinary Trigger = "ordinary"
	TriggerAlways   Trigger = "always" // it takes no particular data
)

// Triggers lists the triggers.
var Triggers = []Trigger{TriggerInput, TriggerState, TriggerFailure, TriggerRace, TriggerOrdinary, TriggerAlways}

// Step is one place on a trace. Line is a line of File with the variant in place. For a function that came
// from a dataset, it is a line of the variant.
type Step struct {
	File     string `json:"file"`
	Function string `json:"function"`
	Line     int    `json:"line"`
	Note     string `json:"note"`
}

// Levels lists the levels of evidence, weakest first.
var Levels = []Level{LevelNone, LevelFlow, LevelSanitizer}

// AtLeast reports whether the level is as strong as least.
func (l Level) AtLeast(least Level) bool {
	return slices.Index(Levels, l) >= slices.Index(Levels, least)
}
