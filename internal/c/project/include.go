package project

import (
	"path"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/platform"
)

// includeFinder finds the file that an #include means.
type includeFinder struct {
	index  *Index
	byBase map[string][]int32
	known  map[includeRequest]int32
}

type includeRequest struct {
	folder uint32
	isTest bool
	name   string
	flags  *flags
}

func (x *Index) newIncludeFinder(units []*Unit) includeFinder {
	finder := includeFinder{x, map[string][]int32{}, map[includeRequest]int32{}}
	for i, u := range units {
		if name := x.files[i].name; (u.role == header || u.role == source) && name != "" {
			finder.byBase[path.Base(name)] = append(finder.byBase[path.Base(name)], int32(i))
		}
	}
	return finder
}

// numberHeaders numbers the headers, and the sources that some file includes.
func (x *Index) numberHeaders(units []*Unit) {
	finder := x.newIncludeFinder(units)
	number := func(file int32) {
		if f := &x.files[file]; f.header == 0 {
			x.headers++
			f.header = x.headers
		}
	}
	for i, u := range units {
		if u.role == header {
			number(int32(i))
		}
		for _, d := range u.directives {
			if d.words == nil && !strings.HasSuffix(d.name, ".h") {
				if target := finder.find(&x.files[i], d.name, x.files[i].flags); target >= 0 {
					number(target)
				}
			}
		}
	}
}

// find returns the file beside the including one, or in a folder of the command, or else the nearest, or -1.
func (c includeFinder) find(from *file, name string, command *flags) int32 {
	request := includeRequest{from.folder, from.isTest, name, command}
	target, isKnown := c.known[request]
	if !isKnown {
		target = c.search(from, name, command)
		c.known[request] = target
	}
	return target
}

func (c includeFinder) search(from *file, name string, command *flags) int32 {
	x := c.index
	if beside, found := x.fileAt[path.Join(path.Dir(from.path), name)]; found {
		return beside
	}
	if command != nil {
		for _, folder := range command.folders {
			if inner, isInside := strings.CutPrefix(path.Join(folder, name), command.root); isInside {
				if at, found := x.fileAt[inner]; found {
					return at
				}
			}
		}
	}
	return x.nearest(from, name, c.byBase[path.Base(name)])
}

// nearest returns the nearest file whose path ends in a name, or -1.
func (x *Index) nearest(from *file, name string, sameBase []int32) int32 {
	for strings.HasPrefix(name, "../") {
		name = name[len("../"):]
	}
	best, bestScore := int32(-1), 0
	for _, candidate := range sameBase {
		f := &x.files[candidate]
		rest, ends := strings.CutSuffix(f.name, name)
		isMade := f.name != f.path // a build may put it in any folder
		if !isMade && (!ends || rest != "" && !strings.HasSuffix(rest, "/")) || !from.sees(f) ||
			platform.IsOtherFile(rest) && !platform.IsOtherFile(from.path) {
			continue
		}
		// A folder in common counts most, then being for the usual platform, then a short path.
		const perFolder, usual = 1 << 12, 1 << 10
		score := perFolder*(1+nearness(from.path, f.path)) - min(len(f.name), usual-1)
		if strings.Contains(f.path, "x86/") && strings.Count(rest, "/") <= 3 && !strings.HasPrefix(rest, "tools/") {
			score += usual
		}
		if score > bestScore {
			best, bestScore = candidate, score
		}
	}
	return best
}

// includeGraph lists what each header includes, from includedAt[header] to includedAt[header+1]. It knows headers by
// their numbers alone, so that a search stays in the processor's cache.
type includeGraph struct{ included, includedAt []int32 }

func (x *Index) linkIncludes() {
	byNumber := make([]*file, x.headers+1)
	for i := range x.files {
		byNumber[x.files[i].header] = &x.files[i]
	}
	x.includedAt = make([]int32, 2, x.headers+2)
	for _, f := range byNumber[1:] {
		x.included = x.appendIncluded(x.included, f)
		x.includedAt = append(x.includedAt, int32(len(x.included)))
	}
}

// appendIncluded appends the numbers of the headers that a file names.
func (x *Index) appendIncluded(headers []int32, f *file) []int32 {
	for _, at := range f.includes {
		headers = append(headers, x.files[at].header)
	}
	return headers
}

// reached returns a bit for each header that a file reaches through #include.
func (x *Index) reached(f *file) []uint64 {
	set, found := make([]uint64, x.headers/64+1), make([]int32, 0, 1024)
	add := func(headers []int32) {
		for _, h := range headers {
			if word, bit := &set[uint32(h)/64], uint64(1)<<(uint32(h)%64); *word&bit == 0 {
				*word, found = *word|bit, append(found, h)
			}
		}
	}
	add(x.appendIncluded(make([]int32, 0, 64), f))
	for i := 0; i < len(found); i++ {
		add(x.included[x.includedAt[found[i]]:x.includedAt[found[i]+1]])
	}
	return set
}

// sees reports whether a file can use another's definitions. A product never sees those of its tests, mocks among them.
func (f *file) sees(other *file) bool {
	return (f.part == other.part || other.part.id == 0) && (f.isTest || !other.isTest)
}

// nearness counts the folders that two paths share.
func nearness(a, b string) (folders int) {
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if a[i] == '/' {
			folders++
		}
	}
	return folders
}
