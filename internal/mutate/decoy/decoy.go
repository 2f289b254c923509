// Package decoy finds harmless edits that look like harmful ones, so that a detector cannot learn a label
// from the mere traces of editing.
//
// That no rule finds harm in an edit shows nothing. Each decoy here has a reason of its own why the function
// computes what it did before; the most that changes is what it logs.
package decoy

import (
	"cmp"
	"math"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// Decoy is one harmless edit.
type Decoy struct {
	Kind   string
	Script edit.Script
	// Rule names the reason why it is harmless, and Why gives it in a sentence.
	Rule, Why string
}

type reason struct{ rule, why string }

type candidate struct {
	edit edit.Edit
	// kind is what the edit looks like.
	kind edit.Kind
	reason
	// growth is the number of tokens that the edit adds, before tidying.
	growth int
}

// Facts is what the analysis knows beyond the function's own text. The zero value knows nothing.
type Facts struct {
	IsMacro, MayNotReturn func(name string) bool
	// Redundant lists the conditions of error branches that can never be taken.
	Redundant []syntax.Span
}

// Finder holds the harmless edits of one function, and gives each out once.
type Finder struct {
	*flow.Graph
	facts  Facts
	tidier *edit.Tidier
	hasher *edit.Hasher
	// lastResorts only add parentheses. They keep short functions from having no decoy, which would let length tell.
	candidates, lastResorts []candidate
	// taken holds the variants that are given out or are not harmless.
	taken map[uint64]bool
	// addressed holds the names that something other than the name itself may reach.
	addressed map[string]bool
	// searches counts down the searches for a later read.
	searches int
}

// maxSearches bounds the work for a huge function.
const maxSearches = 100

// NewFinder lists the harmless edits of a function. One that parses only in part has none.
func NewFinder(f *syntax.Function, facts Facts) *Finder {
	d := &Finder{facts: facts, tidier: edit.NewTidier(f), hasher: edit.NewHasher(f.Tokens), searches: maxSearches}
	d.taken = map[uint64]bool{d.hasher.Variant(nil): true}
	if f.Damaged {
		return d
	}
	d.Graph = flow.Build(f)
	d.findAddressed()
	for _, n := range f.Subtree(f.Body) {
		if n.Kind.IsStatement() || n.Kind == syntax.Declarator {
			d.offerStatement(n)
		} else if !d.inMacro(n) {
			d.offerExpression(n)
		}
	}
	return d
}

// Avoid keeps a variant from being given out.
func (d *Finder) Avoid(script edit.Script) { d.taken[d.hasher.Variant(script)] = true }

func (d *Finder) offer(r reason, e edit.Edit) { d.offerAs(e.Kind, r, e) }

func (d *Finder) offerAs(kind edit.Kind, r reason, e edit.Edit) {
	d.candidates = append(d.candidates, candidate{e, kind, r, growthOf(e.Script())})
}

func growthOf(script edit.Script) (growth int) {
	for _, op := range script {
		growth += op.Growth()
	}
	return growth
}

// otherKind is how many tokens of difference in size are as bad as another kind of edit.
const otherKind = 24

// Like returns the decoy that is nearest to an edit in kind and size. For an edit that takes code away, a redundant
// guard goes first: only understanding tells its loss from that of a needed one.
func (d *Finder) Like(kind string, script edit.Script) (Decoy, bool) {
	growth := growthOf(script)
	distance := func(c candidate) int {
		apart := max(c.growth-growth, growth-c.growth)
		if c.reason == redundant && growth < 0 {
			return apart + math.MinInt32
		}
		if c.kind.String() != kind {
			apart += otherKind
		}
		return apart
	}
	slices.SortStableFunc(d.candidates, func(a, b candidate) int { return cmp.Compare(distance(a), distance(b)) })
	for len(d.candidates)+len(d.lastResorts) > 0 {
		if len(d.candidates) == 0 {
			d.candidates, d.lastResorts = d.lastResorts, nil
		}
		c := d.candidates[0]
		d.candidates = d.candidates[1:]
		if tidied, clean := d.tidier.Tidy(&c.edit); clean && !d.taken[d.hasher.Variant(tidied)] &&
			d.keepsEffects(c.edit.Script(), tidied) {
			d.Avoid(tidied)
			return Decoy{c.kind.String(), tidied, c.rule, c.why}, true
		}
	}
	return Decoy{}, false
}

// keepsEffects reports whether tidying has touched nothing, outside the edit itself, that has an effect.
func (d *Finder) keepsEffects(own, tidied edit.Script) bool {
	covers := func(script edit.Script, n *syntax.Node) bool {
		return slices.ContainsFunc(script, func(op edit.Op) bool { return op.At.Contains(n.Span) })
	}
	return !slices.ContainsFunc(d.Nodes, func(n *syntax.Node) bool {
		return (hasEffect(n) || n.Kind == syntax.Declarator && d.local(n) == nil) && covers(tidied, n) &&
			!covers(own, n)
	})
}

// Unguarded returns a decoy that takes a redundant guard out.
func (d *Finder) Unguarded() (Decoy, bool) {
	d.candidates = slices.DeleteFunc(d.candidates, func(c candidate) bool { return c.reason != redundant })
	d.lastResorts = nil
	return d.Like(edit.DeleteStatements.String(), nil)
}
