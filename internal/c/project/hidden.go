package project

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// hiddenCalls finds the functions that macros may call where no function's text shows it: by a name that they paste
// together, from code that they write outside any function, or from a header into the file that uses them.
type hiddenCalls struct {
	*Index
	units     []*Unit
	calleesOf func(ID) []ID
	reaches   map[ID]*reach
	// byFile and byRegion have what the macros in use there can paste, and byFolder what they can join.
	byFile   []pasted
	byRegion map[region]*pasted
	byFolder map[uint32]pieces
}

// region is how far a pasted name is looked for: in its part, or in its folder if the part is so large that some macro
// would fit any name.
type region struct {
	part   *part
	folder uint32
}

func (f *file) region() region {
	const mostFunctions = 30_000
	if f.part.functions > mostFunctions {
		return region{f.part, f.folder}
	}
	return region{part: f.part}
}

// reach is what a macro does, with those that it uses.
type reach struct {
	pastes []paste
	// open holds the names that it calls and that its own file does not know.
	open []uint32
	// joinDepth counts the macros down to one that joins its arguments. It is 0 if there is none.
	joinDepth int
	// user is the last file that used it, from 1.
	user      int32
	isOutside bool
}

// The most pastes and open names that are kept of a macro, and its deepest join. A deeper one makes names for its own
// use, as Linux's min does.
const (
	maxReach     = 16
	maxJoinDepth = 3
)

// markHidden marks such functions as Indirect.
func (x *Index) markHidden(units []*Unit, calleesOf func(ID) []ID) {
	h := hiddenCalls{
		Index: x, units: units, calleesOf: calleesOf, reaches: map[ID]*reach{}, byFile: make([]pasted, len(units)),
		byRegion: map[region]*pasted{}, byFolder: map[uint32]pieces{},
	}
	for i := range units {
		f := &x.files[i]
		if h.byRegion[f.region()] = cmp.Or(h.byRegion[f.region()], &pasted{}); !f.isTest {
			h.readFile(int32(i))
		}
	}
	isArgument := argumentsIn(units)
	x.eachFunction(units, func(d *Definition, name string) {
		f, made := &x.files[d.File], &h.byFile[d.File]
		if x.spaceOf(d) == shared {
			made = h.byRegion[f.region()]
		}
		if !d.Flags.Has(Indirect) && (made.has(name, isArgument) || h.byFolder[f.folder].canMake(name)) {
			d.Flags |= Indirect
		}
	})
}

// argumentsIn returns a test of whether a word may be some macro's argument. The mentions lack numbers, keywords and
// names in capitals.
func argumentsIn(units []*Unit) func(string) bool {
	count := 1
	for _, u := range units {
		count += len(u.mentions)
	}
	// A Bloom filter with one hash, and 64 bits for each mention.
	filter := make([]uint64, count)
	for _, u := range units {
		for _, key := range u.mentions {
			filter[int(key/64)%count] |= 1 << (key % 64)
		}
	}
	return func(word string) bool {
		key := syntax.HashText(word)
		return filter[int(key/64)%count]&(1<<(key%64)) != 0 || word[0] <= '9' || syntax.IsUpper(word) ||
			syntax.IsKeyword(word)
	}
}

func (h *hiddenCalls) readFile(file int32) {
	f, u, joins := &h.files[file], h.units[file], false
	for _, key := range u.uses {
		h.targets(file, key, func(id ID, d *Definition) {
			if d.Kind == Macro {
				h.markOutside(id)
				joins = h.use(file, id) || joins
			}
		})
	}
	for at, d := range u.definitions {
		if d.Kind == Function {
			for _, callee := range h.calleesOf(f.first + ID(at)) {
				joins = h.use(file, callee) || joins
			}
		}
	}
	if joins {
		if h.byFolder[f.folder] == nil {
			h.byFolder[f.folder] = pieces{}
		}
		for _, key := range u.mentions {
			h.byFolder[f.folder][key] = true
		}
	}
}

// use notes that a file uses a definition, and reports whether that joins its arguments.
func (h *hiddenCalls) use(file int32, id ID) (joins bool) {
	if h.definitions[id].Kind != Macro {
		return false
	}
	r := h.reachOf(id)
	if r.user == file+1 {
		return false
	}
	r.user = file + 1
	for _, own := range r.pastes {
		h.byFile[file].add(own)
		h.byRegion[h.files[file].region()].add(own)
	}
	for _, key := range r.open {
		h.each(key, file+1, func(callee ID, d *Definition) bool {
			if d.Kind == Function || d.Kind == Macro {
				h.markOutside(callee)
				joins = h.use(file, callee) || joins
			}
			return true
		})
	}
	return joins || r.joinDepth > 0
}

// markOutside marks a definition, and all that it calls if it is a macro.
func (h *hiddenCalls) markOutside(id ID) {
	d := &h.definitions[id]
	if d.Flags |= Indirect; d.Kind != Macro || h.reachOf(id).isOutside {
		return
	}
	h.reachOf(id).isOutside = true
	for _, callee := range h.calleesOf(id) {
		h.markOutside(callee)
	}
}

func (h *hiddenCalls) reachOf(id ID) *reach {
	if r := h.reaches[id]; r != nil {
		return r
	}
	r, d := &reach{}, &h.definitions[id]
	h.reaches[id] = r
	u, at, start := h.units[d.File], int32(id-h.files[d.File].first), int32(0)
	for _, own := range u.pastes[at] {
		if own == (paste{}) {
			r.joinDepth = 1
		} else {
			r.pastes = append(r.pastes, own)
		}
	}
	if at > 0 {
		start = u.definitions[at-1].callsEnd
	}
	for _, key := range u.calls[start:d.callsEnd] {
		isKnown := false
		if h.targets(d.File, key, func(ID, *Definition) { isKnown = true }); !isKnown {
			r.open = append(r.open, key)
		}
	}
	for _, callee := range h.calleesOf(id) {
		if h.definitions[callee].Kind == Macro {
			inner := h.reachOf(callee)
			r.pastes, r.open = joined(r.pastes, inner.pastes), joined(r.open, inner.open)
			if depth := inner.joinDepth + 1; depth > 1 && depth <= cmp.Or(r.joinDepth, maxJoinDepth) {
				r.joinDepth = depth
			}
		}
	}
	return r
}

func joined[T comparable](own, others []T) []T {
	for _, other := range others {
		if len(own) < maxReach && !slices.Contains(own, other) {
			own = append(own, other)
		}
	}
	return own
}
