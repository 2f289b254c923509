package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/sanitizer"
	"github.com/flawgraft/flawgraft/internal/verify/schemata"
	"github.com/flawgraft/flawgraft/internal/verify/workspace"
)

// batches deals out hits so that one build can hold several variants, none of which acts in another's run.
func batches(hits []*search) (dealt [][]*search) {
	const largest = 48
	for _, q := range hits {
		at := slices.IndexFunc(dealt, func(batch []*search) bool {
			return len(batch) < largest && !slices.ContainsFunc(batch, func(other *search) bool {
				return q.isAffectedBy(other) || other.isAffectedBy(q)
			})
		})
		if at < 0 {
			at, dealt = len(dealt), append(dealt, nil)
		}
		dealt[at] = append(dealt[at], q)
	}
	return dealt
}

// isAffectedBy reports whether another variant would act in the hit's run, or move the lines of its report.
func (q *search) isAffectedBy(other *search) bool {
	return q.hit.isEndless || q.Overlaps(other.Site) || q.hit.marks[other.Number]&schemata.Exercised != 0 ||
		strings.Contains(q.hit.report.Text, " in "+other.Function+" ")
}

// confirmBatch repeats hits on one build. Whichever does not repeat exactly gets a build of its own.
func (s *session) confirmBatch(ctx context.Context, w *worker, batch []*search) error {
	batch, err := s.compilable(ctx, w, batch)
	if err != nil {
		return err
	}
	findings := make([]*schema.Finding, len(batch))
	for i := 0; i < len(batch) && len(batch) > 1; i++ {
		var err error
		findings[i], err = s.confirm(ctx, w, batch[i], batch)
		if _, failed := errors.AsType[*buildError](err); failed {
			break
		} else if err != nil {
			return err
		}
	}
	for i, q := range batch {
		var err error
		if findings[i] != nil {
			err = s.conclude(ctx, w, q, findings[i])
		} else {
			err = s.finishAlone(ctx, w, q)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// realOptions are for a run on a real build, in a process of its own. A suite may compile there.
func (s *session) realOptions(t *test) workspace.RunOptions {
	const compiling = time.Minute
	o := s.options(t)
	o.Forked = false
	if t.isSuite() {
		o.CPU, o.Wall = o.CPU+compiling, o.Wall+compiling
	}
	return o
}

// watchdogAfter is how long a variant runs before its loop counts as endless.
func watchdogAfter(original time.Duration) time.Duration {
	const factor, slack = 20, 2 * time.Second
	return factor*original + slack
}

// confirm runs a hit's test twice on a build that holds a batch of variants and no switch. It gives nil if either
// run has no report.
func (s *session) confirm(ctx context.Context, w *worker, q *search, batch []*search) (*schema.Finding, error) {
	t, isAlone := q.hit.test, len(batch) == 1
	if steady, err := s.isSteady(ctx, w, t); err != nil || !steady {
		return nil, err
	}
	defer func(began time.Duration) { w.cost.ConfirmingSeconds += (w.realSpent() - began).Seconds() }(w.realSpent())
	in, err := s.buildFor(ctx, w, batch, q.variant, t)
	if errors.Is(err, errTooSlow) {
		q.missedTests, q.setbacks = true, mostSetbacks
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	o := s.realOptions(t)
	if q.hit.isEndless {
		o.Watchdog = watchdogAfter(t.baseline.cpu)
		o.CPU, o.Wall = o.CPU+o.Watchdog, o.Wall+o.Watchdog*time.Duration(s.Jobs+len(s.workers))
	}
	r, err := t.run(ctx, in, o)
	if err != nil {
		return nil, err
	} else if !counts(r, t.baseline.status) || t.fail != nil && failedProcess(r.Processes) == nil ||
		!s.isDrivenAsMeant(&t.stimulus, r, w.built.symbols) {
		if isAlone {
			q.weigh(t, r)
		}
		return nil, nil
	}
	lines := lineMap{s, q.variant, batch}
	found, _ := principal(lines.renumber(w.built.symbols.Symbolise(r.Log)), t.ignores, q.Function)
	if !isAlone && !sameFault(found, q.hit.report) || !s.accepts(q.variant, t, found) {
		return nil, nil
	}
	finding := s.finding(found, q.variant, t)
	if p := failedProcess(r.Processes); p != nil {
		p.Locate(*p.Failed, func(module string, offset uint64) {
			if frame := lines.frame(w.built.symbols.Frame(module, offset)); frame.File != "" {
				finding.Proof.FailedCall.Stack = append(finding.Proof.FailedCall.Stack, frame)
			}
		})
	}
	if q.hit.isEndless { // it has run out of time twice
		return finding, nil
	}
	first, _ := sanitizer.Principal(r.Reports, "")
	if r, err = t.run(ctx, in, o); err != nil {
		return nil, err
	}
	if again, _ := sanitizer.Principal(r.Reports, ""); again.Kind == first.Kind && counts(r, t.baseline.status) {
		return finding, nil
	} else if isAlone {
		q.catch(t, schema.OutcomeFails, "drew a report that did not repeat")
	}
	return nil, nil
}

// sameFault reports whether two reports are of one kind and come from the same functions.
func sameFault(a, b sanitizer.Report) bool {
	return a.Kind == b.Kind && slices.EqualFunc(a.Frames, b.Frames, func(a, b schema.Frame) bool {
		return a.Function == b.Function
	})
}

// realBuild is a worker's build of some variants without switches.
type realBuild struct {
	batch   []*search
	rebuild *workspace.Rebuild
	// fresh is a whole build, for when the compilation database does not serve. prepared are the suites that ran in it.
	fresh    *workspace.Tree
	prepared []*test
	symbols  *sanitizer.Symboliser
}

func (w *worker) realSpent() time.Duration {
	if w.built.fresh != nil {
		return w.mutated.Spent + w.built.fresh.Spent
	}
	return w.mutated.Spent
}

func variantsOf(batch []*search) []*variant {
	variants := make([]*variant, len(batch))
	for i, q := range batch {
		variants[i] = q.variant
	}
	return variants
}

func textsOf(batch []*search) map[string]string {
	texts := map[string]string{}
	for _, group := range groupByFile(variantsOf(batch)) {
		texts[group[0].In.Name] = group[0].In.With(sitesOf(group)...)
	}
	return texts
}

// errTooSlow is for a variant that needs a whole build, where the budget has no room for that.
var errTooSlow = errors.New("a whole build takes too long")

const wholeBuildsInRest = 4

// buildFor returns a tree that holds a batch of variants, in which the programs of a test are up to date for v.
func (s *session) buildFor(ctx context.Context, w *worker, batch []*search, v *variant, t *test) (_ *workspace.Tree,
	err error) {
	b := &w.built
	if !slices.Equal(b.batch, batch) {
		if err := s.startBuild(w, batch); err != nil {
			return nil, err
		}
	}
	if b.fresh == nil {
		if err := s.update(ctx, b.rebuild, v, t); !errors.Is(err, workspace.ErrUnexplained) {
			return w.mutated, err
		} else if s.OnePerSite && b.rebuild.Refusal != "" {
			b.batch = nil
			return nil, &buildError{"failed", b.rebuild.Refusal}
		} else if s.hasBudget() && s.buildTime > s.share(wholeBuildsInRest) {
			return nil, errTooSlow
		}
		w.cost.WholeBuilds++
		if b.fresh, err = s.buildFresh(ctx, textsOf(batch)); err != nil {
			b.batch = nil
			return nil, err
		}
		b.symbols = b.fresh.Symboliser()
	}
	for _, suite := range s.suites { // they may build the program, or make its input
		if len(s.litter) > 0 && !t.isSuite() && !slices.Contains(b.prepared, suite) && err == nil {
			b.prepared = append(b.prepared, suite)
			_, err = suite.run(ctx, b.fresh, s.realOptions(suite))
		}
	}
	return b.fresh, err
}

func (s *session) startBuild(w *worker, batch []*search) error {
	if fresh := w.built.fresh; fresh != nil {
		w.mutated.Spent += fresh.Spent
		fresh.Remove()
	}
	texts := textsOf(batch)
	w.built = realBuild{batch: batch, symbols: w.mutated.Symboliser(), rebuild: &workspace.Rebuild{
		Database: s.database, Tree: w.mutated, Env: s.env, Changed: slices.Collect(maps.Keys(texts)),
	}}
	w.cost.Rebuilds++
	err := w.mutated.Reset()
	for name, text := range texts {
		err = cmp.Or(err, w.mutated.Write(name, text))
	}
	return err
}

// update rebuilds the modules through which a test reaches a variant.
func (s *session) update(ctx context.Context, b *workspace.Rebuild, v *variant, t *test) error {
	holdsChange := false
	for _, p := range t.baseline.processes {
		for _, m := range p.Modules {
			mayReach := v.Wiring == schemata.Unwired || p.Marks[v.Number] != 0 && m.RanSwitch
			if !mayReach || s.original.Path(m.Path) == "" {
				continue
			}
			fresh, err := b.Update(ctx, m.Path)
			if err != nil {
				return err
			}
			holdsChange = holdsChange || fresh
		}
	}
	if !holdsChange || s.isCopied(v) {
		return workspace.ErrUnexplained
	}
	return nil
}

// refuse blames a variant for a failed build only if the original still builds: a disk may be full.
func (s *session) refuse(ctx context.Context, v *variant, failure *buildError) error {
	if !s.OnePerSite { // a candidate is no sample that could be lost
		t, err := s.buildFresh(ctx, nil)
		t.Remove()
		if err != nil {
			return fmt.Errorf("%s no longer builds: %w", s.Project, err)
		}
	}
	return s.decide(v, schema.Trial{Outcome: schema.OutcomeDoesNotCompile, Detail: s.firstError(failure.words)})
}
