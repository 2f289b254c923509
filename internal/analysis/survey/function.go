package survey

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// surveyor gathers the survey of one definition. Its lists have an entry for each path, until it is done.
type surveyor struct {
	facts.Survey
	id      project.ID
	result  *atomic.Pointer[facts.Survey]
	checker absint.Checker
	// accepted lists the stores that an ordinary path keeps, and rejected has the flows of those that an error path
	// does.
	accepted []int32
	rejected []facts.Flow
}

var surveyors = sync.Pool{New: func() any {
	s := &surveyor{}
	s.checker = absint.Checker{
		Call: s.call, Keep: s.keep, Store: s.store, Branch: s.branch, Release: s.release, Access: s.access,
		Arithmetic: s.division,
	}
	return s
}}

func newSurveyor(id project.ID, result *atomic.Pointer[facts.Survey]) *surveyor {
	s := surveyors.Get().(*surveyor)
	s.id, s.result, s.accepted, s.rejected = id, result, s.accepted[:0], s.rejected[:0]
	s.Survey = facts.Survey{
		Flows: s.Flows[:0], Duties: s.Duties[:0], Claims: s.Claims[:0], Hooks: s.Hooks[:0], Uses: s.Uses[:0],
	}
	return s
}

func (s *surveyor) Checker() *absint.Checker { return &s.checker }

func byteOf(r *absint.Run, at ir.Span) int32 { return r.Source.Tokens[at.First].Start }

func (s *surveyor) add(flow facts.Flow, to facts.Key, at int32) {
	// Only a parameter, a field or a relation has a range of its own.
	if flow.How != facts.Bounds || to.HasRange() {
		flow.To, flow.Function, flow.At = to, s.id, at
		s.Flows = append(s.Flows, flow)
	}
}

// into returns a visitor that adds flows to a place. One that starts at a call is placed there.
func (s *surveyor) into(r *absint.Run, to facts.Key, at ir.Span) func(facts.Flow, absint.Form) {
	return func(flow facts.Flow, from absint.Form) {
		place := at
		if flow.From == facts.Origin(facts.Data) {
			if call := r.Function.CallNamed(r.Symbol(from).Name); call != nil {
				place = call.Span
			}
		}
		s.add(flow, to, byteOf(r, place))
	}
}

func (s *surveyor) addConstant(lo, hi int64, to facts.Key, at int32) {
	s.add(facts.Flow{From: facts.Origin(facts.Literal), Limit: facts.Between(lo, hi), Times: 1, How: facts.Exact},
		to, at)
}

// open says that a place may get any value.
func (s *surveyor) open(to facts.Key) { s.add(facts.Flow{Limit: facts.Everything}, to, 0) }

// give adds what a place gets from a value on the current path.
func (s *surveyor) give(r *absint.Run, v absint.Value, to facts.Key, at ir.Span) {
	if v.IsConstant() {
		s.addConstant(v.K, v.K, to, byteOf(r, at))
	} else if target := r.Symbol(v.Form).Source.Function(); target != 0 {
		s.Targets = append(s.Targets, facts.Target{Place: to, Function: target})
		s.addConstant(1, absint.Infinity, to, byteOf(r, at))
	} else {
		r.State.FlowsOf(v, s.into(r, to, at))
	}
}

// optionArgument is the global in which getopt leaves a part of the command line.
var optionArgument = facts.Variable(syntax.HashText("optarg"), 0)

func (s *surveyor) call(r *absint.Run, c *absint.Call) {
	for place, v := range c.Values {
		if field := r.PlaceAt(v); field != 0 && (place >= len(c.Params) || !c.Params[place].ToConst) {
			s.open(field)
		}
	}
	if c.Callee == 0 {
		if strings.HasPrefix(c.Name, "getopt") {
			s.add(facts.Flow{From: facts.Origin(facts.Data), Limit: facts.Everything, Times: 1, How: facts.Shared},
				optionArgument, byteOf(r, c.Span))
		}
		return
	}
	arguments := c.Values[:min(len(c.Values), facts.MaxParameters)]
	if c.Target == nil && len(c.Params) > 0 {
		arguments = arguments[:min(len(arguments), len(c.Params))]
	}
	for place, v := range arguments {
		s.give(r, v, facts.Parameter(c.Callee, place), c.Span)
	}
	if c.Callee.Function() == 0 {
		s.Hooks = append(s.Hooks, c.Callee)
	} else {
		s.Duties = append(s.Duties, c.Callee)
		s.relateArguments(r, c, arguments)
	}
}

