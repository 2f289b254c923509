package absint

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// standIn returns a symbol for what a call takes from a place in the project's facts.
func (r *Run) standIn(c *Call, source facts.Key, flags Flags) Value {
	return r.intern(&Symbol{
		Kind: Fresh, Name: c.Name, Site: c.Site, Hash: uint32(source) ^ uint32(flags), Source: source, Flags: flags,
		Lo: -Infinity, Hi: Infinity,
	})
}

// The roles of the arguments that a call's data comes from, and goes to.
var (
	readRoles    = []model.Role{model.Read, model.String, model.Prefix, model.Resized}
	writtenRoles = []model.Role{model.Written, model.Copied, model.Appended, model.Set, model.Assigned, model.Opened}
)

// linkCall records what the result of a call without a summary, and the buffers that it writes, are made from.
func (r *Run) linkCall(c *Call, result Value) {
	m, made := c.Model, result.Form
	if own := r.Symbol(made); own.Kind != Result && own.Kind != Allocation || own.Name != c.Name {
		made = 0 // it gives back an argument, or a length
	}
	switch {
	case m.Traits.Has(model.Input):
		r.linkOutputs(c, made, r.standIn(c, facts.Origin(facts.Data), IsPointer))
	case c.Callee != 0:
		r.link(made, r.standIn(c, facts.Result(c.Callee), r.Symbol(made).Flags&IsPointer), copyOf)
		for place, v := range c.Values {
			if isWritableData(c, place) {
				r.link(r.Base(v), r.standIn(c, facts.Output(c.Callee, place), IsPointer), filledFrom)
			}
		}
	case m.Guessed && m.Roles == "" && !m.Traits.Has(model.Pure):
		r.linkOutputs(c, made, r.standIn(c, facts.Origin(facts.Foreign), IsPointer))
	}
	isComputed := m.Traits.Has(model.Pure) || m.Result == model.Sum || m.Result == model.Product
	format := m.Place(model.Format)
	for place, v := range c.Values {
		if isComputed || slices.Contains(readRoles, m.Role(place)) || 0 <= format && format <= place {
			r.linkOutputs(c, made, v)
		}
	}
}

func (r *Run) linkOutputs(c *Call, result Form, from Value) {
	if r.Symbol(result).Kind == Allocation {
		r.link(result, from, filledFrom)
	} else {
		r.link(result, from, computedFrom)
	}
	for place, v := range c.Values {
		if role := c.Model.Role(place); slices.Contains(writtenRoles, role) ||
			role == model.Any && isWritableData(c, place) {
			r.link(r.Base(v), from, filledFrom)
		}
	}
}

// isWritableData reports whether a call may put data where an argument points, as opposed to using an object.
func isWritableData(c *Call, place int) bool {
	t := c.Args[place].Type
	if t.Kind != ctype.Pointer || t.ToConst || place < len(c.Params) && c.Params[place].ToConst ||
		place >= facts.MaxParameters {
		return false
	}
	if record := t.Elem.Record(); record != nil {
		return record.IsPlainData()
	}
	return t.Elem.Kind == ctype.Int || t.Elem.Kind == ctype.Array || c.Args[place].Op == ir.Addr ||
		t.Elem.Kind == ctype.Void && place+1 < len(c.Args) && c.Args[place+1].Type.Kind == ctype.Int
}

// holderOf returns the place from which a pointer to a function was taken, or 0.
func (r *Run) holderOf(target Value) (holder facts.Key) {
	r.EachFlow(target, func(flow facts.Flow, from Form) {
		if holder == 0 && !flow.From.IsOrigin() && (flow.How == facts.Copy || r.Symbol(from).Flags.Has(Aggregate)) {
			holder = flow.From
		}
	})
	return holder
}
