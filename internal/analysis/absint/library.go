package absint

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Value returns the argument that has a role.
func (c *Call) Value(role model.Role) (v Value, found bool) {
	if place := c.Model.Place(role); place >= 0 && place < len(c.Values) {
		return c.Values[place], true
	}
	return v, false
}

// size returns the product of the argument in a role and any count.
func (r *Run) size(c *Call, role model.Role) (v Value, found bool) {
	if v, found = c.Value(role); !found && c.Model.Width > 0 {
		return Constant(c.Model.Width), true
	}
	if count, counted := c.Value(model.Count); counted && found {
		v = r.State.operate(ir.Mul, v, count, 0, ctype.MaxSize)
	}
	return r.Scale(v, c.Model.Unit), found
}

func (r *Run) applyModel(c *Call) Value {
	s, m := r.State, c.Model
	size, _ := r.size(c, model.Size)
	copied := r.copiedLength(c)
	// What is read comes first, since a write may change it.
	for place, v := range c.Values {
		r.readArgument(c, place, v, size)
	}
	r.accessConverted(c)
	result := r.result(c, copied)
	released := r.releasedArgument(c)
	for place, v := range c.Values {
		switch role := m.Role(place); role {
		case model.Written, model.Copied, model.Appended:
			r.writeArgument(c, place, size, copied, result)
		case model.Dropped:
			r.handOver(c, place, 0)
			if place == released {
				r.release(c, v, c.Args[place].Span, m.Guessed && m.Frees() && len(c.Values) == 1, true)
			}
		case model.Freed, model.Closed:
			r.release(c, v, c.Args[place].Span, true, role == model.Closed)
		case model.Any, model.Set, model.Opened:
			r.handOver(c, place, r.setter(c, result))
		case model.Retained:
			s.mark(Mark{Kind: Retained, Subject: v, Span: c.Span, Guessed: m.Guessed})
		case model.Divisor:
			r.arithmetic(Arithmetic{
				Place: c.Place, Op: ir.Div, Y: v, Type: ctype.Size, Expr: &ir.Expr{Y: c.Args[place]},
			})
		default:
		}
	}
	if m.Traits.Has(model.Splits) {
		r.handOver(c, 0, 0)
	}
	if !m.Traits.Has(model.Pure) {
		s.Effects++
		if m.Guessed && (c.Definition != 0 || len(c.Values) == 0) && m.Role(len(c.Values)) == model.Any {
			s.clobber(clobber{site: r.site(c.Site), fields: everyField})
		}
	}
	r.applySuccess(c, result)
	return result
}

// setter returns the result of a call that may fail to set its outputs, or 0 for one that always sets them.
func (r *Run) setter(c *Call, result Value) Form {
	if c.Model.Guessed || r.Symbol(result.Form).Flags.Has(Fallible) && c.Model.Result != model.First {
		return result.Form
	}
	return 0
}

func (r *Run) argumentAccess(c *Call, place int, size Value) Access {
	return Access{
		Place: ir.Place{Span: c.Span, Site: c.Site + uint32(place+1)<<20}, Address: c.Values[place], Size: size,
		Element: 1, IsCopy: true, IsGuessed: c.Model.Guessed, Operand: c.Args[place].Span,
		IsSigned: c.Model.Traits.Has(model.Signed),
		// A project's own wrapper may well check for null.
		IsTolerant: c.Model.AllowsNull(place) || c.Model.Guessed && c.Model.Width == 0 || size == Value{},
	}
}

func (r *Run) readArgument(c *Call, place int, v, size Value) {
	switch role := c.Model.Role(place); role {
	case model.Read, model.Sent:
		a := r.argumentAccess(c, place, size)
		a.IsSent = role == model.Sent
		r.access(a)
	case model.String, model.Format, model.ScanFormat, model.Path, model.Appended, model.Prefix, model.Pointer:
		a := r.argumentAccess(c, place, Constant(1))
		a.IsCopy, a.IsString = false, role != model.Pointer && role != model.Prefix
		a.IsHandle, a.IsPrefix = role == model.Pointer, role == model.Prefix
		if r.Symbol(v.Form).Kind != Literal {
			r.access(a)
		}
	case model.Set, model.Opened, model.Locked, model.Unlocked, model.Retained, model.Dropped, model.Closed:
		// A second release is told of as that, and not as a use.
		isGone := r.State.isGone(v)
		if a := r.argumentAccess(c, place, Constant(1)); !a.IsTolerant && v.Form != 0 &&
			(!isGone || role != model.Dropped && role != model.Closed) {
			a.IsCopy, a.IsHandle = false, true
			r.access(a)
		}
	default:
	}
}

// handOver gives a pointer to a function that may change or keep what it points to.
func (r *Run) handOver(c *Call, place int, result Form) {
	s, v := r.State, c.Values[place]
	base, root := s.Base(v), s.Root(v)
	if base == 0 || s.Symbol(root).Kind == Literal {
		return
	}
	if m := s.Mark(Acquired, Value{Form: root}); m != nil && c.Model.Role(place) == model.Any {
		m.Lent = c.Site
	}
	if place < len(c.Params) && c.Params[place].ToConst {
		return
	}
	change := clobber{object: base, site: r.site(c.Site), fields: everyField}
	if _, isSet := s.Stored(v); s.Symbol(root).Kind == Local && !isSet && s.Symbol(root).Flags.Has(Unfilled) &&
		s.clobberOf(base) == nil && !s.hasCellIn(base) && !c.Model.Traits.Has(model.NoFail) {
		change.setter = result
	}
	s.clobber(change)
	s.unmark(Unterminated, Value{Form: base})
}

