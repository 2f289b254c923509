package generate

import (
	"iter"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
)

// Definitions yields each function of the plan's C files, with its origin as its id, or else the
// [Skip] of a file that gives none.
func (p *Plan) Definitions() iter.Seq2[*dataset.Record, *Skip] {
	return func(yield func(*dataset.Record, *Skip) bool) {
		for _, s := range p.sources {
			var b Batch
			for _, h := range s.hosts(&b) {
				blank := h.blank(s)
				record := &dataset.Record{Func: blank.Fixed}
				record.ID, record.Function = blank.Origin, blank.Function
				record.File, record.Line = blank.File, blank.Line
				if !yield(record, nil) {
					return
				}
			}
			for i := range b.Skipped {
				if !yield(nil, &b.Skipped[i]) {
					return
				}
			}
		}
	}
}
