package verify

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// step is one call of the compiler in the project's own build. Its paths are absolute, remembered ones.
type step struct {
	command
	// flags are its arguments without inputs, outputs and what concerns dependency files.
	flags []string
	// sources are compiled; inputs are the objects and archives that are linked.
	sources, inputs []string
	outputs         []string
	// reads lists, for each source, the project's files that it is or includes.
	reads map[string][]string
}

// recipe is the project's build as the compiler saw it. With it, one variant is checked or rebuilt in
// a few calls, however slow the build command is and whatever dependencies it forgets.
type recipe struct {
	steps []*step
	// makers has the step for each output.
	makers map[string]*step
}

// valuedFlags take the next argument.
var valuedFlags = []string{
	"-o", "-MF", "-MT", "-MQ", "-I", "-D", "-U", "-L", "-l", "-x", "-u", "-z", "-T", "-include", "-imacros", "-isystem",
	"-iquote",
	"-idirafter", "-isysroot", "-Xlinker", "-Xclang", "-Xpreprocessor", "-Xassembler", "-target", "-mllvm", "--param",
}

func (s *step) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(s.dir, path)
}

// parseStep reads a compiler's command line. It gives nil for one that makes no object and no program.
func parseStep(c command) *step {
	s := &step{command: c, reads: map[string][]string{}}
	var libraries, folders []string
	for args := c.args[1:]; len(args) > 0; {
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
			s.outputs = []string{s.absolute(arg[2:])}
		case strings.HasPrefix(arg, "-l"):
			libraries = append(libraries, "lib"+arg[2:]+".a")
		case strings.HasPrefix(arg, "-L"):
			folders = append(folders, s.absolute(arg[2:]))
		case strings.HasPrefix(arg, "-"):
			s.flags = append(s.flags, args[:taken]...)
		case slices.Contains([]string{".c", ".cc", ".cpp", ".cxx"}, filepath.Ext(arg)):
			s.sources = append(s.sources, arg)
		default:
			s.inputs = append(s.inputs, s.absolute(arg))
		}
		args = args[taken:]
	}
	for _, folder := range folders {
		s.inputs = append(s.inputs, mapped(libraries, func(name string) string {
			return filepath.Join(folder, name)
		})...)
	}
	if s.outputs == nil && slices.Contains(c.args, "-c") {
		s.outputs = mapped(s.sources, func(source string) string {
			return s.absolute(strings.TrimSuffix(filepath.Base(source), filepath.Ext(source)) + ".o")
		})
	} else if s.outputs == nil {
		s.outputs = []string{s.absolute("a.out")}
	}
	return s
}

