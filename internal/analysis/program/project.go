package program

import (
	"path"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// role is what a file is to a project.
type role uint8

const (
	unread role = iota
	source
	header
	// foreign is code in another language, which may call any function that it names.
	foreign
	build
	// settings is the template in which autoconf lists every macro that it can set.
	settings
	// exports is a file that only a library has.
	exports
)

func roleOf(file string) role {
	name, extension := path.Base(file), strings.ToLower(path.Ext(file))
	switch {
	case extension == ".c":
		return source
	case extension == ".h":
		return header
	case strings.HasSuffix(name, ".y.in") || strings.HasSuffix(name, ".def.in") || strings.HasSuffix(name, ".c.in"),
		slices.Contains([]string{
			".y", ".l", ".s", ".cc", ".cpp", ".cxx", ".inc", ".tbl", ".gperf", ".xs", ".i",
		}, extension):
		return foreign
	case strings.Contains(name, "config") && (strings.HasSuffix(name, ".h.in") || extension == ".hin"):
		return settings
	case strings.Contains(name, ".pc.") || slices.Contains([]string{
		".pc", ".map", ".sym", ".syms", ".symbols", ".ver", ".vers", ".def",
	}, extension):
		return exports
	case slices.Contains([]string{
		"configure.ac", "configure.in", "CMakeLists.txt", "meson.build", "Makefile", "GNUmakefile", "Makefile.in",
	}, name),
		extension == ".am" || isHeaderTemplate(name):
		return build
	}
	return unread
}

// isHeaderTemplate recognises what a build makes a header from, such as x.h.in, x.h.cmake or x.h.prebuilt.
func isHeaderTemplate(name string) bool { return strings.Contains(name, ".h.") }

// Tells reports whether a file that is no C source says something of its tree: a header, a build file, or a caller in
// another language.
func Tells(file string) bool { return roleOf(file) > source }

// project is a part of a tree that is built by itself: an outermost folder with a build file, or else all that is left.
type project struct {
	id    int32
	bytes int64
	// hasMain is set if it makes a program, and isLibrary if it makes a library.
	hasMain, isLibrary bool
	// hasProduct is set if it defines any function outside its tests and examples.
	hasProduct bool
	// interfaced counts the functions that it marks as there for others to call.
	interfaced int
	// switches holds every macro that it can set. It is nil if they are not listed anywhere.
	switches map[key]bool
}

// findProjects returns the project of each unit.
func findProjects(units []*Unit) []*project {
	roots := map[string]*project{}
	for _, u := range units {
		if u.role == build && !isHeaderTemplate(path.Base(u.path)) {
			roots[path.Dir(u.path)] = nil
		}
	}
	rest, of := &project{}, make([]*project, len(units))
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
				roots[root] = &project{id: int32(i + 1)}
			}
			of[i] = roots[root]
		}
		of[i].add(u)
	}
	for i, u := range units {
		if switches := of[i].switches; switches != nil {
			for _, name := range u.macros {
				switches[name] = true
			}
		}
		u.macros = nil
	}
	return of
}

var mainKey = keyOf("main")

func (p *project) add(u *Unit) {
	switch u.role {
	case settings:
		p.switches = map[key]bool{}
	case exports:
		p.isLibrary = true
	case source, header:
		p.bytes += int64(u.bytes)
		if len(u.functions) > 0 && !isTrial(u.path) {
			p.hasProduct, p.hasMain = true, p.hasMain || slices.ContainsFunc(u.functions, func(f function) bool {
				return f.name == mainKey
			})
		}
	default:
	}
}

// isPartial reports whether the project is too small to be a whole program.
func (p *project) isPartial() bool { return p.bytes < syntax.TellingBytes }

// minInterface is how many functions a project must mark as public for the mark's absence to mean something.
const minInterface = 10

// hidesCallers reports whether other programs may call any of its functions that is not static.
func (p *project) hidesCallers() bool {
	return p.isPartial() || p.interfaced < minInterface && (p.isLibrary || !p.hasMain)
}

// words visits the names in a file that is not C.
func words(text string, visit func(string)) {
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool {
		return c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z')
	}) {
		visit(word)
	}
}
