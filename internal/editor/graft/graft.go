// Package graft is flawgraft's own editor.
//
// It proposes whole edits on the syntax tree (general ones, and templates learnt from real fixes), has
// each tidied and judged for harm, and ranks them by how much they look like a real fix undone. The
// ranker is a linear model over hashed words and shapes, whose sums feed boosted trees.
package graft

import (
	"io"
	"math"

	"github.com/flawgraft/flawgraft/internal/boost"
	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/edit"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/modelfile"
	"github.com/flawgraft/flawgraft/internal/weakness"
)

// Kind is the editor's name in model files and on the command line.
const Kind = "graft"

// parameters is what a model file holds.
type parameters struct {
	Templates []storedTemplate
	// Weights has one weight for each slot of cues, in steps of weightStep.
	Weights []byte
	Forest  boost.Forest
	Scale   calibration
}

const weightStep = 1.0 / 64

// calibration turns a ranking score into a probability: the logistic of Score*score + Size*ln(tokens) + Bias.
type calibration struct{ Score, Size, Bias float64 }

func (c calibration) probability(score float64, tokens int) float64 {
	return 1 / (1 + math.Exp(-(c.Score*score + c.Size*math.Log(float64(tokens)) + c.Bias)))
}

// Model is a trained graft editor.
type Model struct {
	info modelfile.Info
	parameters
	index         templateIndex
	templateFixes map[*edit.Template]int
}

func newModel(info modelfile.Info, p parameters) (*Model, error) {
	m := &Model{info: info, parameters: p}
	var err error
	m.index, m.templateFixes, err = compileTemplates(p.Templates)
	return m, err
}

// Load reads the model in an opened file.
func Load(file *modelfile.File) (*Model, error) {
	p, err := modelfile.Parameters[parameters](file)
	if err != nil {
		return nil, err
	}
	if len(p.Weights) != 1<<cueBits || !p.Forest.Valid(columns) {
		return nil, modelfile.ErrDamaged
	}
	return newModel(file.Info, *p)
}

// Write stores the model.
func (m *Model) Write(w io.Writer) error { return modelfile.Write(w, m.info, &m.parameters) }

// Info describes the model.
func (m *Model) Info() *modelfile.Info { return &m.info }

// Propose returns the edits that a request admits, best first.
func (m *Model) Propose(f *csyntax.Function, request editor.Request) []editor.Proposal {
	candidates, s := m.candidates(f, request)
	if len(candidates) == 0 {
		return nil
	}
	proposals := make([]editor.Proposal, len(candidates))
	var cues []cue
	for i := range candidates {
		c := &candidates[i]
		var r row
		s.describe(c, m.templateFixes[c.edit.Template], &r)
		cues = s.appendCues(cues[:0], c, &r)
		var sums [cueGroups]float32
		for _, cue := range cues {
			sums[cue.group()] += float32(int8(m.Weights[cue.slot()])) * weightStep
		}
		score := r.setSums(sums) + m.Forest.Predict(r[:])
		proposals[i] = editor.Proposal{
			Kind: c.edit.Kind.String(), Script: c.script, Finding: c.finding, Score: m.Scale.probability(float64(score), len(f.Tokens)),
		}
	}
	return request.Choose(proposals)
}

// setSums puts the linear stage's sums in a row, and returns their total, which the trees correct.
func (r *row) setSums(sums [cueGroups]float32) float32 {
	var total float32
	for group, sum := range sums {
		r[colCueSums+group] = small(int(sum*8 + 40))
		total += sum
	}
	r[colCueTotal] = small(int(total*5 + 56))
	return total
}

// candidates returns the distinct clean edits that a request admits. Judging is far cheaper than
// tidying and ranking, so it comes first.
func (m *Model) candidates(f *csyntax.Function, request editor.Request) ([]candidate, *survey) {
	judge := weakness.NewJudge(f)
	var all []candidate
	propose(f, m.index, func(e *edit.Edit) {
		if finding := judge.Harm(e); request.Admits(finding) {
			all = append(all, candidate{edit: *e, finding: finding})
		}
	})
	judge.Offers(func(e *edit.Edit, finding *weakness.Finding) {
		if request.Admits(finding) {
			all = append(all, candidate{edit: *e, finding: finding})
		}
	})
	if len(all) == 0 {
		return nil, nil
	}
	hasher, tidier := edit.NewHasher(f.Tokens), edit.NewTidier(f)
	if !request.NeedsHarm() {
		for _, e := range repeated(all, hasher) {
			all = append(all, candidate{edit: e})
		}
	}
	// Of edits that give the same tokens the first stays, unless only a later one has a finding.
	places := map[uint64]int{hasher.Variant(nil): -1}
	kept := all[:0]
	for _, c := range all {
		var clean bool
		if c.script, clean = tidier.Tidy(&c.edit); !clean {
			continue
		}
		c.variant = hasher.Variant(c.script)
		if at, seen := places[c.variant]; !seen {
			places[c.variant], kept = len(kept), append(kept, c)
		} else if at >= 0 && kept[at].finding == nil && (c.finding != nil || len(c.edit.Removed) < len(kept[at].edit.Removed)) {
			kept[at] = c
		}
	}
	return kept, newSurvey(judge.Graph, hasher)
}
