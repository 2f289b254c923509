// Package registry opens the model file of any kind of editor that is linked into the program.
package registry

import (
	"fmt"
	"os"
	"sync"

	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/editor/graft"
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/models"
)

// Loader reads the model in an opened file.
type Loader func(*modelfile.File) (editor.Editor, error)

var loaders = map[string]Loader{
	graft.Kind: func(file *modelfile.File) (editor.Editor, error) { return graft.Load(file) },
}

// Register adds a kind of editor. Call it from an init function.
func Register(kind string, load Loader) { loaders[kind] = load }

var embedded = sync.OnceValues(func() (editor.Editor, error) { return decode(models.Default) })

// Open returns the editor in a model file, or the embedded one if path is empty.
func Open(path string) (editor.Editor, error) {
	if path == "" {
		return embedded()
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	e, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return e, nil
}

func decode(data []byte) (editor.Editor, error) {
	file, err := modelfile.Open(data)
	if err != nil {
		return nil, err
	}
	load, found := loaders[file.Info.Kind]
	if !found {
		return nil, fmt.Errorf("this program has no editor of kind %q: a detector's model is for detect and eval, "+
			"and a Go program that loads a neural editor imports github.com/flawgraft/flawgraft/neural", file.Info.Kind)
	}
	return load(file)
}
