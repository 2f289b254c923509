package absint

import (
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
	if r.isStrict {
		r.invokeStrictly(i)
		return
	}
	if c.Target != nil {
		target := r.eval(c.Target)
		if own := r.Symbol(target.Form); c.Target.Op == ir.Load && c.Target.Type.Kind == ctype.Unknown &&
			c.Target.X.Op != ir.Member && own.Kind == Loaded { // (*f)(x)
			target = own.A
		}
		r.access(Access{Place: ir.Place{Span: c.Target.Span, Site: c.Site}, Address: target, IsCall: true})
	}
	if r.probe != nil && c.Definition == r.probe.callee {
		r.probe.visit(r, c)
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
	if summary != nil {
		r.applySummary(i, c, summary)
		return
	}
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

// invokeStrictly takes it that a call may give anything, and that an unknown macro may assign to its arguments.
func (r *Run) invokeStrictly(i *ir.Instr) {
	s := r.State
	if i.Call.Definition == 0 && i.Call.Model.Guessed {
		for _, argument := range i.Call.Args {
			if argument.Op == ir.Var && !r.Function.Variables[argument.Value].InMemory {
				s.vars[argument.Value] = r.fresh(argument.Type, i.Site)
			}
		}
	}
	s.vars[i.X.Value] = r.fresh(i.X.Type, i.Site)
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
