package prove

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/shell"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
	"github.com/flawgraft/flawgraft/internal/verify/sanitizer"
	"github.com/flawgraft/flawgraft/internal/verify/schemata"
	"github.com/flawgraft/flawgraft/internal/verify/signature"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
	"github.com/flawgraft/flawgraft/internal/verify/toolchain"
	"github.com/flawgraft/flawgraft/internal/verify/workspace"
)

// session is the builds and runs of a job under one profile.
type session struct {
	*Job
	space *workspace.Workspace
	tools *toolchain.Toolchain
	env   []string
	// move turns the project's own path in a command into the canonical one.
	move    func(string) string
	corpus  []*schema.Input
	privacy privacy

	// source is the project unbuilt, original is it built and tested, and schemata the same with the switches.
	source, original, schemata *workspace.Image
	symbols                    *sanitizer.Symboliser
	build                      string
	buildTime                  time.Duration
	// failingBuild is set if a detected build command fails on the original, but makes enough to test.
	failingBuild bool
	database     *compdb.Database
	harnesses    []string
	// generated has the C that the build wrote, and litter names all that running the suites added.
	generated map[string]string
	litter    []string

	// tests are the project's own, quickest first, and crafted are those with the fuzzer's finds, smallest first.
	suites, tests, crafted []*test
	finds                  []*schema.Proof
	faults                 faultPlan
	workers                []*worker

	// variants are indexed by their number.
	variants []*variant
	// markCount counts the variants, and after them their functions.
	markCount int
	decided   func(*variant) error
	searches  []*search
	// While either is set, a search with nothing left to try may yet get more.
	mayGetTests, awaitsFaultPlan bool
	// starts are the tests of which only the beginning can be used.
	starts []*test
	// idle are the programs that no suite runs, and that the schemata have.
	idle []string
	// ports are where drivers can pass bytes, and hooks the file that lists them for the runtime.
	ports []signature.Port
	hooks string
	// fileNames has the answers of projectFile.
	fileNames sync.Map
	// unrun has the marks of the project's tests that no variant is run on. With isSampled, there are more of those
	// than are known.
	unrun     []uint8
	isSampled bool
	// perHit is the time on the clock that confirming has lately taken for each.
	perHit time.Duration
	// gain is what the proofs so far are worth, and onSuites the time that whole suites have had on variants.
	gain     float64
	onSuites time.Duration
	mutex    sync.Mutex
	result   Result
}

// variant is a sample on its way through a session.
type variant struct {
	schemata.Variant
	firstLine int
	place     Place
	// trial is nil until the verdict.
	trial *schema.Trial
}

// worker has a tree of each kind to itself, since tests write files.
type worker struct {
	original, schemata *workspace.Tree
	// mutated is where variants are compiled without switches, and built says which it holds.
	mutated *workspace.Tree
	built   realBuild
	cost    Cost
}

// each shares items out among the workers, until one fails.
func each[T any](ctx context.Context, s *session, items []T, do func(*worker, T) error) error {
	return eachWhile(ctx, s, items, func() bool { return true }, do)
}

