package facts

import (
	"sync"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Solution is the facts of a project. It never changes, so any number of goroutines may use it. The zero value is for
// a function that comes alone.
type Solution struct {
	nodes chunks[node]
	// slots is a hash table of the nodes' numbers, from 1, with linear probing. A map would take four times as much.
	// The bits that the numbers leave free have part of the hash, which saves a look at most other nodes.
	slots []uint32
	// facts holds each fact once, as few of them differ.
	facts chunks[Fact]
	// trails says, for each node's value and content, by which step each cause outside got there, from 1.
	trails [][2][Failure]int32
	steps  chunks[Step]
	// entries holds the first step of each very long trail that has been asked for.
	entries sync.Map
	demands map[Key][]Demand
}

// node is a place in the graph.
type node struct {
	key       Key
	fact      int32
	isWritten bool
	// steps counts how often a flow that adds or multiplies has changed its fact.
	steps uint8
}

// slot returns a key's slot, and the bits above the number that it has there. node is -1 if the slot is empty.
func (s *Solution) slot(key Key) (slot *uint32, tag uint32, node int32) {
	hash, low := syntax.Mix(uint64(key), uint64(key)>>lowBits), uint32(len(s.slots)-1)
	tag = uint32(hash) &^ low
	for at := uint32(hash); ; at++ {
		slot = &s.slots[at&low]
		if node = int32(*slot&low) - 1; node < 0 || *slot&^low == tag && s.nodes.at(node).key == key {
			return slot, tag, node
		}
	}
}

func (s *Solution) find(key Key) (node int32, found bool) {
	if s.slots == nil {
		return -1, false
	}
	_, _, node = s.slot(key)
	return node, node >= 0
}

// node returns the number of a key's node, which is new if there is none.
func (s *Solution) node(key Key) int32 {
	if 2*int(s.nodes.count) >= len(s.slots) {
		s.slots = make([]uint32, max(2*len(s.slots), 64))
		for at := range s.nodes.count {
			slot, tag, _ := s.slot(s.nodes.at(at).key)
			*slot = tag | uint32(at+1)
		}
	}
	slot, tag, at := s.slot(key)
	if at < 0 {
		at = s.nodes.add(node{key: key})
		*slot = tag | uint32(at+1)
	}
	return at
}

func (s *Solution) fact(node int32) *Fact { return s.facts.at(s.nodes.at(node).fact) }

var (
	unknown = Fact{Range: Everything}
	origins = func() (all [causes]Fact) {
		for _, cause := range Causes {
			all[cause] = originFact(cause)
		}
		return all
	}()
	// anyArgument is what a caller may pass of whom nothing is known.
	anyArgument = func() Fact {
		f := originFact(Argument)
		f.Content[Data], f.Longest = true, Endless
		return f
	}()
)

// Of returns the fact of a place.
func (s *Solution) Of(key Key) *Fact {
	if at, found := s.find(key); found {
		return s.fact(at)
	}
	switch {
	case key.IsOrigin():
		return &origins[key-Origin(0)]
	case key.IsField(), key.kind() == other && s.slots == nil:
		return &origins[Foreign]
	case key.IsParameter() && s.slots == nil:
		return &anyArgument
	case key.IsParameter():
		return &origins[Foreign]
	}
	return &unknown
}

// Receive adds what a flow brings to a fact that is not the solution's own.
func (s *Solution) Receive(f *Fact, flow *Flow) { f.receive(flow, s.Of(flow.From)) }

// Demands returns some of the operations that rely on a field's range.
func (s *Solution) Demands(field Key) []Demand { return s.demands[field] }
