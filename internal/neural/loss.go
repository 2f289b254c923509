package neural

import "github.com/gomlx/gomlx/core/graph"

// Choose turns scores into probabilities over the choices that a mask allows.
func (g *Graph) Choose(scores *Node, mask *Floats) *Node {
	return graph.Softmax(graph.Add(scores, graph.Reshape(g.In(mask), scores.Shape().Dimensions...)))
}

// NegLog is the negated logarithm of a probability, and stays finite at 0.
func NegLog(probability *Node) *Node {
	return graph.Neg(graph.Log(graph.AddScalar(probability, 1e-15)))
}

// NegLogLikelihoodAt is, for each row, the negative log-likelihood of the choices that are marked with 1, or 0 if none
// is.
func NegLogLikelihoodAt(probabilities, marks *Node) *Node {
	marks = graph.StopGradient(marks)
	return graph.Mul(NegLog(graph.ReduceSum(graph.Mul(probabilities, marks), 1)), graph.ReduceMax(marks, 1))
}

// CrossEntropy is the loss of each logit, given the truth as 0 or 1.
func (g *Graph) CrossEntropy(logits *Node, truth *Floats) *Node {
	logits = graph.Reshape(logits, -1)
	return graph.Sub(graph.Softplus(logits), graph.Mul(logits, g.In(truth)))
}
