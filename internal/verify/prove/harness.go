package prove

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/c/testcode"
	"github.com/flawgraft/flawgraft/internal/run/shell"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
	"github.com/flawgraft/flawgraft/internal/verify/workspace"
)

const largestSource = 32 << 20

var (
	definesHarness = regexp.MustCompile(`\bLLVMFuzzerTestOneInput\s*\([^;{]*\{`)
	definesMain    = regexp.MustCompile(`\bmain\s*\(([^;{]*\)|[\w, ]+\)[^{}()]*;)\s*\{`)
	fuzzerFlag     = regexp.MustCompile(`^-fsanitize=(.*,)?fuzzer(,|$)`)
	systemLibrary  = regexp.MustCompile(`/lib([^/]+)\.(a|so[.\d]*)$`)
)

// harnessesIn lists the programs that a build has linked to a fuzzing engine.
func harnessesIn(d *compdb.Database, exists func(path string) bool) (programs []string) {
	for _, step := range d.Steps {
		if slices.ContainsFunc(step.Args, fuzzerFlag.MatchString) && step.IsProgram() && exists(step.Outputs[0]) {
			programs = append(programs, step.Outputs[0])
		}
	}
	return programs
}

// linkHarnesses builds the harnesses that a project has but its build leaves out, and adds those that link to the
// build command.
func (s *session) linkHarnesses(ctx context.Context, t *workspace.Tree) error {
	const most, partsForHarnesses = 16, 12
	if len(s.harnesses) > 0 {
		return nil
	}
	var sources, helpers []string
	testCode := map[string]string{}
	if err := eachSource(s.source.Snapshot, func(_ srctree.Entry, name, text string) {
		if !strings.HasPrefix(filepath.Ext(name), ".h") && definesHarness.MatchString(text) {
			sources = append(sources, name)
		} else if filepath.Ext(name) == ".c" && testcode.Is(name) && !definesMain.MatchString(text) {
			testCode[name] = text
		}
	}); err != nil {
		return err
	}
	flags, library := s.libraryWords(t)
	began, length := time.Now(), s.share(partsForHarnesses)
	for _, source := range sources[:min(most, len(sources))] {
		if time.Since(began) > length {
			break
		}
		line := harnessCommand(source, flags, slices.Concat(helpers, library))
		r, err := t.Build(ctx, s.shell(line))
		for err == nil && !r.Succeeded() {
			more := definersOf(r.Stderr, testCode)
			if len(more) == 0 {
				break
			}
			helpers = append(helpers, more...)
			line = harnessCommand(source, flags, slices.Concat(helpers, library))
			r, err = t.Build(ctx, s.shell(line))
		}
		if err != nil {
			return err
		} else if !r.Succeeded() {
			s.Progress.Warn(fmt.Sprintf("the harness %s does not build: %s", source, s.firstError(r.Stderr)))
			continue
		}
		s.Progress.Stage("found the harness " + source)
		s.build = fmt.Sprintf("(%s\n); built=$?; %s && (exit $built)", s.build, line)
	}
	return s.readDatabase(t, t.Shared("steps"))
}

var undefinedName = regexp.MustCompile("undefined reference to [`'](\\w+)'")

// definersOf takes out of some files those that define a function which the linker has missed. Harnesses often share
// code with each other, or with the tests.
func definersOf(complaint string, files map[string]string) (names []string) {
	missed := map[string]bool{}
	for _, match := range undefinedName.FindAllStringSubmatch(complaint, -1) {
		missed[match[1]] = true
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		functions := syntax.Split(files[name]).Functions
		if slices.ContainsFunc(functions, func(d syntax.Definition) bool { return missed[d.Name] }) {
			names = append(names, name)
			delete(files, name)
			for _, d := range functions {
				delete(missed, d.Name)
			}
		}
	}
	return names
}

func harnessCommand(source string, flags, library []string) string {
	compiler := "$CC"
	if filepath.Ext(source) != ".c" {
		compiler = "$CXX"
	}
	return fmt.Sprintf("%s -w %s $LIB_FUZZING_ENGINE -o %s", compiler,
		shell.Quote(slices.Concat(flags, []string{source}, library)...), shell.Quote(source+".flawgraft"))
}

// libraryWords returns the preprocessor flags of the project's library, and what to link for it.
func (s *session) libraryWords(t *workspace.Tree) (flags, library []string) {
	seen := map[string]bool{}
	add := func(list *[]string, word string) {
		if !seen[word] {
			seen[word], *list = true, append(*list, strings.ReplaceAll(word, s.space.Root()+"/", ""))
		}
	}
	add(&flags, "-I.")
	for _, u := range s.database.Units() {
		name, inside := srctree.Within(s.space.Root(), u.Absolute(u.Source))
		text := t.Read(u.Absolute(u.Source), largestSource)
		if !inside || seen[name] || testcode.Is(name) || definesMain.Match(text) || definesHarness.Match(text) {
			continue
		}
		add(&flags, "-I"+filepath.Dir(name))
		for _, flag := range preprocessorFlags(u) {
			add(&flags, flag)
		}
		if slices.Contains(u.Args, "-c") {
			seen[name] = true
			add(&library, u.Outputs[min(slices.Index(u.Sources, u.Source), len(u.Outputs)-1)])
		} else {
			add(&library, name)
		}
	}
	// A project's tools may each have a function of the same name.
	add(&library, "-Wl,--allow-multiple-definition")
	for _, step := range s.database.Steps {
		for _, path := range step.Inputs { // CMake names the system's libraries by their paths
			if _, inside := srctree.Within(s.space.Home(), path); !inside && systemLibrary.MatchString(path) &&
				s.space.Policy.Sees(path) &&
				!slices.Contains(step.Libraries, systemLibrary.FindStringSubmatch(path)[1]) {
				add(&library, path)
			}
		}
		for _, name := range step.Libraries {
			if !slices.ContainsFunc(step.Inputs, func(path string) bool {
				return strings.HasSuffix(path, "/lib"+name+".a")
			}) {
				add(&library, "-l"+name)
			}
		}
	}
	add(&library, "-lm")
	return flags, library
}

func preprocessorFlags(u compdb.Unit) (flags []string) {
	for i, flag := range u.Flags {
		if (flag == "-I" || flag == "-D") && i+1 < len(u.Flags) {
			flag += u.Flags[i+1]
		}
		if folder, ok := strings.CutPrefix(flag, "-I"); ok {
			flags = append(flags, "-I"+u.Absolute(folder)+"/.")
		} else if strings.HasPrefix(flag, "-D") {
			flags = append(flags, flag)
		}
	}
	return flags
}
