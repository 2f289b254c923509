package flow

// Dominator returns the last step before s that lies on every route to it; nil for the entry and for dead code.
func (g *Graph) Dominator(s *Step) *Step {
	if g.dominators == nil {
		g.findDominators()
	}
	return g.dominators[s.ID]
}

// findDominators is the iterative algorithm of Cooper, Harvey and Kennedy.
func (g *Graph) findDominators() {
	order := g.postorder()
	rank := make([]int32, len(g.Steps))
	for i, s := range order {
		rank[s.ID] = int32(i)
	}
	idom := make([]*Step, len(g.Steps))
	idom[g.Entry.ID] = g.Entry
	// A step that was climbed through for one edge lies below their common dominator, so the next edge can
	// stop there. Otherwise an exit with many edges takes quadratic time.
	climbed, turn := make([]int32, len(g.Steps)), int32(0)
	for changed := true; changed; {
		changed = false
		for i := len(order) - 2; i >= 0; i-- {
			var common *Step
			turn++
			for _, edge := range order[i].Prev {
				other := edge.From
				if idom[other.ID] == nil {
					continue
				}
				for common != nil && common != other {
					switch {
					case rank[common.ID] < rank[other.ID]:
						climbed[common.ID], common = turn, idom[common.ID]
					case climbed[other.ID] == turn:
						other = common
					default:
						climbed[other.ID], other = turn, idom[other.ID]
					}
				}
				common = other
			}
			if idom[order[i].ID] != common {
				idom[order[i].ID], changed = common, true
			}
		}
	}
	idom[g.Entry.ID] = nil
	g.dominators = idom
}
