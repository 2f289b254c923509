// Package compdb is a project's compilation database: each call of the compiler in its build, links included.
//
// It knows the options of GCC and Clang. It does not see the archiver, nor what a build copies or renames.
package compdb

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// Step is one call of the compiler.
type Step struct {
	Dir  string
	Args []string
	// Flags are its arguments without inputs, outputs and what concerns linking and dependency files.
	Flags []string
	// Sources are compiled, and spelt as in Args. Inputs are the objects and archives that are linked. They and
	// Outputs are absolute.
	Sources, Inputs, Outputs []string
	// Libraries are the names after -l.
	Libraries []string
	// Reads lists, for each source, the project's files that it is or includes. The caller fills it.
	Reads map[string][]string
}

// Database is a build as the compiler saw it. With it, a variant is checked or rebuilt in a few calls, however slow
// the build command is and whatever dependencies it forgets.
type Database struct {
	Steps []*Step
	// Makers has the step for each output.
	Makers map[string]*Step
}

// valuedFlags take the next argument.
var valuedFlags = []string{
	"-o", "-MF", "-MT", "-MQ", "-I", "-D", "-U", "-L", "-l", "-x", "-u", "-z", "-T", "-include", "-imacros", "-isystem",
	"-iquote", "-idirafter", "-isysroot", "-Xlinker", "-Xclang", "-Xpreprocessor", "-Xassembler", "-target", "-mllvm",
	"--param",
}

// Absolute resolves a path as the step's compiler does.
func (s *Step) Absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(s.Dir, path)
}

// IsSharedLibrary reports whether the step links one.
func (s *Step) IsSharedLibrary() bool { return slices.Contains(s.Args, "-shared") }

// IsProgram reports whether the step links one.
func (s *Step) IsProgram() bool {
	return !s.IsSharedLibrary() && !slices.Contains(s.Args, "-c") && !slices.Contains(s.Args, "-r")
}

// Parse reads a compiler's command line. It gives nil for one that makes no object and no program.
func Parse(dir string, line []string) *Step {
	s := &Step{Dir: dir, Args: line, Reads: map[string][]string{}}
	var folders []string
	for args := line[1:]; len(args) > 0; {
		taken := 1
		if slices.Contains(valuedFlags, args[0]) {
			taken = min(2, len(args))
		}
		arg := strings.Join(args[:taken], "")
		switch {
		case slices.Contains([]string{"-E", "-S", "-M", "-MM", "-fsyntax-only"}, arg):
			return nil
		case arg == "-c", arg == "-shared", strings.HasPrefix(arg, "-M"), strings.HasPrefix(arg, "-Wp,-M"),
			strings.HasPrefix(arg, "-Wl,"):
		case strings.HasPrefix(arg, "-o"):
			s.Outputs = []string{s.Absolute(arg[2:])}
		case strings.HasPrefix(arg, "-l"):
			s.Libraries = append(s.Libraries, arg[2:])
		case strings.HasPrefix(arg, "-L"):
			folders = append(folders, s.Absolute(arg[2:]))
		case strings.HasPrefix(arg, "-"):
			s.Flags = append(s.Flags, args[:taken]...)
		case slices.Contains([]string{".c", ".cc", ".cpp", ".cxx"}, filepath.Ext(arg)):
			s.Sources = append(s.Sources, arg)
		default:
			s.Inputs = append(s.Inputs, s.Absolute(arg))
		}
		args = args[taken:]
	}
	for _, folder := range folders {
		for _, name := range s.Libraries {
			s.Inputs = append(s.Inputs, filepath.Join(folder, "lib"+name+".a"))
		}
	}
	if s.Outputs == nil && slices.Contains(line, "-c") {
		for _, source := range s.Sources {
			s.Outputs = append(s.Outputs,
				s.Absolute(strings.TrimSuffix(filepath.Base(source), filepath.Ext(source))+".o"))
		}
	} else if s.Outputs == nil {
		s.Outputs = []string{s.Absolute("a.out")}
	}
	return s
}

// Read reads the calls that the compiler wrapper noted in folder. move is applied to their text, and exists tells
// whether a path is still there after the build.
func Read(folder string, move func(string) string, exists func(path string) bool) (*Database, error) {
	if info, err := os.Lstat(folder); err != nil || !info.IsDir() {
		return nil, errors.New("the build has removed the notes of its compiler's calls")
	}
	notes, err := srctree.TakeAsIs(folder)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(notes.Entries, func(a, b srctree.Entry) int { return a.Modified.Compare(b.Modified) })
	d := &Database{Makers: map[string]*Step{}}
	seen := map[string]bool{}
	for _, entry := range notes.Entries {
		const longest = 64 << 20
		note, _ := srctree.ReadInside(folder, entry.Name, longest) // what is no plain file is no note
		words := strings.Split(strings.TrimSuffix(move(string(note)), "\x00"), "\x00")
		if len(words) < 3 || seen[string(note)] {
			continue
		}
		seen[string(note)] = true
		s := Parse(words[0], words[1:])
		if s == nil || s.isProbe(exists) {
			continue
		}
		d.Steps = append(d.Steps, s)
		for _, path := range s.Outputs {
			d.Makers[path] = s
		}
	}
	slices.SortFunc(d.Steps, func(a, b *Step) int {
		return slices.Compare(append([]string{a.Dir}, a.Args...), append([]string{b.Dir}, b.Args...))
	})
	return d, nil
}

// isProbe reports whether the step only tried something out while the build was configured.
func (s *Step) isProbe(exists func(string) bool) bool {
	return !exists(s.Dir) || slices.ContainsFunc(s.Sources, func(source string) bool {
		path := s.Absolute(source)
		return !exists(path) || strings.Contains(path, "/CompilerIdC") || strings.Contains(path, "/meson-private/")
	}) || len(s.Sources) == 0 && !slices.ContainsFunc(s.Outputs, exists)
}

// Unit is a translation unit: one source file as one step compiles it.
type Unit struct {
	*Step
	Source string
}

// With is the unit's command line with other flags at its end.
func (u Unit) With(flags ...string) []string {
	return slices.Concat(u.Args[:1], u.Flags, []string{u.Source}, flags)
}

// Units lists all translation units.
func (d *Database) Units() (units []Unit) {
	for _, s := range d.Steps {
		for _, source := range s.Sources {
			units = append(units, Unit{s, source})
		}
	}
	return units
}

// UnitsOf returns the units that compile a file of the project, those of the file itself first.
func (d *Database) UnitsOf(name string) []Unit {
	var own, including []Unit
	for _, u := range d.Units() {
		switch {
		case !slices.Contains(u.Reads[u.Source], name):
		case filepath.Base(u.Source) == filepath.Base(name):
			own = append(own, u)
		default:
			including = append(including, u)
		}
	}
	return append(own, including...)
}

// Prerequisites reads the paths in the rule that a compiler prints under -MM.
func Prerequisites(rule string) []string {
	_, rule, _ = strings.Cut(rule, ": ")
	paths := strings.Fields(strings.NewReplacer("\\\n", " ", `\ `, "\x00", `\#`, "#", "$$", "$").Replace(rule))
	for i, path := range paths {
		paths[i] = strings.ReplaceAll(path, "\x00", " ")
	}
	return paths
}
