package weakness

// Rule identifies the reasoning behind a finding. Models store these numbers, so new rules go at the end.
type Rule uint8

// The rules.
const (
	NoRule Rule = iota
	UpperBound
	LowerBound
	ShortInput
	OffByOne
	Terminator
	UnboundedCall
	Format
	Null
	ZeroDivisor
	Overflow
	Underflow
	Conversion
	Uninitialised
	Disclosure
	Leak
	DanglingPointer
	Reference
	FreeOrder
	Unlock
	Race
	ErrorCheck
	Progress
	Depth
	Permission
	Validation
	PathTraversal
	WrongSize
	DoubleFree
	StackAddress
	RuleCount
)

func (r Rule) String() string {
	return [...]string{
		"", "upper-bound", "lower-bound", "short-input", "off-by-one", "terminator", "unbounded-call", "format", "null",
		"zero-divisor", "overflow", "underflow", "conversion", "uninitialised", "disclosure", "leak",
		"dangling-pointer",
		"reference", "free-order", "unlock", "race", "error-check", "progress", "depth", "permission", "validation",
		"path-traversal", "wrong-size", "double-free", "stack-address",
	}[r]
}

// weights favours the flaws that are common among real fixes and rare among the edits that code offers.
var weights = [RuleCount]float64{
	UpperBound: 1, LowerBound: 2, ShortInput: 2, OffByOne: 2, Terminator: 3, UnboundedCall: 1, Format: 1, Null: 0.7,
	ZeroDivisor: 3,
	Overflow:    1.5, Underflow: 2, Conversion: 1, Uninitialised: 0.6, Disclosure: 3, Leak: 1, DanglingPointer: 2,
	Reference: 3,
	FreeOrder: 1.5, Unlock: 1, Race: 1, ErrorCheck: 1, Progress: 2, Depth: 3, Permission: 2, Validation: 2,
	PathTraversal: 3,
	WrongSize:     1.5, DoubleFree: 1.2, StackAddress: 2,
}

// A flaw that needs a bad case is put behind others by as much as the case is in doubt, because such labels are false
// more often.
const (
	presumedWeight = 0.1
	indirectWeight = 0.3
)

// Weight is how much a finding is preferred to others in the same function, for a varied set of true labels.
func (f *Finding) Weight() float64 {
	switch {
	case f.Presumed:
		return weights[f.Rule] * presumedWeight
	case f.indirect:
		return weights[f.Rule] * indirectWeight
	}
	return weights[f.Rule]
}
