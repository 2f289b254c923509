package reveal

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/gonum"

	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

const neighbours = 5

// balance is SMOTE: it adds points to the smaller class, each between one of its vectors and one of the
// nearest to that, until the classes are equally large.
func (c *classes) balance(random *rand.Rand) {
	smaller := 0
	if len(c[1]) < len(c[0]) {
		smaller = 1
	}
	vectors := c[smaller]
	lacking := len(c[1-smaller]) - len(vectors)
	starts := random.Perm(len(vectors))[:min(lacking, len(vectors))]
	nearest := slices.Collect(parallel.Map(slices.Values(starts), 0, nearestIn(vectors)))
	for i := range lacking {
		near := nearest[i%len(starts)]
		from, to, share := vectors[starts[i%len(starts)]], vectors[near[random.IntN(len(near))].place], random.Float32()
		point := make([]float32, len(from))
		for j := range point {
			point[j] = from[j] + share*(to[j]-from[j])
		}
		c[smaller] = append(c[smaller], point)
	}
}

type neighbour struct {
	place int
	// distance is the squared distance, less a part that all the candidates share.
	distance float32
}

// nearestIn returns a function that finds the others nearest to one of the vectors. One alone is its own neighbour.
func nearestIn(vectors [][]float32) func(place int) []neighbour {
	dot := func(a, b []float32) float32 { return gonum.Implementation{}.Sdot(len(a), a, 1, b, 1) }
	squares := make([]float32, len(vectors))
	for i, vector := range vectors {
		squares[i] = dot(vector, vector)
	}
	return func(place int) (near []neighbour) {
		for other, vector := range vectors {
			distance := squares[other] - 2*dot(vectors[place], vector)
			if (other != place || len(vectors) == 1) &&
				(len(near) < neighbours || distance < near[neighbours-1].distance) {
				near = append(near[:min(len(near), neighbours-1)], neighbour{other, distance})
				slices.SortStableFunc(near, func(a, b neighbour) int { return cmp.Compare(a.distance, b.distance) })
			}
		}
		return near
	}
}
