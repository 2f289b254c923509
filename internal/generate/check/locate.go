package check

import (
	"errors"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/git"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// match is how much of a pair a project holds. The better ones are the greater.
type match uint8

const (
	noCommit match = iota
	notFound
	ambiguous
	otherVersion
	vulnerableSide
	otherLayout
	fixedSide
)

func (m match) String() string {
	return [...]string{
		noCommit:       "judged alone: its commit is not in the repository",
		notFound:       "judged alone: its function is not in the project",
		ambiguous:      "judged alone: its function is in several files",
		otherVersion:   "the project has another version of the function",
		vulnerableSide: "the project has the vulnerable side",
		otherLayout:    "the project has the fixed side, in another layout",
		fixedSide:      "the project has the fixed side",
	}[m]
}

// site is what a project holds of a pair. It has a Context only if the function was found, since the types and
// macros of another project would mislead the analysis.
type site struct {
	Context
	match match
	// If the project has the fixed side, these are its first line and byte, and what spells it as the file does.
	line, offset int
	respell      func(string) string
}

// place puts a sample at the site, and reports whether that is exact. Both sides then get the file's line ends.
func (at *site) place(s *schema.Sample) bool {
	if s.File == "" {
		s.File = at.File
	}
	if at.match != fixedSide {
		return false
	}
	s.File, s.Line, s.Offset = at.File, at.line, at.offset
	s.Fixed, s.Vulnerable = at.respell(s.Fixed), at.respell(s.Vulnerable)
	return true
}

// locator finds a pair's function in a folder, or in a repository at the pair's commit.
type locator struct {
	folder    *project
	histories []*git.Trees
	files     fileCache
}

func (l *locator) hasAny() bool { return l.folder != nil || len(l.histories) > 0 }

func (l *locator) projectOf(pair *schema.Pair) (*project, error) {
	for _, history := range l.histories {
		tree, err := history.At(fixgroup.CommitIn(pair.Commit))
		if errors.Is(err, git.ErrNoCommit) {
			continue
		} else if err != nil {
			return nil, err
		}
		// A fix changed its function's file, so the rest of the commit's files need not be searched.
		return &project{tree, tree.ID, func(string) ([]string, error) { return tree.Changed() }}, nil
	}
	return l.folder, nil
}

// locate looks first in the file that the pair names, and then wherever else its function may be defined.
func (l *locator) locate(given *schema.Sample, code sides) (site, error) {
	p, err := l.projectOf(&given.Pair)
	if p == nil {
		return site{match: noCommit}, err
	}
	// The pair's path may start above the project's top folder.
	named := strings.TrimPrefix(strings.ReplaceAll(given.File, `\`, "/"), "./")
	for name := named; name != ""; _, name, _ = strings.Cut(name, "/") {
		if found := l.inFile(p, name, given, code); found.match > notFound {
			return found, nil
		}
	}
	candidates, err := p.filesWith(code.name)
	best, isTied := site{match: notFound}, false
	for _, name := range candidates {
		found := l.inFile(p, name, given, code)
		// Or below it. In any other file a namesake shows nothing, and the code must be the pair's.
		if found.match == otherVersion && (named == "" || !strings.HasSuffix(name, "/"+named)) {
			continue
		}
		if found.match > best.match {
			best, isTied = found, false
		} else if found.match == best.match && found.match > notFound {
			isTied = true
		}
	}
	if isTied {
		return site{match: ambiguous}, err
	}
	return best, err
}

// inFile returns the best match among a file's definitions of the function. Conditionals may give it several.
func (l *locator) inFile(p *project, name string, given *schema.Sample, code sides) site {
	best, file := site{match: notFound}, l.files.read(p, name)
	for _, d := range file.functions {
		if d.Name != code.name && d.Name != given.Function {
			continue
		}
		found := compare(file.text, d, given.Fixed, code)
		if found.match > best.match || found.match == best.match && d.Line == given.Line {
			best = found
			best.Context = Context{
				Files: p.files, Key: p.key, File: name, Line: d.Line, Function: d.Name,
				Offset: d.Start + len(d.Text) - 1,
			}
		}
	}
	return best
}

func withLF(code string) string { return strings.ReplaceAll(strings.TrimSpace(code), "\r\n", "\n") }

// respellings undo what saving a function in a dataset does to it, without touching anything within its lines.
var respellings = []func(string) string{
	func(code string) string { return code },
	strings.TrimSpace,
	withLF,
	func(code string) string { return strings.ReplaceAll(withLF(code), "\n", "\r\n") },
}

func compare(file string, d syntax.Definition, fixed string, code sides) site {
	for _, respell := range respellings {
		// Datasets disagree on where a function starts, so any text serves that holds the definition's last byte.
		text, end := respell(fixed), d.Start+len(d.Text)
		from := max(end-len(text), 0)
		if at := strings.Index(file[from:min(end-1+len(text), len(file))], text); at >= 0 {
			line := d.Line + strings.Count(d.Text, "\n") - strings.Count(file[from+at:end], "\n")
			return site{match: fixedSide, line: line, offset: from + at, respell: respell}
		}
	}
	tokens := syntax.Tokenize(d.Text)
	switch {
	case endsWith(tokens, code.fixed):
		return site{match: otherLayout}
	case endsWith(tokens, code.vulnerable):
		return site{match: vulnerableSide}
	}
	return site{match: otherVersion}
}

// endsWith allows for the datasets that have lost the line with a function's return type.
func endsWith(definition, side []syntax.Token) bool {
	return syntax.SameTokens(definition[max(len(definition)-len(side), 0):], side)
}
