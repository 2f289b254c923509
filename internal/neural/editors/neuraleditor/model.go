package neuraleditor

import (
	"io"
	"math"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/editors/tree"
)

// networkVersion must grow whenever stored weights would come to mean something else.
const networkVersion = 1

// parameters is what a model file holds.
type parameters struct {
	Version int
	Config
	Weights []neural.Weight
}

// Model is a trained neural editor.
type Model struct {
	info    modelfile.Info
	stored  parameters
	decoder Decoder
	machine *neural.Machine
}

func (a *Architecture) newModel(info modelfile.Info, stored parameters) (*Model, error) {
	device, err := neural.Nearest()
	if err != nil {
		return nil, err
	}
	machine, err := neural.LoadMachine(device, stored.Weights)
	return &Model{info, stored, a.New(stored.Config), machine}, err
}

// Load reads the model in an opened file.
func (a *Architecture) Load(file *modelfile.File) (*Model, error) {
	stored, err := modelfile.Parameters[parameters](file)
	switch {
	case err != nil:
		return nil, err
	case stored.Version > networkVersion:
		return nil, neural.NewerVersion(stored.Version, networkVersion)
	case stored.Check() != nil || len(stored.Weights) == 0:
		return nil, modelfile.ErrDamaged
	}
	return a.newModel(file.Info, *stored)
}

// Write stores the model.
func (m *Model) Write(w io.Writer) error { return modelfile.Write(w, m.info, &m.stored) }

// Info describes the model.
func (m *Model) Info() *modelfile.Info { return &m.info }

// Drafts returns the distinct changed functions that the network writes, whether or not they are C.
func (m *Model) Drafts(f *syntax.Function) ([]editor.Draft, error) {
	outputs, err := m.decoder.Decode(m.machine, tree.Of(f))
	var drafts []editor.Draft
	seen, indent := map[uint64]bool{syntax.Fingerprint(f.Tokens): true}, indentOf(f)
	for _, output := range outputs {
		text := tree.Layout(output.Words, indent)
		if hash := syntax.Fingerprint(syntax.Tokenize(text)); !seen[hash] {
			drafts, seen[hash] = append(drafts, editor.Draft{Text: text, Score: min(math.Exp(output.LogProb), 1)}), true
		}
	}
	if strings.Contains(f.Source, "\r\n") {
		for i := range drafts {
			drafts[i].Text = strings.ReplaceAll(drafts[i].Text, "\n", "\r\n")
		}
	}
	return drafts, err
}

// indentOf returns the indentation of a function's first statement.
func indentOf(f *syntax.Function) string {
	if len(f.Body.Children) == 0 || !f.Tokens[f.Body.Children[0].First].StartsLine {
		return "\t"
	}
	before := f.Source[:f.Tokens[f.Body.Children[0].First].Start]
	return before[len(strings.TrimRight(before, " \t")):]
}

// Propose returns the drafts that parse, as edits of the function's own text.
func (m *Model) Propose(f *syntax.Function, request editor.Request) []editor.Proposal {
	drafts, err := m.Drafts(f)
	if err != nil {
		panic(err) // only a fault of the backend gets here, and the caller reports it for this function
	}
	var proposals []editor.Proposal
	for _, draft := range drafts {
		variant := draft.Parse(f)
		if variant == nil {
			continue
		}
		if script := edit.Diff(f, variant); len(script) > 0 {
			proposals = append(proposals, editor.Proposal{
				Kind: m.info.Kind, Script: script, Score: draft.Score,
			})
		}
	}
	return request.Best(proposals)
}
