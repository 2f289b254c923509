package project

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/buildfile"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/c/testcode"
)

// part is what is built by itself: an outermost folder with a build file, or else all that is left.
type part struct {
	id    int32
	bytes int64
	// hasMain is set if it makes a program, and isLibrary if it makes a library.
	hasMain, isLibrary bool
	// isBorrowed is set if the build of another part compiles some of its files.
	isBorrowed bool
	// functions counts those that it defines outside its tests and examples.
	functions int
	// public counts the functions that it marks as there for others to call.
	public          int
	installsHeaders bool

	buildFiles          []*buildfile.File
	build               *buildfile.Build
	hasBuild, hasKbuild bool
	// configures holds the names in its configure script, which may set any of them.
	configures map[uint32]bool
	// exported matches the names that its libraries export, if the build says so.
	exported *regexp.Regexp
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
	for _, p := range of {
		if p.build == nil {
			p.build = buildfile.Resolve(p.buildFiles)
			if patterns := p.build.ExportPatterns; len(patterns) > 0 {
				p.exported, _ = regexp.Compile(strings.Join(patterns, "|")) // one with variables exports nothing more
			}
		}
	}
	return of
}

var mainKey = syntax.HashText("main")

func (p *part) add(u *Unit) {
	switch u.role {
	case build:
		if u.build != nil {
			p.buildFiles, p.hasBuild = append(p.buildFiles, u.build), true
			p.hasKbuild = p.hasKbuild || u.build.IsKbuild
		}
		for _, word := range u.words {
			if p.configures == nil {
				p.configures = map[uint32]bool{}
			}
			p.configures[word] = true
		}
	case exports:
		p.isLibrary = p.isLibrary || !testcode.Is(u.path)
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

// wholeBytes is the size from which a part is taken for a whole program or library, so that the absence of a use means
// something.
const wholeBytes = 8 << 10

// minPublic is how many functions a part must mark as public for the mark's absence to mean something.
const minPublic = 10

// hidesCallers reports whether other programs may call any of its functions that is not static.
func (p *part) hidesCallers() bool {
	if p.isBorrowed {
		return true
	} else if p.installsHeaders && p.public > 0 {
		return false
	}
	return p.bytes < wholeBytes || p.public < minPublic && (p.isLibrary || !p.hasMain)
}

// isProgram reports whether it is known to make nothing that other programs link with.
func (p *part) isProgram() bool {
	return p.hasMain && p.hasBuild && !p.isLibrary && !p.build.MakesLibrary && !p.hasKbuild
}
