package transfer

import (
	"context"
	"math"
	"time"

	"github.com/flawgraft/flawgraft/internal/ml/shallow"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/lines"
)

// Shallow names the learner of package shallow. It reads the line detector's features, but not its graph.
const Shallow = "shallow"

// Learners lists what can be trained.
var Learners = []string{Shallow, lines.Kind}

// learner is a model at some point of its training.
type learner interface {
	// learn returns the model that has also learnt a lesson, and leaves this one as it is.
	learn(ctx context.Context, l lesson) (learner, neural.Result, error)
	Rank(ctx context.Context, inputs []lines.Input) ([]detector.Detection, error)
}

// lesson is one stage of an arm.
type lesson struct {
	entries []lines.Entry
	// stage is the line detector's schedule. The shallow ranker has one for all stages.
	stage Stage
	seed  uint64
}

func (d Design) untrained(name string, seed uint64) learner {
	if name == Shallow {
		return shallowLearner{shallow.New(seed)}
	}
	return linesLearner{lines.Network{Settings: d.Network}}
}

type linesLearner struct{ lines.Network }

func (n linesLearner) learn(ctx context.Context, l lesson) (learner, neural.Result, error) {
	recipe := l.stage.recipe(n.Settings, len(l.entries))
	recipe.Seed, recipe.Init = l.seed, n.Weights
	network, result, err := recipe.Fit(ctx, l.entries, nil)
	return linesLearner{network}, result, err
}

// onShare lengthens a stage that gets only a share of the real fixes, by a factor of at most 4.
func (s Stage) onShare(share float64) Stage {
	s.Epochs = int(math.Round(float64(s.Epochs) * min(math.Pow(share, -0.3), 4)))
	return s
}

type shallowLearner struct{ shallow.Ranker }

func (r shallowLearner) learn(ctx context.Context, l lesson) (learner, neural.Result, error) {
	began := time.Now()
	ranker, err := r.Fit(ctx, len(l.entries), func(i int) (e shallow.Example, err error) {
		e.Function, e.Target, err = l.entries[i].Bags()
		return e, err
	}, l.seed)
	return shallowLearner{ranker},
		neural.Result{Epochs: float64(shallow.Epochs(len(l.entries))), Seconds: time.Since(began).Seconds()}, err
}

func (r shallowLearner) Rank(ctx context.Context, inputs []lines.Input) ([]detector.Detection, error) {
	detections := make([]detector.Detection, len(inputs))
	for i, input := range inputs {
		detections[i] = input.Ranked(r.Probabilities(input.Bags()))
	}
	return detections, ctx.Err()
}
