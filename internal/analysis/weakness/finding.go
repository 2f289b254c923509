package weakness

import (
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Finding is the harm that an edit does.
type Finding struct {
	Rule Rule
	// CWE holds the one or two weaknesses that fit, the closer first.
	CWE []int
	// Token is where the unsafe operation stands in the function before the edit.
	Token int
	// Presumed is set when only the lost check itself says that the bad case can arise: it is about a value
	// that the function is given, and the rest of the program may never give that one.
	Presumed bool
	// indirect is set when the bad case is the failure of one of the project's own functions, which may never happen to
	// this caller.
	indirect bool

	reason string
	quotes []syntax.Span
}

// Why gives the reason in one sentence.
func (f *Finding) Why(function *syntax.Function) string {
	why := f.reason
	for _, span := range f.quotes {
		code := strings.Join(strings.Fields(function.Text(span)), " ")
		if len(code) > 70 {
			code = strings.ToValidUTF8(code[:67], "") + "..."
		}
		why = strings.Replace(why, "\x00", "`"+code+"`", 1)
	}
	return why
}

// found makes a finding at a node. Each %s in the reason stands for the code of one of the quoted nodes.
func found(rule Rule, cwe []int, at *node, reason string, quoted ...*node) *Finding {
	f := &Finding{Rule: rule, CWE: cwe, Token: at.First, reason: strings.ReplaceAll(reason, "%s", "\x00")}
	for _, n := range quoted {
		f.quotes = append(f.quotes, n.Span)
	}
	return f
}

// foundOnLeaving is found for a place where the function may end. The body stands for its closing brace.
func (j *Judge) foundOnLeaving(rule Rule, cwe []int, at *node, reason string, quoted ...*node) *Finding {
	finding := found(rule, cwe, at, reason, quoted...)
	if at == j.Body {
		finding.Token = at.End - 1
	}
	return finding
}

// because rewords a finding about a check that is gone, for an edit that leaves the check in place but useless. f may
// be nil.
func (f *Finding) because(change string) *Finding {
	if f != nil {
		f.reason = strings.Replace(f.reason, " is gone.", " "+change+".", 1)
	}
	return f
}
