package flow

// visits counts how often one search has come to each step. They are reused, so that a search costs what it
// visits, and not the size of the function.
type visits struct {
	counts  []uint8
	touched []int32
}

func (g *Graph) borrowVisits() *visits {
	if last := len(g.spareVisits) - 1; last >= 0 {
		v := g.spareVisits[last]
		g.spareVisits = g.spareVisits[:last]
		return v
	}
	return &visits{counts: make([]uint8, len(g.Steps))}
}

func (g *Graph) returnVisits(v *visits) {
	for _, id := range v.touched {
		v.counts[id] = 0
	}
	v.touched, g.spareVisits = v.touched[:0], append(g.spareVisits, v)
}

func (v *visits) add(s *Step) {
	v.counts[s.ID]++
	v.touched = append(v.touched, s.ID)
}
