package schema

// Trial is what a project's own tests made of a sample.
type Trial struct {
	Outcome Outcome `json:"outcome,omitempty"`
	// Detail has the compiler's words, or the test and how it ended.
	Detail string `json:"detail,omitempty"`
	// Exercised is set if a test not only reached the edit, but in a state where it could matter.
	Exercised bool `json:"exercised,omitempty"`
	// Fired is set if the edit takes out a guard, and some run would have been stopped by that.
	Fired bool `json:"fired,omitempty"`
	// Harmless is set if the lost guard fired in a test, and the variant still did just what the original does.
	Harmless bool `json:"harmless,omitempty"`
	// Unfinished is set if the budget ended before all was tried. The outcome is then that of the runs so far.
	Unfinished bool     `json:"unfinished,omitempty"`
	Finding    *Finding `json:"finding,omitempty"`
}

// Outcome is how a sample fared under a project's tests.
type Outcome string

// The outcomes.
const (
	OutcomeConfirmed      Outcome = "confirmed"
	OutcomeDoesNotCompile Outcome = "does-not-compile"
	OutcomeNotBuilt       Outcome = "not-built" // the build leaves out the file, or the preprocessor the edit
	OutcomeNotReached     Outcome = "not-reached"
	OutcomePasses         Outcome = "passes"
	OutcomeFails          Outcome = "fails-without-report"
	OutcomeTimedOut       Outcome = "timed-out"
)

// Finding is a sanitizer's report on a variant.
type Finding struct {
	// Sanitizer is "address", "leak", "undefined", "memory" or "thread", or "watchdog" for an endless loop.
	Sanitizer string `json:"sanitizer"`
	Kind      string `json:"kind"`
	// Access is "read" or "write", where the report tells.
	Access string `json:"access,omitempty"`
	// Frames are the top of the stack; for a leak, that of the allocation.
	Frames []Frame `json:"frames"`
	// Line is where the stack passes through the variant, as a line of Vulnerable. It is 0 if it does not.
	Line int `json:"line,omitempty"`
	// Fault is the report's innermost frame in the project, if that lies in another function than the variant.
	Fault *Frame `json:"fault,omitempty"`
	// Test is the command that showed it, as run from the project's root.
	Test string `json:"test"`
	// Latent is set if the project's own tests, unaided, run the function and are clean on the variant. Untested is
	// set if they neither miss nor catch it: none runs the function, or not all were run.
	Latent   bool `json:"latent"`
	Untested bool `json:"untested,omitempty"`
	// PredictedCWE is the sample's CWE from before the report, and ReportedCWE what the report alone shows.
	PredictedCWE []string `json:"predicted_cwe,omitempty"`
	ReportedCWE  string   `json:"reported_cwe,omitempty"`
	// Proof is nil in samples of release 0.1.
	Proof *Proof `json:"proof,omitempty"`
}

// IsLatentAs reports whether the project's tests miss the flaw, if wanted, or else whether they catch it.
func (f *Finding) IsLatentAs(wanted bool) bool { return f != nil && !f.Untested && f.Latent == wanted }

