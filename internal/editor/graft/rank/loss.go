package rank

import (
	"math"
	"math/rand/v2"
	"slices"
)

// softmax also returns the log of the sum that it divides by.
func softmax(scores, probabilities []float32) (logTotal float32) {
	top := slices.Max(scores)
	var all float32
	for i, score := range scores {
		probabilities[i] = float32(math.Exp(float64(max(score-top, -30))))
		all += probabilities[i]
	}
	for i := range probabilities {
		probabilities[i] /= all
	}
	return top + float32(math.Log(float64(all)))
}

// balance is how hard the sum of a function's odds is pulled towards 1.
const balance = 0.1

// softmaxGradient replaces scores by the derivative, by each, of the loss for not choosing a correct row. It also
// returns each row's probability in probabilities.
//
// The loss grows too as the odds of a function's edits add up to more or less than 1. That makes scores comparable
// between functions, though each edit is scored alone.
func softmaxGradient(scores, probabilities []float32, correct []int32) {
	pull := 1 + balance*min(max(softmax(scores, probabilities), -2), 2)
	var right float32
	for _, i := range correct {
		right += probabilities[i]
	}
	for i, p := range probabilities {
		scores[i] = p * pull
	}
	for _, i := range correct {
		scores[i] -= probabilities[i] / right
	}
}

// lossOf returns the mean loss of groups whose edits have these scores.
func lossOf(groups []Group, scores []float32) (loss float64) {
	for _, g := range groups {
		probabilities := make([]float32, len(g.Edits))
		softmax(scores[:len(g.Edits)], probabilities)
		var right float32
		for _, i := range g.Correct {
			right += probabilities[i]
		}
		loss, scores = loss-math.Log(float64(right)), scores[len(g.Edits):]
	}
	return loss / float64(max(len(groups), 1))
}

// importance takes a gradient below the floor only by chance. It returns 0, or the factor that makes it stand for those
// not taken.
func importance(gradient, floor float32, random *rand.Rand) float32 {
	switch size := max(gradient, -gradient); {
	case size >= floor:
		return 1
	case random.Float32()*floor < size:
		return floor / size
	}
	return 0
}
