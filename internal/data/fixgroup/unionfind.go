package fixgroup

// UnionFind holds disjoint sets of the numbers from 0. Each entry is its parent, and a set's root is its least member.
type UnionFind []int32

// Add returns the next number, in a set of its own.
func (u *UnionFind) Add() int32 {
	*u = append(*u, int32(len(*u)))
	return int32(len(*u) - 1)
}

// Root returns the least member of a number's set.
func (u *UnionFind) Root(i int32) int32 {
	for parent := *u; parent[i] != i; i = parent[i] {
		parent[i] = parent[parent[i]]
	}
	return i
}

// Join makes one set of two.
func (u *UnionFind) Join(a, b int32) {
	a, b = u.Root(a), u.Root(b)
	(*u)[max(a, b)] = min(a, b)
}