// readRecipe reads the calls that tools/compiler.sh noted in folder while the project was built in t.
func readRecipe(folder string, t *tree) (*recipe, error) {
	notes, err := srctree.Take(folder, nil)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(notes.Entries, func(a, b srctree.Entry) int { return a.Modified.Compare(b.Modified) })
	r := &recipe{makers: map[string]*step{}}
	seen := map[string]bool{}
	for _, entry := range notes.Entries {
		note, err := os.ReadFile(filepath.Join(folder, entry.Name))
		if err != nil {
			return nil, err
		}
		words := strings.Split(strings.TrimSuffix(t.remembered(string(note)), "\x00"), "\x00")
		if len(words) < 3 || seen[string(note)] {
			continue
		}
		seen[string(note)] = true
		s := parseStep(command{dir: words[0], args: words[1:], env: t.session.env})
		// The trial programs of a configure script are gone by now.
		if s == nil || slices.ContainsFunc(s.sources, func(source string) bool {
			return !exists(t.local(s.absolute(source)))
		}) {
			continue
		}
		r.steps = append(r.steps, s)
		for _, path := range s.outputs {
			r.makers[path] = s
		}
	}
	slices.SortFunc(r.steps, func(a, b *step) int { return slices.Compare(a.args, b.args) })
	return r, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// unit is one source file as one step compiles it.
type unit struct {
	*step
	source string
}

// with is the unit's command with other flags at its end.
func (u unit) with(flags ...string) command {
	return command{dir: u.dir, args: slices.Concat(u.args[:1], u.flags, []string{u.source}, flags), env: u.env}
}

// findReads asks the compiler which of the project's files a step reads.
func (s *step) findReads(ctx context.Context, t *tree) error {
	for _, source := range s.sources {
		r, err := t.run(ctx, unit{s, source}.with("-MM", "-w"), runOptions{limits: t.session.buildLimits()})
		if err != nil {
			return err
		}
		rule := strings.NewReplacer("\\\n", " ", `\ `, "\x00", `\#`, "#", "$$", "$").Replace(r.stdout)
		for _, word := range append(strings.Fields(rule), source) {
			path, err := filepath.EvalSymlinks(t.local(s.absolute(strings.ReplaceAll(word, "\x00", " "))))
			if name, inside := srctree.Within(t.path(""), path); err == nil && inside {
				s.reads[source] = append(s.reads[source], name)
			}
		}
	}
	return nil
}

// unitsOf returns the units that compile a file, those of the file itself first.
func (r *recipe) unitsOf(name string) []unit {
	var own, including []unit
	for _, s := range r.steps {
		for _, source := range s.sources {
			switch {
			case !slices.Contains(s.reads[source], name):
			case filepath.Base(source) == filepath.Base(name):
				own = append(own, unit{s, source})
			default:
				including = append(including, unit{s, source})
			}
		}
	}
	return append(own, including...)
}

// remake is one use of a recipe: it brings programs and libraries up to date with one changed file.
type remake struct {
	*recipe
	tree *tree
	name string
	// fresh says, for each output looked at, whether it now holds the change.
	fresh map[string]bool
}

// update reports whether path holds the change, having run the steps that lead to it.
func (m *remake) update(ctx context.Context, path string) (bool, error) {
	if fresh, known := m.fresh[path]; known {
		return fresh, nil
	}
	m.fresh[path] = false
	s := m.makers[path]
	if s == nil {
		if filepath.Ext(path) == ".a" {
			return m.updateArchive(ctx, path)
		}
		return false, nil
	}
	stale := slices.ContainsFunc(s.sources, func(source string) bool {
		return slices.Contains(s.reads[source], m.name)
	})
	for _, input := range s.inputs {
		if maker := m.makers[input]; maker != nil && slices.Contains(maker.args, "-shared") {
			continue // a shared library is not part of what links to it
		}
		fresh, err := m.update(ctx, input)
		if err != nil {
			return false, err
		}
		stale = stale || fresh
	}
	if !stale {
		return false, nil
	}
	return m.make(ctx, path, s.command)
}

func (m *remake) make(ctx context.Context, path string, c command) (bool, error) {
	r, err := m.tree.run(ctx, c, runOptions{limits: m.tree.session.buildLimits()})
	if err == nil && !r.succeeded() {
		err = errNoRecipe
	}
	m.fresh[path] = err == nil
	return err == nil, err
}

// updateArchive replaces the members that hold the file. They are known by their bytes, as the archiver's calls are not
// seen.
func (m *remake) updateArchive(ctx context.Context, path string) (bool, error) {
	original := m.tree.session.original
	read := func(path string) []byte {
		content, _ := os.ReadFile(strings.Replace(path, m.tree.session.home(0), original.Root, 1))
		return content
	}
	archive := read(path)
	var members []string
	for _, u := range m.unitsOf(m.name) {
		for _, object := range u.outputs {
			if content := read(object); len(content) == 0 || !bytes.Contains(archive, content) {
				continue
			}
			if fresh, err := m.update(ctx, object); err != nil {
				return false, err
			} else if fresh {
				members = append(members, object)
			}
		}
	}
	if members == nil {
		return false, nil
	}
	if _, err := m.make(ctx, path, m.tree.session.shell("ar rs "+quote(path)+" "+quote(members...))); err != nil {
		return false, err
	}
	// The archiver goes by name, and two members may share one.
	updated, err := os.ReadFile(m.tree.local(path))
	for _, member := range members {
		if bytes.Contains(updated, bytes.ReplaceAll(read(member), []byte(original.Root), []byte(m.tree.home))) {
			return false, errNoRecipe
		}
	}
	return true, err
}

// rebuild brings modules up to date with the variant, which is already in its file. It gives errNoRecipe
// if that cannot be done by repeating the compiler's calls.
func (r *recipe) rebuild(ctx context.Context, t *tree, v *variant, modules []string) error {
	if len(modules) == 0 {
		return errNoRecipe
	}
	m := remake{recipe: r, tree: t, name: v.In.Name, fresh: map[string]bool{}}
	for _, module := range modules {
		if fresh, err := m.update(ctx, module); err != nil {
			return err
		} else if !fresh {
			return errNoRecipe
		}
	}
	return nil
}
