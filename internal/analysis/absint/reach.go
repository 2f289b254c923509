package absint

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// The bad cases of a subject.
var (
	Positive = facts.Between(1, Infinity)
	Negative = facts.Between(-Infinity, -1)
	Zero     = facts.Between(0, 0)
)

// From returns the values from the least one up.
func From(least int64) facts.Interval { return facts.Between(least, Infinity) }

// Overflows returns the results that are too large for an operation's type.
func (a *Arithmetic) Overflows() facts.Interval {
	_, most := a.Type.Range()
	return From(min(most, ctype.MaxLong/2) + 1)
}

// Reach is what can bring a bad case about.
type Reach struct {
	// IsShown is set if some source gives a value that is bad. The other fields are then about the most telling one.
	IsShown bool
	Cause   facts.Cause
	// Flow brings it to Symbol.
	Flow   facts.Flow
	Symbol Form
	// Fact is all that is known of the term that it decides, and Sides the ends at which that term is bad.
	Fact  facts.Fact
	Sides facts.Sides
	// IsBounded is set if a value from outside arrives, but never a bad one.
	IsBounded bool
	// IsDecided is set if the bad case is a callee's answer to a test that the cause decides.
	IsDecided bool
	// Terms counts the symbols in the bad case, and Outside those that depend on something outside.
	Terms, Outside int
	// Checked counts those that come from outside only after a comparison on the side at which they are bad.
	Checked int
}

// badCase returns where x - y lies if a comparison goes one way.
func (c comparison) badCase(holds bool) (bad facts.Interval, isFollowed bool) {
	switch {
	case c.relation == ir.Less && holds:
		return Negative, true
	case c.relation == ir.Less:
		return Zero.Hull(Positive), true
	case holds:
		return Zero, c.relation == ir.Equal
	}
	return facts.Everything, c.relation == ir.Equal
}

// sidesOf says at which ends of its range a multiple of a symbol makes a sum bad. Zero counts as low.
func sidesOf(bad facts.Interval, times int64) (sides facts.Sides) {
	lo, hi := bad.Ends()
	if lo == -Infinity && times > 0 || hi == Infinity && times < 0 || bad == Zero {
		sides |= facts.Below
	}
	if hi == Infinity && times > 0 || lo == -Infinity && times < 0 {
		sides |= facts.Above
	}
	return sides
}

// reachOfEdge says what can make a guard of a run go along an edge.
func (r *Run) reachOfEdge(of *Run, edge Edge) Reach {
	c := of.guards[of.testOf(edge.Guard())].comparison
	bad, isFollowed := c.badCase(edge > 0)
	if !isFollowed || of.testOf(edge.Guard()) != edge.Guard() {
		bad = facts.Everything // which way the test of a call's result went is not kept
	}
	difference := r.Sub(c.x, c.y)
	if c.isUnsigned && bad == Negative && c.x.IsConstant() || c.isUnsigned && bad != Negative && c.y.IsConstant() &&
		c.relation == ir.Less {
		if lo, _ := r.State.Range(c.tested()); lo < 0 {
			bad = facts.Everything // a negative number stands for a very large one
		}
	}
	reach := r.reachOf(difference, bad)
	if !reach.IsShown || !reach.Cause.IsOutside() {
		r.eachDecider(c.tested().Form, maxNesting, func(decider Value) {
			own := r.reachOf(decider, facts.Everything)
			if own.IsShown && own.Cause < min(reach.cause(), facts.Failure) {
				reach, reach.IsDecided = own, true
			}
		})
	}
	return reach
}

func (reach *Reach) cause() facts.Cause {
	if !reach.IsShown {
		return facts.Literal + 1
	}
	return reach.Cause
}

// eachDecider visits the values whose tests a result tells of.
//
//	if (!has_bytes(reader, n)) // its answer is a constant, which n decides
func (t *Table) eachDecider(result Form, depth int, visit func(Value)) {
	t.eachLink(result, func(l link) {
		if l.kind == decidedBy {
			visit(l.to)
		}
		if depth > 0 && (l.kind == decidedBy || l.kind == copyOf) {
			t.eachDecider(l.to.Form, depth-1, visit)
		}
	})
}

