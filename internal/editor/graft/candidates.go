package graft

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/weakness"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
	"github.com/flawgraft/flawgraft/internal/mutate/operator"
)

// candidate is an edit that may be proposed.
type candidate struct {
	edit    edit.Edit
	pattern *pattern
	finding *weakness.Finding
	// The rest is set once the edit is known to be clean. variant hashes the tokens that it leaves.
	script  edit.Script
	variant uint64
	// kind is the edit's own, even where a pattern that does the same has taken its place.
	kind  edit.Kind
	score float64
	// part is, for a sure pattern, the log odds that the fix is this edit and more.
	part float64
}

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
	l := &listing{f: f, hasher: edit.NewHasher(f.Tokens), tidier: edit.NewTidier(f)}
	l.places = map[uint64]int{l.hasher.Variant(nil): -1}
	return l
}

// tidy gives a candidate its script, and reports whether it is clean.
func (l *listing) tidy(c *candidate) (clean bool) {
	if c.script == nil {
		if c.script, clean = l.tidier.Tidy(&c.edit); !clean {
			c.script = nil
			return false
		}
		c.variant, c.kind = l.hasher.Variant(c.script), c.edit.Kind
	}
	return true
}

// add keeps the candidates that are clean and new. Of edits that give the same tokens the first stays, unless only
// a later one has a finding, or is a shorter deletion.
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
		} else if at >= 0 && l.kept[at].finding == nil && l.kept[at].pattern == nil &&
			(c.finding != nil || isGeneral(&c.edit) && c.edit.Operator == "" &&
				len(c.edit.Removed) < len(l.kept[at].edit.Removed)) {
			l.kept[at] = *c
		}
	}
}

// isGeneral reports whether an edit is of those that every function gets everywhere.
func isGeneral(e *edit.Edit) bool {
	return e.Operator != "" || e.Kind <= edit.Rewrite && e.Finish == edit.Tidied &&
		(len(e.Removed) <= maxRun || e.Removed[1].First != e.Node.End)
}

// explain lets sure patterns speak for the kept edits that do the same as they do.
func (l *listing) explain(matches []candidate) {
	for i := range matches {
		if match := &matches[i]; l.tidy(match) {
			if at, seen := l.places[match.variant]; seen && at >= 0 && l.kept[at].pattern == nil {
				l.kept[at].edit, l.kept[at].pattern = match.edit, match.pattern
			}
		}
	}
}

// singleEdits returns the general edits, and those of templates and operators, that a filter accepts. It may be nil.
func (m *Model) singleEdits(f *syntax.Function, filter func(*edit.Edit) bool) (admitted []candidate) {
	admit := func(e *edit.Edit) {
		if filter == nil || m.isLikelyToCompile(e) && filter(e) {
			admitted = append(admitted, candidate{edit: e.Clone()})
		}
	}
	propose(f, m.index, admit)
	// A model that has learnt nothing of operators would only be slowed down by them.
	if filter != nil || len(m.Operators) > 0 {
		operator.Edits(f, admit)
	}
	return admitted
}

// isLikelyToCompile is false for an edit that undoes fixes which changed a declaration elsewhere too.
func (m *Model) isLikelyToCompile(e *edit.Edit) bool {
	return e.Kind != edit.DropArgument && (e.Template == nil || m.templates[e.Template].isSelfContained)
}

// candidates lists the single edits and the patterns that a request admits. It returns nil if there are none.
func (m *Model) candidates(f *syntax.Function, request editor.Request) *listing {
	var single []candidate
	if request.NeedsHarm() {
		single = m.harmfulEdits(f, request)
	} else {
		single = m.singleEdits(f, request.Filter)
	}
	if len(single) == 0 && isFiltered(request) {
		return nil
	}
	l := newListing(f)
	l.add(single)
	sure := matchPatterns(f, m.surePatterns, nil)
	if !isFiltered(request) {
		l.add(repeated(single, l.hasher))
		for _, matches := range [][]candidate{sure, matchPatterns(f, m.otherPatterns(), nil)} {
			l.add(matches)
			l.add(repeated(matches, l.hasher))
		}
	}
	l.explain(sure)
	return l
}

func isFiltered(request editor.Request) bool { return request.Filter != nil || request.NeedsHarm() }

// further returns the further edits at some statements.
func (l *listing) further(sites []*node) (edits []candidate) {
	proposeFurther(l.f, sites, func(e *edit.Edit) { edits = append(edits, candidate{edit: *e}) })
	return append(edits, repeated(edits, l.hasher)...)
}

// maxRepeats is the most places at which one edit is made.
const maxRepeats = 6

// repeated returns, for each set of edits that do the same to the same code, the one edit that makes them all.
func repeated(candidates []candidate, hasher *edit.Hasher) []candidate {
	firsts, groups := make(map[uint64]int, len(candidates)), map[int]int{}
	var all []candidate
	for i := range candidates {
		e := &candidates[i].edit
		key := syntax.Mix(uint64(e.Kind), hasher.Span(lostSpan(e)))
		switch {
		case e.Template != nil:
			key = syntax.Mix(uint64(syntax.HashText(e.Template.Before)), uint64(syntax.HashText(e.Template.After)))
		case e.Operator != "":
			key = syntax.Mix(key, uint64(syntax.HashText(e.Operator)))
			if e.Kept != nil {
				key = syntax.Mix(key, hasher.Span(e.Kept.Span))
			}
		case e.Kind == edit.Learnt && len(e.Ops) == 1 && e.Match.Free == 0:
			key = candidates[i].pattern.id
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
			all = append(all, candidate{edit: candidates[first].edit, pattern: candidates[first].pattern})
		}
		if also := &all[at].edit.Also; len(*also) < maxRepeats {
			*also = append(*also, *e)
		}
	}
	return slices.DeleteFunc(all, func(c candidate) bool { return len(c.edit.Also) == maxRepeats })
}
