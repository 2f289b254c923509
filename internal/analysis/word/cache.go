package word

import (
	"strings"
	"sync/atomic"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Cache remembers what was worked out for recent names. Its size is fixed, so that memory does not grow with the tree.
// It is safe for concurrent use.
type Cache[T any] [1 << 14]atomic.Pointer[entry[T]]

type entry[T any] struct {
	name  string
	value T
}

// Get returns what compute gives for a name.
func (c *Cache[T]) Get(name string, compute func(name string) T) *T {
	slot := &c[syntax.HashText(name)%uint32(len(c))]
	known := slot.Load()
	if known == nil || known.name != name {
		// The clone lets go of the file that name points into.
		known = &entry[T]{name: strings.Clone(name)}
		known.value = compute(known.name)
		slot.Store(known)
	}
	return &known.value
}
