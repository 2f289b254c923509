package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// test is a command that is clean on the original. A suite is one of the user's commands. The other tests
// are the programs that a suite starts, each run alone, so that any test runner is split up alike.
type test struct {
	name string
	command
	// suite is nil for a suite.
	suite *test
	// baseline is a run on the original, and recorded one on the shared build with no variant on.
	baseline, recorded *result
	// coverage is what the test is run for.
	coverage coverage
	// litter is what the suites leave in a tree. It is set for a suite that fails if it finds that there.
	litter []string

	steadiness sync.Once
	unsteady   bool
}

func (r *result) isClean() bool { return r.succeeded() && len(r.reports) == 0 }

// dropLeaks forgets the reports of leaks, and says whether there were any.
func (r *result) dropLeaks() bool {
	before := len(r.reports)
	r.reports = slices.DeleteFunc(r.reports, func(found report) bool { return found.sanitizer == leakSanitizer })
	return len(r.reports) < before
}

// ignoreLeaks makes leaks count for nothing from now on, and says whether the original has any.
// Many test programs never free what they allocate, and can still show every other flaw.
func (s *session) ignoreLeaks() (hadLeaks bool) {
	s.ignoresLeaks = true
	for _, suite := range s.suites {
		hadLeaks = suite.baseline.dropLeaks() || hadLeaks
		hadLeaks = suite.recorded.dropLeaks() || hadLeaks
	}
	return hadLeaks
}

// isCleanSuite reports whether a suite can be used whole.
func (t *test) isCleanSuite() bool { return t.baseline.isClean() && t.recorded.isClean() }

// record runs a suite on the shared build. Where the suite builds programs itself, a switch may break that.
func (t *test) record(ctx context.Context, in *tree, hasSwitches bool) (err error) {
	l := in.session.testLimits()
	if t.baseline.exceeded == nil {
		l.wall = max(l.wall, in.session.BuildTimeout)
	}
	if t.recorded, err = in.run(ctx, t.command, runOptions{limits: l, record: true}); err != nil {
		return err
	}
	if hasSwitches && t.baseline.succeeded() && !t.recorded.succeeded() {
		return &buildError{t.recorded.String(), t.recorded.words()}
	}
	return nil
}

// run runs the test in a tree where the suites have run before.
func (t *test) run(ctx context.Context, in *tree, o runOptions) (*result, error) {
	for _, name := range t.litter {
		if err := srctree.Remove(filepath.Join(in.home, name)); err != nil {
			return nil, err
		}
	}
	return in.run(ctx, t.command, o)
}

// checkRerun finds out whether a suite can run twice in one tree.
func (t *test) checkRerun(ctx context.Context, in *tree) error {
	if len(in.session.litter) == 0 || !t.isCleanSuite() {
		return nil
	}
	r, err := t.run(ctx, in, runOptions{limits: t.limits(in.session)})
	if err == nil && !r.isClean() {
		t.litter = in.session.litter
	}
	return cmp.Or(err, in.reset())
}

// limits give a variant several times what the original took. The clock is only for a test that waits
// for ever, so it is generous enough for a busy machine.
func (t *test) limits(s *session) limits {
	const cpuFactor, cpuSlack, wallFactor, wallSlack = 3, time.Second, 10, 10 * time.Second
	l := s.testLimits()
	l.cpu = cpuFactor*max(t.baseline.cpu, t.recorded.cpu) + cpuSlack
	l.wall = min(l.wall, wallFactor*max(t.baseline.wall, t.recorded.wall)+wallSlack)
	return l
}

// findTests splits the suites into the programs that are clean and behave alone as they did in the suite.
// A clean suite stays for what only its other programs reach.
func (s *session) findTests(ctx context.Context) error {
	var candidates []*candidate
	for _, suite := range s.suites {
		for _, p := range suite.recorded.processes {
			candidates = append(candidates, &candidate{process: p, suite: suite})
		}
	}
	if err := each(ctx, s, candidates, func(w *worker, c *candidate) error { return c.try(ctx, w) }); err != nil {
		return err
	}
	if err := each(ctx, s, s.suites, func(w *worker, suite *test) error {
		return suite.checkRerun(ctx, w.shared)
	}); err != nil {
		return err
	}
	leftOver := map[*test]coverage{}
	for _, c := range candidates {
		if c.alone != nil {
			s.tests = append(s.tests, c.alone)
		} else if c.unclean {
			s.summary.UncleanTests++
		}
		for number, seen := range c.coverage {
			if c.alone == nil || c.alone.coverage[number].marks != seen.marks {
				if leftOver[c.suite] == nil {
					leftOver[c.suite] = coverage{}
				}
				leftOver[c.suite].add(number, seen)
			}
		}
	}
	s.summary.Tests = len(s.tests)
	var unclean []*test
	for _, suite := range s.suites {
		suite.coverage = leftOver[suite]
		if !suite.isCleanSuite() {
			unclean = append(unclean, suite)
		} else if s.tests = append(s.tests, suite); suite.coverage != nil {
			s.summary.Tests++
		}
	}
	switch {
	case len(s.tests) == 0 && s.ignoreLeaks():
		s.Progress.Warn("the tests leak memory on the original, so leaks are ignored; other flaws can still be " +
			"confirmed")
		s.summary.UncleanTests = 0
		return s.findTests(ctx)
	case len(s.tests) == 0:
		return fmt.Errorf("no test is clean on the original: %s", s.describeUnclean(unclean[0]))
	case len(candidates) == 0:
		return fmt.Errorf("the test command ran no program that the build command made with the sanitizers: `%s`\n%s",
			s.suites[0].name, s.relative(s.suites[0].baseline.words()))
	case len(unclean) > 0:
		s.Progress.Warn(fmt.Sprintf("%d of %d test commands are not clean on the original, so only their clean "+
			"programs are used. %s",
			len(unclean), len(s.suites), s.describeUnclean(unclean[0])))
	}
	// Quick tests go first. The order must repeat, in a shard or a resumed run too, so times are coarse and the
	// other variants have no say.
	const quick = 500 * time.Millisecond
	slowness := func(t *test) int { return bits.Len64(uint64(t.baseline.cpu / quick)) }
	slices.SortStableFunc(s.tests, func(a, b *test) int { return slowness(a) - slowness(b) })
	return nil
}

