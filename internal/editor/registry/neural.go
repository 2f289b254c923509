package registry

import (
	"github.com/flawgraft/flawgraft/internal/editor/graft"
	"github.com/flawgraft/flawgraft/internal/editor/graph2edit"
	"github.com/flawgraft/flawgraft/internal/editor/hoppity"
	"github.com/flawgraft/flawgraft/internal/editor/neuraleditor"
	"github.com/flawgraft/flawgraft/internal/editor/sequencer"
)

var architectures = []*neuraleditor.Architecture{graph2edit.Architecture, hoppity.Architecture, sequencer.Architecture}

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
