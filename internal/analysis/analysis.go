// Package analysis judges an edit of a C function: the variant is flawed if a safety obligation holds in the original
// and can be violated in the variant.
//
// Both sides are lowered (package ir) and interpreted (package absint), with the checkers of package check stating
// the obligations. A [Project] brings the macros, types and callees. Finding no flaw never shows that an edit is
// harmless.
package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/check"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/cwe"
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
	chunks  []chunk
	idle    idleness
	project *Project
	worker  *absint.Interpreter
	run     *absint.Run
	// The traits are worked out when they are first needed.
	ownTraits   []string
	guardTraits map[ir.GuardID][]string
	tokenTraits map[syntax.Span][]string
}

// Analyse interprets an original. Close the host when done with it.
func Analyse(tokens []syntax.Token, place Place) (*Host, error) {
	h := &Host{place: place, tokens: tokens, project: cmp.Or(place.Project, noProject)}
	h.worker = h.project.workers.Take()
	var err error
	if h.run, err = h.worker.Original(h.site(), tokens); err != nil {
		h.project.workers.Give(h.worker)
		return nil, err
	}
	return h, nil
}

func (h *Host) site() absint.Host {
	session, host := h.worker.Session, absint.Host{Facts: h.project.workers.program.Facts, Checkers: check.All}
	if session.Index == nil {
		host.Scope = session.Scope(0)
		return host
	}
	file, _ := session.Index.File(h.place.File)
	if h.place.FileText != "" {
		session.Keep(file, h.place.FileText)
	}
	host.Scope = session.Scope(file)
	host.ID = host.Scope.View.FunctionAt(h.place.Name, h.place.Offset)
	return host
}

// Close gives back what the host holds.
func (h *Host) Close() {
	h.run.Release()
	h.project.workers.Give(h.worker)
}

// Interest says which warrants count.
type Interest struct {
	// WithOrdinary admits those whose loss ordinary use would show at once.
	WithOrdinary bool
	// without has a bit for each checker whose warrants are left out.
	without uint32
}

// Only leaves out the families of checkers that do not pass a test.
func (i Interest) Only(passes func(family string) bool) Interest {
	for place, checker := range check.All {
		if !passes(checker.Family) {
			i.without |= 1 << place
		}
	}
	return i
}

// Relies reports whether a warrant in the original rests on one of some tokens.
func (h *Host) Relies(span syntax.Span, i Interest) bool {
	return slices.ContainsFunc(h.relied(span), func(all absint.Reliances) bool {
		var how absint.Reliance
		for place := 0; all != 0 && place < len(check.All); place++ {
			if i.without&(1<<place) == 0 {
				how |= all.Of(place) &^ absint.OnlyIfKept
			}
		}
		return how&absint.OnGuard != 0 || how == absint.OnError || i.WithOrdinary && how != 0
	})
}

func (h *Host) relied(span syntax.Span) []absint.Reliances {
	return h.run.Relied[span.First:min(span.End, len(h.tokens))]
}

// Losing narrows an interest to the checkers that can still find a flaw once some tokens are gone.
func (h *Host) Losing(span syntax.Span, i Interest) Interest {
	var all absint.Reliances
	for _, own := range h.relied(span) {
		all |= own
	}
	for place := range check.All {
		if all.Of(place)&absint.OnlyIfKept != 0 {
			i.without |= 1 << place
		}
	}
	return i
}

// ReliesOnAnything is [Host.Relies] for the whole function.
func (h *Host) ReliesOnAnything(i Interest) bool { return h.Relies(syntax.Span{End: len(h.tokens)}, i) }

// IsAlone reports whether the function comes without a project that shows how it is used.
func (h *Host) IsAlone() bool { return !h.project.isSurveyed || h.project.Index.IsTiny() }

// Place says where the function stands.
func (h *Host) Place() Place { return h.place }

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
	return h.JudgeAndExplainIf(variant, func(*Finding) bool { return true })
}

// JudgeAndExplainIf is [Host.Judge], but saves wording and tracing a flaw that is not wanted.
func (h *Host) JudgeAndExplainIf(variant []syntax.Token, isWanted func(*Finding) bool) (*Finding, error) {
	run, err := h.run.Variant(h.sourceOf(variant))
	if err != nil {
		return nil, err
	}
	defer run.Release()
	if len(run.Findings) == 0 {
		return nil, nil
	}
	var best *Finding
	edit, isOrdinary := changeOf(h.tokens, variant, run.Source.Origins), false
	isUnset := slices.ContainsFunc(run.Findings, func(f absint.Finding) bool { return f.Rule == "uninitialised" })
	for i := range run.Findings {
		// No guard bounds a value that was never set, and that is the flaw.
		if family := cwe.FamilyOf(run.Findings[i].CWE[0]); isUnset &&
			(family == cwe.FamilyBounds || family == cwe.FamilyInteger || family == cwe.FamilyNull) {
			continue
		}
		if run.Findings[i].NeedsNewCaller && !h.IsAlone() {
			continue
		}
		f := h.weigh(run, &run.Findings[i], edit)
		isOrdinary = isOrdinary || f.Trigger == schema.TriggerAlways && !f.IsAssumed && !f.IsGuessed
		if best == nil || f.outranks(best) {
			best = f
		}
	}
	// What ordinary use hits would be found first, whatever else is wrong.
	if best != nil && isOrdinary {
		best.Trigger = schema.TriggerAlways
	}
	if best != nil && isWanted(best) {
		best.Explanation = run.Explain(&best.Finding)
		best.entry, best.callees = h.entrySteps(best), h.calleeSteps(best.Via)
	}
	return best, nil
}

func (h *Host) sourceOf(variant []syntax.Token) ir.Source {
	if h.chunks == nil {
		h.chunks = appendChunks(make([]chunk, 0, len(h.tokens)/6+1), h.tokens)
		h.idle = idlenessOf(h.tokens, h.chunks)
	}
	origins := align(h.tokens, h.chunks, variant)
	return ir.Source{Tokens: variant, Origins: origins, IdleGaps: h.idle.gaps(h.tokens, variant, origins)}
}

// weigh estimates a finding's confidence.
func (h *Host) weigh(run *absint.Run, found *absint.Finding, edit change) *Finding {
	f := &Finding{Finding: *found, place: h.place, growth: len(edit.written) - len(edit.lost)}
	f.Traits = h.traitsOf(f, edit, run.Source.Tokens)
	f.Traits = append(f.Traits, companyOf(found, run.Findings)...)
	f.Traits = append(f.Traits, fmt.Sprint("deciders:", min(run.Function.Deciders(f.At), 3)))
	f.estimate()
	return f
}

// RedundantGuards returns the conditions of error branches that can never be taken. byFacts has those of them that
// rest on all the function's callers, or on a constant table.
func (h *Host) RedundantGuards() (all, byFacts []syntax.Span) {
	h.run.DeadEdges(func(g *ir.Guard, isByFacts bool) {
		if all = append(all, syntax.Span{First: int(g.First), End: int(g.End)}); isByFacts {
			byFacts = append(byFacts, all[len(all)-1])
		}
	})
	return all, byFacts
}

// Families lists those of the checkers.
func Families() (families []string) {
	for _, checker := range check.All {
		families = append(families, checker.Family)
	}
	return families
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

// ProjectSize counts the project's functions outside its tests.
func (p Place) ProjectSize() int {
	if p.Project == nil {
		return 0
	}
	return p.Project.Index.Functions()
}
