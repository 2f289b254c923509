package verify

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// session is the builds and runs that give some variants their verdicts.
type session struct {
	*Options
	project *srctree.Snapshot
	// work is the folder that holds every copy.
	work  string
	trees atomic.Int64
	env   []string

	// source is the project unbuilt, original is it built, and shared is it built with the switches.
	source, original, shared *image
	build                    command
	recipe                   *recipe
	suites, tests            []*test
	workers                  []*worker
	// litter lists the files and folders that running the suites adds to a built tree.
	litter []string
	// ignoresLeaks is set if no test would be clean on the original otherwise.
	ignoresLeaks bool

	// variants are indexed by their number.
	variants []*variant
	journal  *journal
	mutex    sync.Mutex
	summary  *Summary
}

// worker has a tree of each build to itself, since tests write files.
type worker struct{ real, shared *tree }

// each shares items out among the workers, until one fails.
func each[T any](ctx context.Context, s *session, items []T, do func(*worker, T) error) error {
	group, stopped := errgroup.WithContext(ctx)
	var next atomic.Int64
	for _, w := range s.workers {
		group.Go(func() error {
			for at := next.Add(1) - 1; int(at) < len(items) && stopped.Err() == nil; at = next.Add(1) - 1 {
				if err := do(w, items[at]); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

func (s *session) testLimits() limits {
	return limits{wall: s.Timeout, memory: s.Memory, fileSize: s.FileSize}
}

// buildLimits leave room for several compilers at once.
func (s *session) buildLimits() limits {
	const compilers, leastMemory, leastFileSize = 4, 4 << 30, 2 << 30
	return limits{
		wall: s.BuildTimeout, memory: compilers * max(s.Memory, leastMemory), fileSize: max(s.FileSize, leastFileSize),
	}
}

// relative takes the working folder out of a text that a user will read.
func (s *session) relative(text string) string {
	return strings.NewReplacer(s.root()+"/", "", s.root(), ".", s.work+"/tools/bin/", "", s.temporary(), "$TMPDIR",
		s.work, "...").Replace(text)
}

func (s *session) run(ctx context.Context) (err error) {
	if s.env, err = installTools(ctx, filepath.Join(s.work, "tools"), s.Options); err != nil {
		return err
	}
	s.env = append(s.env, "TMPDIR="+s.temporary())
	for _, stage := range []struct {
		name string
		do   func(context.Context) error
	}{
		{"checking the sanitizers", s.checkSanitizers},
		{"copying the project", s.copyProject},
		{"building and testing the original", s.buildOriginal},
		{"compiling the variants", s.dropUncompilable},
		{"building with switches", s.buildShared},
		{"recording what each test reaches", s.findTests},
		{"running the variants", s.judgeAll},
	} {
		s.Progress.Stage(stage.name)
		if err := stage.do(ctx); err != nil {
			return err
		}
	}
	return nil
}

// copyProject makes the first copy. The project's own path becomes the copy's, in commands and in
// text files, so that an earlier configure cannot lead a build back into it.
func (s *session) copyProject(context.Context) (err error) {
	given, err := filepath.Abs(s.Project)
	if err != nil {
		return err
	}
	own := regexp.MustCompile(`(^|[^\w./-]|-[IL])(?:` + regexp.QuoteMeta(s.project.Root) + `|` +
		regexp.QuoteMeta(given) + `)($|[^\w.+~-])`)
	moved := "${1}" + strings.ReplaceAll(s.root(), "$", "$$") + "${2}"
	// Twice, since two mentions may share the character between them.
	move := func(text string) string { return own.ReplaceAllString(own.ReplaceAllString(text, moved), moved) }
	s.build = s.shell(move(s.Build))
	lines, err := s.testCommands()
	if err != nil {
		return err
	}
	for _, line := range lines {
		line = move(line)
		s.suites = append(s.suites, &test{name: s.relative(line), command: s.shell(line)})
	}
	s.project.TouchSources()
	err = s.project.Mirror(s.root(), func(name string, content []byte) []byte {
		mentions := bytes.Contains(content, []byte(s.project.Root)) || bytes.Contains(content, []byte(given))
		if !mentions || filepath.Ext(name) == ".c" || bytes.IndexByte(content, 0) >= 0 {
			return content
		}
		return []byte(move(string(content)))
	})
	if err := cmp.Or(err, os.Mkdir(s.temporary(), 0o777)); err != nil {
		return err
	}
	s.source, err = (&tree{home: s.home(0)}).freeze()
	return err
}

// testCommands are the user's, or with a corpus, each of them on each of its files.
func (o *Options) testCommands() (lines []string, err error) {
	if o.Corpus == "" {
		return o.Tests, nil
	}
	corpus, err := srctree.Take(o.Corpus, func(_ string, entry fs.DirEntry) bool {
		return strings.HasPrefix(entry.Name(), ".")
	})
	if err != nil {
		return nil, fmt.Errorf("--corpus: %w", err)
	}
	for _, entry := range corpus.Entries {
		for _, line := range o.Tests {
			if !entry.Mode.IsDir() {
				lines = append(lines, strings.TrimSpace(line)+" "+quote(filepath.Join(corpus.Root, entry.Name)))
			}
		}
	}
	if lines == nil {
		return nil, fmt.Errorf("--corpus: %s holds no files", o.Corpus)
	}
	return lines, nil
}

// buildError is a build command that failed, with its own words.
type buildError struct{ ending, words string }

func (e *buildError) Error() string { return "the build command " + e.ending + ":\n" + e.words }

// buildFresh runs the build command in a new copy, with some files replaced. The caller removes the tree.
func (s *session) buildFresh(ctx context.Context, texts map[string]string, env ...string) (*tree, error) {
	t, err := s.newTree(s.source)
	t.env = env
	for name, text := range texts {
		err = cmp.Or(err, t.write(name, text))
	}
	if err != nil {
		return t, err
	}
	// The sanitizers' reports on the build's own helper programs are of no account.
	r, err := t.run(ctx, s.build, runOptions{limits: s.buildLimits()})
	if err == nil && !r.succeeded() {
		words := s.relative(r.words())
		if first := s.firstError(r.stderr + r.stdout); !strings.Contains(words, first) {
			words = first + "\n...\n" + words
		}
		err = &buildError{r.String(), words}
	}
	return t, err
}

// buildOriginal also runs the tests, which may build more, before it reads what the compiler was asked to do.
func (s *session) buildOriginal(ctx context.Context) error {
	steps := filepath.Join(s.work, "steps")
	if err := os.Mkdir(steps, 0o777); err != nil {
		return err
	}
	t, err := s.buildFresh(ctx, nil, "FLAWGRAFT_STEPS="+steps)
	if _, failed := errors.AsType[*buildError](err); failed {
		return fmt.Errorf("%s does not build: %w", s.Project, err)
	} else if err != nil {
		return err
	}
	untested, err := t.freeze()
	if err != nil {
		return err
	}
	for _, suite := range s.suites {
		if suite.baseline,
			err = t.run(ctx, suite.command, runOptions{limits: s.testLimits(), symbols: true}); err != nil {
			return err
		}
	}
	if s.recipe, err = readRecipe(steps, t); err != nil {
		return err
	}
	if len(s.recipe.steps) == 0 {
		return errors.New("the build command compiled nothing with $CC, cc, gcc or clang, so there are no " +
			"sanitizers in its programs")
	}
	t.env = nil
	if s.original, err = t.freeze(); err != nil {
		return err
	}
	s.litter = s.original.Since(untested.Snapshot)
	for range min(s.Jobs, len(s.variants)) {
		w := new(worker)
		if w.real, err = s.newTree(s.original); err != nil {
			return err
		}
		s.workers = append(s.workers, w)
	}
	return each(ctx, s, s.recipe.steps, func(w *worker, step *step) error { return step.findReads(ctx, w.real) })
}

// undecided returns the variants that have no verdict yet.
func (s *session) undecided() []*variant {
	return slices.DeleteFunc(slices.Clone(s.variants), func(v *variant) bool { return s.journal.has(v.Site) })
}

// decide records a verdict, durably.
func (s *session) decide(v *variant, trial schema.Trial) error {
	if err := s.journal.add(v.Site, trial); err != nil {
		return err
	}
	s.Progress.Decided(trial.Outcome)
	return nil
}