// releasedArgument guesses which argument a function gives back. It returns -1 if none fits.
func (r *Run) releasedArgument(c *Call) (released int) {
	released = -1
	for place, v := range c.Values {
		if c.Model.Role(place) != model.Dropped || v.Form == 0 {
			continue
		}
		if r.State.Mark(Acquired, v) != nil || r.State.Mark(Retained, v) != nil {
			return place
		}
		if own := r.Symbol(v.Form); own.Flags.Has(IsPointer|Untyped) && own.Kind != Literal && own.Kind != Global {
			released = place
		}
	}
	return released
}

// release frees a value, or gives back a reference to it.
func (r *Run) release(c *Call, v Value, operand ir.Span, frees, isHandle bool) {
	s := r.State
	// What is part of another object can be emptied, but not freed.
	if kind := s.Symbol(v.Form).Kind; kind == Member || kind == Local || kind == Global {
		frees = false
	}
	// While the function holds a reference of its own, kfree_skb and the like only give one back.
	if held := s.Retention(v); held != nil && !held.Guessed {
		frees = false
	}
	mark := Mark{
		Kind: Dropped, Subject: v, Span: c.Span, Guessed: c.Model.Guessed && !c.IsSummarised, IsHandle: isHandle,
	}
	if frees {
		mark.Kind = Freed
	}
	r.use(ir.Place{Span: operand, Site: c.Site}, v, UsedAsArgument)
	if !s.IsZero(v) {
		r.released(&Release{Place: c.Place, Mark: mark, Operand: operand})
		s.mark(mark)
	}
}

// applySuccess applies what a call does only if it succeeds, as realloc frees the old block only if there is a new one.
func (r *Run) applySuccess(c *Call, result Value) {
	s, m := r.State, c.Model
	isTested := r.Function.Guards[c.Guard].Test != 0
	for place := range len(m.Roles) {
		switch role := m.Role(place); role {
		case model.Resized:
			if !m.Traits.Has(model.NoFail) {
				r.forkFailure(c, result)
			}
			r.release(c, c.Values[place], c.Args[place].Span, true, false)
		case model.Adopted:
			r.forkFailure(c, result)
			s.unmark(Acquired, c.Values[place])
			s.mark(Mark{Kind: Dropped, Subject: c.Values[place], Span: c.Span, Guessed: true, IsHandle: true})
		case model.Opened:
			if isTested {
				r.forkFailure(c, result)
			}
			const descriptorSize = 4
			for offset := int64(0); offset < max(m.Width, 1); offset += descriptorSize {
				opened := s.read(c.Values[place].Plus(offset), new(typed(Loaded, c.Args[place].Type.Target())))
				s.mark(Mark{Kind: Acquired, Subject: opened, Span: c.Span})
			}
		case model.Locked:
			switch {
			case m.Result == model.Zero:
			case isTested || !m.Guessed && !m.Traits.Has(model.NoFail):
				r.forkFailure(c, result)
			case !m.Guessed:
				s.assumeZero(result, 0)
			}
			r.lock(c, r.lockOf(c, place), true, m.Guessed)
		case model.Unlocked:
			r.lock(c, r.lockOf(c, place), false, m.Guessed)
		default:
		}
	}
}

// forkFailure splits off the path on which a call fails. It has succeeded on the current one.
func (r *Run) forkFailure(c *Call, result Value) {
	s, m, why := r.State, c.Model, Edge(c.Guard)
	failed := r.fork(s)
	if r.Function.Guards[c.Guard].Test == 0 {
		failed.Unheeded = FailedCall
	}
	switch {
	case m.Result.IsPointer() || m.Result == model.Truth:
		failed.assumeZero(result, why)
		failed.unmark(Acquired, result)
		s.assumeAtLeast(result, 1, why)
	case m.Result == model.Status || m.Guessed:
		failed.assumeNonZero(result, why)
		s.assumeZero(result, why)
	default:
		failed.assumeAtMost(result, -1, why)
		s.assumeAtLeast(result, 0, why)
	}
	r.forks = append(r.forks, failed)
}

// lockOf returns the lock that a call takes or gives back. One that is no argument is known by the function's name.
func (r *Run) lockOf(c *Call, place int) Value {
	if place < len(c.Values) && c.Values[place].Form != 0 {
		return c.Values[place]
	}
	name := lockVerbs.Replace(strings.ToLower(c.Name))
	return r.intern(&Symbol{Kind: Named, Name: name, Hash: syntax.HashText(name)})
}

var lockVerbs = strings.NewReplacer("unlock", "lock", "trylock", "lock")

func (r *Run) lock(c *Call, lock Value, takes, isGuessed bool) {
	s := r.State
	mark := Mark{Kind: Unlocked, Subject: lock, Span: c.Span, Guessed: isGuessed}
	undone := Locked
	if takes {
		mark.Kind, undone = Locked, Unlocked
	}
	r.locking(&Locking{Place: c.Place, Mark: mark})
	if s.unmark(undone, lock) {
		return
	}
	// A call in between may have made the way to the lock unknown, and its field is the same all the same.
	at := slices.IndexFunc(s.Marks, func(m Mark) bool {
		return m.Kind == undone && s.fieldOf(m.Subject) == s.fieldOf(lock)
	})
	if at >= 0 && !takes {
		s.Marks = slices.Delete(s.Marks, at, at+1)
	} else {
		s.mark(mark)
	}
}

// fieldOf returns the hash of the name of the field that a value is the address or the contents of.
func (t *Table) fieldOf(v Value) uint32 {
	own := t.Symbol(t.Base(v))
	if own.Kind == Loaded {
		own = t.Symbol(t.Base(own.A))
	}
	return own.Hash
}
