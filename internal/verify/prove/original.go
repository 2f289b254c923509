package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/flawgraft/flawgraft/internal/run/shell"
	"github.com/flawgraft/flawgraft/internal/verify/buildsys"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/toolchain"
	"github.com/flawgraft/flawgraft/internal/verify/workspace"
)

// buildError is a build command that failed, with its own words.
type buildError struct{ ending, words string }

func (e *buildError) Error() string { return "the build command " + e.ending + ":\n" + e.words }

// buildFresh runs the build command in a new copy, with some files replaced. The caller removes the tree.
func (s *session) buildFresh(ctx context.Context, texts map[string]string, env ...string) (*workspace.Tree, error) {
	t, err := s.space.NewTree(s.source)
	t.Env = env
	for name, text := range texts {
		err = cmp.Or(err, t.Write(name, text))
	}
	if err != nil {
		return t, err
	}
	return t, s.runBuild(ctx, t)
}

func (s *session) runBuild(ctx context.Context, t *workspace.Tree) error {
	r, err := t.Build(ctx, s.shell(s.build))
	if err != nil || r.Succeeded() || s.failingBuild && r.Exceeded == nil {
		return err
	}
	words := s.relative(r.Words())
	if first := s.firstError(r.Stderr + r.Stdout); !strings.Contains(words, first) {
		words = first + "\n...\n" + words
	}
	return &buildError{r.String(), words + s.diagnose(r, s.build)}
}

const missingHeading = "\nwhat is missing:\n  "

// diagnose says what a failed command lacked, where its output tells.
func (s *session) diagnose(e *workspace.Result, command string) (advice string) {
	if missing := buildsys.Missing(e.Stdout + "\n" + e.Stderr); missing != nil {
		advice = missingHeading + s.relative(strings.Join(missing, "\n  "))
	}
	return strings.TrimSuffix(advice+"\n"+s.advice(e, command, true), "\n")
}

// Headline is an error's first line, with what was missing if that is known.
func Headline(err error) string {
	first, _, _ := strings.Cut(err.Error(), "\n")
	_, missing, _ := strings.Cut(err.Error(), missingHeading)
	return strings.TrimSuffix(strings.Join(strings.Fields(first+" "+missing), " "), ":")
}

// remedy is a flag for a detected build that its authors' compiler passed, and ours does not. It is an error that asks
// for another try.
type remedy struct{ symptom, cause, flag string }

func (r remedy) Error() string { return r.cause + "; adding " + r.flag }

var remedies = []remedy{
	{"[-Werror", "the original draws a warning that its -Werror refuses", "-Wno-error"},
	{"recompile with -fPIC", "with the sanitizers, the objects do not fit in a shared library", "-fPIC"},
	{"multiple definition of", "the original defines a variable in several files", "-fcommon"},
}

