package prove

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/shell"
	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
	"github.com/flawgraft/flawgraft/internal/verify/toolchain"
	"github.com/flawgraft/flawgraft/internal/verify/workspace"
)

// inputFile is where a copy of the project has an input that no file of it stands for.
const inputFile = schema.PipedInput

// candidate is a program that a suite ran, or would on a file of the corpus.
type candidate struct {
	*test
	// inSuite is nil for a file of the corpus.
	inSuite *toolchain.Process
	// reason is why it cannot serve alone. With isOwnFault, the suite cannot stand in for it either.
	reason     string
	isOwnFault bool
	// isGuess is set for a program that no suite runs, and so is not missed.
	isGuess bool
}

// findTests splits the suites into the programs that are clean and behave alone as they did in the suite.
// A clean suite stays for what only its other programs reach.
func (s *session) findTests(ctx context.Context) error {
	var candidates []*candidate
	for _, suite := range s.suites {
		s.assess(suite)
		candidates = append(candidates, s.candidatesOf(suite)...)
	}
	candidates = append(candidates, s.unregisteredTests()...)
	if err := s.tryInTime(ctx, candidates); err != nil {
		return err
	}
	s.unrun = make([]uint8, s.markCount)
	for _, w := range s.workers {
		// The runtime does not see a write through a library that is not the project's.
		if err := w.schemata.Reset(); err != nil {
			return err
		}
	}
	for _, c := range candidates {
		switch {
		case c.reason == "":
			s.tests = append(s.tests, c.test)
		case c.reason == noTime || c.isGuess:
		case c.isOwnFault || c.suite == nil || !c.suite.isClean:
			s.leaveOut(c.test, c.reason)
		}
		isMissed := c.reason != "" && !c.isGuess && !c.isOwnFault && (c.suite == nil || !c.suite.isClean)
		s.isSampled = s.isSampled || isMissed && (c.suite == nil && c.reason == noTime || c.suite != nil &&
			c.suite.isUnrecorded)
		if c.suite == nil {
			continue
		}
		for number, seen := range c.inSuite.Marks {
			if c.reason == "" && seen&^c.marks[number] == 0 {
				continue
			}
			if c.suite.marks[number] |= seen; !c.isOwnFault && !c.suite.isClean {
				s.unrun[number] |= seen
			}
		}
	}
	s.result.Tests = len(s.tests)
	// Quick tests go first, and suites last.
	slices.SortStableFunc(s.tests, func(a, b *test) int {
		return bits.Len(uint(a.slowness())) - bits.Len(uint(b.slowness()))
	})
	for _, suite := range s.suites {
		if suite.isClean {
			s.tests = append(s.tests, suite)
			s.result.Tests += int(min(1, slices.Max(suite.marks)))
		}
	}
	if len(s.tests) == 0 && (!s.fuzzes() || len(s.harnesses)+len(s.idle)+len(s.starts) == 0) {
		if len(s.suites) == 0 {
			return s.noTests()
		}
		return s.noCleanTest(s.suites[0])
	}
	isTooSlow := func(c *candidate) bool { return c.reason == endlessTest }
	if len(s.tests) == 0 && slices.ContainsFunc(candidates, isTooSlow) {
		s.Progress.Warn("no test ends within its part of the budget, which is a fiftieth; give it more time")
	}
	s.warnOfIgnored()
	return nil
}

const (
	noTime      = "the budget has no time for it"
	endlessTest = "does not end within its part of the budget"
)

// tryStart records the first calls of a program that is too slow to be a test. A driver can still end it at one.
func (s *session) tryStart(ctx context.Context, w *worker, t *test) error {
	const start = 100 * time.Millisecond
	o := s.options(t)
	o.Sites, o.Hooks, o.MostCPU, o.Wall = true, s.hooks, start, min(o.Wall, s.longestWait())
	r, _, err := s.calibrate(ctx, w, t, o)
	if err == nil && errors.Is(r.Exceeded, sandbox.ErrTime) {
		s.locked(func() { s.starts = append(s.starts, t) })
	}
	return err
}

// longestWait is the time on the clock that a program gets alone. It may wait for ever, as a server would.
func (s *session) longestWait() time.Duration {
	const parts, least = 30, 2 * time.Second
	return max(least, s.share(parts))
}

