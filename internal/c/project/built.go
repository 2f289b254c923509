package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/buildfile"
	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/platform"
)

// listing is the C files of a part, for its build files to name.
type listing struct {
	files  []int32
	byStem map[string][]int32
}

// named is what the build files say of a file. isPlain is set if one builds it under no condition that is in doubt.
type named struct {
	buildfile.Uses
	isPlain bool
	// isHinted is set if a configure script may add it, which counts only where no Makefile has a condition for it.
	isHinted bool
}

func (n *named) add(naming buildfile.Naming) {
	if naming.IsHint {
		n.isHinted = true
		return
	}
	n.Uses, n.isPlain = n.Or(naming.Uses), n.isPlain || naming.Builds == cpp.True
}

func withoutExtension(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

// markBuilt says of each source whether it is compiled, and of each header whether it is installed.
func (x *Index) markBuilt(units []*Unit) {
	listings := map[*part]*listing{}
	var parts []*part
	for i, u := range units {
		if f := &x.files[i]; (u.role == source || u.role == header) && f.name != "" {
			if listings[f.part] == nil {
				parts = append(parts, f.part)
				listings[f.part] = &listing{byStem: map[string][]int32{}}
			}
			l, stem := listings[f.part], withoutExtension(path.Base(f.name))
			l.files, l.byStem[stem] = append(l.files, int32(i)), append(l.byStem[stem], int32(i))
		}
	}
	uses := make([]named, len(units))
	// One part may name the files of another, so all are heard before any is decided.
	for _, p := range parts {
		for naming := range p.build.Namings() {
			for _, i := range x.named(listings[p], naming) {
				uses[i].add(naming)
				if own := x.files[i].part; own != p && naming.Builds > 0 && units[i].role == source {
					own.isBorrowed = true
				}
			}
		}
	}
	for _, p := range parts {
		x.applyListing(listings[p], uses, units)
	}
	for _, u := range units {
		if u.role == database {
			x.applyDatabase(u, units)
		}
	}
}

// named returns the files that a word of a build file means: those at its path, or else those that end like it.
func (x *Index) named(l *listing, n buildfile.Naming) (found []int32) {
	extension := path.Ext(n.Tail)
	if extension == ".o" || extension == ".lo" || extension == "" || extension == ".y" || extension == ".l" {
		extension = ".c"
	} else if extension != ".c" && extension != ".h" {
		return nil
	}
	wanted, ending := withoutExtension(n.Path)+extension, withoutExtension(n.Tail)+extension
	if at, exists := x.fileAt[wanted]; exists {
		return []int32{at}
	}
	ending = "/" + strings.TrimLeft(ending, "./")
	if strings.ContainsAny(n.Tail, "*%") && path.Ext(n.Tail) != "" {
		if strings.HasSuffix(n.Tail, "o") { // only objects that something else has made
			return nil
		}
		return x.matching(l, wanted, ending)
	}
	for _, i := range l.byStem[withoutExtension(path.Base(n.Tail))] {
		if strings.HasSuffix("/"+x.files[i].name, ending) {
			found = append(found, i)
		}
	}
	if len(found) > 1 { // a variable picks the folder, mostly by the platform
		found = slices.DeleteFunc(found, func(i int32) bool {
			return !x.files[i].part.hasKbuild && platform.IsOther(path.Dir(x.files[i].name))
		})
	}
	// It may install a whole folder.
	if found == nil && n.Installs > 0 && path.Ext(n.Tail) == "" && strings.Contains(n.Path, "include") {
		return slices.DeleteFunc(slices.Clone(l.files), func(i int32) bool { return !isBelow(n.Path, x.files[i].name) })
	}
	return found
}

// matching is named for a pattern, such as src/*.c.
func (x *Index) matching(l *listing, pattern, ending string) (found []int32) {
	if strings.Contains(pattern, "%") { // a rule for any file names none
		return nil
	}
	folder, base := path.Split(pattern)
	inner := path.Dir(ending)
	for _, i := range l.files {
		own, name := path.Split(x.files[i].name)
		// A word with no folder may well be looked for in all the folders below.
		if own == folder || inner == "/" && path.Ext(base) == ".c" && strings.HasPrefix(own, folder) ||
			inner != "/" && strings.HasSuffix("/"+own, inner+"/") {
			if matches, _ := path.Match(base, name); matches {
				found = append(found, i)
			}
		}
	}
	return found
}

func (x *Index) applyListing(l *listing, uses []named, units []*Unit) {
	sources, listed := 0, 0
	for _, i := range l.files {
		f := &x.files[i]
		if uses[i].isHinted && !isPossible(uses[i].Builds) {
			uses[i].Builds = cpp.Likely
		}
		if units[i].role != source || f.part.bytes < wholeBytes {
			continue
		}
		if !f.part.hasKbuild && f.part.hasBuild && !uses[i].isPlain {
			if reached := f.part.build.Reaches(path.Dir(f.path)); reached < 0 && uses[i].Builds <= 0 {
				f.built = reached
			} else if replacesLibrary(units[i]) {
				f.built = cpp.Unlikely
			}
		}
		if f.built > 0 && !f.isTest && !platform.IsOtherFile(f.path) {
			if sources++; isPossible(uses[i].Builds) {
				listed++
			}
		}
	}
	// A build that names few of its files finds them in a way that was not understood.
	namesItsFiles, namesSome := 4*listed >= 3*sources, 4*listed >= sources
	for _, i := range l.files {
		f, own := &x.files[i], uses[i]
		switch {
		case units[i].role == header:
			f.isPublic = isPossible(own.Installs) && !f.isTest
			f.part.installsHeaders = f.part.installsHeaders || f.isPublic
		case f.part.bytes < wholeBytes:
		case platform.IsOtherFile(f.path):
			f.built = cpp.False
			// The word may have another sense, as in a program that draws windows.
			if own.isPlain && !f.part.hasKbuild && f.part.build.Probes &&
				!platform.IsOtherFile(strings.ReplaceAll(f.path, "windows", "")) &&
				!platform.IsOtherFile(path.Dir(f.path)) {
				f.built = cpp.Likely
			}
		case f.built < 0:
			f.built = min(f.built, cmp.Or(own.Builds, cpp.True))
		case f.part.hasKbuild && own.Builds != 0: // every option counts as on
		case own.Builds == 0 && (f.isTest || own.Tests == 0 && !namesItsFiles), own.Builds == cpp.False && !namesSome:
			f.built = min(f.built, ifStandIn(f.path))
			if namesSome && f.part.hasBuild && !f.part.hasKbuild && !f.isTest {
				f.built = cpp.TruthOf(f.built == cpp.True && !platform.IsOther(f.path)).Doubted()
			}
		case own.Builds == cpp.Likely && platform.IsOwnFile(path.Base(f.path)):
		default:
			f.built = min(cmp.Or(own.Builds, cpp.False), ifStandIn(f.path))
		}
	}
}

// replacesLibrary reports whether a source is there for systems that lack some functions of the C library: it is named
// after one that it defines, or most of those that it offers are such.
func replacesLibrary(u *Unit) bool {
	stem, offered, replaced := withoutExtension(path.Base(u.path)), 0, 0
	for at, name := range u.functions() {
		if u.definitions[at].Flags.Has(Static) {
			continue
		}
		offered++
		if original := platform.Replaced(name); original == stem {
			return true
		} else if original != "" {
			replaced++
		}
	}
	return 2*replaced > offered
}

func isPossible(use cpp.Truth) bool { return use != 0 && use != cpp.False }

// standIns name the folders of code that is built only where the system lacks it.
var standIns = []string{
	"compat", "openbsd-compat", "missing", "replace", "thirdparty", "third_party", "third-party", "3rdparty", "vendor",
}

func ifStandIn(file string) cpp.Truth {
	for folder := range strings.SplitSeq(file, "/") {
		if slices.Contains(standIns, folder) {
			return cpp.Likely
		}
	}
	return cpp.True
}
