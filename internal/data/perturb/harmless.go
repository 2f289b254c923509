package perturb

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Rewrite is a harmless edit: another way in which people write an expression or some statements. It keeps what the
// code does, its faults included, and is valid C89. It rests on syntax alone, so it leaves the arguments of macros as
// they are.
type Rewrite struct {
	At    syntax.Span
	Style Style
	parts []part
}

// Style is a kind of rewrite.
type Style uint8

// The styles. The habits come first, in pairs of opposites.
const (
	addBraces Style = iota
	dropBraces
	spellTests // "!p" to "p == NULL"
	shortenTests
	groupComparisons // "a < b && c" to "(a < b) && c"
	ungroupComparisons
	groupReturns
	ungroupReturns
	prefixSteps
	postfixSteps
	splitDeclarations
	joinDeclarations
	assignBeforeTests
	assignInTests
	spellAssignments // "a += b" to "a = a + b"
	shortenAssignments
	mirror
	swapBranches
	swapDeclarations
	splitConditions
	joinConditions
	addElse
	dropElse
	forToWhile
	initialiseLater
	finalReturn
	// StyleCount is the number of styles.
	StyleCount
)

// HabitCount is the number of styles that are habits.
const HabitCount = mirror

// IsHabit reports whether an author writes so throughout a function, or else not at all.
func (s Style) IsHabit() bool { return s < HabitCount }

// Opposite is the habit that undoes another.
func (s Style) Opposite() Style { return s ^ 1 }

// Keeps reports whether each of some spans, which are in order, is written whole, once and in that order.
func (r Rewrite) Keeps(spans []syntax.Span) bool {
	var inside, written []syntax.Span
	for _, span := range spans {
		if r.At.First < span.End && span.First < r.At.End {
			inside = append(inside, span)
		}
	}
	for _, p := range r.parts {
		for _, span := range inside {
			if p.span.Contains(span) {
				written = append(written, span)
			}
		}
	}
	return slices.Equal(written, inside)
}

// part is new tokens with a space between each two, or else tokens of the function, within which other rewrites may
// apply. In a frozen one, none may start at the first token, as that could change what kind of thing the part is.
type part struct {
	text     string
	span     syntax.Span
	isFrozen bool
}

func lit(text string) part       { return part{text: text} }
func of(s syntax.Span) part      { return part{span: s} }
func frozen(s syntax.Span) part  { return part{span: s, isFrozen: true} }
func tokens(first, end int) part { return of(span(first, end)) }

// Changes yields each token that a rewrite of a function adds, with 1, or takes away, with -1. One that moves is
// yielded with both.
func (r Rewrite) Changes(function []syntax.Token) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		all := func(first, end, sign int) bool {
			for first < end && yield(function[first].Text, sign) {
				first++
			}
			return first >= end
		}
		passed := r.At.First
		for _, p := range r.parts {
			for rest := p.text; rest != ""; {
				text, after, _ := strings.Cut(rest, " ")
				if !yield(text, 1) {
					return
				}
				rest = after
			}
			if !all(passed, p.span.First, -1) || !all(p.span.First, min(p.span.End, passed), 1) {
				return
			}
			passed = max(passed, p.span.End)
		}
		all(passed, r.At.End, -1)
	}
}

// rewriteFinder lists the rewrites of one function.
type rewriteFinder struct {
	outline
	macros Macros
	zeros  zeros
	found  []Rewrite
	parts  []part
}

func (r *rewriteFinder) offer(style Style, at syntax.Span, parts ...part) {
	r.found = append(r.found, Rewrite{At: at, Style: style})
	r.goOn(parts...)
}

// goOn adds parts to the rewrite that was offered last.
func (r *rewriteFinder) goOn(parts ...part) {
	last := &r.found[len(r.found)-1]
	r.parts = append(r.parts, parts...)
	last.parts = r.parts[len(r.parts)-len(parts)-len(last.parts):]
}

func (r *rewriteFinder) isMacro(at int) bool {
	name := r.tokens[at].Text
	return r.marks[at] == markName && (syntax.IsUpper(name) || r.macros.isMacro(name))
}

// isPlain reports whether a span has no directive in it or beside it. One beside it may hold an else, or govern a
// statement as a pragma does.
func (r *rewriteFinder) isPlain(s syntax.Span) bool {
	return s.Len() > 0 && (!r.hasDirectives || bytes.IndexByte(r.marks[s.First-1:s.End+1], markDirective) < 0)
}
