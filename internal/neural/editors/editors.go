// Package editors lists the three neural editors of Nong et al., and registers them with the registry.
//
// Unlike the originals, all use Adam, beam search and tree-sitter. Further:
//   - Graph2Edit has no edit encoder and no typed grammar.
//   - Hoppity follows its authors' code, not their paper, and has layer normalisation and SiLU.
//   - SequenceR is half as wide, and its attention favours the next token. Without that (--plain-attention) it learns
//     to copy far more slowly.
package editors

import (
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/editor/graft"
	"github.com/flawgraft/flawgraft/internal/editor/registry"
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/internal/neural/editors/graph2edit"
	"github.com/flawgraft/flawgraft/internal/neural/editors/hoppity"
	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor"
	"github.com/flawgraft/flawgraft/internal/neural/editors/sequencer"
)

var architectures = []*neuraleditor.Architecture{graph2edit.Architecture, hoppity.Architecture, sequencer.Architecture}

func init() {
	for _, a := range architectures {
		registry.Register(a.Kind, func(file *modelfile.File) (editor.Editor, error) { return a.Load(file) })
	}
}

// Kinds lists the kinds of editor.
func Kinds() []string {
	kinds := []string{graft.Kind}
	for _, a := range architectures {
		kinds = append(kinds, a.Kind)
	}
	return kinds
}

// Neural returns the neural editor of a kind, or nil.
func Neural(kind string) *neuraleditor.Architecture {
	for _, a := range architectures {
		if a.Kind == kind {
			return a
		}
	}
	return nil
}
