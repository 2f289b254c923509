// Package analysis judges an edit of a C function: the variant is flawed if a safety obligation holds in the original
// and can be violated in the variant.
//
// Both sides are lowered (package ir) and interpreted (package absint), with the checkers of package check stating
// the obligations. A [Project] brings the macros, types and callees. Finding no flaw never shows that an edit is
// harmless.
package analysis

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/check"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Place says where a function stands. The zero value is for one that comes without a project.
type Place struct {
	Project *Project
	File    string
	// Name and Offset, which is any byte of the function in File, find its definition.
	Name   string
	Offset int
	// Line is the line of File on which its text starts.
	Line int
	// IsConditional is set if it stands under an #if whose value is unknown.
	IsConditional bool
	// FileText, if set, saves reading File again.
	FileText string
}

// Host is an original function that has been analysed, and whose edits can be judged. It serves one goroutine.
type Host struct {
	place   Place
	tokens  []syntax.Token
	project *Project
	worker  *absint.Interpreter
	run     *absint.Run
	callers map[absint.Edge]absint.Callers
}

// Analyse interprets an original. Close the host when done with it.
func Analyse(tokens []syntax.Token, place Place) (*Host, error) {
	h := &Host{place: place, tokens: tokens, project: cmp.Or(place.Project, noProject)}
	h.worker = h.project.take()
	var err error
	if h.run, err = h.worker.Original(h.site(), tokens); err != nil {
		h.project.give(h.worker)
		return nil, err
	}
	return h, nil
}

func (h *Host) site() absint.Host {
	session := h.worker.Session
	if session.Index == nil {
		return absint.Host{Scope: session.Scope(0)}
	}
	file, _ := session.Index.File(h.place.File)
	if h.place.FileText != "" {
		session.Keep(file, h.place.FileText)
	}
	scope := session.Scope(file)
	return absint.Host{Scope: scope, ID: scope.View.FunctionAt(h.place.Name, h.place.Offset)}
}

// Close gives back what the host holds.
func (h *Host) Close() {
	h.run.Release()
	h.project.give(h.worker)
}

// Relies reports whether a proof in the original rests on one of some tokens. Unless withOrdinary is set, it leaves out
// those whose loss ordinary use would show at once.
func (h *Host) Relies(span syntax.Span, withOrdinary bool) bool {
	return slices.ContainsFunc(h.run.Relied[span.First:min(span.End, len(h.tokens))], func(how absint.Reliance) bool {
		return how&absint.OnGuard != 0 || how == absint.OnError || withOrdinary && how != 0
	})
}

// ReliesOnAnything is [Host.Relies] for the whole function.
func (h *Host) ReliesOnAnything(withOrdinary bool) bool {
	return h.Relies(syntax.Span{End: len(h.tokens)}, withOrdinary)
}

// IsMacro reports whether a name is a macro where the function stands.
func (h *Host) IsMacro(name string) bool {
	return h.run.Scope.Macro(name, syntax.HashText(name)) != nil
}

// MayNotReturn reports whether the project shows that a use of a name can end the function or the program.
func (h *Host) MayNotReturn(name string) bool { return h.run.MayNotReturn(name) }

func spanOf(s syntax.Span) ir.Span { return ir.Span{First: int32(s.First), End: int32(s.End)} }

// Acts reports whether some tokens hold a call or a store that may change what other code sees.
func (h *Host) Acts(span syntax.Span) bool { return h.run.Acts(spanOf(span)) }

// Leaves reports whether some tokens end a branch with a jump, which a macro may hide.
func (h *Host) Leaves(span syntax.Span) bool { return h.run.HasExit(spanOf(span), ir.Check, ir.Leave) }

// IsErrorBranch reports whether some tokens end a branch that gives up.
func (h *Host) IsErrorBranch(span syntax.Span) bool { return h.run.HasExit(spanOf(span), ir.Check) }

// Judge returns the flaw that a variant has and the original has not, or nil if none can be shown.
func (h *Host) Judge(variant []syntax.Token) (*Finding, error) {
	origins := align(h.tokens, variant)
	run, err := h.run.Variant(ir.Source{Tokens: variant, Origins: origins})
	if err != nil {
		return nil, err
	}
	defer run.Release()
	if len(run.Findings) == 0 {
		return nil, nil
	}
	var best *Finding
	edit, isOrdinary := changeOf(h.tokens, origins), false
	for i := range run.Findings {
		f := h.weigh(run, &run.Findings[i], edit)
		if f == nil {
			continue
		}
		isOrdinary = isOrdinary || f.Trigger == schema.TriggerAlways && len(f.Assumes)+len(f.Guesses) == 0
		if best == nil || f.outranks(best) {
			best = f
		}
	}
	if best != nil {
		// What ordinary use hits would be found first, whatever else is wrong.
		if isOrdinary {
			best.Trigger = schema.TriggerAlways
		}
		best.callees = h.calleeSteps(best.Via)
	}
	return best, nil
}

// weigh asks the callers whether a finding's bad case can arise, and estimates its confidence. It returns nil if they
// rule it out.
func (h *Host) weigh(run *absint.Run, found *absint.Finding, edit change) *Finding {
	var callers absint.Callers
	if found.Proof == nil {
		callers = run.AskCallers(found.BadEdge)
	} else if known, isKnown := h.callers[found.BadEdge]; isKnown {
		callers = known
	} else {
		if callers = h.run.AskCallers(found.BadEdge); h.callers == nil {
			h.callers = map[absint.Edge]absint.Callers{}
		}
		h.callers[found.BadEdge] = callers
	}
	if callers == absint.Never {
		return nil
	}
	f := &Finding{Finding: *found, place: h.place}
	f.Traits, f.IsAlone = h.traitsOf(f, edit, run.Source.Tokens), h.isAlone()
	if callers != absint.NotAsked && !f.IsAlone {
		f.Traits = append(f.Traits, "callers:"+callers.String())
	}
	if callers != absint.NotAsked && callers != absint.FromTheInput {
		f.Assumes = append(f.Assumes, "Some caller can bring about the bad case.")
	}
	f.estimate()
	return f
}

// isAlone reports whether the function comes without a project that is large enough to show how it is used.
func (h *Host) isAlone() bool {
	index := h.project.Index
	return index == nil || !index.ShowsUse(h.run.Scope.View.File)
}

// RedundantGuards returns the conditions of error branches that can never be taken.
func (h *Host) RedundantGuards() []syntax.Span {
	dead, _ := h.worker.DeadEdges(h.site(), h.tokens) // past its budget it finds none
	spans := make([]syntax.Span, len(dead))
	for i, guard := range dead {
		spans[i] = syntax.Span{First: int(guard.First), End: int(guard.End)}
	}
	return spans
}

// Rules lists the names that findings can have.
func Rules() (rules []string) {
	for _, checker := range check.All {
		rules = append(rules, checker.Rules...)
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

// IsUnused reports whether nothing that runs leads to a function.
func (p Place) IsUnused() bool {
	if p.Project == nil {
		return false
	}
	index := p.Project.Index
	file, _ := index.File(p.File)
	return index.Definition(index.From(file).FunctionAt(p.Name, p.Offset)).Flags.Has(project.Unused)
}
