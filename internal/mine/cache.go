package mine

import (
	"sync"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/history"
)

// generationBytes is the text that the cache takes in before it forgets its older half.
const generationBytes = 48 << 20

// fileCache remembers the functions of recent files: what one commit leaves is what the next one finds.
type fileCache struct {
	repository    *history.Repository
	mutex         sync.Mutex
	recent, older map[string][]csyntax.Definition
	recentBytes   int
}

func (c *fileCache) functions(blob string) ([]csyntax.Definition, error) {
	c.mutex.Lock()
	functions, ok := c.recent[blob]
	if !ok {
		functions, ok = c.older[blob]
	}
	c.mutex.Unlock()
	if ok {
		return functions, nil
	}
	text, err := c.repository.Blob(blob)
	if err != nil {
		return nil, err
	}
	functions = csyntax.Split(text).Functions
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.recentBytes += len(text); c.recent == nil || c.recentBytes > generationBytes {
		c.older, c.recent, c.recentBytes = c.recent, map[string][]csyntax.Definition{}, len(text)
	}
	c.recent[blob] = functions
	return functions, nil
}
