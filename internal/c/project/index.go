// Package project indexes the definitions, includes and calls of a C project, without building it.
//
// [Read] takes one file in a single pass over its tokens, and [Link] joins the files. The index holds places, not text,
// which is read again when it is needed. What is built comes from a compilation database, or else from the build files
// and the templates of headers. Of several definitions that are, a file gets one that it includes, and otherwise the
// nearest. Names are known by a 32-bit hash, so a rare clash adds a false call or mention.
//
// A -D of the build files does not count if another command compiles the same file without it. A condition that stands
// twice in a file has its later value inside functions and types. A project's code never sees its tests' definitions.
package project

import (
	"math/bits"
	"path"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/c/testcode"
)

// ID numbers a definition, from 1.
type ID int32

// Index is a linked project. It never changes, so any number of goroutines may use it.
type Index struct {
	// ReadPart may be set before the index is used. It reads one definition's text, or else returns none.
	ReadPart func(*Definition) string

	files       []file
	fileAt      map[string]int32
	definitions []Definition
	// chains is a hash table of the shared names, with linear probing. The buckets of a file's own names lie together
	// in ownChains, so that looking among them stays in the processor's cache. Both hold the last definition.
	chains    []sharedChain
	ownChains []ID
	// plainMacros is a Bloom filter of the macros that have no capitals.
	plainMacros []uint64
	// headers counts the files that some file includes.
	headers int32
	// functions counts the definitions of functions outside tests.
	functions int
	read      func(file int32) (string, error)
	callGraph
	includeGraph
}

type sharedChain struct {
	key  uint32
	last ID
}

type file struct {
	path   string
	part   *part
	folder uint32
	// header numbers the files that are included, from 1.
	header int32
	isTest bool
	// isPublic is set for a header that is there for other programs.
	isPublic bool
	// first and count give the numbers of its definitions.
	first, count ID
	// built says whether the build compiles the file, and flags how, if a compilation database has it.
	built cpp.Truth
	flags *flags
	// name is what an #include calls it: its path, or that of the header which a template becomes.
	name     string
	includes []int32
	// values holds what the build puts in the placeholders of a template.
	values    map[string]string
	stretches []stretch
	// conditions says which hold, by the keys of their words.
	conditions map[uint64]bool
	// packs is set if it has a "#pragma pack".
	packs bool
}

// Link joins the units of a project. The result depends on their order. read returns the text of a unit by its place,
// and must be safe for concurrent use.
func Link(units []*Unit, read func(file int32) (string, error)) *Index {
	x := &Index{
		files: make([]file, len(units)), fileAt: make(map[string]int32, len(units)), read: read,
	}
	parts, total := findParts(units), 1
	for i, u := range units {
		x.files[i] = file{
			path: u.path, name: u.path, folder: syntax.HashText(path.Dir(u.path)), part: parts[i], first: ID(total),
			count: ID(len(u.definitions)), built: cpp.True, isTest: parts[i].functions > 0 && testcode.Is(u.path),
		}
		x.fileAt[u.path] = int32(i)
		total += len(u.definitions)
	}
	x.nameTemplates(units)
	x.markBuilt(units)
	x.numberHeaders(units)
	x.definitions, x.chains = make([]Definition, 1, total), make([]sharedChain, total+total/4+1)
	x.ownChains = make([]ID, total+1)
	for i, u := range units {
		for _, d := range u.definitions {
			if d.File = int32(i); d.Kind == Function && !x.files[i].isTest {
				x.functions++
			}
			chain := x.ownChain(d.key, d.File)
			if x.spaceOf(&d) == shared {
				slot := x.sharedChain(d.key)
				slot.key, chain = d.key, &slot.last
			}
			d.earlier, *chain = *chain, ID(len(x.definitions))
			x.definitions = append(x.definitions, d)
		}
	}
	x.notePlainMacros()
	x.preprocess(units)
	x.linkIncludes()
	x.markPublic(units)
	x.linkCalls(units)
	return x
}

// OfFile indexes a project that is one file.
func OfFile(name, text string) *Index {
	u := Read("file.c", text)
	u.path = name
	return Link([]*Unit{u}, func(int32) (string, error) { return text, nil })
}

