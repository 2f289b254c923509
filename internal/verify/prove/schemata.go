package prove

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/schemata"
	"github.com/flawgraft/flawgraft/internal/verify/toolchain"
	"github.com/flawgraft/flawgraft/internal/verify/workspace"
)

// attempt is a way to build the schemata. Each is slower in the end than the last, and likelier to work.
type attempt uint8

const (
	// incrementally repeats the compiler's calls in a copy of the original, on trust that the switches compile.
	incrementally attempt = iota
	// checked does the same, after checking each file's switches in one unit.
	checked
	// afresh runs the build command.
	afresh
	// thoroughly checks the switches in every unit, and leaves out those that the compiler cannot vouch for.
	thoroughly
	// withProbesOnly still tells which functions the tests reach.
	withProbesOnly
	attempts
)

// buildSchemata builds all variants at once, or as much of them as the project's build allows.
func (s *session) buildSchemata(ctx context.Context) error {
	files := groupByFile(s.undecided())
	for _, variants := range files {
		parsed := map[int]*syntax.Function{}
		for _, v := range variants {
			if f := parsed[v.Start]; f == nil || f.Source != v.Fixed {
				parsed[v.Start], _ = syntax.Parse(v.Fixed) // one that does not parse stays unwired
			}
			v.Wire(parsed[v.Start])
		}
	}
	var failure *buildError
	first := incrementally
	if s.OnePerSite { // among so many, some switch is sure not to compile
		first = checked
	}
	for how := first; how < attempts; how++ {
		err := each(ctx, s, files, func(w *worker, variants []*variant) error {
			return s.fitFile(ctx, w, variants, how)
		})
		if err == nil {
			err = s.buildWithSwitches(ctx, files, how)
		}
		if !errors.As(err, &failure) && !errors.Is(err, workspace.ErrUnexplained) {
			return err
		}
		if how == thoroughly {
			s.Progress.Warn("the project does not build with switches, so each variant is built alone, which is " +
				"slow: " + s.firstError(failure.words))
		}
	}
	for _, v := range s.variants {
		v.Wiring = schemata.Unwired
	}
	return s.buildWithSwitches(ctx, nil, afresh)
}

func (s *session) fitFile(ctx context.Context, w *worker, variants []*variant, how attempt) error {
	units := s.database.UnitsOf(variants[0].In.Name)
	switch how {
	case incrementally, afresh:
		return nil
	case checked, withProbesOnly:
		units = units[:min(1, len(units))]
	}
	for _, v := range variants {
		// With no unit, the build compiles a copy of the file.
		if how == withProbesOnly || how == thoroughly && (len(units) == 0 || v.BringsNewName()) {
			v.Wiring = min(v.Wiring, schemata.Probed)
		}
	}
	for _, u := range units {
		if err := s.fitSwitches(ctx, w, u, variants); err != nil {
			return err
		}
	}
	return nil
}

func withSwitches(variants []*variant, forBlame bool) string {
	wired := make([]*schemata.Variant, len(variants))
	for i, v := range variants {
		wired[i] = &v.Variant
	}
	return schemata.Text(variants[0].In, wired, forBlame)
}

// fitSwitches steps down the wiring of each variant whose switch does not compile in a unit.
func (s *session) fitSwitches(ctx context.Context, w *worker, u compdb.Unit, variants []*variant) error {
	lenient := *u.Step
	lenient.Flags = slices.DeleteFunc(slices.Clone(u.Flags), func(flag string) bool {
		return strings.HasPrefix(flag, "-pedantic") || flag == "-w" ||
			strings.HasPrefix(flag, "-W") && !strings.Contains(flag, ",")
	})
	file := variants[0].In
	u.Step = &lenient
	// A call to a function that does not exist would break the link for all.
	c := s.compiler(u, "-fsyntax-only", "-Werror=implicit-function-declaration")
	isFirstRefusal := true
	var fit func([]*variant) error
	fit = func(some []*variant) error {
		refusal, err := w.compile(ctx, file, withSwitches(some, true), c)
		if err != nil || refusal == "" {
			return err
		}
		if blamed := schemata.Blamed(refusal); slices.ContainsFunc(some, func(v *variant) bool {
			return blamed[v.Number] && v.Wiring == schemata.Switched
		}) {
			for _, v := range some {
				if blamed[v.Number] {
					v.Wiring = min(v.Wiring, schemata.Probed)
				}
			}
			return fit(some)
		}
		if isFirstRefusal {
			isFirstRefusal = false
			if unchanged, err := w.compile(ctx, file, file.Text, c); err != nil {
				return err
			} else if unchanged != "" {
				c = s.compiler(u, "-fsyntax-only", "-w")
				return fit(some)
			}
		}
		switch {
		case len(some) > 1:
			return errors.Join(fit(some[:len(some)/2]), fit(some[len(some)/2:]))
		case some[0].Wiring == schemata.Unwired:
			return nil
		}
		some[0].Wiring--
		return fit(some)
	}
	return fit(variants)
}

