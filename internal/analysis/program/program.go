// Package program summarises a whole source tree, so that a rule can tell what a project's own functions do, what its
// callers pass, and what its structures hold.
//
// [Read] takes one file in a single pass over its tokens, and [Link] carries the facts along the calls between the
// files. There is no build to say which of several definitions a name means, so a file gets the one that is nearest
// to it in the tree, and none if two are equally near.
package program

import (
	"math"
	"path"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Program is the summary of a tree. It never changes, so any number of goroutines may use it.
type Program struct {
	files     []file
	fileAt    map[string]int32
	functions table[syntax.Summary]
	constants table[int32]
	types     table[syntax.Members]
	noReturn  map[key]bool
	fields    map[key]syntax.FieldUse
}

// file is one file of a program, and the program as that file sees it.
type file struct {
	*Program
	path       string
	id, folder int32
	project    *project
	// trial is set for a test or an example.
	trial bool
	// first is the place of its first function among the program's.
	first int
}

// OfFile summarises a tree that is one file.
func OfFile(text string) syntax.Program { return Link([]*Unit{Read("file.c", text)}).From("file.c") }

// From returns the program as one of its files sees it, or nil if it has no such file.
func (p *Program) From(path string) syntax.Program {
	if at, ok := p.fileAt[path]; ok {
		return &p.files[at]
	}
	return nil
}

// Link joins the units of a tree, and uses them up. The result depends on their order.
func Link(units []*Unit) *Program {
	p := &Program{
		files: make([]file, len(units)), fileAt: make(map[string]int32, len(units)), noReturn: map[key]bool{},
		fields: map[key]syntax.FieldUse{},
	}
	var functions, constants, types int
	for _, u := range units {
		functions, constants, types = functions+len(u.functions), constants+len(u.constants), types+len(u.types)
	}
	p.functions, p.constants, p.types = newTable[syntax.Summary](functions), newTable[int32](constants),
		newTable[syntax.Members](types)
	folders, projects := map[string]int32{}, findProjects(units)
	included := map[key]bool{}
	for i, u := range units {
		for _, name := range u.included {
			included[keyOf(name).in(projects[i].id)] = true
		}
	}
	for i, u := range units {
		if _, seen := folders[path.Dir(u.path)]; !seen {
			folders[path.Dir(u.path)] = int32(len(folders))
		}
		p.files[i], p.fileAt[u.path] = file{
			p, u.path, int32(i), folders[path.Dir(u.path)], projects[i], projects[i].hasProduct && isTrial(u.path),
			len(p.functions.entries),
		}, int32(i)
		p.files[i].add(u, u.role == header || included[keyOf(path.Base(u.path)).in(projects[i].id)])
	}
	p.connect(units)
	return p
}

// add enters a unit's definitions. isHeader says that other files include it, and so see all of them.
func (f *file) add(u *Unit, isHeader bool) {
	for _, function := range u.functions {
		f.functions.add(f, function.name, function.private && !isHeader, function.Summary)
	}
	for _, c := range u.constants {
		f.constants.add(f, c.name, false, c.value)
	}
	for _, t := range u.types {
		f.types.add(f, t.name, !isHeader, t.members)
	}
	for _, field := range u.fields {
		name := field.name.in(f.folder)
		use := f.fields[name]
		use.Cleared, use.Frees, use.Checkers = use.Cleared || field.Cleared, sum(use.Frees, field.Frees),
			sum(use.Checkers, field.Checkers)
		f.fields[name] = use
	}
	u.constants, u.types, u.fields = nil, nil, nil
}

// sum adds counts, and stops at the largest.
func sum(a, b uint8) uint8 { return uint8(min(int(a)+int(b), math.MaxUint8)) }

func (f *file) Summary(name string) *syntax.Summary { return f.functions.value(f, keyOf(name)) }

func (f *file) NoReturn(name string) bool {
	if s := f.Summary(name); s != nil {
		return s.Does.Has(syntax.NeverReturns)
	}
	return f.noReturn[keyOf(name).in(f.project.id)] ||
		f.functions.every(f, keyOf(name), func(s *syntax.Summary) bool { return s.Does.Has(syntax.NeverReturns) })
}

func (f *file) Constant(name string) (int64, bool) {
	if value := f.constants.value(f, keyOf(name)); value != nil {
		return int64(*value), true
	}
	return 0, false
}

func (f *file) Type(name string) syntax.Members {
	if members := f.types.value(f, keyOf(name)); members != nil {
		return *members
	}
	return ""
}

func (f *file) FieldUse(name string) syntax.FieldUse { return f.fields[keyOf(name).in(f.folder)] }

func (f *file) KnowsSwitches() bool { return f.project.switches != nil }

func (f *file) IsNeverSet(macro string) bool {
	return f.KnowsSwitches() && !f.project.switches[keyOf(macro)]
}

func (f *file) Bytes() int64 { return f.project.bytes }

var trialWords = idiom.NewVocabulary(
	`test tests testing testsuite regress example examples sample samples demo demos fuzz fuzzers`)

// isTrial reports whether a file is a test or an example, whose calls say little of what real callers pass.
func isTrial(path string) bool { return trialWords.In(path) }

func isPublicHeader(file string) bool {
	return roleOf(file) == header && slices.Contains(strings.Split(file, "/"), "include") && !privateWords.In(file)
}

var privateWords = idiom.NewVocabulary(`private internal priv`)
