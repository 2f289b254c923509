package absint

import (
	"math"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
)

// Edge is one outcome of a guard: its number, negated if its relation did not hold. 0 stands for what is true anyway.
type Edge int16

// calleeEdge stands for a condition inside a callee.
const calleeEdge Edge = math.MaxInt16

// Guard returns the guard of the function's own that an edge belongs to, or 0.
func (e Edge) Guard() ir.GuardID {
	if e == calleeEdge {
		return 0
	}
	return ir.GuardID(max(e, -e))
}

// Support is the first few edges that a conclusion rests on.
type Support [3]Edge

// With adds an edge.
func (s Support) With(e Edge) Support { return s.packed().with(e).unpacked() }

// Join adds the edges of another support.
func (s Support) Join(other Support) Support { return s.packed().join(other.packed()).unpacked() }

// edges is a [Support] in one word, which unlike an array stays in a register during a derivation.
type edges uint64

const edgeBits = 16

func oneEdge(e Edge) edges { return edges(uint16(e)) }

func (s Support) packed() edges {
	return oneEdge(s[0]) | oneEdge(s[1])<<edgeBits | oneEdge(s[2])<<(2*edgeBits)
}

func (e edges) unpacked() Support {
	return Support{Edge(e), Edge(e >> edgeBits), Edge(e >> (2 * edgeBits))}
}

func (e edges) first() Edge { return Edge(e) }

func (e edges) with(edge Edge) edges {
	for at := 0; at < len(Support{})*edgeBits; at += edgeBits {
		if own := Edge(e >> at); own == 0 || own == edge {
			return e | oneEdge(edge)<<at
		}
	}
	return e
}

func (e edges) join(other edges) edges {
	for ; other != 0; other >>= edgeBits {
		e = e.with(other.first())
	}
	return e
}

// IsGuarded reports whether one of the function's own guards is among the edges.
func (s Support) IsGuarded() bool { return s[0].Guard() != 0 || s[1].Guard() != 0 || s[2].Guard() != 0 }