// shared is the space of the names that other files can see. A file's own names have its number, from 1.
const shared = 0

func (x *Index) spaceOf(d *Definition) int32 {
	isLinked := (d.Kind == Function || d.Kind == Variable) && !d.Flags.Has(Static)
	// A header may leave a structure opaque, and a source file define it.
	if isLinked || d.Kind == Tag || x.files[d.File].header > 0 {
		return shared
	}
	return d.File + 1
}

// sharedChain returns the slot of a name, which is empty if it has no definition.
func (x *Index) sharedChain(key uint32) *sharedChain {
	for at := uint64(key) * uint64(len(x.chains)) >> 32; ; at++ {
		if at == uint64(len(x.chains)) {
			at = 0
		}
		if slot := &x.chains[at]; slot.key == key || slot.last == 0 {
			return slot
		}
	}
}

func (x *Index) ownChain(key uint32, file int32) *ID {
	f := &x.files[file]
	return &x.ownChains[f.first+ID(uint64(key)*uint64(f.count)>>32)]
}

// each visits the definitions of a name in a space, last first, while visit returns true.
func (x *Index) each(key uint32, space int32, visit func(ID, *Definition) bool) {
	var id ID
	if space == shared {
		id = x.sharedChain(key).last
	} else if x.files[space-1].count > 0 {
		id = *x.ownChain(key, space-1)
	}
	for ; id != 0; id = x.definitions[id].earlier {
		if d := &x.definitions[id]; d.key == key && !visit(id, d) {
			return
		}
	}
}

func (x *Index) notePlainMacros() {
	var keys []uint32
	for i := range x.definitions {
		if d := &x.definitions[i]; d.Kind == Macro && d.Flags.Has(noCapitals) {
			keys = append(keys, d.key)
		}
	}
	const perWord = 4
	x.plainMacros = make([]uint64, 1<<bits.Len(uint(len(keys)/perWord)))
	for _, key := range keys {
		word, mask := x.plainMacroBits(key)
		*word |= mask
	}
}

func (x *Index) plainMacroBits(key uint32) (word *uint64, mask uint64) {
	return &x.plainMacros[key>>12&uint32(len(x.plainMacros)-1)], 1<<(key%64) | 1<<(key>>6%64)
}

// MayHavePlainMacro reports whether some file may define a macro with a hash and without capitals. It is much faster
// than a lookup, and false for most names of variables and fields.
func (x *Index) MayHavePlainMacro(key uint32) bool {
	word, mask := x.plainMacroBits(key)
	return *word&mask == mask
}

// Size is one more than the greatest number of a definition.
func (x *Index) Size() int { return len(x.definitions) }

// Definition returns a definition by its number.
func (x *Index) Definition(id ID) *Definition { return &x.definitions[id] }

// Path returns the place of a file in the project.
func (x *Index) Path(file int32) string { return x.files[file].path }

// File returns the number of a file.
func (x *Index) File(path string) (file int32, found bool) {
	file, found = x.fileAt[path]
	return file, found
}

// Text reads a file. It is empty if that fails.
func (x *Index) Text(file int32) string {
	text, _ := x.read(file)
	return text
}

// IsLibrary reports whether a file's part of the project is known to make a library.
func (x *Index) IsLibrary(file int32) bool {
	return x.files[file].part.isLibrary || x.files[file].part.build.MakesLibrary
}

// IsKernel reports whether a file's part of the project is built as Linux is.
func (x *Index) IsKernel(file int32) bool { return x.files[file].part.hasKbuild }

// HasMain reports whether a file's part of the project makes a program.
func (x *Index) HasMain(file int32) bool { return x.files[file].part.hasMain }

// IsMain reports whether a definition is where a program starts.
func (x *Index) IsMain(id ID) bool { return x.definitions[id].key == mainKey }

// IsTiny reports whether the project is one file, or has only a few functions outside its tests.
func (x *Index) IsTiny() bool {
	const fewFunctions = 100
	return x.functions < fewFunctions || x.IsOneFile()
}

// Functions counts the definitions of functions outside tests.
func (x *Index) Functions() int { return x.functions }

// IsOneFile reports whether the project is a file that was given by itself.
func (x *Index) IsOneFile() bool { return len(x.files) == 1 }
