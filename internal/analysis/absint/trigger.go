package absint

import (
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// explainByReach asks the project's facts what can take a finding's bad edge, and what can make its subject bad. A
// trigger of input stands only if they show a source outside.
func (r *Run) explainByReach(f *Finding) {
	var edge, fault Reach
	if f.BadEdge.Guard() != 0 {
		of := r
		if f.Warrant != nil {
			of = r.Original
		}
		edge = r.reachOfEdge(of, f.BadEdge)
		f.Traits = r.appendReach(f.Traits, "edge", &edge)
	}
	if !f.Bad.IsEmpty() && f.Subject.Form != 0 {
		subject := f.Subject
		if f.Bad == facts.Everything && r.Flags(subject).Has(IsPointer) { // it is about what the buffer holds
			subject = r.State.read(subject, &Symbol{Hi: 0xff})
		}
		fault = r.reachOf(subject, f.Bad)
		f.Traits = r.appendReach(f.Traits, "fault", &fault)
	}
	best := &edge
	if f.BadEdge.Guard() == 0 ||
		fault.cause() < edge.cause() && f.Warrant != nil && f.Trigger != schema.TriggerFailure {
		best = &fault
	}
	isInput := best.cause() <= facts.Argument
	switch {
	case f.Trigger == schema.TriggerRace:
		return
	case f.Warrant != nil && r.State.Cause == FailedCall:
		f.Trigger = schema.TriggerFailure
	case f.Trigger == schema.TriggerFailure && best.IsDecided && best.Cause == facts.Data:
		f.Trigger = schema.TriggerInput // the call fails on bad data too
	case f.Trigger == schema.TriggerInput && !isInput:
		f.Trigger = schema.TriggerState
	}
	if f.Trigger == schema.TriggerInput {
		f.Cause, f.Trail, f.reach = best.Cause, r.Facts.Trail(&best.Flow, best.Cause), new(*best)
	}
}

// appendReach adds the traits of what reaches one part of a finding.
func (r *Run) appendReach(traits []string, part string, reach *Reach) []string {
	add := func(trait string, holds bool) {
		if holds {
			traits = append(traits, part+":"+trait)
		}
	}
	add("bounded", reach.IsBounded && !reach.cause().IsOutside())
	add("unshown", !reach.IsShown)
	if !reach.IsShown {
		return traits
	}
	source, isUnchecked := r.Symbol(reach.Symbol), reach.Fact.Unchecked&reach.Sides != 0
	add(reach.Cause.String(), true)
	add("via-"+source.Kind.String(), true)
	add("decided", reach.IsDecided)
	add("grows", reach.Fact.Grows&reach.Sides != 0)
	add("both-outside", reach.Outside > 1)
	add("some-checked", reach.Checked > 0)
	add("by-limit", reach.Terms > 1 && reach.Sides == facts.Below)
	add("relation", reach.Terms > 1)
	if reach.Cause.IsOutside() {
		steps := len(r.Facts.Trail(&reach.Flow, reach.Cause))
		add(reach.Cause.String()+"-unchecked", isUnchecked)
		add(reach.Cause.String()+"-direct", reach.Fact.IsDirect && reach.Flow.How != facts.Derived)
		add("way:"+Magnitude(int64(steps)), true)
		add("computed", reach.Flow.How == facts.Derived)
		add("raw", reach.Fact.Raw&reach.Sides != 0)
		add("read-here", reach.Flow.How == facts.Loaded || reach.Flow.From.IsOrigin())
	}
	if source.Kind == Loaded && source.Source != 0 {
		uses := r.Facts.Of(source.Source).Uses
		add("held", true)
		add("others-reject", reach.Sides&facts.Below != 0 && uses[facts.RejectsLow] > 1 ||
			reach.Sides&facts.Above != 0 && uses[facts.RejectsHigh] > 1)
		add("counted", uses[facts.Counts] > 0)
	}
	return traits
}
