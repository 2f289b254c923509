package absint

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
)

// stage is what the run of an original had on entering a block outside any loop. A variant starts from the last one
// before its edit.
type stage struct {
	block int32
	// states holds those that waited for the block, and then nil.
	states [maxStates]*State
	// These are the lengths of the run's lists.
	computed, pairs, truncated, tables int
}

// maxStages bounds the memory that a very long function takes.
const maxStages = 128

func (r *Run) saveStage(at int32) {
	// A few steps, such as those of an error branch, are run as fast as their states are copied.
	const leastSteps = 4
	if r.Original != nil || !r.isHost() || len(r.loops) > 0 || r.steps < leastSteps || len(r.stages) == maxStages ||
		r.Function.Blocks[at].Rejection != (ir.Span{}) {
		return
	}
	own := stage{
		block: at, computed: len(r.computed), pairs: len(r.pairs), truncated: len(r.truncated), tables: len(r.tables),
	}
	for i, s := range r.pending[at] {
		own.states[i] = r.fork(s)
	}
	r.stages = append(r.stages, own)
}

// resume gives a variant the states of its original's last stage on the way to the edit, and reports whether there is
// one. entry has the variables as they start.
func (r *Run) resume(entry *State) bool {
	original, shared := r.Original, r.Function.SharedWith(r.Original.Function)
	var from *stage
	var skipped []int32
	for gate, passed := range shared.Gates {
		if at := slices.IndexFunc(original.stages, func(s stage) bool { return s.block == gate }); at >= 0 {
			from, skipped = &original.stages[at], passed
		}
	}
	if from == nil {
		return false
	}
	for _, saved := range from.states {
		if saved != nil {
			s := r.fork(saved)
			s.vars = append(s.vars[:shared.Variables], entry.vars[shared.Variables:]...)
			r.pending[from.block] = append(r.pending[from.block], s)
		}
	}
	r.recall(from, skipped)
	return true
}

// recall takes over what the original's run had noted on the way to a stage.
func (r *Run) recall(from *stage, skipped []int32) {
	f, original := r.Function, r.Original
	var passed ir.Span
	for _, at := range skipped {
		b := &f.Blocks[at]
		r.guards[b.Guard], passed = original.guards[b.Guard], passed.Join(b.Span)
		for _, i := range f.Instrs(b) {
			passed = passed.Join(i.Span)
		}
	}
	for _, a := range original.computed[:from.computed] {
		if a.End <= passed.End { // any other is on a path that misses the edit, and may have moved
			r.computed = append(r.computed, a)
		}
	}
	r.pairs = append(r.pairs, original.pairs[:from.pairs]...)
	r.tables = append(r.tables, original.tables[:from.tables]...)
	r.truncated = append(r.truncated, original.truncated[:from.truncated]...)
}