// tryInTime tries the candidates within a part of the budget: one run of each program first, then a second, and so on.
func (s *session) tryInTime(ctx context.Context, candidates []*candidate) error {
	const parts = 6
	turns, seen := map[*candidate]int{}, map[string]int{}
	for _, c := range candidates {
		c.reason, turns[c] = noTime, seen[c.Args[0]]
		seen[c.Args[0]]++
	}
	if s.hasBudget() {
		candidates = slices.SortedStableFunc(slices.Values(candidates), func(a, b *candidate) int {
			return turns[a] - turns[b]
		})
	}
	began, length := time.Now(), s.share(parts)
	err := eachWhile(ctx, s, candidates, func() bool { return time.Since(began) < length },
		func(w *worker, c *candidate) error {
			c.reason = ""
			return s.try(ctx, w, c)
		})
	at := slices.IndexFunc(candidates, func(c *candidate) bool { return c.reason == noTime })
	if at >= 0 && err == nil {
		s.Progress.Warn(fmt.Sprintf("the budget has time for %d of the %d tests", at, len(candidates)))
	}
	return err
}

// assess finds out whether a suite can be used whole.
func (s *session) assess(suite *test) {
	suite.marks = make([]uint8, s.markCount)
	r, reason := suite.onOriginal, ""
	suite.baseline = baseline{
		cpu: max(r.CPU, suite.onSchemata.CPU), wall: max(r.Wall, suite.onSchemata.Wall),
		processes: suite.onSchemata.Processes,
	}
	for _, r := range []*workspace.Result{r, suite.onSchemata} {
		suite.tolerate(r)
		if fault := s.uncleanness(r, r.Log); reason == "" && (fault != "" || !r.Succeeded()) {
			reason = s.advised(cmp.Or(fault, r.String()), r, suite)
		}
	}
	suite.isClean = reason == "" && !suite.isTemplate && !suite.isUnrecorded
	s.isSampled = s.isSampled || r.Exceeded != nil
	if reason != "" && !suite.isTemplate {
		s.leaveOut(suite, reason+"; its clean programs are used")
	}
}

func (s *session) warnOfIgnored() {
	counts := schema.Tally{}
	for _, t := range s.tests {
		for _, kind := range t.ignores {
			if !t.isSuite() || slices.Max(t.marks) > 0 {
				counts[kind]++
			}
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		s.Progress.Warn(fmt.Sprintf("the original reports %s in %d of the tests; there that kind is ignored, and any "+
			"other still counts", kind, counts[kind]))
	}
}

func (s *session) candidatesOf(suite *test) (candidates []*candidate) {
	if suite.isTemplate {
		template := s.programTest(suite.onOriginal.Processes[0])
		for _, input := range s.corpus {
			t := &test{stimulus: template.stimulus, baseline: baseline{cpu: s.Timeout, wall: s.Timeout}}
			t.Args = append(slices.Clone(t.Args[:len(t.Args)-1]), input.Path)
			t.input, t.hasInput = input, true
			t.name = s.describe(t.Command)
			candidates = append(candidates, &candidate{test: t})
		}
		return candidates
	}
	for _, p := range suite.onSchemata.Processes {
		t := s.programTest(p)
		t.suite, t.baseline = suite, suite.baseline
		if t.input == nil {
			t.input, t.hasInput = suite.input, true
		}
		candidates = append(candidates, &candidate{test: t, inSuite: p})
	}
	return candidates
}

// programTest runs a program as it was recorded, but with only those variables that a proof can name.
func (s *session) programTest(p *toolchain.Process) *test {
	t := &test{stimulus: stimulus{Command: p.Command}}
	t.Env = slices.Concat(s.env, s.addedVariables(p.Env))
	if p.Piped != nil && len(p.Piped) == 0 {
		t.Stdin = os.DevNull
	} else if p.Piped != nil {
		t.input = &schema.Input{Path: inputFile, Data: p.Piped}
		t.Stdin = filepath.Join(s.space.Root(), inputFile)
	}
	_, absence := os.Stat(s.original.Path(t.Dir))
	t.isInScratch = absence != nil
	for _, kept := range p.Kept {
		_, isOurs := srctree.Within(s.space.Home(), kept.Path)
		name, _ := filepath.Rel(s.space.Root(), kept.Path)
		// The project's own files are left as they are, and so are not repeated in a proof.
		isSource := s.source.Has(kept.Path) && bytes.Equal(s.source.Read(kept.Path, int64(len(kept.Data))+1), kept.Data)
		if isOurs && !isSource && s.isPublicData(kept.Data) &&
			!slices.ContainsFunc(t.files, func(file *schema.Input) bool { return file.Path == name }) {
			t.files = append(t.files, &schema.Input{Path: name, Data: kept.Data})
		}
	}
	// A runner may hold a pipe open that the program never reads. It serves if it ends as it did.
	if p.Piped == nil && !filepath.IsAbs(t.Stdin) {
		t.Stdin = os.DevNull
	}
	t.name = s.describe(t.Command)
	return t
}

// passingVariable matches those that shells, make and Meson set for their own ends, and ours.
var passingVariable = regexp.MustCompile(`^(FLAWGRAFT_\w+|MAKE\w*|MFLAGS|(OLD)?PWD|SHLVL|_|MALLOC_PERTURB_)$`)

// addedVariables returns what a test runner has added to the session's environment.
func (s *session) addedVariables(env []string) (added []string) {
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if slices.Contains(toolchain.OptionVariables, name) {
			value = toolchain.OwnOptions(value)
		}
		if !passingVariable.MatchString(name) && value != toolchain.Lookup(s.env, name) && s.isPublic(value) {
			added = append(added, name+"="+value)
		}
	}
	slices.Sort(added)
	return added
}

