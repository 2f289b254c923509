package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

var errNoRecipe = errors.New("the compiler's calls do not lead to the program")

// A variant is given up after this many tests that time out, or whose report a real build does not repeat.
const mostSetbacks = 2

// The outcomes of tests that ran, least telling first.
var telling = []schema.Outcome{
	schema.OutcomeNotReached, schema.OutcomePasses, schema.OutcomeFails, schema.OutcomeTimedOut,
	schema.OutcomeConfirmed,
}

func (s *session) judgeAll(ctx context.Context) error {
	return each(ctx, s, s.undecided(), func(w *worker, v *variant) error {
		j := &judge{session: s, worker: w, variant: v}
		trial, err := j.run(ctx)
		if failure, ok := errors.AsType[*buildError](err); ok {
			trial, err = j.refused(ctx, failure)
		}
		if j.fresh != nil {
			j.fresh.remove()
		}
		s.mutex.Lock()
		s.summary.Cost.add(j.cost)
		s.mutex.Unlock()
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		return s.decide(v, trial)
	})
}

// judge finds the verdict on one variant.
type judge struct {
	*session
	worker  *worker
	variant *variant
	// built lists the modules of the worker's real tree that hold the variant.
	built []string
	// fresh is a whole build of the variant, for when the recipe does not serve.
	fresh *tree
	cost  Cost
}

func (j *judge) run(ctx context.Context) (best schema.Trial, err error) {
	best.Outcome = schema.OutcomeNotReached
	v, setbacks, ran := j.variant, 0, false
	for _, t := range j.tests {
		seen := t.coverage[v.number].marks
		if v.wiring == unwired && (t.suite == nil || !t.suite.isCleanSuite()) {
			seen = reached | exercised
		}
		trial := schema.Trial{
			Outcome: schema.OutcomePasses, Detail: "reached, but never in a state where the edit matters",
		}
		if seen == 0 {
			continue
		} else if seen&exercised != 0 {
			if !ran {
				if err := j.worker.shared.reset(); err != nil {
					return best, err
				}
				ran, best = true, schema.Trial{Outcome: schema.OutcomePasses}
			}
			var setback bool
			if trial, setback, err = j.try(ctx, t); err != nil {
				return best, err
			} else if setback {
				setbacks++
			}
		}
		if slices.Index(telling, trial.Outcome) > slices.Index(telling, best.Outcome) {
			best = trial
		}
		if best.Outcome == schema.OutcomeConfirmed || setbacks == mostSetbacks {
			break
		}
	}
	best.Exercised = ran
	if best.Outcome == schema.OutcomePasses && ran && v.wiring != switched {
		best.Detail = "it had no switch, so the tests may not have reached the edit"
	}
	return best, nil
}

// try runs one test: first with the switch on, and if that draws a report, twice on a real build.
func (j *judge) try(ctx context.Context, t *test) (trial schema.Trial, setback bool, err error) {
	isHit := j.variant.wiring == switched
	if isHit {
		began := j.worker.shared.spent
		trial, err = j.observe(ctx, j.worker.shared, t, runOptions{limits: t.limits(j.session), variant: j.variant})
		j.cost.Runs, j.cost.ScreeningSeconds = j.cost.Runs+1,
			j.cost.ScreeningSeconds+(j.worker.shared.spent-began).Seconds()
		if err != nil || trial.Finding == nil {
			return trial, trial.Outcome == schema.OutcomeTimedOut, err
		}
	}
	spent := func() time.Duration { return j.worker.real.spent + cmp.Or(j.fresh, new(tree)).spent }
	defer func(began time.Duration) { j.cost.ConfirmingSeconds += (spent() - began).Seconds() }(spent())
	if trial, err = j.confirm(ctx, t); isHit && trial.Finding == nil {
		j.cost.Unconfirmed++
	}
	return trial, trial.Finding == nil && isHit || trial.Outcome == schema.OutcomeTimedOut, err
}

func (j *judge) confirm(ctx context.Context, t *test) (schema.Trial, error) {
	const symbolTime = 10 * time.Second
	if steady, err := j.checkSteady(ctx, t); err != nil || !steady {
		return schema.Trial{Outcome: schema.OutcomeNotReached}, err
	}
	in, err := j.buildFor(ctx, t)
	if err != nil {
		return schema.Trial{}, err
	}
	o := runOptions{limits: t.limits(j.session), symbols: true}
	o.cpu += symbolTime
	first, err := j.observe(ctx, in, t, o)
	if err != nil || first.Finding == nil {
		return first, err
	}
	o.symbols = false
	second, err := j.observe(ctx, in, t, o)
	if err == nil && (second.Finding == nil || second.Finding.Kind != first.Finding.Kind) {
		return schema.Trial{
			Outcome: schema.OutcomeFails, Detail: fmt.Sprintf("`%s` drew a report that did not repeat", t.name),
		}, nil
	}
	return first, err
}

