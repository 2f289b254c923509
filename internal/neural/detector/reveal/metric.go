package reveal

import (
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
)

// The published settings of the last stage.
const (
	maxEpochs, batch, rate = 100, 128, 1e-3
	dropout                = 0.2
	margin                 = 0.5
	tripletShare           = 0.5
	normShare              = 0.001
)

func represent(g *neural.Graph, x *neural.Node) *neural.Node {
	x = g.Drop(dropout, g.Dense("first", x, 256, neural.ReLU))
	x = g.Drop(dropout, g.Dense("second", x, 128, neural.ReLU))
	return g.Drop(dropout, g.Dense("third", x, 256, neural.ReLU))
}

// logit is what a softmax over the two classes comes to.
func logit(g *neural.Graph, representations *neural.Node) *neural.Node {
	both := g.Dense("classes", representations, 2, neural.Linear)
	return graph.Sub(neural.Columns(both, 1, 2), neural.Columns(both, 0, 1))
}

// at numbers the vectors, the normal ones first.
func (c *classes) at(example int) (vector []float32, class int) {
	if example < len(c[0]) {
		return c[0][example], 0
	}
	return c[1][example-len(c[0])], 1
}

// triplets has for each vector its cross-entropy, how far it is from being a margin nearer to one of its
// own class than to one of the other, and the lengths of the three.
func (c *classes) triplets(seed uint64) neural.TrainingSet {
	return neural.TrainingSet{Sizes: make([]neural.Size, len(c[0])+len(c[1])),
		Loss: func(examples []int, shape neural.BatchShape) neural.Program {
			// Each batch draws its own companions, in whatever order batches are made.
			batch := seed
			for _, example := range examples {
				batch = syntax.Mix(batch, uint64(example))
			}
			random, feed := rand.New(rand.NewPCG(batch, 6)), &neural.Feed{}
			vectors, truth := feed.Floats(3*shape.Count, detector.Width), feed.Floats(shape.Count)
			for i, example := range examples {
				anchor, class := c.at(example)
				same, other := c[class], c[1-class]
				for part, vector := range [][]float32{
					anchor, same[random.IntN(len(same))], other[random.IntN(len(other))],
				} {
					copy(vectors.Row(part*shape.Count+i), vector)
				}
				truth.Data[i] = float32(class)
			}
			return neural.Program{Name: "triplets", Feed: feed, Build: func(g *neural.Graph) []*neural.Node {
				all := represent(g, g.In(vectors))
				// ReLU can give all zeros, which have no direction.
				r, norms := g.Cut(all, 0, 3),
					graph.Split(graph.Sqrt(graph.AddScalar(graph.ReduceSum(graph.Square(all), 1), 1e-8)), 0, 3)
				cosine := func(with int) *neural.Node {
					return graph.Div(graph.ReduceSum(graph.Mul(r[0], r[with]), 1), graph.Mul(norms[0], norms[with]))
				}
				return []*neural.Node{
					g.CrossEntropy(logit(g, r[0]), truth),
					graph.MulScalar(graph.Abs(graph.AddScalar(graph.Sub(cosine(2), cosine(1)), margin)), tripletShare),
					graph.MulScalar(graph.Add(norms[0], graph.Add(norms[1], norms[2])), normShare),
				}
			}}
		}}
}

// evened has each vector's cross-entropy, weighted so that the classes count alike, as they do in training.
func (c *classes) evened() neural.TrainingSet {
	total := len(c[0]) + len(c[1])
	return neural.TrainingSet{Sizes: make([]neural.Size, total),
		Loss: func(examples []int, shape neural.BatchShape) neural.Program {
			feed := &neural.Feed{}
			vectors, truth, weights := feed.Floats(shape.Count, detector.Width), feed.Floats(shape.Count),
				feed.Floats(shape.Count)
			for i, example := range examples {
				vector, class := c.at(example)
				copy(vectors.Row(i), vector)
				truth.Data[i], weights.Data[i] = float32(class), float32(total)/float32(2*len(c[class]))
			}
			return neural.Program{Name: "evened", Feed: feed, Build: func(g *neural.Graph) []*neural.Node {
				return []*neural.Node{graph.Mul(g.CrossEntropy(logit(g, represent(g, g.In(vectors))), truth),
					g.In(weights))}
			}}
		}}
}

func classify(device *neural.Device, weights []neural.Weight, vectors [][]float32) (logits []float32, err error) {
	machine, err := neural.LoadMachine(device, weights)
	if err != nil {
		return nil, err
	}
	defer machine.Close()
	const rows = 512
	for chunk := range slices.Chunk(vectors, rows) {
		feed := &neural.Feed{}
		in := feed.Floats(rows, detector.Width)
		for i, vector := range chunk {
			copy(in.Row(i), vector)
		}
		results, err := machine.Run(neural.Program{Name: "classes", Feed: feed,
			Build: func(g *neural.Graph) []*neural.Node {
				return []*neural.Node{logit(g, represent(g, g.In(in)))}
			}})
		if err != nil {
			return nil, err
		}
		logits = append(logits, results[0].Data[:len(chunk)]...)
	}
	return logits, nil
}
