package bounds

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

var (
	terminated = absint.NewProperty("terminated")
	stopsAtEnd = absint.NewProperty("stops-at-end")
	fitsType   = absint.NewProperty("fits-type")
)

// useString requires that a buffer which is read as a string has a terminator.
func useString(r *absint.Run, at ir.Place, buffer absint.Value, via *absint.Via, isGuessed bool) {
	o := absint.Obligation{Property: terminated, Site: at.Site, Subject: buffer.Form}
	if m := r.State.Mark(absint.Terminated, buffer); m != nil && !m.Maybe {
		r.Holds(o, absint.Warrant{Span: m.Span})
		r.Rely(m.Span, absint.OnGuard)
		return
	}
	m := r.State.Mark(absint.Unterminated, buffer)
	if m == nil {
		return
	}
	warrant := r.Fails(o)
	if warrant == nil || m.Maybe {
		return
	}
	f := absint.Finding{
		Rule: "terminator", CWE: []int{170, 125}, At: at.Span, Via: via, Subject: buffer, Bad: facts.Everything,
		Words: unterminatedWords(m.Span, warrant), IsAssumed: isGuessed,
	}
	// Only strncpy writes a terminator as long as its source is short.
	if name := r.Source.Tokens[m.Span.First].Text; model.Guess(name, len("wtn")).Place(model.Prefix) >= 0 {
		if r.Reorders(warrant.Span) {
			return // a terminator that is stored before the copy mostly lies beyond it, and stays
		}
		f.Trigger = schema.TriggerInput
	}
	if isGuessed {
		f.Traits = []string{"handed-on"}
	}
	r.Report(f)
}

func call(r *absint.Run, c *absint.Call) {
	if !c.Model.Guessed || len(r.State.Marks) == 0 {
		return
	}
	for place, v := range c.Values {
		// A buffer that comes with a length needs no terminator.
		hasLength := place+1 < len(c.Args) && c.Args[place+1].Type.Kind == ctype.Int
		if role := c.Model.Role(place); !hasLength && (role == model.Any || role == model.Plain) {
			useString(r, c.Place, v, nil, true)
		}
	}
}

func exit(r *absint.Run, e *absint.Exit) {
	if e.HasValue && len(r.State.Marks) > 0 {
		useString(r, e.Place, e.Value, nil, true)
	}
	if e.HasValue && r.Function.Returns.Kind == ctype.Pointer {
		checkBlock(r, e.Place, e.Value, r.Function.Returns)
	}
}

func store(r *absint.Run, s *absint.Store) {
	if s.Instr.X.Type.Kind == ctype.Pointer && s.Instr.Op == ir.Assign {
		checkBlock(r, s.Place, s.Value, s.Instr.X.Type)
	}
}

// checkBlock requires that a new block is large enough for the type that points to it.
func checkBlock(r *absint.Run, at ir.Place, block absint.Value, pointer *ctype.Type) {
	own := r.Symbol(block.Form)
	if own.Kind != absint.Allocation || !own.Flags.Has(absint.HasExtent) || block.K != 0 {
		return
	}
	size, exact := pointer.Elem.Size()
	o := absint.Obligation{Property: fitsType, Site: at.Site}
	_, isArray := inElements(r, own.B, size)
	isWhole := isArray && !own.B.IsConstant() || own.B.IsConstant() && own.B.K >= size
	m := r.State.Mark(absint.Acquired, block)
	switch {
	case size <= 1 || m == nil || own.B == (absint.Value{}):
	case isWhole:
		r.Holds(o, absint.Warrant{})
		r.Rely(m.Span, absint.OnSuccess)
	case r.Fails(o) != nil && isSmaller(r, own.B, size):
		r.Report(absint.Finding{
			Rule: "wrong-size", CWE: []int{131}, At: m.Span, Traits: []string{"handed-on"},
			Words: smallBlockWords(pointer.Elem.Name), IsAssumed: !exact,
		})
	}
}

func isSmaller(r *absint.Run, bytes absint.Value, element int64) bool {
	return bytes.K < element && !slices.ContainsFunc(r.Terms(bytes.Form), func(t absint.Term) bool {
		return t.Times >= element
	})
}

// maxSkipped is the most elements that one iteration is checked not to step over.
const maxSkipped = 3

