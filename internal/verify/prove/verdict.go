package prove

import (
	"context"
	"errors"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/schemata"
	"github.com/flawgraft/flawgraft/internal/verify/workspace"
)

// finishAlone takes a search to its verdict, confirming each hit on a build of this variant alone.
func (s *session) finishAlone(ctx context.Context, w *worker, q *search) error {
	for q.hit != nil {
		finding, err := s.confirm(ctx, w, q, []*search{q})
		if failure, ok := errors.AsType[*buildError](err); ok {
			return s.refuse(ctx, q.variant, failure)
		} else if err != nil {
			return err
		} else if finding != nil {
			return s.conclude(ctx, w, q, finding)
		}
		if q.Wiring == schemata.Switched {
			w.cost.Unconfirmed++
			q.setbacks++
		}
		if err := s.advance(ctx, w, q); err != nil {
			return err
		}
	}
	return s.conclude(ctx, w, q, nil)
}

// conclude gives the verdict. finding may be nil.
func (s *session) conclude(ctx context.Context, w *worker, q *search, finding *schema.Finding) error {
	if finding == nil || q.hit.isAided() {
		if err := s.askSuites(ctx, w, q, finding != nil); err != nil {
			return err
		}
	}
	trial := q.verdict
	passes := trial.Outcome == schema.OutcomePasses
	switch {
	case finding != nil:
		if passes && q.hit.isAided() {
			finding.Latent = !q.missedTests && slices.ContainsFunc(s.tests, func(t *test) bool {
				return t.marks[q.Entry] != 0 && !t.unsteady.Load()
			})
			finding.Untested = !finding.Latent
		}
		trial = schema.Trial{Outcome: schema.OutcomeConfirmed, Exercised: true, Finding: finding}
	case passes && trial.Exercised && q.Wiring != schemata.Switched:
		trial.Detail = "it had no switch, so the tests may not have reached the edit"
	case passes && trial.Exercised && q.Guarded && !q.disturbed && cwe.AlwaysDrawsReport(q.CWE) && !cwe.IsLeak(q.CWE):
		trial.Harmless, trial.Detail = true, "its guard fired, and the variant did just what the original does"
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.decide(q.variant, trial)
}

// askSuites lets the suites judge output that their programs alone cannot. For a proof that is to be called latent,
// they judge files too.
func (s *session) askSuites(ctx context.Context, w *worker, q *search, withFiles bool) error {
	var suites []*test
	for _, t := range q.differs {
		if varies, err := s.outputVaries(ctx, w, t); err != nil {
			return err
		} else if (!varies || withFiles) && !slices.Contains(suites, t.suite) {
			suites = append(suites, t.suite)
		}
	}
	for _, t := range q.wrote {
		if withFiles && !slices.Contains(suites, t.suite) {
			suites = append(suites, t.suite)
		}
	}
	for _, suite := range suites {
		if !suite.isClean || q.verdict.Outcome != schema.OutcomePasses {
			q.missedTests = true
			continue
		}
		if steady, err := s.isSteady(ctx, w, suite); err != nil {
			return err
		} else if !steady {
			q.missedTests = true
			continue
		}
		r, err := s.runSuiteOn(ctx, w, q, suite)
		if err != nil {
			return err
		}
		q.weigh(suite, r)
	}
	return nil
}

func (s *session) runSuiteOn(ctx context.Context, w *worker, q *search, suite *test) (*workspace.Result, error) {
	if q.Wiring == schemata.Switched {
		return s.screen(ctx, w, q.variant, suite, s.options(suite))
	}
	in, err := s.buildFor(ctx, w, []*search{q}, q.variant, suite)
	if err != nil {
		return nil, err
	}
	return suite.run(ctx, in, s.realOptions(suite))
}

// outputVaries reports whether a program prints something else on each run, such as a time.
func (s *session) outputVaries(ctx context.Context, w *worker, t *test) (_ bool, err error) {
	t.outputCheck.Do(func() {
		var r *workspace.Result
		r, err = t.runTidily(ctx, w.original, s.options(t))
		t.outputVaries = err == nil && xxhash.Sum64String(r.Stdout) != t.baseline.stdout
	})
	return t.outputVaries, err
}
