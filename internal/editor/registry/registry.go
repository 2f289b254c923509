// Package registry opens the model file of any kind of editor.
package registry

import (
	"fmt"
	"os"
	"sync"

	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/editor/graft"
	"github.com/flawgraft/flawgraft/internal/modelfile"
	"github.com/flawgraft/flawgraft/models"
)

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
	if a := Neural(file.Info.Kind); a != nil {
		return a.Load(file)
	}
	if file.Info.Kind != graft.Kind {
		return nil, fmt.Errorf("this flawgraft has no editor of kind %q; a detector's model is for detect and eval", file.Info.Kind)
	}
	return graft.Load(file)
}
