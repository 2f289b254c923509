package buildfile

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/platform"
)

// Uses says what a build does with a file. A truth is 0 if the build files do not name it for that.
type Uses struct{ Builds, Tests, Installs cpp.Truth }

// Or joins two uses of a file.
func (u Uses) Or(other Uses) Uses {
	return Uses{either(u.Builds, other.Builds), either(u.Tests, other.Tests), either(u.Installs, other.Installs)}
}

func either(a, b cpp.Truth) cpp.Truth {
	if a == 0 || b == 0 {
		return cmp.Or(a, b)
	} else if a == -b { // mostly the two branches of one condition
		return cpp.True
	}
	return max(a, b)
}

func (u Uses) when(truth cpp.Truth) Uses {
	for _, own := range []*cpp.Truth{&u.Builds, &u.Tests, &u.Installs} {
		if *own != 0 {
			*own = min(*own, truth)
		}
	}
	return u
}

// Build is what the build files of one project say together. It is not safe for concurrent use.
type Build struct {
	// MakesLibrary is set if it makes one for other programs.
	MakesLibrary bool
	// Probes is set if it has a step that can test what the system has.
	Probes bool
	// ExportPatterns are regular expressions for the names that its libraries export.
	ExportPatterns []string
	// Templates holds, by base name, what each template that it names becomes.
	Templates map[string]string

	files      []*File
	conditions map[*condition]cpp.Truth
	settings   map[string][]*setting
	values     map[string]Setting
	// variables lists the statements that assign each one, and uses says what becomes of a statement's words.
	variables map[string][]placed
	uses      map[*statement]Uses
	// entered says of a folder whether the build goes into it, if a build file above names it.
	entered map[string]cpp.Truth
	flags   map[string][]flag
}

// placed is a statement with its file.
type placed struct {
	*statement
	file *File
}

// Resolve joins the build files of a project.
func Resolve(files []*File) *Build {
	b := &Build{
		Templates: map[string]string{}, files: files, conditions: map[*condition]cpp.Truth{},
		settings: map[string][]*setting{}, values: map[string]Setting{}, variables: map[string][]placed{},
		uses: map[*statement]Uses{}, entered: map[string]cpp.Truth{}, flags: map[string][]flag{},
	}
	referred, isKbuild := map[string]bool{}, slices.ContainsFunc(files, func(f *File) bool { return f.IsKbuild })
	for _, f := range files {
		b.MakesLibrary = b.MakesLibrary || f.makesLibrary
		b.ExportPatterns = append(b.ExportPatterns, f.exportPatterns...)
		b.Probes = b.Probes || f.system != Make
		for _, pair := range f.templates {
			b.Templates[path.Base(pair[0])] = path.Base(pair[1])
		}
		for i := range f.settings {
			b.settings[f.settings[i].name] = append(b.settings[f.settings[i].name], &f.settings[i])
		}
		for i := range f.statements {
			s := &f.statements[i]
			if s.name != "" {
				b.variables[s.name] = append(b.variables[s.name], placed{s, f})
			}
			for name := range s.references() {
				referred[name] = referred[name] || name != s.name
			}
		}
	}
	for _, f := range files {
		for i := range f.statements {
			// Kbuild's rules, and any that so many files feed, use their variables in ways that are not followed.
			if s := &f.statements[i]; s.use != stores || !referred[s.name] || s.isGlobal || s.name == subfolders ||
				isKbuild || f.system == Make && len(b.variables[s.name]) > maxAssignments {
				b.spread(placed{s, f}, s.use.uses())
			}
		}
	}
	for _, f := range files {
		b.noteFoldersAndFlags(f)
	}
	if !isKbuild {
		b.noteStrays()
		b.MakesLibrary = b.MakesLibrary && !installsOnlyPrograms(files)
	}
	return b
}

func (u use) uses() Uses {
	switch u {
	case ships:
		return Uses{Builds: cpp.False}
	case tests:
		return Uses{Tests: cpp.True}
	case installs:
		return Uses{Builds: cpp.True, Installs: cpp.True}
	default:
		return Uses{Builds: cpp.True}
	}
}

func (s *statement) references() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, word := range s.words {
			for strings.Contains(word, "${") {
				_, word, _ = strings.Cut(word, "${")
				if name, _, _ := strings.Cut(word, "}"); !yield(name) {
					return
				}
			}
		}
	}
}

// spread puts a statement to some uses, and so the variables that it refers to.
func (b *Build) spread(s placed, uses Uses) {
	before := b.uses[s.statement]
	if uses = before.Or(uses.when(b.holds(s.when))); uses == before {
		return
	}
	b.uses[s.statement] = uses
	for name := range s.references() {
		for _, other := range b.assignments(name, s.file) {
			if other.name != "EXTRA_DIST" { // whichever rule packs them
				b.spread(other, uses)
			}
		}
	}
}

// maxAssignments is the most statements of other files that a variable is looked for in. A name that so many assign is
// each one's own.
const maxAssignments = 64

