// Package graft is flawgraft's own editor.
//
// It proposes whole edits on the syntax tree (general ones, and templates and patterns learnt from real
// fixes), has each tidied, and ranks them by how much they look like a real fix undone.
// The ranker averages two models over the same hashed cues and columns: a linear one whose sums feed
// boosted trees, and a small network.
package graft

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/ml/boost"
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// Kind is the editor's name in model files and on the command line.
const Kind = "graft"

// edition numbers the set of features that a model was trained with. Release 0.1.0 wrote the first.
const edition = 1

// parameters is what a model file holds.
type parameters struct {
	Edition   int
	Templates []storedTemplate
	Patterns  []storedPattern
	// Operators names the mutation operators that the ranker was trained with.
	Operators []string
	// Weights has one weight for each slot of cues, in steps of weightStep.
	Weights []byte
	Vectors packedNetwork
	Forest  boost.Forest
	Scale   calibration
	// Together has a weight for each trait of a combination of edits.
	Together []float64
}

const weightStep = 1.0 / 64

// Model is a trained graft editor.
type Model struct {
	info modelfile.Info
	parameters
	index        *templateIndex
	templates    map[*edit.Template]templateFacts
	forest       *boost.Flat
	surePatterns []*pattern
	// otherPatterns are needed only when no evidence is asked for.
	otherPatterns func() []*pattern
}

func newModel(info modelfile.Info, p parameters) (*Model, error) {
	m := &Model{info: info, parameters: p, forest: p.Forest.Flat(), surePatterns: compilePatterns(p.Patterns, true)}
	m.otherPatterns = sync.OnceValue(func() []*pattern { return compilePatterns(p.Patterns, false) })
	var err error
	m.index, m.templates, err = compileTemplates(p.Templates)
	return m, err
}

// Load reads the model in an opened file.
func Load(file *modelfile.File) (*Model, error) {
	p, err := modelfile.Parameters[parameters](file)
	if err != nil {
		return nil, err
	}
	if p.Edition > edition {
		return nil, errors.New("the model was trained by a later flawgraft; upgrade flawgraft")
	}
	if p.Edition < 1 || len(p.Weights) != 1<<cueBits || !p.Forest.Valid(columns) ||
		len(p.Vectors) != networkSlots*packedSize || len(p.Together) != combinationTraits ||
		slices.ContainsFunc(p.Patterns, func(s storedPattern) bool { return s.Fixes <= 0 }) {
		return nil, modelfile.ErrDamaged
	}
	return newModel(file.Info, *p)
}

// Write stores the model.
func (m *Model) Write(w io.Writer) error { return modelfile.Write(w, m.info, &m.parameters) }

// Info describes the model.
func (m *Model) Info() *modelfile.Info { return &m.info }

// Propose returns the edits that a request admits, best first.
func (m *Model) Propose(f *syntax.Function, request editor.Request) []editor.Proposal {
	l, d := m.ranked(f, request)
	if l == nil {
		return nil
	}
	if !isFiltered(request) {
		// What is added here never scores above the edits that it comes from, but for the few best combinations. So
		// all that comes from edits below the limit can be left out.
		floor, total := scoreAtRank(l.kept, request.Limit), logTotalOdds(l.kept)
		combinations := d.combinations(l.kept, fewRanks, math.Inf(-1), total)
		d.addFurther(l, floor)
		few := len(combinations)
		combinations = append(combinations, d.combinations(l.kept, manyRanks, floor, total)...)
		for i := range combinations {
			combinations[i].weigh(m.Together, i >= few)
		}
		l.addCombinations(combinations, floor)
	}
	proposals := make([]editor.Proposal, len(l.kept))
	for i := range l.kept {
		c := &l.kept[i]
		proposals[i] = editor.Proposal{
			Kind: c.kind.String(), Script: c.script, Edit: &c.edit, Finding: c.finding,
			Score: m.Scale.probability(c.score, len(f.Tokens)),
		}
	}
	proposals = request.Choose(proposals)
	if !isFiltered(request) && request.Limit > 0 {
		addFindings(f, proposals)
	}
	return proposals
}

// ranked lists and scores the general edits and the patterns that a request admits. It returns nil if there are none.
func (m *Model) ranked(f *syntax.Function, request editor.Request) (*listing, *describer) {
	l := m.candidates(f, request)
	if l == nil || len(l.kept) == 0 {
		return nil, nil
	}
	d := m.newDescriber(l, fromDataset)
	d.scoreAll(l.kept)
	return l, d
}

// scoreAtRank returns the score of the edit at a rank, from 1, or the lowest possible if there is no such rank.
func scoreAtRank(scored []candidate, rank int) float64 {
	if rank < 1 || rank > len(scored) {
		return math.Inf(-1)
	}
	scores := make([]float64, len(scored))
	for i := range scored {
		scores[i] = scored[i].score
	}
	slices.Sort(scores)
	return scores[len(scores)-rank]
}

// addFurther adds the further edits at the statements whose own edits scored best, and at least floor.
func (d *describer) addFurther(l *listing, floor float64) {
	best := slices.Repeat([]float64{4 * hopeless}, len(d.Nodes))
	for i := range l.kept {
		at := &best[l.kept[i].edit.Node.Statement().ID]
		*at = max(*at, l.kept[i].score)
	}
	sites := slices.DeleteFunc(statementsOf(l.f), func(n *node) bool { return best[n.ID] < floor })
	slices.SortStableFunc(sites, func(a, b *node) int { return cmp.Compare(best[b.ID], best[a.ID]) })
	scored := len(l.kept)
	l.add(l.further(sites[:min(len(sites), maxSites)]))
	d.scoreAll(l.kept[scored:])
	for i := range l.kept[scored:] {
		c := &l.kept[scored+i]
		site := c.edit.Node.Statement()
		if site.Kind == syntax.Block {
			site = site.Parent
		}
		c.score = min(c.score, best[site.ID]-step)
	}
}

// step keeps an edit just behind the one that bounds its score.
const step = 0.01

func statementsOf(f *syntax.Function) []*node {
	return slices.DeleteFunc(slices.Clone(f.Nodes), func(n *node) bool {
		return !n.Kind.IsStatement() || n.Kind == syntax.Block
	})
}
