package neural

import (
	"cmp"
	"math"
	"slices"
)

// Decoder builds an output by one choice after another.
type Decoder[State any] interface {
	// Weigh returns, for each state, the probability of each next choice.
	Weigh(states []State) ([][]float32, error)
	// Take returns the state after a choice, and whether the output is complete. Every path must come to an end.
	Take(state State, choice int) (next State, done bool)
}

// Path is a state with the logarithm of its probability.
type Path[State any] struct {
	State   State
	LogProb float64
	done    bool
}

// margin is how far behind the best a path is still followed: a factor of about 3,000.
const margin = 8

// Search is beam search, pruned after every choice. It returns at most width complete paths, best first.
func Search[State any](d Decoder[State], start State, width int) ([]Path[State], error) {
	// An option is a path, and a choice that continues it unless it is done.
	type option struct {
		Path[State]
		choice int
	}
	beam := []Path[State]{{State: start}}
	for {
		var live []State
		for _, path := range beam {
			if !path.done {
				live = append(live, path.State)
			}
		}
		if len(live) == 0 {
			return beam, nil
		}
		weights, err := d.Weigh(live)
		if err != nil {
			return nil, err
		}
		var options []option
		for _, path := range beam {
			if path.done {
				options = append(options, option{Path: path})
				continue
			}
			for _, choice := range likeliest(weights[0], width) {
				options = append(options, option{
					Path[State]{
						State: path.State, LogProb: path.LogProb + math.Log(float64(weights[0][choice])),
					}, choice,
				})
			}
			weights = weights[1:]
		}
		slices.SortStableFunc(options, func(a, b option) int { return cmp.Compare(b.LogProb, a.LogProb) })
		beam = nil
		for _, o := range options[:min(width, len(options))] {
			if o.LogProb < options[0].LogProb-margin {
				break
			}
			if !o.done {
				o.State, o.done = d.Take(o.State, o.choice)
			}
			beam = append(beam, o.Path)
		}
	}
}

// likeliest returns the places of the largest probabilities, leaving out what a mask forbade.
func likeliest(probabilities []float32, count int) []int {
	var best []int
	for choice, p := range probabilities {
		if p > 1e-20 && (len(best) < count || p > probabilities[best[count-1]]) {
			at := len(best)
			for at > 0 && probabilities[best[at-1]] < p {
				at--
			}
			best = slices.Insert(best, at, choice)
			best = best[:min(count, len(best))]
		}
	}
	return best
}

// WeighEach serves a decoder that weighs one state at a time.
func WeighEach[State any](states []State, weigh func(State) ([]float32, error)) (weights [][]float32, err error) {
	weights = make([][]float32, len(states))
	for i, state := range states {
		if weights[i], err = weigh(state); err != nil {
			return nil, err
		}
	}
	return weights, nil
}
