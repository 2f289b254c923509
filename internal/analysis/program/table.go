package program

// table holds the definitions of names of one sort.
type table[T comparable] struct {
	// last gives the place, from 1, of a name's last definition.
	last    map[key]int32
	entries []entry[T]
}

type entry[T any] struct {
	value T
	file  int32
	// earlier is the place, from 1, of the definition before it.
	earlier int32
}

// maxDefinitions is the most definitions of one name among which the nearest is sought.
const maxDefinitions = 40

func newTable[T comparable](size int) table[T] {
	return table[T]{last: make(map[key]int32, size), entries: make([]entry[T], 0, size)}
}

func (t *table[T]) add(f *file, name key, private bool, value T) {
	if private {
		name = name.in(f.id)
	} else {
		name += f.space()
	}
	t.entries = append(t.entries, entry[T]{value, f.id, t.last[name]})
	t.last[name] = int32(len(t.entries))
}

// space is added to the names that a file shares. Those of tests and examples, mocks among them, are kept from the
// project's own code.
func (f *file) space() key {
	if f.trial {
		return -key(f.project.id) - 1
	}
	return key(f.project.id)
}

// lastOf returns the place, from 1, of a name's last definition in a file, or else in its project, or else outside any
// project.
func (t *table[T]) lastOf(f *file, name key) int32 {
	at := t.last[name.in(f.id)]
	if at == 0 && f.trial {
		at = t.last[name+f.space()]
	}
	if at == 0 && f.project.id != 0 {
		at = t.last[name+key(f.project.id)]
	}
	if at == 0 {
		at = t.last[name]
	}
	return at
}

// count returns the number of a name's definitions, up to maxDefinitions.
func (t *table[T]) count(f *file, name key) (count int) {
	for at := t.lastOf(f, name); at > 0 && count < maxDefinitions; at = t.entries[at-1].earlier {
		count++
	}
	return count
}

// every reports whether a name has definitions, fewer than maxDefinitions, and all of them pass a test.
func (t *table[T]) every(f *file, name key, passes func(*T) bool) bool {
	count := 0
	for at := t.lastOf(f, name); at > 0; at = t.entries[at-1].earlier {
		count++
		if count == maxDefinitions || !passes(&t.entries[at-1].value) {
			return false
		}
	}
	return count > 0
}

// nearest returns the place of the definition that a file sees among those up to last, or -1. Equally near ones must
// agree.
func (t *table[T]) nearest(f *file, at int32) int32 {
	if at == 0 || t.entries[at-1].earlier == 0 {
		return at - 1
	}
	best, nearest := int32(0), -1
	for count := 0; at > 0; at, count = t.entries[at-1].earlier, count+1 {
		e := &t.entries[at-1]
		switch near := nearness(f.path, f.files[e.file].path); {
		case count == maxDefinitions:
			return -1
		case near > nearest:
			best, nearest = at, near
		case near == nearest && best > 0 && e.value != t.entries[best-1].value:
			best = 0
		}
	}
	return best - 1
}

func (t *table[T]) value(f *file, name key) *T {
	if at := t.nearest(f, t.lastOf(f, name)); at >= 0 {
		return &t.entries[at].value
	}
	return nil
}

// nearness counts the folders that two paths share, and one more if they are the same.
func nearness(a, b string) (shared int) {
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if a[i] == '/' {
			shared++
		}
	}
	if a == b {
		shared++
	}
	return shared
}
