package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/shell"
	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
	"github.com/flawgraft/flawgraft/internal/verify/sanitizer"
	"github.com/flawgraft/flawgraft/internal/verify/toolchain"
	"github.com/flawgraft/flawgraft/internal/verify/workspace"
)

// stimulus is what to run.
type stimulus struct {
	name string
	sandbox.Command
	// input, if set, is written before the run, unless the tree has it.
	input    *schema.Input
	hasInput bool
	// files are written before the input.
	files []*schema.Input
	// isInScratch is set if the runner made its folder for it, and removed that.
	isInScratch bool
	fail        *toolchain.Call
	driver      *schema.Driver
	// ignores lists the benign kinds of report that the original draws.
	ignores []string
	// reads lists the files that the program opens for reading.
	reads []string
}

// test is a stimulus that is clean on the original. A suite is a test command. The other tests are single programs:
// those that a suite starts, so that any test runner is split up alike, and the same with a failed call or other input.
type test struct {
	stimulus
	// suite is the one that started the program, if any.
	suite *test
	// baseline is a run on the schemata with no variant on. marks has what the test is run for, by variant.
	baseline baseline
	marks    []uint8
	// bulkFile is the input of a harness, which can take many in one run.
	bulkFile string

	// These are for suites. A template only shows how to run a program on the corpus.
	onOriginal, onSchemata *workspace.Result
	isTemplate, isClean    bool
	// mostCPU, if set, is when each of its programs is stopped.
	mostCPU time.Duration
	// isUnrecorded is set for a suite that was too slow to run on the schemata, so that its programs have no marks.
	isUnrecorded bool
	// litter is what the suites leave in a tree. It is set for a suite that fails if it finds that there.
	litter []string

	steadiness, outputCheck sync.Once
	unsteady                atomic.Bool
	outputVaries            bool
	inputsOnce              sync.Once
	knownInputs             []*schema.Input
}

// baseline is what is kept of a run.
type baseline struct {
	status    int
	stdout    uint64
	cpu, wall time.Duration
	processes []*toolchain.Process
}

func baselineOf(r *workspace.Result) baseline {
	for _, p := range r.Processes {
		p.Env = nil // it is most of a record, and there may be thousands
	}
	return baseline{r.Status, xxhash.Sum64String(r.Stdout), r.CPU, r.Wall, r.Processes}
}

// marksOf joins the marks of some processes.
func (s *session) marksOf(processes []*toolchain.Process) []uint8 {
	marks := make([]uint8, s.markCount)
	for _, p := range processes {
		for number, seen := range p.Marks {
			marks[number] |= seen
		}
	}
	return marks
}

func (s *session) newSuite(line string, input *schema.Input) *test {
	if input != nil {
		line = strings.TrimSpace(line) + " " + shell.Quote(input.Path)
	}
	return &test{stimulus: stimulus{name: s.relative(line), Command: s.shell(line), input: input, hasInput: true}}
}

func (t *test) isSuite() bool { return t.onOriginal != nil }

// isAided reports whether the test is more than the project has by itself.
func (t *stimulus) isAided() bool { return t.fail != nil || t.input != nil && t.input.Crafted }

// process is the record of the test's own program. It is nil for a suite.
func (t *test) process() *toolchain.Process {
	for _, p := range t.baseline.processes {
		if !t.isSuite() && slices.Equal(p.Args, t.Args) {
			return p
		}
	}
	return nil
}

func (t *test) writes() bool {
	return t.isSuite() || slices.ContainsFunc(t.baseline.processes, func(p *toolchain.Process) bool { return p.Wrote })
}

// slowness is coarse, since the order of tests must repeat, in a shard or a resumed run too.
func (t *test) slowness() int {
	const step = 100 * time.Millisecond
	return int(t.baseline.cpu / step)
}