// store opens a field whose address is kept, since any code may then write to it.
func (s *surveyor) store(r *absint.Run, e *absint.Store) {
	if field := r.PlaceAt(e.Value); field != 0 && e.Address.Form != 0 {
		s.open(field)
	}
}

func (s *surveyor) keep(r *absint.Run, e *absint.Store) {
	place, first := r.PlaceAt(e.Address), len(s.Flows)
	s.give(r, e.Value, place, e.Span)
	if at := byteOf(r, e.Span); r.State.Cause != absint.Ordinary && !e.Value.IsConstant() {
		for _, flow := range s.Flows[first:] {
			flow.At = at
			s.rejected = append(s.rejected, flow)
		}
		s.Flows = s.Flows[:first]
		return
	} else if !slices.Contains(s.accepted, at) {
		s.accepted = append(s.accepted, at)
	}
	if !place.IsField() || e.Value.IsConstant() {
		return
	}
	if r.Symbol(r.Base(e.Value)).Flags.Has(absint.IsPointer) {
		s.relateFields(r, e, place)
	} else if slices.ContainsFunc(r.Terms(e.Value.Form), func(t absint.Term) bool {
		return t.Times == 1 && r.Symbol(t.Symbol).Source == place
	}) {
		s.use(place, facts.Counts)
	}
}

func (s *surveyor) Export(r *absint.Run, key facts.Key, v absint.Value) {
	r.EachFlow(v, ownFlows(r, s.into(r, key, ir.Span{})))
}

// ownFlows leaves out the flows from a function's arguments, which its summary follows for each call by itself.
func ownFlows(r *absint.Run, visit func(facts.Flow, absint.Form)) func(facts.Flow, absint.Form) {
	return func(flow facts.Flow, from absint.Form) {
		if r.Symbol(from).Kind != absint.Param {
			visit(flow, from)
		}
	}
}

func (s *surveyor) Finish(in *absint.Interpreter, r *absint.Run, tokens []syntax.Token) {
	result, d := s.result, in.Session.Index.Definition(s.id)
	s.result = nil // the pool must not keep the census
	s.skim(in.Session.Scope(d.File), r, tokens)
	if r != nil {
		s.enter(r, d)
		s.leave(r, d)
		s.initialise(r.Function.Initials, tokens)
		r.EachFilled(func(buffer absint.Form) { s.fill(r, buffer) })
	}
	result.CompareAndSwap(nil, s.done())
}

// enter adds what another program passes to a function: data in its buffers and their lengths, and other arguments.
//
//	API int png_parse(const unsigned char *data, size_t size, int flags);
func (s *surveyor) enter(r *absint.Run, d *project.Definition) {
	if !d.Flags.Has(project.Public | project.Entry) {
		return
	}
	followsData := false
	for place, v := range r.Function.Variables[:min(r.Function.Params, facts.MaxParameters)] {
		to, at, cause := facts.Parameter(facts.Function(s.id), place), byteOf(r, v.Span), facts.Argument
		if followsData && v.Type.Kind == ctype.Int {
			cause = facts.Data
		}
		s.add(facts.Flow{From: facts.Origin(cause), Limit: facts.Everything, Times: 1, How: facts.Copy}, to, at)
		if followsData = isData(v.Type); followsData {
			s.add(facts.Flow{From: facts.Origin(facts.Data), Limit: facts.Everything, Times: 1, How: facts.Shared},
				to, at)
		}
	}
}

func isData(t *ctype.Type) bool {
	return t.Kind == ctype.Pointer && (t.Elem.IsByte() || t.Elem.Kind == ctype.Void && t.ToConst || isData(t.Elem))
}

