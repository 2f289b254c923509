// Package detector holds what the detectors share: their input, their first stage and their model file.
//
// Devign and ReVeal both start with word2vec and a gated graph network, 200 wide with 6 steps. They follow the code
// that Nong et al. (ESEC/FSE 2022) ran, except:
//   - Nodes are our parser's, in source order, and token vectors are centred and scaled.
//   - Devign does not average over padding, so a score does not depend on its batch.
//   - Gradients are clipped to a norm of 5, and Adam's second decay is 0.99.
//   - ReVeal's last stage learns from about 32,768 vectors at most, and stops by a class-balanced loss.
package detector

import (
	"context"
	"math"

	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/detector/statement"
)

// Detector says how likely functions are to be vulnerable. It is safe for concurrent use.
type Detector interface {
	// Probabilities has a value for each function, which does not depend on the others.
	Probabilities(ctx context.Context, functions []Function) ([]float64, error)
}

// Locator is a detector that also ranks the lines of functions that have their Code.
type Locator interface {
	Detect(ctx context.Context, functions []Function) ([]Detection, error)
}

// Detection is what a detector says of one function.
type Detection struct {
	Probability float64
	// Lines count from 1 and come best first. LineProbabilities are theirs, given that the function is flawed.
	Lines             []int
	LineProbabilities []float64
}

// Tokens is the bag-of-tokens baseline as a detector.
type Tokens struct{ detection.Tokens }

// FitTokens trains the bag-of-tokens baseline.
func FitTokens(functions []Function, seed uint64) Tokens {
	return Tokens{detection.FitTokens(Examples(functions), seed)}
}

// Probabilities never fails.
func (t Tokens) Probabilities(_ context.Context, functions []Function) ([]float64, error) {
	return t.Scores(Examples(functions)), nil
}

// Stages are the weights of the networks that a detector trains one after the other.
type Stages [][]neural.Weight

// Architecture is one kind of neural detector. It is never given a function without nodes.
type Architecture struct {
	Kind string
	// Stages is how many networks it has.
	Stages int
	Fit    func(ctx context.Context, task Task) (Stages, []neural.Result, error)
	Logits func(ctx context.Context, encoder *Encoder, stages Stages, functions []Function) ([]float32, error)
}

// Task is what an architecture learns from, and how.
type Task struct {
	*Encoder
	Train, Valid []Function
	// Schedule is that of the graph network. With MaxUpdates it is followed to its end, whatever the validation loss.
	Schedule neural.Schedule
}

// Network is a trained architecture.
type Network struct {
	architecture *Architecture
	encoder      *Encoder
	stages       Stages
}

// Learn trains the architecture on the functions that have a graph.
func (a *Architecture) Learn(ctx context.Context, task Task) (*Network, []neural.Result, error) {
	task.Train, task.Valid = readable(task.Train), readable(task.Valid)
	stages, results, err := a.Fit(ctx, task)
	return &Network{a, task.Encoder, stages}, results, err
}

func readable(functions []Function) (kept []Function) {
	for _, f := range functions {
		if f.Reading != statement.Unread {
			kept = append(kept, f)
		}
	}
	return kept
}

// Probabilities gives 0 to a function that could not be read.
func (n *Network) Probabilities(ctx context.Context, functions []Function) ([]float64, error) {
	logits, err := n.architecture.Logits(ctx, n.encoder, n.stages, readable(functions))
	if err != nil {
		return nil, err
	}
	probabilities := make([]float64, len(functions))
	for i, f := range functions {
		if f.Reading != statement.Unread {
			probabilities[i], logits = 1/(1+math.Exp(-float64(logits[0]))), logits[1:]
		}
	}
	return probabilities, nil
}
