package transfer

import (
	"math"

	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
)

// curve is what ever more real fixes teach, from chance at none. Between its points it is linear in their logarithm.
type curve []point

type point struct {
	pairs int
	mrr   float64
	scores
}

// crossing returns the point at or before which the curve first reaches an MRR, and how far it is there from the point
// before. Outside the curve that is its nearer end.
func (c curve) crossing(mrr float64) (next int, part float64) {
	if mrr <= c[0].mrr {
		return 1, 0
	}
	for next = 1; next < len(c); next++ {
		if before := c[next-1].mrr; mrr <= c[next].mrr {
			return next, (mrr - before) / (c[next].mrr - before)
		}
	}
	return len(c) - 1, 1
}

func (c curve) pairsFor(mrr float64) float64 {
	next, part := c.crossing(mrr)
	return math.Expm1((1-part)*math.Log1p(float64(c[next-1].pairs)) + part*math.Log1p(float64(c[next].pairs)))
}

// worth is how many more real fixes than an arm had would teach as much as it learnt. It is nil if all are too few.
// Its interval is that of the arm's difference from the curve, and ends where the curve does.
func (c curve) worth(fixes []fixgroup.ID, arm scores, had int) *stats.Estimate {
	mrr := estimate(fixes, term{1, arm}).Value
	if len(c) < 2 || mrr > c[len(c)-1].mrr {
		return nil
	}
	next, part := c.crossing(mrr)
	gap := estimate(fixes, term{1, arm}, term{part - 1, c[next-1].scores}, term{-part, c[next].scores})
	more := func(by float64) float64 { return c.pairsFor(mrr+by-gap.Value) - float64(had) }
	return &stats.Estimate{Value: more(gap.Value), Low: more(gap.Low), High: more(gap.High)}
}