// buildOriginal tries each plan until one gives a test that passes, and sets up the workers.
func (s *session) buildOriginal(ctx context.Context) error {
	plans := []buildsys.Plan{{Build: s.Build}}
	if s.Build == "" {
		plans = buildsys.Detect(os.DirFS(s.source.Path(s.space.Root())))
	}
	if plans == nil {
		return fmt.Errorf("%s has no CMakeLists.txt, meson.build, configure.ac or Makefile; name the commands with "+
			"--build and --test", s.Project)
	}
	var firstFault error
	for i, plan := range plans {
		err := s.tryPlan(ctx, plan)
		for r := (remedy{}); errors.As(err, &r); {
			s.Progress.Warn(r.Error())
			if err = s.tools.Extend(ctx, r.flag); err == nil {
				err = s.tryPlan(ctx, plan)
			}
		}
		if err == nil {
			return s.startWorkers(ctx)
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
		firstFault = cmp.Or(firstFault, err)
		if i < len(plans)-1 {
			s.Progress.Warn(Headline(err) + "; trying another way")
		}
	}
	return firstFault
}

// tryPlan also runs the tests, which may build more, before it reads what the compiler was asked to do.
func (s *session) tryPlan(ctx context.Context, plan buildsys.Plan) (err error) {
	t, err := s.space.NewTree(s.source)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			t.Remove()
		}
	}()
	steps := t.Shared("steps")
	if err := os.Mkdir(steps, 0o777); err != nil {
		return err
	}
	if plan.System != "" {
		s.Progress.Stage(fmt.Sprintf("found %s: --build %s", plan.System, shell.Quote(plan.Build)))
	}
	t.Env, s.build = []string{"FLAWGRAFT_STEPS=" + steps}, s.move(plan.Build)
	if s.fuzzes() {
		t.Env = append(t.Env, toolchain.WithTypes)
	}
	began := time.Now()
	buildErr := s.runBuild(ctx, t)
	s.buildTime = time.Since(began)
	if failure, failed := errors.AsType[*buildError](buildErr); failed {
		for _, r := range remedies {
			if plan.System != "" && strings.Contains(failure.words, r.symptom) &&
				!slices.Contains(s.tools.ExtraFlags, r.flag) {
				return r
			}
		}
		buildErr = fmt.Errorf("%s does not build: %w", s.Project, buildErr)
	} else if buildErr != nil {
		return buildErr
	}
	if err := s.readDatabase(t, steps); err != nil {
		return err
	}
	if buildErr != nil && (plan.System == "" || len(s.database.Steps) == 0) {
		return buildErr
	}
	if s.fuzzes() {
		if err := s.linkHarnesses(ctx, t); err != nil {
			return err
		}
	}
	untested, err := t.Freeze()
	if err != nil {
		return err
	}
	if err := cmp.Or(s.runSuites(ctx, t, plan), s.readDatabase(t, steps)); err != nil {
		return err
	}
	if err := s.checkSuites(); err != nil {
		return cmp.Or(buildErr, err)
	}
	if buildErr != nil {
		s.failingBuild = true
		s.Progress.Warn("only a part of the project builds: " + s.firstError(buildErr.Error()))
	}
	t.Env = nil
	s.original, err = t.Freeze()
	if err == nil {
		s.litter = s.original.Since(untested.Snapshot)
	}
	return err
}

func (s *session) readDatabase(t *workspace.Tree, steps string) (err error) {
	exists := func(path string) bool {
		_, err := os.Stat(t.Local(path))
		return err == nil
	}
	if s.database, err = compdb.Read(steps, t.Canonical, exists); err == nil {
		s.harnesses = harnessesIn(s.database, exists)
	}
	return err
}

// runSuites runs the test commands on the original. That code is trusted, so its files may be of any size.
func (s *session) runSuites(ctx context.Context, t *workspace.Tree, plan buildsys.Plan) error {
	lines := s.Tests
	if len(lines) == 0 {
		if line := cmp.Or(plan.Test, buildsys.TestAfterBuild(t.Files())); line != "" {
			s.Progress.Stage("found the tests: --test " + shell.Quote(line))
			lines = []string{line}
		}
	}
	s.suites, s.result.Build, s.result.Suite = nil, s.stored(s.build), lines
	inputs := s.corpus
	if inputs == nil {
		inputs = append(inputs, nil)
	}
	for _, line := range lines {
		for _, input := range inputs {
			suite := s.newSuite(s.move(line), input)
			r, err := s.runSuite(ctx, t, suite, len(lines)*len(inputs))
			if err != nil {
				return err
			}
			r.Log = t.Symboliser().Symbolise(r.Log)
			suite.onOriginal, s.suites = r, append(s.suites, suite)
			// A command that is just a program needs no shell for the rest of the corpus.
			suite.isTemplate = input != nil && !strings.ContainsAny(line, "|;&<>()`\n") && len(r.Processes) == 1 &&
				slices.Equal(r.Processes[0].Args[1:], append(strings.Fields(line)[1:], input.Path))
			if suite.isTemplate {
				break
			}
		}
	}
	return nil
}