// describe spells a program's run as a command from the project's root.
func (s *session) describe(c sandbox.Command) string {
	relative := func(word string) string {
		if _, inside := srctree.Within(s.space.Root(), word); inside {
			word, _ = filepath.Rel(c.Dir, word)
			word = "./" + word
		}
		return shell.Quote(word)
	}
	var words []string
	if dir, _ := srctree.Within(s.space.Root(), c.Dir); dir != "." {
		words = append(words, "cd", shell.Quote(dir), "&&")
	}
	for _, word := range c.Args {
		words = append(words, relative(word))
	}
	if c.Stdin != os.DevNull {
		words = append(words, "<", relative(c.Stdin))
	}
	return s.relative(strings.Join(words, " "))
}

func (s *session) try(ctx context.Context, w *worker, c *candidate) error {
	p, status := c.inSuite, 0
	if p != nil {
		status = p.Status
		switch {
		case s.original.Path(c.Dir) == "" || !s.schemata.Has(p.Program):
			c.reason = "cannot run alone, as it is gone or runs outside the project"
		case c.Stdin != os.DevNull && p.Piped == nil && !s.schemata.Has(c.Stdin) && len(c.files) == 0:
			c.reason = "cannot run alone, as its standard input cannot be repeated"
		case slices.ContainsFunc(c.Args, func(word string) bool { return !s.isPublic(word) }),
			p.Piped != nil && !s.isPublicData(p.Piped):
			c.name = s.describe(sandbox.Command{Dir: c.Dir, Args: c.Args[:1], Stdin: os.DevNull})
			c.reason = "cannot run alone, as its arguments or its input may be private"
		case !p.Exited && s.hasBudget(): // it was stopped, and would be again
			c.reason = endlessTest
		}
		if c.reason == endlessTest && s.fuzzes() {
			return s.tryStart(ctx, w, c.test)
		} else if c.reason != "" {
			return nil
		}
	}
	o := s.options(c.test)
	if c.isGuess {
		o = s.idleOptions(c.test)
	}
	o.Sites, o.Hooks, o.Wall = true, s.hooks, min(o.Wall, s.longestWait())
	r, reason, err := s.calibrate(ctx, w, c.test, o)
	switch {
	case err != nil:
		return err
	case s.hasBudget() && errors.Is(r.Exceeded, sandbox.ErrTime):
		c.reason = endlessTest
	case reason != "":
		c.reason, c.isOwnFault = reason, true
	// Unless the suite passed or was stopped, a status other than 0 cannot be taken for the expected one.
	case r.Status != 0 && (p == nil || !c.suite.onOriginal.Succeeded() && c.suite.onOriginal.Exceeded == nil):
		c.reason = s.advised(r.String(), r, c.test)
		s.locked(func() { s.starts = append(s.starts, c.test) }) // a driver can end it before it fails
	case r.Status != status || p != nil && !p.Exited || len(r.Processes) == 0:
		c.reason = "does not end alone as it does in its suite"
	case len(r.Processes) == 1 && r.Processes[0].IsHarness && p == nil && c.input != nil:
		c.bulkFile = c.input.Path
	}
	return nil
}
