// Package kinds lists the neural detectors, and opens the model file of any of them.
package kinds

import (
	"errors"
	"fmt"
	"os"

	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/devign"
	"github.com/flawgraft/flawgraft/internal/neural/detector/lines"
	"github.com/flawgraft/flawgraft/internal/neural/detector/reveal"
)

var architectures = []*detector.Architecture{devign.Architecture, reveal.Architecture}

// All lists the kinds of detector.
func All() []string { return append(Names(), lines.Kind) }

// Names lists the kinds that only classify whole functions.
func Names() (names []string) {
	for _, a := range architectures {
		names = append(names, a.Kind)
	}
	return names
}

// Named returns the classifier of a kind, or nil.
func Named(kind string) *detector.Architecture {
	for _, a := range architectures {
		if a.Kind == kind {
			return a
		}
	}
	return nil
}

// ErrNoDetector is returned for a sound model of another kind.
var ErrNoDetector = errors.New("this model is no detector")

// Open returns the detector in a model file.
func Open(path string) (*detector.Model, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	model, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

func decode(data []byte) (*detector.Model, error) {
	file, err := modelfile.Open(data)
	if err != nil {
		return nil, err
	}
	if file.Info.Kind == lines.Kind {
		return lines.Load(file)
	}
	a := Named(file.Info.Kind)
	if a == nil {
		return nil, fmt.Errorf("%w but %s; train one of %v", ErrNoDetector, file.Info.Kind, All())
	}
	return a.Load(file)
}
