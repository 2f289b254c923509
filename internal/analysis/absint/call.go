package absint

import (
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func (r *Run) invoke(i *ir.Instr) {
	s := r.State
	r.call = Call{Call: i.Call, Values: r.call.Values[:0]}
	c := &r.call
	for _, argument := range c.Args {
		c.Values = append(c.Values, r.eval(argument))
	}
	if c.Definition != 0 {
		c.Callee = facts.Function(c.Definition)
	}
	if c.Target != nil {
		target := r.eval(c.Target)
		if own := r.Symbol(target.Form); c.Target.Op == ir.Load && c.Target.Type.Kind == ctype.Unknown &&
			c.Target.X.Op != ir.Member && own.Kind == Loaded { // (*f)(x)
			target = own.A
		}
		r.access(Access{Place: ir.Place{Span: c.Target.Span, Site: c.Site}, Address: target, IsCall: true})
		c.Callee = r.holderOf(target)
	}
	summary := r.summaryOf(c.Definition)
	c.IsSummarised = summary != nil
	if !c.Model.Guessed || summary == nil && !syntax.IsUpper(c.Name) && c.Model.Role(0) != model.Plain {
		for place, v := range c.Values {
			r.use(c.Args[place].Place, v, UsedAsArgument)
		}
	}
	r.called(c)
	if r.isDead {
		return
	}
	for at := range s.cells {
		s.cells[at].isSeen = s.cells[at].isSeen || c.Callee != 0
	}
	if summary != nil {
		r.applySummary(i, c, summary)
		return
	}
	r.isUnsure = r.isUnsure || c.MayLeave || c.Model.Guessed && syntax.IsUpper(c.Name) // a macro may assign
	if c.MayLeave {
		r.defineAll(c.Site)
	}
	result := r.applyModel(c)
	if c.Model.Guessed || c.Model.Traits.Has(model.Pure) && c.Model.Result == model.Number {
		r.vet(c)
	}
	s.vars[i.X.Value] = result
	for _, fork := range r.forks {
		fork.vars[i.X.Value] = result
	}
	r.linkCall(c, result)
	r.resulted(c, result)
}

// defineAll takes it that a macro which is not understood may have set any variable.
func (r *Run) defineAll(site uint32) {
	for number, v := range r.State.vars {
		if variable := &r.Function.Variables[number]; r.Symbol(v.Form).Kind == Undefined {
			r.blur(v.Form)
			r.State.vars[number] = r.fresh(variable.Type, site^variable.Hash)
		}
	}
}

// vet marks the arguments of a call that is not understood, and whose answer the function heeds.
func (r *Run) vet(c *Call) {
	if !c.MayLeave && r.Function.Guards[c.Guard].Test == 0 || c.Model.Result != model.Number {
		return
	}
	isCheck := model.IsCheckName(c.Name)
	for place, v := range c.Values {
		if e := c.Args[place]; c.MayLeave && e.Op == ir.Load && r.Symbol(v.Form).Kind == Loaded &&
			e.X.Op != ir.Member { // a macro that is given *p may check p
			v = r.Symbol(v.Form).A
		}
		if own := r.Symbol(v.Form); own.Kind != Named && own.Kind != Literal && own.Kind != Local &&
			(isCheck || c.MayLeave || c.Model.Traits.Has(model.Pure) || !r.Symbol(r.Base(v)).Flags.Has(IsPointer)) {
			r.State.mark(Mark{Kind: Vetted, Subject: v, Guard: c.Guard, Guessed: isCheck, Span: c.Span})
		}
	}
}
