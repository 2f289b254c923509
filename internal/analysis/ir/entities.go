package ir

import "iter"

// entities is a hash table with linear probing. Every name of every token is looked up, and a map would touch three
// times as much memory for that. The zero value is empty.
type entities struct {
	slots []entitySlot
	count int
}

type entitySlot struct {
	key uint32
	// isMacro saves a look at the entity for most names.
	isMacro bool
	*entity
}

// slot returns the place of a key, which has no entity if the key is missing.
func (t *entities) slot(key uint32) *entitySlot {
	const initialSlots, spread = 32, 0x9e3779b1
	if t.slots == nil {
		t.slots = make([]entitySlot, initialSlots)
	}
	for at := uint64(key*spread) * uint64(len(t.slots)) >> 32; ; at++ {
		if slot := &t.slots[at&uint64(len(t.slots)-1)]; slot.key == key || slot.entity == nil {
			return slot
		}
	}
}

// put returns the key's slot, which is good until the next put.
func (t *entities) put(key uint32, e *entity) *entitySlot {
	if t.count++; 3*t.count > 2*len(t.slots) && t.slots != nil {
		old := *t
		t.slots = make([]entitySlot, 4*len(t.slots))
		for slot := range old.all() {
			*t.slot(slot.key) = slot
		}
	}
	slot := t.slot(key)
	*slot = entitySlot{key, e.macro != nil, e}
	return slot
}

func (t entities) all() iter.Seq[entitySlot] {
	return func(yield func(entitySlot) bool) {
		for _, slot := range t.slots {
			if slot.entity != nil && !yield(slot) {
				return
			}
		}
	}
}