func (s *session) describeUnclean(suite *test) string {
	r := suite.baseline
	if r.isClean() {
		r = suite.recorded
	}
	if len(r.reports) == 0 {
		return s.relative(strings.TrimSpace(fmt.Sprintf("`%s` %s\n%s", suite.name, r, r.words())))
	}
	const shownLines = 12
	text := r.log + r.stderr + r.stdout
	at := strings.Index(text, r.reports[0].heading)
	if r.reports[0].sanitizer == leakSanitizer {
		at = max(0, strings.LastIndex(text[:at], "ERROR: "))
	}
	lines := strings.SplitN(text[at:], "\n", shownLines+1)
	report := strings.TrimSpace(strings.Join(lines[:min(shownLines, len(lines))], "\n"))
	return s.relative(strings.TrimSpace(fmt.Sprintf("`%s` draws a report:\n%s\n%s", suite.name, report, r.words())))
}

// candidate is a program that a suite ran.
type candidate struct {
	*process
	suite *test
	// alone is set if it serves as a test, and unclean if it fails or draws a report.
	alone   *test
	unclean bool
}

func (c *candidate) try(ctx context.Context, w *worker) (err error) {
	s := w.real.session
	// Unless the suite passed, a status other than 0 cannot be taken for the expected one.
	if c.unclean = c.status != 0 && !c.suite.baseline.succeeded() || !c.exited && !c.suite.isCleanSuite(); c.unclean ||
		!c.exited {
		return nil
	}
	if _, inside := srctree.Within(s.home(0), c.dir); !inside ||
		c.stdin != os.DevNull && !isFile(w.real.local(c.stdin)) {
		return nil
	}
	t := &test{name: s.relative(c.name(s.root())), command: c.command, suite: c.suite, coverage: coverage{}}
	o := runOptions{limits: c.suite.limits(s)}
	if t.baseline, err = w.real.run(ctx, t.command, o); err != nil {
		return err
	}
	o.record = true
	if t.recorded, err = w.shared.run(ctx, t.command, o); err != nil {
		return err
	}
	if err := errors.Join(w.real.reset(), w.shared.reset()); err != nil {
		return err
	}
	if c.unclean = len(t.baseline.reports)+len(t.recorded.reports) > 0; c.unclean || !c.endsAs(t.baseline) ||
		!c.endsAs(t.recorded) {
		return nil
	}
	for number, seen := range coverageOf(t.recorded.processes) {
		seen.marks &= c.coverage[number].marks
		if seen.marks != 0 {
			t.coverage[number] = seen
		}
	}
	c.alone = t
	return nil
}

func (p *process) endsAs(r *result) bool { return r.exceeded == nil && r.status == p.status }

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// isSteady runs a test on the original some more times, once it has drawn a report. A test that reports
// now and then by itself proves nothing.
func (t *test) isSteady(ctx context.Context, original *tree) (steady bool, err error) {
	const mostRuns, mostTime = 20, 2 * time.Second
	t.steadiness.Do(func() {
		began := original.spent
		for runs := 0; runs < mostRuns && original.spent-began < mostTime && !t.unsteady; runs++ {
			var r *result
			if err = original.reset(); err == nil {
				r, err = t.run(ctx, original, runOptions{limits: t.limits(original.session)})
			}
			t.unsteady = err != nil || len(r.reports) > 0
		}
		if t.unsteady && err == nil {
			original.session.Progress.Warn(fmt.Sprintf("`%s` sometimes draws a report on the original, so it is "+
				"not used", t.name))
		}
	})
	return !t.unsteady, cmp.Or(err, ctx.Err())
}
