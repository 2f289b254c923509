// Package editor defines what every editor offers: ranked variants of a function.
package editor

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// Editor proposes edits that look like a real fix undone. Whether one is a flaw is for the analysis to say. It is safe
// for concurrent use.
type Editor interface {
	// Propose returns the edits that a request admits, best first. No two give the same tokens.
	Propose(f *syntax.Function, request Request) []Proposal
	// Info describes the model behind the editor.
	Info() *modelfile.Info
}

// Focused is an editor for one goroutine, which saves work when it is asked about the same function again.
type Focused interface {
	Editor
	Release()
}

// Focus returns an editor for several requests about one function. An editor offers that by a method of this name.
func Focus(e Editor) Focused {
	if own, canFocus := e.(interface{ Focus() Focused }); canFocus {
		return own.Focus()
	}
	return forgetful{e}
}

type forgetful struct{ Editor }

func (forgetful) Release() {}

// Request narrows the edits that are wanted.
type Request struct {
	// Limit is the most edits to return; 0 for all.
	Limit int
	// Filter, if set, admits only the edits that it accepts. It is asked once about each edit at a single place, before
	// the edit is tidied, and the edit is valid only during the call. Editors that write whole functions ignore it.
	Filter func(*edit.Edit) bool
	// Matters, if set, is false for tokens within which Filter accepts no edit. It saves listing those.
	Matters func(syntax.Span) bool
}

// Best sorts proposals by score, and cuts them down to the limit.
func (r Request) Best(proposals []Proposal) []Proposal {
	slices.SortStableFunc(proposals, func(a, b Proposal) int { return cmp.Compare(b.Score, a.Score) })
	if r.Limit > 0 {
		return proposals[:min(len(proposals), r.Limit)]
	}
	return proposals
}

// Proposal is one edit of a function.
type Proposal struct {
	Kind   string
	Script edit.Script
	// Edit is what Script means, before tidying. It is nil for an editor that writes whole functions.
	Edit *edit.Edit
	// Score is the probability that the edit undoes a real fix. It depends on the function alone.
	Score float64
}