// leave adds a function's results, for the callers that have no summary of it.
func (s *surveyor) leave(r *absint.Run, d *project.Definition) {
	index := r.Session.Index
	if !d.Flags.Has(project.Indirect) && !r.HasLostExits &&
		!slices.ContainsFunc(index.Callers(s.id), func(caller project.ID) bool {
			return !index.Precedes(s.id, caller)
		}) {
		return
	}
	for _, exit := range r.Exits {
		if r.State = exit.State; exit.HasValue {
			s.give(r, exit.Value, facts.Result(facts.Function(s.id)), exit.Span)
		}
	}
}

// fill adds what a function has written to a buffer that outlives it.
func (s *surveyor) fill(r *absint.Run, buffer absint.Form) {
	switch own := r.Symbol(buffer); {
	case own.Source == 0:
	case own.Kind == absint.Param:
		r.EachFill(buffer, ownFlows(r, s.into(r, facts.Output(facts.Function(s.id), int(own.Index)), ir.Span{})))
	case r.PlaceAt(absint.Value{Form: buffer}) != 0: // as in read(fd, &s->length, 4)
		add := s.into(r, own.Source, ir.Span{})
		r.EachFill(buffer, func(flow facts.Flow, from absint.Form) {
			if flow.How == facts.Shared {
				flow.How = facts.Loaded
			} else {
				flow.How = facts.Derived
			}
			add(flow, from)
		})
	case own.Kind == absint.Loaded || own.Kind == absint.Member || own.Kind == absint.Global:
		r.EachFill(buffer, s.into(r, own.Source, ir.Span{}))
	}
}

// done returns the survey without its repeats, and gives the surveyor back.
func (s *surveyor) done() *facts.Survey {
	defer surveyors.Put(s)
	// A value that a function stores, tests and rejects is taken to go no further.
	for _, flow := range s.rejected {
		if !slices.Contains(s.accepted, flow.At) {
			s.Flows = append(s.Flows, flow)
		}
	}
	claims := s.keptClaims()
	slices.Sort(s.Hooks)
	return &facts.Survey{
		Flows: slices.Clone(merged(s.Flows)), Claims: claims, Duties: slices.Clone(slices.Compact(s.Duties)),
		Hooks: slices.Clone(slices.Compact(s.Hooks)), Uses: slices.Clone(s.Uses), Targets: slices.Compact(s.Targets),
		Demands: s.Demands, Unmet: s.Unmet,
	}
}

// merged joins the flows that differ only by their path.
func merged(flows []facts.Flow) []facts.Flow {
	// Flows are large and most are repeats, so those go before the rest is sorted.
	var recent [1 << 8]int32
	kept := flows[:0]
	for i := range flows {
		f := &flows[i]
		slot := &recent[syntax.Mix(syntax.Mix(uint64(f.To), uint64(f.How)), uint64(f.From))>>56]
		if *slot == 0 || !absorb(&kept[*slot-1], f) {
			kept = append(kept, *f)
			*slot = int32(len(kept))
		}
	}
	slices.SortFunc(kept, func(a, b facts.Flow) int { return order(&a, &b) })
	flows, kept = kept, kept[:0]
	for i := range flows {
		if last := len(kept) - 1; last < 0 || !absorb(&kept[last], &flows[i]) {
			kept = append(kept, flows[i])
		}
	}
	return kept
}

func order(a, b *facts.Flow) int {
	if a.To != b.To {
		return cmp.Compare(a.To, b.To)
	} else if a.From != b.From {
		return cmp.Compare(a.From, b.From)
	}
	return cmp.Or(int(a.How)-int(b.How), int(a.Times)-int(b.Times), int(a.Offset)-int(b.Offset))
}

// absorb joins a flow into another that differs only by its path, and reports whether it is one.
func absorb(into, f *facts.Flow) bool {
	if order(into, f) != 0 {
		return false
	}
	into.Limit, into.Checked, into.At = into.Limit.Hull(f.Limit), into.Checked&f.Checked, min(into.At, f.At)
	return true
}
