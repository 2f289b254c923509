package mine

import (
	"sync"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/git"
)

// generationBytes is the text that the cache takes in before it forgets its older half.
const generationBytes = 48 << 20

// fileCache remembers the functions of recent files: what one commit leaves is what the next one finds.
type fileCache struct {
	repository    *git.Repository
	mutex         sync.Mutex
	recent, older map[string][]syntax.Definition
	recentBytes   int
}

func (c *fileCache) functions(blob string) ([]syntax.Definition, error) {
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
	functions = syntax.Split(text).Functions
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.recentBytes += len(text)
	if c.recent == nil || c.recentBytes > generationBytes {
		c.older, c.recent, c.recentBytes = c.recent, map[string][]syntax.Definition{}, len(text)
	}
	c.recent[blob] = functions
	return functions, nil
}