// scan requires that a loop which looks for a terminator never steps over one.
func scan(r *absint.Run, i *absint.Iteration) {
	s := r.State
	if !onlyLooksAtElements(r, i) {
		return
	}
	// A loop that copies also moves the pointer that it writes through.
	var first absint.Form
	cursor := slices.IndexFunc(i.Assigned, func(d ir.Induction) bool {
		if d.Direction <= 0 {
			return false
		}
		first = scanned(r, i, i.Head.Var(d.Var))
		return first != 0 && isReadBy(r, first, i.Head.Var(d.Var))
	})
	if cursor < 0 {
		return
	}
	d := i.Assigned[cursor]
	moved := r.Sub(s.Var(d.Var), i.Head.Var(d.Var))
	if !moved.IsConstant() || moved.K < d.Stride || moved.K > maxSkipped*d.Stride {
		return
	}
	for step := int64(0); step < moved.K/d.Stride; step++ {
		o := absint.Obligation{Property: stopsAtEnd, Site: i.Site + uint32(step+moved.K<<2), Subject: first}
		element := absint.Value{Form: first}
		if step > 0 {
			element = s.Peek(r.Symbol(first).A.Plus(step*d.Stride), first)
		}
		if isSet, why := s.IsNonZero(element); isSet {
			r.Holds(o, absint.Warrant{Support: why, Limits: []absint.Value{{Form: first}}})
		} else if warrant := r.Fails(o); warrant != nil && warrant.Support.IsGuarded() &&
			warrant.Limits[0].Form == first && s.Vetting(element) == nil {
			reportScan(r, i.Loop, d, element, warrant, step)
		}
	}
}

func reportScan(r *absint.Run, loop *ir.Loop, d ir.Induction, element absint.Value, warrant *absint.Warrant,
	step int64) {
	f := absint.Finding{
		Rule: "terminator", CWE: []int{125}, At: d.Span, Subject: element, Warrant: warrant, Traits: []string{"scan"},
		Words: scanWords(loop, d, step), IsAssumed: true,
	}
	if step > 0 {
		f.Trigger = schema.TriggerInput
	}
	r.Report(f)
}

// scanned returns the element that the loop tests first, or 0. A variant that tests none gets the original's.
func scanned(r *absint.Run, i *absint.Iteration, cursor absint.Value) (first absint.Form) {
	r.State.EachTested(func(symbol absint.Form) {
		own := r.Symbol(symbol)
		if own.Kind == absint.Loaded && r.Flags(own.A).Has(absint.Varies) &&
			i.Head.Tested(symbol) == (absint.Support{}) &&
			(first == 0 || own.A.Form == r.Symbol(first).A.Form && own.A.K < r.Symbol(first).A.K) {
			first = symbol
		}
	})
	for moved := int64(1); first == 0 && r.Original != nil && moved <= maxSkipped*ctype.WordBytes; moved++ {
		warrant := r.Original.WarrantOf(absint.Obligation{Property: stopsAtEnd, Site: i.Site + uint32(moved<<2)})
		if warrant != nil && isReadBy(r, warrant.Limits[0].Form, cursor) {
			first = warrant.Limits[0].Form
		}
	}
	return first
}

// isReadBy reports whether the address of an element may depend on a cursor.
func isReadBy(r *absint.Run, element absint.Form, cursor absint.Value) bool {
	return r.Mask(r.Symbol(element).A)&r.Mask(cursor) == r.Mask(cursor)
}

// onlyLooksAtElements reports whether every way out of a loop compares something that it reads with a constant.
func onlyLooksAtElements(r *absint.Run, i *absint.Iteration) bool {
	return !slices.ContainsFunc(i.Exits, func(at int32) bool {
		b := &r.Function.Blocks[at]
		if b.Exit != ir.Branch {
			return true
		}
		read := b.X
		if read.Op == ir.Const {
			read = b.Y
		} else if b.Y.Op != ir.Const && b.Y.Op != ir.Var {
			return true
		}
		isCounter := slices.ContainsFunc(i.Assigned, func(d ir.Induction) bool {
			return read.Op == ir.Var && int64(d.Var) == read.Value &&
				(d.Direction != 0 || r.Function.Variables[d.Var].Name == "")
		})
		return isCounter || read.Op != ir.Var &&
			(read.Op != ir.Load || read.X.Op == ir.Advance && read.X.Y.Op != ir.Var && read.X.Y.Op != ir.Const)
	})
}
