package analysis

import (
	"strconv"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/check"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Site is what the original shows of an edit of some tokens, before any variant is run. Its parts are traits.
type Site struct {
	// Reliances says what the tokens are needed for, and Guard what the guard is that they belong to, if any.
	Reliances, Guard []string
	// Tokens describes them, and Function their function.
	Tokens, Function []string
}

// Site describes some of the original's tokens.
func (h *Host) Site(span syntax.Span, i Interest) Site {
	if h.guardTraits == nil {
		h.guardTraits, h.tokenTraits = map[ir.GuardID][]string{}, map[syntax.Span][]string{}
	}
	if _, isKnown := h.tokenTraits[span]; !isKnown {
		h.tokenTraits[span] = change{lost: h.tokens[span.First:span.End]}.traits()
	}
	site := Site{Function: h.placeTraits(), Tokens: h.tokenTraits[span]}
	var all absint.Reliances
	for _, own := range h.relied(span) {
		all |= own
	}
	for place, checker := range check.All {
		if how := all.Of(place); how != 0 && i.without&(1<<place) == 0 {
			site.Reliances = append(site.Reliances, checker.Family+":"+strconv.Itoa(int(how)))
		}
	}
	if id := h.run.GuardAt(spanOf(span)); id != 0 {
		if h.guardTraits[id] == nil {
			h.guardTraits[id] = h.run.SiteTraits(id)
		}
		site.Guard = h.guardTraits[id]
	}
	return site
}
