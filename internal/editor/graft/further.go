package graft

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/editor/graft/enumerate"
	"github.com/flawgraft/flawgraft/internal/editor/graft/rank"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// maxSites is the most statements that get further edits, which are many, and each seldom right.
const maxSites = 10

// addFurther adds the further edits at the statements whose own edits scored best. None scores above its statement's
// best, so it adds nothing if that cannot reach floor.
func (s *scorer) addFurther(l *listing, shortlisted []candidate, floor float64) {
	best := map[*node]float64{}
	var sites []*node
	for i := range shortlisted {
		c := &shortlisted[i]
		site := siteOf(&c.Edit)
		if score, seen := best[site]; !seen || c.score > score {
			best[site] = c.score
		}
		if !slices.Contains(sites, site) {
			sites = append(sites, site)
		}
	}
	slices.SortStableFunc(sites, func(a, b *node) int { return cmp.Compare(best[b], best[a]) })
	if best[sites[0]]-margin < floor {
		return
	}
	for _, n := range l.f.Nodes[l.f.Body.ID:] {
		if len(sites) < maxSites && n.Kind.IsStatement() && n.Kind != syntax.Block && !slices.Contains(sites, n) {
			best[n], sites = min(rank.Hopeless, best[sites[0]]), append(sites, n)
		}
	}
	scored := len(l.kept)
	others := s.shortlist(l, l.further(sites[:min(len(sites), maxSites)]))
	added := l.kept[scored:]
	s.scoreAll(added)
	for i := range added {
		added[i].score = min(added[i].score, cmp.Or(best[siteOf(&added[i].Edit)], best[sites[0]])-margin)
	}
	l.addBehind(others, added, floor)
}

// siteOf returns the statement that an edit is at; for a branch or a body, the statement that owns it.
func siteOf(e *edit.Edit) *node {
	site := e.Node.Statement()
	if site.Kind == syntax.Block && site.Parent.Kind != syntax.Root {
		return site.Parent
	}
	return site
}

// margin keeps an edit just behind the one that bounds its score.
const margin = 0.01

func statementsOf(f *syntax.Function) []*node {
	return slices.DeleteFunc(slices.Clone(f.Nodes), func(n *node) bool {
		return !n.Kind.IsStatement() || n.Kind == syntax.Block
	})
}

// further returns the further edits at some statements.
func (l *listing) further(sites []*node) (edits []candidate) {
	enumerate.Further(l.f, sites, func(e *edit.Edit) { edits = append(edits, newCandidate(*e)) })
	return append(edits, repeated(edits, l.hasher)...)
}
