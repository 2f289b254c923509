package dataset

import (
	"errors"
	"fmt"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/git"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

var errNoStatements = errors.New("hunk is not a run of statements")

// fragments makes a pair of each hunk that lies inside a function: its few statements, wrapped as a
// function of their own. An editor can learn from one what a fix looks like, but it is no sample.
func fragments(files []*gitdiff.File, fix schema.Pair, at Place) []result {
	var results []result
	fix.Fragment, fix.Signal = true, schema.SignalListed
	if fix.CVE != "" {
		fix.Signal = schema.SignalCVE
	}
	for _, file := range files {
		if !git.IsCFile(file.NewName) || git.IsTest(file.NewName) {
			continue
		}
		for _, hunk := range file.TextFragments {
			record := Record{Sample: schema.Sample{Pair: fix}, At: at}
			record.ID, record.File = fmt.Sprintf("%s:%d", fix.ID, len(results)+1), file.NewName
			if record.Vulnerable, record.Fixed = wrapHunk(hunk); record.Fixed == "" {
				results = append(results, result{err: &RecordError{at, errNoStatements}})
			} else {
				results = append(results, result{record: record})
			}
		}
	}
	if len(results) == 0 {
		return []result{{err: &RecordError{at, errNoFunctions}}}
	}
	return results
}

// wrapHunk returns both sides with as much of the context as parses, or two empty strings.
func wrapHunk(hunk *gitdiff.TextFragment) (before, after string) {
	const maxContext = 3
	name, _, _ := strings.Cut(hunk.Comment, "(")
	if name = name[strings.LastIndexAny(name, " \t*")+1:]; len(syntax.Tokenize(name)) != 1 ||
		strings.HasSuffix(hunk.Comment, ":") {
		name = "fragment"
	}
	for dropped := range 2*maxContext + 1 {
		for head := max(dropped-int(hunk.TrailingContext), 0); head <= min(dropped, int(hunk.LeadingContext)); head++ {
			lines := hunk.Lines[head:max(len(hunk.Lines)-(dropped-head), head)]
			before, after = wrapLines(name, lines, gitdiff.Line.Old), wrapLines(name, lines, gitdiff.Line.New)
			if before != "" && after != "" {
				return before, after
			}
		}
	}
	return "", ""
}

// wrapLines opens and closes the blocks that the lines leave unbalanced. It returns "" if they still do not parse.
func wrapLines(name string, lines []gitdiff.Line, wanted func(gitdiff.Line) bool) string {
	var text strings.Builder
	for _, line := range lines {
		if !wanted(line) {
			continue
		}
		// Apart from labels and directives, what starts in the first column is outside any function.
		if code := strings.TrimSpace(line.Line); code != "" && line.Line[0] > ' ' && code[0] != '#' &&
			!strings.HasSuffix(code, ":") {
			return ""
		}
		text.WriteString(line.Line)
	}
	depth, lowest := 0, 0
	for _, t := range syntax.Tokenize(text.String()) {
		switch t.Text {
		case "{":
			depth++
		case "}":
			depth--
			lowest = min(lowest, depth)
		}
	}
	wrapped := "int " + name + "()\n{\n" + strings.Repeat("if (outer) {\n", -lowest) + text.String() + "\n" +
		strings.Repeat("}\n", depth-lowest+1)
	if f, err := syntax.Parse(wrapped); err != nil || f.Damaged || len(f.Body.Children) == 0 {
		return ""
	}
	return wrapped
}