// eachWhile also stops when there is no more time. The items that were done are the first ones.
func eachWhile[T any](ctx context.Context, s *session, items []T, hasTime func() bool,
	do func(*worker, T) error) error {
	group, stopped := errgroup.WithContext(ctx)
	var next atomic.Int64
	for _, w := range s.workers {
		group.Go(func() error {
			for stopped.Err() == nil && hasTime() {
				if at := int(next.Add(1) - 1); at >= len(items) {
					break
				} else if err := do(w, items[at]); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

func (s *session) locked(do func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	do()
}

var rootVariable = regexp.MustCompile(regexp.QuoteMeta(compdb.Root) + `\b`)

// open sets up the sandbox, the toolchain and the first copy of the project, in a subfolder of the job's.
func open(ctx context.Context, job *Job, folder string, profile toolchain.Profile) (s *session, err error) {
	// Builds have room for several compilers at once.
	const compilers, leastMemory, leastFileSize = 4, 4 << 30, 2 << 30
	s = &session{Job: job, space: &workspace.Workspace{Folder: filepath.Join(job.Work, folder)}}
	s.space.BuildLimits = sandbox.Limits{
		Wall: s.BuildTimeout, Memory: compilers * max(s.Memory, leastMemory), FileSize: max(s.FileSize, leastFileSize),
	}
	given, err := filepath.Abs(s.Project)
	if err != nil {
		return nil, err
	}
	compiler := s.Compiler
	if profile == toolchain.Memory && !strings.Contains(compiler, "clang") {
		compiler = "clang" // gcc has no MemorySanitizer
	}
	setting := toolchain.Setting{
		Profile: profile, Compiler: compiler, ExtraFlags: s.ExtraFlags, Drives: s.drives || s.fuzzes(),
	}
	if setting.BaseEnv, err = sandbox.Environment(s.Env); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.space.Folder, 0o777); err != nil {
		return nil, err
	}
	if !s.NoSandbox {
		if s.space.Policy, err = sandbox.New(ctx, s.access(compiler)); err != nil {
			return nil, err
		}
	}
	setting.Policy, s.privacy = s.space.Policy, s.newPrivacy()
	if s.tools, err = toolchain.Install(ctx, filepath.Join(s.space.Folder, "tools"), setting); err != nil {
		return nil, err
	}
	s.env = append(slices.Clip(s.tools.Env), "TMPDIR="+s.space.Temporary(), "JOBS="+strconv.Itoa(s.Jobs))
	own := s.space.Mover(s.Source.Root, given)
	s.move = func(line string) string { return rootVariable.ReplaceAllLiteralString(own(line), s.space.Root()) }
	if s.corpus, err = ReadCorpus(s.Corpus); err != nil {
		return nil, err
	}
	added := map[string][]byte{}
	for _, input := range s.corpus {
		added[input.Path] = input.Data
	}
	for i, place := range PlacesOf(s.Sites) {
		s.variants = append(s.variants, &variant{Variant: schemata.Variant{Site: s.Sites[i], Number: i},
			firstLine: s.Sites[i].FirstLine(), place: place})
	}
	s.markCount = len(s.variants)
	entries := map[srctree.Site]int{}
	for _, v := range s.variants {
		function := srctree.Site{In: v.In, Start: v.Start}
		if _, known := entries[function]; !known {
			entries[function] = s.markCount
			s.markCount++
		}
		v.Entry = entries[function]
	}
	s.source, err = s.space.Import(s.Source, own, added)
	return s, err
}

var compilerName = regexp.MustCompile(`^([\w.]+-)*(cc|gcc|clang)(-[\d.]+)?$`)

// access is what the sandbox shows. A proof's compiler opens nothing, unless it is one on the user's PATH.
func (s *session) access(compiler string) sandbox.Access {
	a := sandbox.Access{Work: s.space.Folder, Allowed: s.Allow}
	if words := toolchain.Words(compiler); len(words) == 0 {
		return a
	} else if s.foreignCompiler && !compilerName.MatchString(words[0]) {
		a.Untrusted = words[:1]
	} else {
		a.Compilers = words[:1]
	}
	return a
}

// ReadCorpus reads the files of a folder, and names them as the copies of a project do. It gives nil for no folder.
func ReadCorpus(folder string) (inputs []*schema.Input, err error) {
	if folder == "" {
		return nil, nil
	}
	corpus, err := srctree.Take(folder, func(_ string, entry fs.DirEntry) bool {
		return strings.HasPrefix(entry.Name(), ".")
	})
	if err != nil {
		return nil, fmt.Errorf("--corpus: %w", err)
	}
	for _, entry := range corpus.Entries {
		if entry.Mode.IsDir() {
			continue
		}
		data, err := os.ReadFile(filepath.Join(corpus.Root, entry.Name))
		if err != nil {
			return nil, fmt.Errorf("--corpus: %w", err)
		}
		inputs = append(inputs, &schema.Input{Path: path.Join("flawgraft-corpus", entry.Name), Data: data})
	}
	if inputs == nil {
		return nil, fmt.Errorf("--corpus: %s holds no files", folder)
	}
	return inputs, nil
}

func (s *session) run(ctx context.Context) error {
	for _, stage := range []struct {
		name     string
		isWanted bool
		do       func(context.Context) error
	}{
		{"checking the sanitizers", s.tools.Profile == toolchain.Address, s.checkSanitizers},
		{"building and testing the original", true, s.buildOriginal},
		{"compiling the variants", true, s.dropUncompilable},
		{"building the mutant schemata", true, s.buildSchemata},
		{"recording what each test reaches", true, s.findTests},
	} {
		if !stage.isWanted {
			continue
		}
		s.Progress.Stage(stage.name)
		spent := processorTime()
		if err := stage.do(ctx); isOutOfTime(ctx) {
			s.result.OutOfTime = stage.name
			return nil
		} else if err != nil {
			return err
		}
		s.result.Cost.addSeconds(stage.name, processorTime()-spent)
	}
	if err := s.judgeAll(ctx); err != nil && !isOutOfTime(ctx) {
		return err
	}
	if err := s.leaveUnfinished(); err != nil {
		return err
	}
	for _, w := range s.workers {
		s.result.Cost.Add(w.cost)
	}
	slices.SortFunc(s.result.LeftOut, func(a, b LeftOut) int { return cmp.Compare(a.Test, b.Test) })
	s.result.LeftOut = slices.Compact(s.result.LeftOut)
	return nil
}

// checkSanitizers makes sure that a leak would be seen. Otherwise every sample would quietly pass.
func (s *session) checkSanitizers(ctx context.Context) error {
	const program = `#include <stdlib.h>
int main(void) { for (int i = 0; i < 9; i++) { char *volatile lost = malloc(9); (void)lost; } return 0; }`
	const line = `cd "$TMPDIR" && printf %%s %s >leak.c && "$CC" leak.c -o leak && ` +
		`ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=1 LSAN_OPTIONS=$LSAN_OPTIONS:detect_leaks=1 ./leak`
	t, err := s.space.NewTree(s.source)
	if err != nil {
		return err
	}
	defer t.Remove()
	r, err := t.Run(ctx, s.shell(fmt.Sprintf(line, shell.Quote(program))),
		workspace.RunOptions{Limits: s.space.BuildLimits})
	if err == nil && len(r.Reports) == 0 {
		return fmt.Errorf("the sanitizers of %s do not work here; install their runtime (for clang, "+
			"libclang-rt-dev) or choose another compiler with --cc:\n%s", s.Compiler, strings.TrimSpace(r.Log))
	}
	return err
}

// shell is a command line, run at the project's root.
func (s *session) shell(line string) sandbox.Command {
	return sandbox.Command{Dir: s.space.Root(), Args: []string{"/bin/sh", "-c", line}, Env: s.env}
}

// compiler is a unit's call of the compiler, with other flags at its end.
func (s *session) compiler(u compdb.Unit, flags ...string) sandbox.Command {
	return sandbox.Command{Dir: u.Dir, Args: u.With(flags...), Env: s.env}
}

// relative takes the working folder and what is private out of a text that a user will read.
func (s *session) relative(text string) string {
	return s.privacy.Hide(s.space.Relative(strings.ReplaceAll(text, s.tools.Bin()+"/", "")))
}

// projectFile names a canonical path from the project's root, or is empty.
func (s *session) projectFile(path string) string {
	name, known := s.fileNames.Load(path)
	if !known {
		name, _ = s.fileNames.LoadOrStore(path, s.resolveFile(path))
	}
	return name.(string)
}

func (s *session) resolveFile(path string) string {
	if resolved, err := filepath.EvalSymlinks(s.original.Path(path)); err == nil {
		path = s.original.Canonical(resolved)
	}
	if name, inside := srctree.Within(s.space.Root(), path); inside {
		return name
	}
	return ""
}

// undecided returns the variants that have no verdict yet.
func (s *session) undecided() []*variant {
	return slices.DeleteFunc(slices.Clone(s.variants), func(v *variant) bool { return v.trial != nil })
}

func (s *session) decide(v *variant, trial schema.Trial) error {
	v.trial = &trial
	return s.decided(v)
}

func (s *session) leaveOut(t *test, reason string) {
	s.locked(func() { s.result.LeftOut = append(s.result.LeftOut, LeftOut{t.name, reason}) })
}
