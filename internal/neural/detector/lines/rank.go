package lines

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/statement"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// answer is what the network says of a function.
type answer struct {
	probability float64
	// statements has the probability of each node, given that the function is flawed.
	statements []float64
}

// answer scores functions. One without nodes gets the probability 0.
func (n Network) answer(ctx context.Context, functions []encoded) ([]answer, error) {
	device, err := neural.Fastest()
	if err != nil {
		return nil, err
	}
	sizes := make([]neural.Size, len(functions))
	for i, f := range functions {
		sizes[i].Load = (&example{flawed: f}).load()
	}
	answers := make([]answer, len(functions))
	err = neural.Infer(ctx, device, n.Weights, sizes, func(chosen neural.Batch) (neural.Program, neural.Receiver) {
		b := n.newBatch(chosen.Shape.Count, chosen.Shape.Load)
		for slot, i := range chosen.Examples {
			b.add(slot, functions[i])
		}
		build := func(g *neural.Graph) []*neural.Node {
			out := b.forward(g, 0)
			return []*neural.Node{out.scores, out.total, graph.Sigmoid(out.logit)}
		}
		return neural.Program{Name: "rank", Feed: b.feed, Build: build}, func(results []*neural.Floats) {
			scores, totals, probabilities := results[0].Data, results[1].Data, results[2].Data
			for slot, i := range chosen.Examples {
				for _, score := range scores[:functions[i].nodes()] {
					answers[i].probability = float64(probabilities[slot])
					answers[i].statements = append(answers[i].statements, math.Exp(float64(score-totals[slot])))
				}
				scores = scores[functions[i].nodes():]
			}
		}
	})
	return answers, err
}

// Input is a function that is ready to be ranked.
type Input struct {
	encoded
	lines []statement.LineRange
}

// Read prepares a function's code, whatever it is like.
func Read(code string) Input {
	o := statement.ReadOutline(statement.Tokenize(code))
	return Input{encode(o), o.Lines(code)}
}

// Bags returns the hashed features of each statement.
func (in Input) Bags() [][]uint16 { return in.bags() }

// Ranked orders the lines, given each statement's probability. A line has those of the statements that start on it.
func (in Input) Ranked(statements []float64) (d detector.Detection) {
	byLine := map[int]float64{}
	for node, probability := range statements {
		byLine[in.lines[node].First] += probability
	}
	d.Lines = slices.SortedFunc(maps.Keys(byLine), func(a, b int) int {
		return cmp.Or(cmp.Compare(byLine[b], byLine[a]), a-b)
	})
	for _, line := range d.Lines {
		d.LineProbabilities = append(d.LineProbabilities, byLine[line])
	}
	return d
}

// Rank gives each function its probability and its lines.
func (n Network) Rank(ctx context.Context, inputs []Input) ([]detector.Detection, error) {
	functions := make([]encoded, len(inputs))
	for i, input := range inputs {
		functions[i] = input.encoded
	}
	answers, err := n.answer(ctx, functions)
	if err != nil {
		return nil, err
	}
	detections := make([]detector.Detection, len(inputs))
	for i, a := range answers {
		detections[i] = inputs[i].Ranked(a.statements)
		detections[i].Probability = a.probability
	}
	return detections, nil
}

// Detect reads functions and ranks their lines.
func (n Network) Detect(ctx context.Context, functions []detector.Function) ([]detector.Detection, error) {
	inputs := parallel.Map(slices.Values(functions), 0, func(f detector.Function) Input { return Read(f.Code) })
	return n.Rank(ctx, slices.Collect(inputs))
}

// Probabilities says how likely it is that any statement of each function is flawed.
func (n Network) Probabilities(ctx context.Context, functions []detector.Function) ([]float64, error) {
	detections, err := n.Detect(ctx, functions)
	probabilities := make([]float64, len(detections))
	for i, d := range detections {
		probabilities[i] = d.Probability
	}
	return probabilities, err
}