// projectModules lists the programs and libraries of the project that some processes loaded.
func (s *session) projectModules(processes []*toolchain.Process) (paths []string) {
	for _, p := range processes {
		for _, m := range p.Modules {
			if s.source.Path(m.Path) != "" && !slices.Contains(paths, m.Path) {
				paths = append(paths, m.Path)
			}
		}
	}
	return paths
}

func (s *session) trustedLimits() sandbox.Limits {
	return sandbox.Limits{Wall: s.Timeout, Memory: s.Memory}
}

// limitsAfter give a variant several times what the original took. The clock is only for a test that waits
// for ever, so it is generous enough for a busy machine.
func (s *session) limitsAfter(cpu, wall time.Duration) sandbox.Limits {
	const cpuFactor, cpuSlack, wallFactor, wallSlack = 3, 500 * time.Millisecond, 10, 10 * time.Second
	return sandbox.Limits{
		CPU: cpuFactor*cpu + cpuSlack, Wall: min(s.Timeout, wallFactor*wall+wallSlack),
		Memory: s.Memory, FileSize: s.FileSize,
	}
}

// options are those for an ordinary run of a test.
func (s *session) options(t *test) workspace.RunOptions {
	return workspace.RunOptions{
		Limits: s.limitsAfter(t.baseline.cpu, t.baseline.wall), Record: true, Variants: s.markCount,
		Forked: !t.isSuite(),
	}
}

// run runs the test in a tree where the suites have run before.
func (t *test) run(ctx context.Context, in *workspace.Tree, o workspace.RunOptions) (r *workspace.Result, err error) {
	defer func() {
		for _, input := range t.added() {
			err = cmp.Or(err, in.Restore(input.Path))
		}
		if t.isInScratch && err == nil {
			var isScratch bool
			if isScratch, err = in.ClearScratch(t.Dir); isScratch {
				r.IsTidy = !slices.ContainsFunc(r.Processes, func(p *toolchain.Process) bool {
					return p.WroteElsewhere
				})
			}
		}
	}()
	if err := t.prepare(in, &o); err != nil {
		return nil, err
	}
	return in.Run(ctx, t.Command, o)
}

// added lists the files that the tree lacks.
func (t *test) added() []*schema.Input {
	if t.input == nil || t.hasInput {
		return t.files
	}
	return append(slices.Clip(t.files), t.input)
}

// prepare readies a tree and the options for a run.
func (t *test) prepare(in *workspace.Tree, o *workspace.RunOptions) (err error) {
	for _, name := range t.litter {
		err = cmp.Or(err, in.Delete(name))
	}
	for _, input := range t.added() {
		err = cmp.Or(err, in.Write(input.Path, string(input.Data)))
	}
	if o.Fail, o.Ignores, o.Driver = t.fail, t.ignores, t.driver; t.driver != nil {
		o.DriverInput = in.Path(t.input.Path)
	}
	return err
}

// runTidily leaves the tree as it found it.
func (t *test) runTidily(ctx context.Context, in *workspace.Tree, o workspace.RunOptions) (*workspace.Result, error) {
	r, err := t.run(ctx, in, o)
	if err == nil && !r.IsTidy && (t.isSuite() || slices.ContainsFunc(r.Processes, func(p *toolchain.Process) bool {
		return p.Wrote
	})) {
		err = in.Reset()
	}
	return r, err
}

// calibrate runs a new test on the schemata with no variant on. It says why the test cannot serve, if it draws a
// report or exceeds a limit.
func (s *session) calibrate(ctx context.Context, w *worker, t *test, o workspace.RunOptions) (*workspace.Result, string,
	error) {
	r, err := t.runTidily(ctx, w.schemata, o)
	if err != nil {
		return nil, "", err
	}
	t.tolerate(r)
	t.baseline, t.marks = baselineOf(r), s.marksOf(r.Processes)
	for _, p := range r.Processes {
		t.reads = append(slices.Clip(t.reads), p.Reads...)
	}
	reason := s.uncleanness(r, r.Log)
	if reason != "" && !t.isAided() {
		reason = s.advised(reason, r, t)
	}
	return r, reason, nil
}

