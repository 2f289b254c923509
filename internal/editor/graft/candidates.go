package graft

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/editor/graft/enumerate"
	"github.com/flawgraft/flawgraft/internal/editor/graft/feature"
	"github.com/flawgraft/flawgraft/internal/editor/graft/pattern"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
	"github.com/flawgraft/flawgraft/internal/mutate/operator"
)

type node = syntax.Node

// candidate is an edit that may be proposed.
type candidate struct {
	feature.Input
	// Script and the rest are set once the edit is known to be clean. variant hashes the tokens that it leaves.
	variant uint64
	// kind is the edit's own, even where a pattern that does the same has taken its place.
	kind  edit.Kind
	score float64
	// part is, for a stock pattern, the log odds that the fix is this edit and more.
	part float64
}

func newCandidate(e edit.Edit) candidate { return candidate{Input: feature.Input{Edit: e}} }

// listing collects the distinct clean edits of one function.
type listing struct {
	f      *syntax.Function
	hasher *edit.Hasher
	tidier *edit.Tidier
	kept   []candidate
	// places finds a variant among kept. The function itself has no place.
	places map[uint64]int
}

func newListing(f *syntax.Function) *listing {
	return listing{f: f, hasher: edit.NewHasher(f.Tokens), tidier: edit.NewTidier(f)}.emptied()
}

func (l listing) emptied() *listing {
	l.kept, l.places = nil, map[uint64]int{l.hasher.Variant(nil): -1}
	return &l
}

// tidy gives a candidate its script, and reports whether it is clean.
func (l *listing) tidy(c *candidate) (clean bool) {
	if c.Script == nil {
		if c.Script, clean = l.tidier.Tidy(&c.Edit); !clean {
			c.Script = nil
			return false
		}
		c.variant, c.kind = l.hasher.Variant(c.Script), c.Edit.Kind
	}
	return true
}

// add keeps the candidates that are clean and new. Of edits that give the same tokens the first stays, unless
// a later one is a shorter deletion.
func (l *listing) add(candidates []candidate) {
	l.kept = slices.Grow(l.kept, len(candidates))
	for i := range candidates {
		c := &candidates[i]
		if !l.tidy(c) {
			continue
		}
		at, seen := l.places[c.variant]
		if !seen {
			l.places[c.variant], l.kept = len(l.kept), append(l.kept, *c)
		} else if at >= 0 && l.kept[at].Pattern == nil &&
			isGeneral(&c.Edit) && c.Edit.Operator == "" && len(c.Edit.Removed) < len(l.kept[at].Edit.Removed) {
			l.kept[at] = *c
		}
	}
}

// isGeneral reports whether an edit is of those that every function gets everywhere.
func isGeneral(e *edit.Edit) bool {
	return e.Operator != "" || e.Kind <= edit.Rewrite && e.Finish == edit.Tidied &&
		(len(e.Removed) <= enumerate.MaxRun || e.Removed[1].First != e.Node.End)
}

// explain lets stock patterns speak for the kept edits that do the same as they do.
func (l *listing) explain(matches []candidate) {
	for i := range matches {
		if match := &matches[i]; l.tidy(match) {
			if at, seen := l.places[match.variant]; seen && at >= 0 && l.kept[at].Pattern == nil {
				l.kept[at].Edit, l.kept[at].Pattern = match.Edit, match.Pattern
			}
		}
	}
}

// singleEdits returns the general edits, and those of templates and operators, that a request admits.
func (m *Model) singleEdits(f *syntax.Function, request editor.Request) (admitted []candidate) {
	filter := request.Filter
	if filter == nil {
		admitted = make([]candidate, 0, len(f.Nodes)*3/2) // which is seldom too few
	}
	admit := func(e *edit.Edit) {
		if filter == nil || m.isLikelyToCompile(e) && filter(e) {
			admitted = append(admitted, newCandidate(e.Clone()))
		}
	}
	enumerate.General(f, m.templates, request.Matters, admit)
	// A model that has learnt nothing of operators would only be slowed down by them.
	if filter != nil || len(m.Operators) > 0 {
		operator.Edits(f, admit)
	}
	return admitted
}

// isLikelyToCompile is false for an edit that undoes fixes which changed a declaration elsewhere too.
func (m *Model) isLikelyToCompile(e *edit.Edit) bool {
	return e.Kind != edit.DropArgument && (e.Template == nil || m.templates.IsSelfContained(e.Template))
}

// withRepeats appends matches of patterns to some edits, and after each list the edits that repeat one of its own.
func (l *listing) withRepeats(edits []candidate, matches ...[]candidate) []candidate {
	edits = append(edits, repeated(edits, l.hasher)...)
	for _, list := range matches {
		edits = append(append(edits, list...), repeated(list, l.hasher)...)
	}
	return edits
}

func isFiltered(request editor.Request) bool { return request.Filter != nil }

// maxRepeats is the most places at which one edit is made.
const maxRepeats = 6

// repeated returns, for each set of edits that do the same to the same code, the one edit that makes them all.
func repeated(candidates []candidate, hasher *edit.Hasher) []candidate {
	firsts, groups := make(map[uint64]int, len(candidates)), map[int]int{}
	var all []candidate
	for i := range candidates {
		e := &candidates[i].Edit
		key := syntax.Mix(uint64(e.Kind), hasher.Span(e.Lost()))
		switch {
		case e.Template != nil:
			key = syntax.Mix(uint64(syntax.HashText(e.Template.Before)), uint64(syntax.HashText(e.Template.After)))
		case e.Operator != "":
			key = syntax.Mix(key, uint64(syntax.HashText(e.Operator)))
			if e.Kept != nil {
				key = syntax.Mix(key, hasher.Span(e.Kept.Span))
			}
		case e.Kind == edit.Learnt && len(e.Ops) == 1 && e.Match.Free == 0:
			key = candidates[i].Pattern.ID
		case (e.Kind == edit.Substitute || e.Kind == edit.Redirect) && e.Kept != nil:
			key = syntax.Mix(key, hasher.Span(e.Kept.Span))
		case e.Kind >= edit.Rewrite || e.Kind == edit.SwapStatements || len(e.Removed) > 2 || e.Finish != edit.Tidied:
			continue
		}
		first, seen := firsts[key]
		if !seen {
			firsts[key] = i
			continue
		}
		at, seen := groups[first]
		if !seen {
			at, groups[first] = len(all), len(all)
			all = append(all, candidate{Input: candidates[first].Input})
		}
		if also := &all[at].Edit.Also; len(*also) < maxRepeats {
			*also = append(*also, *e)
		}
	}
	return slices.DeleteFunc(all, func(c candidate) bool { return len(c.Edit.Also) == maxRepeats })
}

// matchPatterns returns the edits that patterns make. It leaves out the patterns that hidden, if set, names.
func matchPatterns(f *syntax.Function, patterns []*pattern.Pattern,
	hidden func(*pattern.Pattern) bool) (found []candidate) {
	pattern.Match(f, patterns, func(p *pattern.Pattern, e *edit.Edit) {
		if hidden == nil || !hidden(p) {
			found = append(found, candidate{Input: feature.Input{Edit: *e, Pattern: p}})
		}
	})
	return found
}
