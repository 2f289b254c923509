package word

import (
	"strings"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
)

// Cache remembers what was worked out for recent names. Its size is fixed, so that memory does not grow with the tree.
// It is safe for concurrent use.
type Cache[T any] [1 << 14]atomic.Pointer[entry[T]]

type entry[T any] struct {
	// hash stands for the name, whose text would be one more place in memory to fetch.
	hash  uint64
	value T
}

// Get returns what compute gives for a name.
func (c *Cache[T]) Get(name string, compute func(name string) T) *T {
	hash := xxhash.Sum64String(name)
	slot := &c[hash%uint64(len(c))]
	known := slot.Load()
	if known == nil || known.hash != hash {
		// The clone lets go of the file that name points into.
		known = &entry[T]{hash, compute(strings.Clone(name))}
		slot.Store(known)
	}
	return &known.value
}