// reachOf says what can bring a value into a range on the current path.
func (r *Run) reachOf(v Value, bad facts.Interval) (reach Reach) {
	terms := append(make([]Term, 0, maxTerms), r.Terms(v.Form)...)
	var known [maxTerms]facts.Fact
	for i, term := range terms {
		r.State.FlowsOf(Value{Form: term.Symbol}, func(flow facts.Flow, _ Form) { r.Facts.Receive(&known[i], &flow) })
		if known[i].HasOutside() {
			reach.Outside++
			if sides := sidesOf(bad, term.Times); known[i].Unchecked&sides == 0 {
				reach.Checked++
			}
		}
	}
	reach.Terms = len(terms)
	for _, cause := range facts.Causes {
		for i, term := range terms {
			rest := facts.Between(v.K, v.K)
			for j, other := range terms {
				if j != i {
					rest = rest.Plus(known[j].Range.Scaled(other.Times, 0))
				}
			}
			isBad := func(f *facts.Fact) bool {
				return !f.Seen[cause].Scaled(term.Times, 0).Plus(rest).Meet(bad).IsEmpty()
			}
			if !isBad(&known[i]) {
				reach.IsBounded = reach.IsBounded || cause.IsOutside() && !known[i].Seen[cause].IsEmpty()
				continue
			}
			// Of two values from outside, the one that nothing has checked is the one that goes wrong.
			sides := sidesOf(bad, term.Times)
			if reach.IsShown && (reach.Fact.Unchecked&reach.Sides != 0 || known[i].Unchecked&sides == 0) {
				continue
			}
			reach.IsShown, reach.Cause, reach.Fact, reach.Sides, reach.Symbol = true, cause, known[i], sides, 0
			r.State.FlowsOf(Value{Form: term.Symbol}, func(flow facts.Flow, from Form) {
				var one facts.Fact
				if r.Facts.Receive(&one, &flow); isBad(&one) && (reach.Symbol == 0 || flow.From.IsOrigin()) {
					reach.Flow, reach.Symbol = flow, from
				}
			})
		}
		if reach.IsShown {
			break
		}
	}
	return reach
}

// HoldsData reports whether data from outside gets into a buffer.
func (r *Run) HoldsData(buffer Form) bool {
	var known facts.Fact
	w := walk{Table: r.Table, like: facts.Flow{Limit: facts.Everything}}
	w.visit = func(flow facts.Flow, _ Form) { r.Facts.Receive(&known, &flow) }
	w.content(Value{Form: buffer}, facts.Shared)
	return known.Content[facts.Data]
}

// WithLongestTexts returns the most that a value comes to when each string that it measures is the longest which is
// seen to get there from outside, and all else is as harmless as it can be. It reports whether there is such a string.
//
//	fgets(line, 256, file);
//	strcpy(name, line); // strlen(line) + 1 - sizeof name is 256 - sizeof name
func (r *Run) WithLongestTexts(v Value) (most int64, hasText bool) {
	most = v.K
	for _, term := range slices.Clone(r.Terms(v.Form)) {
		own := Value{Form: term.Symbol}
		lo, hi := r.State.Range(own)
		if s := r.Symbol(term.Symbol); term.Times < 0 {
			lo = hi
		} else if s.Kind == Length || s.Kind == Fresh && s.Name == lengthName {
			var known facts.Fact
			r.EachFlow(own, func(flow facts.Flow, _ Form) { r.Facts.Receive(&known, &flow) })
			if lo, hasText = max(lo, min(hi, int64(known.Longest))), hasText || known.Longest > 0; lo == facts.Endless {
				lo = hi
			}
		}
		most = add(most, term.Times*min(max(lo, -maxLength), maxLength))
	}
	return most, hasText
}
