// Package lines is a detector that ranks a function's statements by how likely each is to be the place of a flaw,
// and may answer that none is.
//
// It is a relational graph convolutional network (Schlichtkrull et al., 2018) over the CFG, reaching definitions,
// control dependence, source order and shared variables. A statement starts as a bag of hashed features. One
// softmax covers the statements and "none". It reads one function's code alone: no callee, no header, and nothing
// that flawgraft's analysis found. Statements past statement.MaxNodes are not ranked.
package lines

import (
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
)

// Kind is the detector's name.
const Kind = "lines"

// networkVersion must grow whenever stored weights would come to mean something else.
const networkVersion = 1

// parameters is what a model file holds.
type parameters struct {
	Version     int
	Network     Network
	Calibration detector.Calibration
}

func (p *parameters) model(info modelfile.Info) *detector.Model {
	return detector.NewModel(p.Network, p.Calibration, info, p)
}

// Load reads the model in an opened file.
func Load(file *modelfile.File) (*detector.Model, error) {
	p, err := modelfile.Parameters[parameters](file)
	switch {
	case err != nil:
		return nil, err
	case p.Version > networkVersion:
		return nil, neural.NewerVersion(p.Version, networkVersion)
	case p.Network.Check() != nil || len(p.Network.Weights) == 0 || !p.Calibration.Baselines.Tokens.Valid():
		return nil, modelfile.ErrDamaged
	}
	return p.model(file.Info), nil
}
