// Package graft is flawgraft's own editor: generate and rank.
//
// It lists whole edits on the syntax tree (general ones, mutation operators, and templates and patterns mined from
// fixes), tidies them, and ranks them by how much they look like a real fix undone. It sees one function at a time,
// writes almost no new code, and does not know whether an edit is harmful.
//
// The stages have a package each: enumerate and pattern list edits, feature describes them, and rank scores them.
//
// In training, an edit that undoes a fix is the answer. One that undoes a part of it counts for less, as does a pair
// with a weak signal. Where patterns undo most fixes, as in Juliet, they are ranked without regard to names or
// position.
package graft

import (
	"errors"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/editor/graft/feature"
	"github.com/flawgraft/flawgraft/internal/editor/graft/pattern"
	"github.com/flawgraft/flawgraft/internal/editor/graft/rank"
	"github.com/flawgraft/flawgraft/internal/ml/boost"
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
)

// Kind is the editor's name in model files and on the command line.
const Kind = "graft"

// An edition numbers the set of features that a model was trained with.
const (
	firstEdition    = 1 // as release 0.1.0 wrote it
	dataFlowEdition = 2
	edition         = dataFlowEdition
)

// parameters is what a model file holds.
type parameters struct {
	Edition   int
	Templates []pattern.StoredTemplate
	Patterns  []pattern.Stored
	// Operators names the mutation operators that the ranker was trained with.
	Operators []string
	// Screen, Weights, Vectors and Forest are the ranker's parameters. The first edition has no Screen.
	Screen, Weights []byte
	Vectors         rank.PackedNetwork
	Forest          boost.Forest
	Scale           calibration
	// Together has a weight for each feature of a combination of edits.
	Together []float64
}

// Model is a trained graft editor.
type Model struct {
	info modelfile.Info
	parameters
	templates     *pattern.Templates
	ranker        *rank.Ranker
	stockPatterns []*pattern.Pattern
	// otherPatterns are needed only without a filter.
	otherPatterns func() []*pattern.Pattern
}

// newModel returns a model that can list edits, but not yet rank them.
func newModel(info modelfile.Info, p parameters) (*Model, error) {
	m := &Model{info: info, parameters: p, stockPatterns: pattern.Compile(p.Patterns, true)}
	m.otherPatterns = sync.OnceValue(func() []*pattern.Pattern { return pattern.Compile(p.Patterns, false) })
	var err error
	m.templates, err = pattern.CompileTemplates(p.Templates)
	return m, err
}

func (m *Model) setRanker(p rank.Parameters) {
	m.Screen, m.Weights, m.Vectors, m.Forest = p.Screen, p.Linear, p.Network, p.Forest
	m.ranker = rank.New(p, len(m.stockPatterns) > 0)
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
	ranker := rank.Parameters{Screen: p.Screen, Linear: p.Weights, Network: p.Vectors, Forest: p.Forest}
	if p.Edition == firstEdition {
		ranker.Network = ranker.Network.Widened()
	}
	if p.Edition < firstEdition || !ranker.Valid() || len(p.Together) != combinationFeatures ||
		slices.ContainsFunc(p.Patterns, func(s pattern.Stored) bool { return s.Fixes <= 0 }) {
		return nil, modelfile.ErrDamaged
	}
	m, err := newModel(file.Info, *p)
	if err != nil {
		return nil, err
	}
	m.ranker = rank.New(ranker, len(m.stockPatterns) > 0)
	return m, nil
}

// Write stores the model.
func (m *Model) Write(w io.Writer) error { return modelfile.Write(w, m.info, &m.parameters) }

// Info describes the model.
func (m *Model) Info() *modelfile.Info { return &m.info }

// Propose returns the edits that a request admits, best first.
func (m *Model) Propose(f *syntax.Function, request editor.Request) []editor.Proposal {
	once := focused{Model: m}
	defer once.Release()
	return once.Propose(f, request)
}

// focused keeps what the requests about one function share.
type focused struct {
	*Model
	// last is the listing of the last request that had any edits, and scorer serves its function.
	last   *listing
	scorer *scorer
}

// Focus is for [editor.Focus].
func (m *Model) Focus() editor.Focused { return &focused{Model: m} }

func (m *focused) Release() {
	if m.last != nil {
		m.scorer.features.Release()
	}
	m.last, m.scorer = nil, nil
}

// start returns an empty listing of a function, and its scorer.
func (m *focused) start(f *syntax.Function) (*listing, *scorer) {
	if m.last != nil && m.last.f == f {
		m.last = m.last.emptied()
	} else {
		m.Release()
		m.last = newListing(f)
		m.scorer = m.newScorer(m.last, feature.FromDataset)
	}
	return m.last, m.scorer
}

func (m *focused) Propose(f *syntax.Function, request editor.Request) []editor.Proposal {
	l, s, others := m.ranked(f, request)
	if l == nil {
		return nil
	}
	// What is added here never scores above the edits that it comes from, but for the few best combinations. So all
	// that comes from edits below the limit can be left out.
	shortlisted, floor := l.kept, scoreAtRank(l.kept, request.Limit)
	l.addBehind(others, shortlisted, floor)
	if !isFiltered(request) {
		s.addFurther(l, shortlisted, floor)
		l.addCombinations(s.weighedCombinations(shortlisted, floor), floor)
	}
	proposals := make([]editor.Proposal, len(l.kept))
	for i := range l.kept {
		c := &l.kept[i]
		proposals[i] = editor.Proposal{
			Kind: c.kind.String(), Script: c.Script, Edit: &c.Edit,
			Score: m.Scale.probability(c.score, len(f.Tokens)),
		}
	}
	return request.Best(proposals)
}

// ranked lists the single edits and the patterns that a request admits, and scores the shortlist. It also returns the
// other edits. The listing is nil if there are none.
func (m *focused) ranked(f *syntax.Function, request editor.Request) (l *listing, s *scorer, others []candidate) {
	edits := m.singleEdits(f, request)
	if len(edits) == 0 && isFiltered(request) {
		return nil, nil, nil
	}
	l, s = m.start(f)
	stock := matchPatterns(f, m.stockPatterns, nil)
	if !isFiltered(request) {
		edits = l.withRepeats(edits, stock, matchPatterns(f, m.otherPatterns(), nil))
	}
	others = s.shortlist(l, edits)
	if len(l.kept) == 0 {
		return nil, nil, nil
	}
	l.explain(stock)
	if isFiltered(request) {
		s.scoreOnce(l.kept)
	} else {
		s.scoreAll(l.kept)
	}
	return l, s, others
}

// scoreAtRank returns the score of the edit at a rank, from 1, or the lowest possible if there is no such rank.
func scoreAtRank(scored []candidate, place int) float64 {
	if place < 1 || place > len(scored) {
		return math.Inf(-1)
	}
	scores := make([]float64, len(scored))
	for i := range scored {
		scores[i] = scored[i].score
	}
	slices.Sort(scores)
	return scores[len(scores)-place]
}
