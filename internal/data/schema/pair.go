// Package schema defines the records that flawgraft stores. It reads no format.
package schema

import "fmt"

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

// FunctionID names a function by its project, commit, file and name.
func (p *Pair) FunctionID() string {
	return fmt.Sprintf("%s:%.12s:%s:%s", p.Project, p.Commit, p.File, p.Function)
}
