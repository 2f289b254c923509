package absint

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
)

// MayNotReturn reports whether a call of a function, or a use of a macro, is known not to come back at times.
func (r *Run) MayNotReturn(name string) bool {
	definition, leaves := r.Scope.Callee(name)
	callee := r.summaryOf(definition)
	return leaves || callee != nil && len(callee.cases) == 0
}

// Acts reports whether some tokens hold a call or a store that may change what other code sees.
func (r *Run) Acts(span ir.Span) bool {
	return r.Function.HasInstr(span, func(i *ir.Instr) bool {
		if i.Op != ir.Invoke {
			return i.Op == ir.Assign && i.X.Op == ir.Load
		}
		if callee := r.summaryOf(i.Call.Definition); callee != nil {
			return slices.ContainsFunc(callee.cases, func(out outcome) bool {
				return len(out.cells)+len(out.clobbers)+len(out.marks) > 0 || out.acts
			})
		}
		m := i.Call.Model
		return !m.Traits.Has(model.Pure) && (!m.Guessed || i.Call.Definition != 0 || !model.IsCheckName(m.Name))
	})
}

// HasExit reports whether a branch of one of some roles ends in some tokens.
func (r *Run) HasExit(span ir.Span, roles ...ir.Role) bool {
	return slices.ContainsFunc(r.Function.Guards, func(g ir.Guard) bool {
		return g.Exit.End > span.First && g.Exit.First < span.End && slices.Contains(roles, g.Role)
	})
}
