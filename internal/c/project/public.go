package project

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/platform"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/c/testcode"
)

// localSymbols is the part of a linker's version script that hides names.
var localSymbols = regexp.MustCompile(`\blocal\s*:[^}]*`)

// readExports reads the list of the names that a library exports.
func (r *reader) readExports(file, text string) {
	switch {
	case testcode.Is(file), strings.Contains("/"+file, "/debian/"), strings.Contains(file, ".pc"):
		// A package lists all that the linker let out, internal or not.
	case strings.HasSuffix(file, ".def") && !strings.Contains(text, "EXPORTS"): // a table for C to include
		for word := range words(text) {
			r.Mention(word)
		}
	default:
		for word := range words(localSymbols.ReplaceAllString(text, "")) {
			r.words = append(r.words, syntax.HashText(word))
		}
	}
}

// markPublicHeaders adds to the installed headers those that they include. Where the build installs none, those of a
// library are the ones in a folder named include.
func (x *Index) markPublicHeaders(units []*Unit) {
	var spread func(*file)
	spread = func(f *file) {
		f.isPublic = true
		for _, at := range f.includes {
			if next := &x.files[at]; !next.isPublic && !isPrivateHeader(next.path) {
				spread(next)
			}
		}
	}
	for i, u := range units {
		switch f := &x.files[i]; {
		case f.isPublic:
			spread(f)
		case u.role == header && !f.part.installsHeaders && !f.part.isProgram():
			f.isPublic = isPublicHeader(f.path)
		}
	}
}

func isPublicHeader(file string) bool {
	return slices.Contains(strings.Split(file, "/"), "include") && !isPrivateHeader(file)
}

func isPrivateHeader(file string) bool {
	return strings.Contains(file, "priv") || strings.Contains(file, "internal")
}

// publish marks the functions of a name as there for other programs.
func (x *Index) publish(file int32, key uint32) {
	x.targets(file, key, func(_ ID, d *Definition) {
		if d.Kind == Function && !d.Flags.Has(Public) {
			d.Flags |= Public
			x.files[d.File].part.public++
		}
	})
}

// markPublic finds the functions that a public header or a list of exports names.
func (x *Index) markPublic(units []*Unit) {
	x.markPublicHeaders(units)
	x.unmarkBundled(units)
	x.eachFunction(units, func(d *Definition, _ string) {
		if d.Flags.Has(Public) {
			x.files[d.File].part.public++
		}
	})
	for i, u := range units {
		f := &x.files[i]
		for _, d := range u.definitions {
			switch {
			case d.Kind == Prototype && u.role == header && d.Flags.Has(Public) && !f.part.installsHeaders,
				f.isPublic && (d.Kind == Prototype || d.Kind == Function):
				x.publish(int32(i), d.key)
			}
		}
		var named []uint32
		if f.isPublic { // a macro may wrap the prototype
			named = u.mentions
		} else if u.role == exports && (!f.part.installsHeaders || !platform.IsOtherFile(f.path)) {
			named = u.words
		}
		for _, key := range named {
			x.publish(int32(i), key)
		}
	}
	x.eachFunction(units, func(d *Definition, name string) {
		if p := x.files[d.File].part; !p.installsHeaders && !d.Flags.Has(Static) && p.exported != nil &&
			p.exported.MatchString(name) {
			x.publish(d.File, d.key)
		}
	})
}

// unmarkBundled takes back what a macro such as LIB_API says of the functions of a header that the build keeps to
// itself. Those are another library's, which the project has copied.
func (x *Index) unmarkBundled(units []*Unit) {
	for i, u := range units {
		f := &x.files[i]
		if u.role != header || f.isPublic || !f.part.installsHeaders || isPublicHeader(f.path) {
			continue
		}
		for _, prototype := range u.definitions {
			if prototype.Kind == Prototype && prototype.Flags.Has(Public) {
				x.targets(int32(i), prototype.key, func(_ ID, d *Definition) { d.Flags &^= Public })
			}
		}
	}
}

func (x *Index) eachFunction(units []*Unit, visit func(d *Definition, name string)) {
	for i, u := range units {
		for at, name := range u.functions() {
			visit(&x.definitions[int(x.files[i].first)+at], name)
		}
	}
}

// functions yields the name of each function, after its place among the definitions.
func (u *Unit) functions() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		names := u.functionNames
		for at := range u.definitions {
			if u.definitions[at].Kind == Function {
				var name string
				if name, names, _ = strings.Cut(names, " "); !yield(at, name) {
					return
				}
			}
		}
	}
}