// runSuite gives one of so many suites its part of the budget. Of a slow one, the programs that end in time are used.
func (s *session) runSuite(ctx context.Context, t *workspace.Tree, suite *test, suites int) (*workspace.Result, error) {
	const partsForSuites, partsForProgram, tries = 5, 50, 3
	o := workspace.RunOptions{Limits: s.trustedLimits(), Record: true}
	o.KeepsSince = time.Now()
	if !s.hasBudget() {
		return t.Run(ctx, suite.Command, o)
	}
	suite.mostCPU = max(s.share(partsForProgram), time.Second)
	o.MostCPU = suite.mostCPU
	for try := 1; ; try++ {
		o.Wall = min(s.Timeout, s.share(partsForSuites*min(suites, partsForSuites)))
		r, err := t.Run(ctx, suite.Command, o)
		// It may still be building its programs, and goes on from there.
		if err != nil || r.Exceeded == nil || try == tries || slices.ContainsFunc(r.Processes, passes) {
			return r, err
		}
	}
}

func wasStopped(p *toolchain.Process) bool { return !p.Exited }

func passes(p *toolchain.Process) bool { return p.Exited && p.Status == 0 }

// checkSuites says why the original's tests cannot serve, if that is clear already.
func (s *session) checkSuites() error {
	switch {
	case len(s.database.Steps) == 0:
		return errors.New("the build command compiled nothing with $CC, cc, gcc or clang, so there are no " +
			"sanitizers in its programs")
	case s.fuzzes() && len(s.harnesses) > 0, s.hasBudget() && len(s.idlePrograms()) > 0:
		return nil
	case len(s.suites) == 0:
		return s.noTests()
	case slices.ContainsFunc(s.suites, func(t *test) bool {
		return t.isTemplate || slices.ContainsFunc(t.onOriginal.Processes, passes) ||
			t.onOriginal.Succeeded() && len(t.onOriginal.Processes) > 0 ||
			s.hasBudget() && s.fuzzes() && len(t.onOriginal.Reports) == 0 &&
				slices.ContainsFunc(t.onOriginal.Processes, wasStopped)
	}):
		return nil
	}
	suite := s.suites[0]
	if r := suite.onOriginal; len(r.Processes) == 0 && r.Exceeded == nil {
		return fmt.Errorf("the test command ran no program that the build command made with the sanitizers: `%s`\n%s%s",
			suite.name, s.relative(r.Words()), s.diagnose(r, strings.Join(suite.Args, " ")))
	}
	return s.noCleanTest(suite)
}

func (s *session) noTests() error {
	return fmt.Errorf("found no tests in %s; name them with --test", s.Project)
}

func (s *session) noCleanTest(suite *test) error {
	const shownLines = 12
	r := suite.onOriginal
	text := fmt.Sprintf("`%s` %s\n", suite.name, cmp.Or(s.uncleanness(r, r.Log), r.String()))
	if found, ok := principal(r.Log, nil, ""); ok {
		lines := strings.SplitN(found.Reproducible(), "\n", shownLines+1)
		text += strings.Join(lines[:min(shownLines, len(lines))], "\n") + "\n"
	}
	return fmt.Errorf("no test is clean on the original: %s%s", s.relative(strings.TrimSpace(text+r.Words())),
		s.diagnose(r, strings.Join(suite.Args, " ")))
}

func (s *session) startWorkers(ctx context.Context) (err error) {
	for range min(s.Jobs, len(s.variants)) {
		w := new(worker)
		if w.original, err = s.space.NewTree(s.original); err != nil {
			return err
		}
		if w.mutated, err = s.space.NewTree(s.original); err != nil {
			return err
		}
		s.workers = append(s.workers, w)
	}
	if s.fuzzes() {
		err = s.findPorts()
	}
	return cmp.Or(err, s.surveySources(ctx))
}
