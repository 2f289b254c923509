package analysis

import (
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// ExplainRedundant says why a variant is safe without a guard that all callers make redundant. The operation is the one
// that would be flawed if any caller were possible. The reason is zero if there is none.
func (h *Host) ExplainRedundant(variant []syntax.Token) (reason schema.Reason) {
	site := h.site()
	site.Facts = &facts.Solution{}
	original, err := h.worker.Original(site, h.tokens)
	if err != nil {
		return reason
	}
	defer original.Release()
	run, err := original.Variant(h.sourceOf(variant))
	if err != nil {
		return reason
	}
	defer run.Release()
	for i := range run.Findings {
		f := &run.Findings[i]
		if ensured := run.RuledOut(f, h.run); ensured != "" {
			if own := run.Explain(f).Reason; !own.Doubted {
				return schema.Reason{Operation: own.Operation, Needs: own.Needs, Ensured: ensured}
			}
		}
	}
	return reason
}