// checkSteady may reset the worker's real tree, so the variant has to be built in it again.
func (j *judge) checkSteady(ctx context.Context, t *test) (bool, error) {
	began := j.worker.real.spent
	steady, err := t.isSteady(ctx, j.worker.real)
	if j.worker.real.spent != began {
		j.built = nil
	}
	return steady, err
}

// buildFor returns a tree in which the test runs this variant alone, with no switch.
func (j *judge) buildFor(ctx context.Context, t *test) (_ *tree, err error) {
	v, in := j.variant, j.worker.real
	modules, text := t.coverage[v.number].modules, v.In.With(v.Site)
	if j.fresh == nil {
		if j.built != nil && slices.Equal(j.built, modules) {
			return in, nil
		}
		if err := cmp.Or(in.reset(), in.write(v.In.Name, text)); err != nil {
			return nil, err
		}
		if err := j.recipe.rebuild(ctx, in, v, modules); !errors.Is(err, errNoRecipe) {
			j.built, j.cost.Rebuilds = modules, j.cost.Rebuilds+1
			return in, err
		}
		j.cost.WholeBuilds++
		if j.fresh, err = j.buildFresh(ctx, map[string]string{v.In.Name: text}); err != nil {
			return nil, err
		}
	}
	if t.suite != nil { // it may build the program, or make its input
		_, err = t.suite.run(ctx, j.fresh, runOptions{limits: t.suite.limits(j.session)})
	}
	return j.fresh, err
}

// refused blames the variant for a failed build only if the original still builds: a disk may be full.
func (j *judge) refused(ctx context.Context, failure *buildError) (schema.Trial, error) {
	t, err := j.buildFresh(ctx, nil)
	t.remove()
	if err != nil {
		return schema.Trial{}, fmt.Errorf("%s no longer builds: %w", j.Project, err)
	}
	return schema.Trial{Outcome: schema.OutcomeDoesNotCompile, Detail: j.firstError(failure.words)}, nil
}

// observe runs a test once and says how it went.
func (j *judge) observe(ctx context.Context, in *tree, t *test, o runOptions) (schema.Trial, error) {
	r, err := t.run(ctx, in, o)
	if err != nil {
		return schema.Trial{}, err
	}
	found, hasReport := principal(r.reports, j.variant.Function)
	confirmed := func() (schema.Trial, error) {
		return schema.Trial{Outcome: schema.OutcomeConfirmed, Finding: j.finding(found, t)}, nil
	}
	if hasReport && found.sanitizer != leakSanitizer {
		return confirmed()
	}
	passes := r.exceeded == nil && r.status == t.baseline.status
	if passes && t.suite != nil && t.baseline.stdout == t.recorded.stdout && r.stdout != t.baseline.stdout {
		// Only the suite knows whether it looks at the output.
		o.limits, o.symbols = t.suite.limits(j.session), false
		if r, err = t.suite.run(ctx, in, o); err != nil {
			return schema.Trial{}, err
		}
		if passes = r.succeeded(); !passes {
			t = t.suite
		}
	}
	switch {
	case errors.Is(r.exceeded, errTime):
		return schema.Trial{Outcome: schema.OutcomeTimedOut, Detail: fmt.Sprintf("`%s` %s", t.name, r)}, nil
	case !passes: // a test that gives up leaks by its own fault
		return schema.Trial{Outcome: schema.OutcomeFails, Detail: fmt.Sprintf("`%s` %s", t.name, r)}, nil
	case hasReport:
		return confirmed()
	}
	return schema.Trial{Outcome: schema.OutcomePasses}, nil
}

func (j *judge) finding(r report, t *test) *schema.Finding {
	const keptFrames = 8
	v := j.variant
	f := &schema.Finding{Sanitizer: r.sanitizer, Kind: r.kind, Access: r.access, Test: t.name, Frames: []schema.Frame{}}
	for _, frame := range r.frames {
		if frame.File = j.projectFile(frame.File); frame.File == "" {
			frame.Line = 0
		}
		line := frame.Line - v.FirstLine() + 1
		if f.Line == 0 && frame.File == v.In.Name && line >= 1 && line <= 1+strings.Count(v.Vulnerable, "\n") {
			f.Line = line
		}
		if len(f.Frames) < keptFrames && frame.Function != "" && !strings.HasPrefix(frame.Function, "__libc_start") &&
			frame.Function != "_start" {
			f.Frames = append(f.Frames, frame)
		}
	}
	return f
}

// projectFile names a frame's file from the project's root, or is empty. gcc gives paths as the build did.
func (j *judge) projectFile(path string) string {
	if path == "" {
		return ""
	}
	if filepath.IsAbs(path) {
		if name, inside := srctree.Within(j.root(), path); inside {
			return name
		}
		return ""
	}
	steps := mapped(j.recipe.unitsOf(j.variant.In.Name), func(u unit) *step { return u.step })
	for _, s := range append(steps, j.recipe.steps...) {
		if name, inside := srctree.Within(j.root(), s.absolute(path)); inside && isFile(j.worker.real.path(name)) {
			return name
		}
	}
	return ""
}
