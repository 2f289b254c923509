package project

import (
	"path"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/c/testcode"
)

// part is what is built by itself: an outermost folder with a build file, or else all that is left.
type part struct {
	id    int32
	bytes int64
	// hasMain is set if it makes a program, and isLibrary if it makes a library.
	hasMain, isLibrary bool
	// functions counts those that it defines outside its tests and examples.
	functions int
	// called counts the functions that something in the project calls.
	called int
	// public counts the functions that it marks as there for others to call.
	public int
	// switches holds the words of its build files. It is nil unless they list every macro that the build can set.
	switches map[uint32]bool
}

// findParts returns the part of each unit.
func findParts(units []*Unit) []*part {
	roots := map[string]*part{}
	for _, u := range units {
		if name := path.Base(u.path); slices.Contains(buildNames, name) || path.Ext(name) == ".am" {
			roots[path.Dir(u.path)] = nil
		}
	}
	rest, of := &part{}, make([]*part, len(units))
	for i, u := range units {
		root := "."
		for folder := path.Dir(u.path); ; folder = path.Dir(folder) {
			if _, isRoot := roots[folder]; isRoot {
				root = folder
			}
			if folder == "." || folder == "/" {
				break
			}
		}
		of[i] = rest
		if root != "." {
			if roots[root] == nil {
				roots[root] = &part{id: int32(i + 1)}
			}
			of[i] = roots[root]
		}
		of[i].add(u)
	}
	for i, u := range units {
		if switches := of[i].switches; switches != nil {
			for _, word := range u.words {
				switches[word] = true
			}
		}
	}
	return of
}

var mainKey = syntax.HashText("main")

func (p *part) add(u *Unit) {
	switch u.role {
	case settings:
		p.switches = map[uint32]bool{}
	case exports:
		p.isLibrary = true
	case source, header:
		p.bytes += int64(u.bytes)
		if testcode.Is(u.path) {
			return
		}
		for _, d := range u.definitions {
			if d.Kind == Function {
				p.functions, p.hasMain = p.functions+1, p.hasMain || d.key == mainKey
			}
		}
	default:
	}
}

// wholeBytes is the size from which a part is taken for a whole program or library.
const wholeBytes = 8 << 10

// minPublic is how many functions a part must mark as public for the mark's absence to mean something.
const minPublic = 10

// hidesCallers reports whether other programs may call any of its functions that is not static.
func (p *part) hidesCallers() bool {
	return p.bytes < wholeBytes || p.public < minPublic && (p.isLibrary || !p.hasMain)
}