// Proof is all that it takes to draw a report again from the project's source. In its texts, $PROJECT stands for
// the project's root, $TMPDIR for the temporary folder, $HOME for the user's, and $ENV{NAME} for a variable's value.
type Proof struct {
	Version int `json:"version,omitempty"`
	// Means is empty in a proof of release 0.2; FoundBy tells for any.
	Means           Means  `json:"means,omitempty"`
	Compiler        string `json:"compiler"`
	CompilerVersion string `json:"compiler_version"`
	// Flags went last in every call of the compiler.
	Flags []string `json:"flags"`
	// Build is a shell command. Prepare has those that then ran on the original, and may make the program or its files.
	Build   string   `json:"build"`
	Prepare []string `json:"prepare,omitempty"`
	// Command is the program and its arguments. It runs in Dir, with Env added to the environment.
	Command []string `json:"command"`
	Dir     string   `json:"dir"`
	Env     []string `json:"env,omitempty"`
	// Stdin is the file that is its standard input, if any.
	Stdin string `json:"stdin,omitempty"`
	// Input is a file that the project does not hold, and FailedCall a call that is made to fail. Either may be nil.
	Input      *Input      `json:"input,omitempty"`
	FailedCall *FailedCall `json:"failed_call,omitempty"`
	// Driver, if set, says where the command is given Input in place of its own bytes.
	Driver *Driver `json:"driver,omitempty"`
	// Files are those that the test runner had put in place for the command.
	Files []*Input `json:"files,omitempty"`
	// Ignores lists the kinds of report, such as leaks, that count on neither side since the original draws them.
	Ignores []string `json:"ignores,omitempty"`
	// Opened has the flags with which the sandbox was opened, and Withheld what an export has left out.
	Opened   []string `json:"opened,omitempty"`
	Withheld []string `json:"withheld,omitempty"`
	// Report is the sanitizer's text, without the process ids and addresses that differ from run to run.
	Report string `json:"report"`
}

// Means is what it took to draw a report.
type Means string

// The means. A failed call on a crafted input counts as a failed call.
const (
	MeansTests      Means = "tests"
	MeansFailedCall Means = "failed-call"
	MeansCrafted    Means = "crafted"
)

// FoundBy returns the means of a proof, which may be nil.
func (p *Proof) FoundBy() Means {
	switch {
	case p != nil && p.FailedCall != nil:
		return MeansFailedCall
	case p != nil && p.Input != nil && p.Input.Crafted:
		return MeansCrafted
	}
	return MeansTests
}

// PipedInput is the path of an input that stands for no file of the project.
const PipedInput = "flawgraft-input"

// Input is a file to write before a proof's command runs.
type Input struct {
	// Path is relative to the project's root.
	Path string `json:"path"`
	Data []byte `json:"data"`
	// Crafted is set if a fuzzer made it. Otherwise it came unchanged from the project, the user's corpus or a
	// test's pipe.
	Crafted bool `json:"crafted,omitempty"`
	// MutatedFrom is the file of the project that an input began as, or the test's source if that supplied the
	// bytes. It is empty for one made from nothing.
	MutatedFrom string `json:"mutated_from,omitempty"`
}

// Driver is a test's Nth call, from 1, of a public function. The bytes that it passes are replaced, in a block of
// exactly their size and with their true length.
type Driver struct {
	Function string `json:"function"`
	Nth      int    `json:"nth"`
	Shape    Shape  `json:"shape"`
	// Data is the parameter that takes the bytes, and Extent the one that takes their length or their end. They count
	// from 0 among the Parameters that are passed in integer registers.
	Data       int `json:"data"`
	Extent     int `json:"extent"`
	Parameters int `json:"parameters"`
	// Callers is how many of the test's functions run on to their end. With 0, the program ends as the call returns.
	Callers int `json:"callers"`
}

// TakesFile reports whether the bytes are passed in a file.
func (d *Driver) TakesFile() bool { return d.Shape == ShapePath || d.Shape == ShapeFile }

// Shape is how a function is told where its bytes end.
type Shape string

// The shapes.
const (
	ShapeString    Shape = "string"
	ShapeBuffer    Shape = "buffer"
	ShapeIntBuffer Shape = "int-buffer" // its length has 32 bits
	ShapeRange     Shape = "range"
	ShapePath      Shape = "path" // of a file that holds them
	ShapeFile      Shape = "file" // a stream that is open on such a file
)

// FailedCall is an injected fault: the Nth call, from 1, that the project's code makes of a library function.
type FailedCall struct {
	Function string `json:"function"`
	Nth      int    `json:"nth"`
	// Stack is where the call is made, innermost first.
	Stack []Frame `json:"stack,omitempty"`
}

// Frame is one call on a stack. File and Line are those of the project with the one variant in it, or empty outside it.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}
