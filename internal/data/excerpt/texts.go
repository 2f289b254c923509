package excerpt

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"weak"

	"github.com/flawgraft/flawgraft/internal/c/project"
)

// texts reads the files of a project by their numbers. It is safe for concurrent use.
type texts struct {
	root      string
	names     []string
	generated map[string]string
	// recent holds each text until the collector next runs, as one function after another needs the same headers.
	recent []weak.Pointer[string]
	mutex  sync.Mutex
}

func (t *texts) read(file int32) (string, error) {
	t.mutex.Lock()
	recent := t.recent[file].Value()
	t.mutex.Unlock()
	if recent != nil {
		return *recent, nil
	}
	name := t.names[file]
	if text, found := t.generated[name]; found {
		return text, nil
	}
	path := filepath.Join(t.root, name)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() ||
		!isSource(name) && info.Size() > project.MaxBytes(name) {
		return "", err
	}
	text, err := readText(path)
	if err == nil {
		t.mutex.Lock()
		t.recent[file] = weak.Make(&text)
		t.mutex.Unlock()
	}
	return text, err
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// readText takes half as much new memory as os.ReadFile and a conversion.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	_, err = buffer.ReadFrom(file)
	return buffer.String(), err
}
