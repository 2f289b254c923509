package check

import (
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Context is the project around a pair. Its zero value says that there is none.
type Context struct {
	// Files is the project. If it is a commit, the Sys of a file's info is its blob id, and Size reads the file.
	Files fs.FS
	// Key is the same for the same state of the same project.
	Key string
	// File and Line, from 1, are where Files defines the function. That may be another version than the pair's two.
	File string
	Line int
	// Function is its name there, and Offset one of its bytes.
	Function string
	Offset   int
}

// Verdict is what the analysis shows of the vulnerable side of a pair. Its zero value shows no flaw.
type Verdict = analysis.Label

// judge analyses pairs in their projects.
type judge struct {
	lock sync.Mutex
	// projects holds the last few states of projects, and units what each blob of a repository defines.
	projects  map[string]func() *analysis.Project
	units     sync.Map
	unitCount atomic.Int64
	jobs      int
}

func (j *judge) judge(context Context, fixed, vulnerable string) (Verdict, error) {
	tokens, variant := syntax.Tokenize(fixed), syntax.Tokenize(vulnerable)
	if !syntax.SameTokens(definitionsIn(tokens), definitionsIn(variant)) {
		return Verdict{}, nil // both sides would be read with the macros of one
	}
	// Whoever made the fix builds that code.
	syntax.AssumeChangeBuilt(tokens, variant)
	place := j.placeOf(context)
	host, err := analysis.Analyse(tokens, place)
	if err != nil {
		return Verdict{}, err
	}
	defer host.Close()
	finding, err := host.Judge(variant)
	// Someone has called the pair a fix, so the bad case is taken to be reachable, whatever the confidence.
	if finding == nil || !finding.IsPlausible() {
		return Verdict{}, err
	}
	return finding.Label(fixed, vulnerable), nil
}

// definitionsIn returns the tokens of the macros that a function defines.
func definitionsIn(tokens []syntax.Token) (defined []syntax.Token) {
	for at := range len(tokens) - 1 {
		if tokens[at].StartsDirective && tokens[at+1].Text == "define" {
			defined = append(defined, syntax.DirectiveAt(tokens, at)...)
		}
	}
	return defined
}

func (j *judge) placeOf(context Context) (place analysis.Place) {
	if context.Files == nil {
		return place
	}
	p := j.project(context)
	if _, found := p.Index.File(context.File); !found {
		return place
	}
	return analysis.Place{
		Project: p, File: context.File, Line: context.Line, Name: context.Function, Offset: context.Offset,
	}
}
