package facts

// chunks is a list that grows without being copied, which for millions of items would double their memory.
type chunks[T any] struct {
	parts [][]T
	count int32
}

const chunkBits = 12

func (c *chunks[T]) at(i int32) *T { return &c.parts[i>>chunkBits][i&(1<<chunkBits-1)] }

// add returns the item's place. It may move the items of a short list.
func (c *chunks[T]) add(item T) int32 {
	part := int(c.count >> chunkBits)
	if part == len(c.parts) {
		c.parts = append(c.parts, make([]T, 0, min(c.count, 1<<chunkBits)))
	}
	c.parts[part] = append(c.parts[part], item)
	c.count++
	return c.count - 1
}
