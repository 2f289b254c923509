package perturb

import (
	"cmp"
	"slices"
	"sync"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Macros is what a project's macros mean for the editing of one of its functions. The zero value knows of
// none, so that only names in capitals count as macros.
type Macros struct {
	IsMacro func(name string) bool
	// Captures reports whether a macro may spell the name of one of the function's variables.
	Captures func(variable string) bool
}

func (m Macros) isMacro(name string) bool { return m.IsMacro != nil && m.IsMacro(name) }

// Editable is a function that can be written with any of its rewrites.
type Editable struct {
	Tokens   []syntax.Token
	Rewrites []Rewrite
	// parts is the memory that those of the rewrites are cut from.
	parts []part
}

// Reset makes it another function, which has no rewrites as yet, and keeps the memory for those.
func (e *Editable) Reset(tokens []syntax.Token) { *e = Editable{tokens, e.Rewrites[:0], e.parts[:0]} }

// workspace is what finding the rewrites of a pair needs, and the next can use again.
type workspace struct {
	finders [2]rewriteFinder
	zeros   zeros
}

var workspaces = sync.Pool{New: func() any { return &workspace{zeros: zeros{}} }}

// FindRewrites fills in those of one or two versions of a function. It reports false, and finds none, if the brackets
// of one do not match.
func FindRewrites(macros Macros, versions ...*Editable) bool {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	clear(w.zeros)
	for i, e := range versions {
		if !w.finders[i].read(e.Tokens) {
			return false
		}
		w.zeros.note(&w.finders[i].outline)
	}
	for i, e := range versions {
		r := &w.finders[i]
		r.macros, r.zeros = macros, w.zeros
		r.found, r.parts = e.Rewrites, e.parts
		r.visit(r.body, nil)
		r.offerFinalReturn()
		e.Rewrites, e.parts = r.found, r.parts
	}
	return true
}

// Origin is the place in its function of a token that is written. A new token has that of the last before it, inverted.
type Origin int32

// IsNew reports whether a rewrite made the token.
func (o Origin) IsNew() bool { return o < 0 }

// Place is that of the token, or of the last that came before a new one.
func (o Origin) Place() int { return int(max(o, ^o)) }

// Write returns the function's tokens with some of its rewrites, which it sorts. One that cuts across the parts of
// another is not used.
func (e *Editable) Write(chosen []Rewrite) ([]syntax.Token, []Origin) {
	const usualGrowth = 2
	room := len(e.Tokens) + usualGrowth*len(chosen) + len(e.Tokens)/32
	w := writer{
		from: e.Tokens, chosen: chosen, isOpen: make([]bool, len(chosen)),
		tokens: syntax.TokenBuffer(room), origins: make([]Origin, 0, room),
	}
	slices.SortStableFunc(chosen, func(a, b Rewrite) int { return cmp.Or(a.At.First-b.At.First, b.At.End-a.At.End) })
	w.write(tokens(0, len(e.Tokens)))
	return w.tokens, w.origins
}

type writer struct {
	from []syntax.Token
	// chosen is in the order of the tokens, the outer first. isOpen marks those whose parts are being written.
	chosen  []Rewrite
	isOpen  []bool
	tokens  []syntax.Token
	origins []Origin
	last    int
}

func (w *writer) write(p part) {
	if p.text != "" {
		for w.tokens = syntax.AppendTokens(w.tokens, p.text); len(w.origins) < len(w.tokens); {
			w.origins = append(w.origins, ^Origin(w.last))
		}
		return
	}
	at := p.span.First
	i, _ := slices.BinarySearchFunc(w.chosen, at, func(r Rewrite, at int) int { return r.At.First - at })
	for ; i < len(w.chosen) && w.chosen[i].At.First < p.span.End; i++ {
		r := &w.chosen[i]
		if w.isOpen[i] || r.At.First < at || r.At.End > p.span.End || p.isFrozen && r.At.First == p.span.First {
			continue
		}
		w.copy(at, r.At.First)
		w.isOpen[i], w.last = true, r.At.First
		for _, inner := range r.parts {
			w.write(inner)
		}
		w.isOpen[i], at = false, r.At.End
	}
	w.copy(at, p.span.End)
}

func (w *writer) copy(first, end int) {
	w.tokens = append(w.tokens, w.from[first:end]...)
	for at := first; at < end; at++ {
		w.origins, w.last = append(w.origins, Origin(at)), at
	}
}