func (s *session) buildWithSwitches(ctx context.Context, files [][]*variant, how attempt) (err error) {
	texts, quiet := map[string]string{}, map[string]bool{}
	for _, variants := range files {
		name := variants[0].In.Name
		texts[name], quiet[filepath.Base(name)] = withSwitches(variants, false), true
		for _, u := range s.database.UnitsOf(name) {
			quiet[filepath.Base(u.Source)] = true
		}
		if how < afresh && s.isCopied(variants[0]) {
			return workspace.ErrUnexplained
		}
	}
	env := []string{"FLAWGRAFT_QUIET=/" + strings.Join(slices.Sorted(maps.Keys(quiet)), "/") + "/"}
	if s.fuzzes() {
		env = append(env, toolchain.WithCoverage)
	}
	var t *workspace.Tree
	if how < afresh {
		t, err = s.rebuildAll(ctx, texts, env)
	} else {
		t, err = s.buildFresh(ctx, texts, env...)
	}
	for _, suite := range s.suites {
		if err == nil {
			err = s.record(ctx, t, suite, how, len(files) > 0)
		}
	}
	if err != nil {
		t.Remove()
		return err
	}
	if s.schemata, err = t.Freeze(); err != nil {
		return err
	}
	if s.symbols = s.schemata.Symboliser(); how >= afresh {
		s.idle = slices.DeleteFunc(s.idlePrograms(), func(path string) bool { return !s.schemata.Has(path) })
	}
	for _, w := range s.workers {
		if w.schemata, err = s.space.NewTree(s.schemata); err != nil {
			return err
		}
	}
	return nil
}

// rebuildAll brings every program and library that the tests load up to date, in a copy of the original.
func (s *session) rebuildAll(ctx context.Context, texts map[string]string, env []string) (*workspace.Tree, error) {
	t, err := s.space.NewTree(s.original)
	t.Env = env
	for name, text := range texts {
		err = cmp.Or(err, t.Write(name, text))
	}
	targets := slices.Clone(s.harnesses)
	for _, suite := range s.suites {
		targets = append(targets, s.projectModules(suite.onOriginal.Processes)...)
	}
	for path, step := range s.database.Makers {
		if step.IsSharedLibrary() && s.original.Has(path) { // a test may load it as a plug-in
			targets = append(targets, path)
		}
	}
	b := workspace.Rebuild{Database: s.database, Tree: t, Env: s.env, Changed: slices.Collect(maps.Keys(texts))}
	if err == nil {
		err = b.CompileFor(ctx, targets, s.Jobs)
	}
	for _, path := range targets {
		if err == nil && (s.database.Makers[path] == nil || !s.original.Has(path)) {
			err = workspace.ErrUnexplained
		} else if err == nil {
			_, err = b.Update(ctx, path)
		}
	}
	s.idle = slices.DeleteFunc(s.idlePrograms(), func(path string) bool {
		if err != nil || !s.original.Has(path) {
			return true
		}
		holdsChange, _ := b.Update(ctx, path) // one that cannot be rebuilt is done without
		return !holdsChange
	})
	return t, cmp.Or(err, t.Backdate())
}

// record runs a suite on the schemata. Where the suite builds programs itself, a switch may break that. And in a copy
// of the original, what its first run left may make it fail or skip tests.
func (s *session) record(ctx context.Context, in *workspace.Tree, suite *test, how attempt, hasSwitches bool) error {
	const partsForSuites = 15
	l, before := s.trustedLimits(), suite.onOriginal
	isSlow := before.Exceeded != nil || before.Wall > s.share(partsForSuites*len(s.suites))
	if s.hasBudget() && how < afresh && isSlow {
		suite.onSchemata, suite.isUnrecorded = before, true
		return nil
	}
	if before.Exceeded == nil {
		l.Wall = max(l.Wall, s.BuildTimeout)
	} else if s.hasBudget() {
		l.Wall = min(l.Wall, before.Wall)
	}
	o := workspace.RunOptions{Limits: l, Record: true, Variants: s.markCount}
	// The switches slow a program down, and one that was stopped would be again.
	const slowdown = 3
	if o.KeepsSince, o.MostCPU = time.Now(), suite.mostCPU; !slices.ContainsFunc(before.Processes, wasStopped) {
		o.MostCPU *= slowdown
	}
	r, err := in.Run(ctx, suite.Command, o)
	switch {
	case err != nil:
		return err
	case s.hasBudget() && how < afresh && slices.ContainsFunc(before.Processes, wasStopped) && len(r.Processes) > 0:
	case how < afresh && (r.Status != before.Status || len(r.Processes) < len(before.Processes)):
		return workspace.ErrUnexplained
	case hasSwitches && before.Succeeded() && !r.Succeeded():
		return &buildError{r.String(), r.Words()}
	}
	suite.onSchemata = r
	return nil
}

// dropPreprocessed gives a verdict to each variant of a file that no test reaches because the preprocessor leaves it
// out.
func (s *session) dropPreprocessed(ctx context.Context, w *worker, variants []*variant) error {
	absent := slices.DeleteFunc(slices.Clone(variants), func(v *variant) bool {
		return v.Wiring == schemata.Unwired || s.isCopied(v) ||
			slices.ContainsFunc(s.tests, func(t *test) bool { return t.marks[v.Number] != 0 })
	})
	for _, u := range s.database.UnitsOf(variants[0].In.Name) {
		if len(absent) == 0 {
			break
		}
		const output, largest = "preprocessed", 1 << 30
		r, err := w.schemata.Build(ctx, s.compiler(u, "-E", "-P", "-w", "-o", w.schemata.Shared(output)))
		if err != nil || !r.Succeeded() {
			return err
		}
		text, err := w.schemata.ReadShared(output, largest)
		if err != nil {
			return err
		}
		preprocessed := string(text)
		absent = slices.DeleteFunc(absent, func(v *variant) bool { return v.IsIn(preprocessed) })
	}
	for _, v := range absent {
		trial := schema.Trial{Outcome: schema.OutcomeNotBuilt, Detail: "the preprocessor leaves out the edit"}
		if err := s.decide(v, trial); err != nil {
			return err
		}
	}
	return nil
}