// tolerate makes the benign reports of a run on the original count for nothing. Many test programs never free what
// they allocate, and can still show every other flaw.
func (t *stimulus) tolerate(r *workspace.Result) {
	for _, found := range r.Reports {
		if found.IsBenign() && !slices.Contains(t.ignores, found.Excuse) {
			t.ignores = slices.Sorted(slices.Values(append(slices.Clip(t.ignores), found.Excuse)))
		}
	}
}

// DrawsReport comes before all that a message tells of a fault in the original.
const DrawsReport = "draws a report"

// uncleanness says which limit a run exceeded or which report it drew, apart from benign ones. It is empty for none.
func (s *session) uncleanness(r *workspace.Result, log string) string {
	switch {
	case errors.Is(r.Exceeded, sandbox.ErrFileSize):
		return r.String() + " (--file-size)"
	case errors.Is(r.Exceeded, sandbox.ErrMemory):
		return r.String() + " (--memory)"
	case r.Exceeded != nil:
		return r.String() + " (--timeout)"
	case !slices.ContainsFunc(r.Reports, func(found sanitizer.Report) bool { return !found.IsBenign() }):
		return ""
	}
	if s.symbols != nil {
		log = s.symbols.Symbolise(log)
	}
	found, _ := sanitizer.Principal(slices.DeleteFunc(sanitizer.Parse(log), sanitizer.Report.IsBenign), "")
	for _, frame := range found.Frames {
		if frame.File != "" {
			return fmt.Sprintf("%s: %s in %s (%s:%d)", DrawsReport, found.Kind, frame.Function,
				filepath.Base(frame.File), frame.Line)
		}
	}
	return DrawsReport + ": " + found.Kind
}

// advised adds to the reason why a run on the original failed what the sandbox may have to do with it.
func (s *session) advised(reason string, r *workspace.Result, t *test) string {
	if advice := s.advice(r, strings.Join(t.Args, " "), t.isSuite()); advice != "" {
		return reason + ", " + advice
	}
	return reason
}

// principal picks the report of a log that says most about a function.
func principal(log string, ignores []string, function string) (sanitizer.Report, bool) {
	return sanitizer.Principal(sanitizer.Without(sanitizer.Parse(log), ignores), function)
}

// isSteady runs a test on the real original, the first time that it matters. A test that reports now and then by
// itself proves nothing.
func (s *session) isSteady(ctx context.Context, w *worker, t *test) (steady bool, err error) {
	t.steadiness.Do(func() {
		began := w.original.Spent
		var reason string
		if reason, err = s.unsteadiness(ctx, w, t); reason != "" && !t.isAided() {
			s.leaveOut(t, reason)
		}
		t.unsteady.Store(reason != "" || err != nil)
		w.cost.ConfirmingSeconds += (w.original.Spent - began).Seconds()
	})
	return !t.unsteady.Load(), cmp.Or(err, ctx.Err())
}

func (s *session) unsteadiness(ctx context.Context, w *worker, t *test) (string, error) {
	const mostTime = 300 * time.Millisecond
	runs, began := 10, w.original.Spent
	if t.isAided() || t.input != nil { // there are many such tests of one program
		runs = 2
	} else if s.hasBudget() {
		runs = 3
	}
	for i := 0; i < runs && w.original.Spent-began < mostTime; i++ {
		r, err := t.runTidily(ctx, w.original, s.options(t))
		if err == nil && t.isSuite() && i == 0 && !r.Succeeded() {
			t.litter = s.litter
			r, err = t.runTidily(ctx, w.original, s.options(t))
		}
		switch {
		case err != nil:
			return "", err
		case len(r.Reports) > 0:
			return "sometimes draws a report on the original", nil
		case !r.EndedWith(t.baseline.status):
			return fmt.Sprintf("%s when run again, within the limits of --file-size and --memory", r), nil
		}
	}
	return "", nil
}