// assignments returns those of a variable in a file, or else in the others of its build system.
func (b *Build) assignments(name string, in *File) (found []placed) {
	all := b.variables[name]
	if len(all) <= maxAssignments {
		isOwn := false
		for _, s := range all {
			isOwn = isOwn || s.file == in
		}
		for _, s := range all {
			if s.file == in || s.file.system == in.system && (!isOwn || in.system != Make && in.system != Automake) {
				found = append(found, s)
			}
		}
		return found
	}
	for i := range in.statements {
		if in.statements[i].name == name {
			found = append(found, placed{&in.statements[i], in})
		}
	}
	return found
}

func (b *Build) noteFoldersAndFlags(f *File) {
	folder := path.Dir(f.path)
	for i := range f.statements {
		s := &f.statements[i]
		truth := b.uses[s].Builds
		if truth != 0 && strings.HasSuffix(s.name, subfolders) {
			b.noteFolders(placed{s, f}, truth, map[*statement]bool{})
		}
		if s.source != "" {
			truth = b.holds(s.when)
		}
		for _, word := range s.words {
			if definition, isFlag := strings.CutPrefix(word, "-D"); isFlag && f.alsoCompilesWithout(s, word) {
				b.noteFlag(definition, folder, s, min(truth, cpp.Unlikely))
			} else if isFlag {
				b.noteFlag(definition, folder, s, truth)
			}
		}
	}
}

// alsoCompilesWithout reports whether another command compiles a command's source without one of its flags. The plain
// one then counts.
//
//	$(CC) -DLEAN -c slot.c -o lean.o
//	$(CC) -c slot.c
func (f *File) alsoCompilesWithout(s *statement, flag string) bool {
	source := slices.IndexFunc(s.words, func(word string) bool { return path.Ext(word) == ".c" })
	return s.name == "" && source >= 0 && slices.ContainsFunc(f.statements, func(other statement) bool {
		return slices.Contains(other.words, "-c") && slices.Contains(other.words, s.words[source]) &&
			!slices.Contains(other.words, flag)
	})
}

// Naming is a word of a build file that may name files.
type Naming struct {
	// Path is from the project's root, and may be a pattern. Tail is what follows the word's last variable.
	Path, Tail string
	Uses
	// IsHint is set if a configure script has the word under a condition that is not known.
	IsHint bool
}

// Namings yields the words that the build puts to some use.
func (b *Build) Namings() iter.Seq[Naming] {
	return func(yield func(Naming) bool) {
		var closed []string
		for _, f := range b.files {
			if f.installsAlone() {
				closed = append(closed, path.Dir(f.path))
			}
		}
		for _, f := range b.files {
			folder := path.Dir(f.path)
			reached := b.Reaches(folder)
			staysInTree := f.system == Make && folder != "." && slices.Contains(closed, path.Dir(folder))
			for i := range f.statements {
				uses := b.uses[&f.statements[i]].when(reached)
				if staysInTree {
					uses.Installs = 0
				}
				for _, word := range f.statements[i].words {
					end := strings.LastIndexAny(word, "}@>:") + 1
					tail := strings.TrimPrefix(word[end:], "/")
					if (tail == ".o" || tail == ".c") && !b.yieldValues(word[:end], tail, folder, uses, yield) {
						return
					}
					// Automake compiles no pattern, and one in a command mostly feeds another tool.
					if strings.Contains(tail, "*.c") && f.statements[i].passesOver(f.system) {
						continue
					}
					// Only Make builds a program from the source of the same name.
					if path.Ext(tail) == "" && f.system != Make && uses.Installs == 0 {
						continue
					}
					isHint := f.system == Autoconf && uses.Builds == cpp.Likely
					if tail != "" && uses != (Uses{}) && !yield(Naming{path.Join(folder, tail), tail, uses, isHint}) {
						return
					}
				}
			}
		}
	}
}

func (s *statement) passesOver(system System) bool {
	compiles := func(word string) bool { return word == "-o" || word == "-c" || word == reference("CC") }
	return system == Automake || system == Autoconf || s.isRecipe && !slices.ContainsFunc(s.words, compiles)
}

// yieldValues yields the files that a word such as @BACKEND@.o may mean.
func (b *Build) yieldValues(variable, extension, folder string, uses Uses, yield func(Naming) bool) bool {
	settings := b.settings[nameIn(variable)]
	for _, s := range settings[:min(len(settings), maxAssignments)] {
		tail := s.value + extension
		if !yield(Naming{path.Join(folder, tail), tail, uses.when(b.holds(s.when)), false}) {
			return false
		}
	}
	return true
}

// ownVariants follow "Makefile." in the names of those that are for no other system.
var ownVariants = strings.Fields("am in inc include common rules lib library linux unix gnu")

// IsForThisPlatform reports whether a build file counts.
func IsForThisPlatform(file string) bool {
	name, variant, _ := strings.Cut(strings.ToLower(path.Base(file)), ".")
	isVariant := name == "makefile" && !slices.Contains(ownVariants, variant)
	return !platform.IsOtherFile(file) && name != "android" && (variant == "" || !isVariant)
}
