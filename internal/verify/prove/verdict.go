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

// finishAlone takes a search to the end of its turn, confirming each hit on a build of this variant alone.
func (s *session) finishAlone(ctx context.Context, w *worker, q *search) error {
	for q.hit != nil {
		if err := s.runOwnTests(ctx, w, q); err != nil {
			return err
		}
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
	return s.concludeIfSpent(ctx, w, q)
}

// concludeIfSpent gives its verdict to a search that has nothing left to try.
func (s *session) concludeIfSpent(ctx context.Context, w *worker, q *search) error {
	if !q.isOpen() || q.hit != nil || s.mayGetTests || s.awaitsFaultPlan || q.hasLeft(byTests) ||
		q.hasLeft(byFailedCalls) {
		return nil
	}
	return s.conclude(ctx, w, q, nil)
}

// leaveUnfinished records how far the searches came that have no verdict. One whose tests did not run gets none.
func (s *session) leaveUnfinished() error {
	for _, q := range s.searches {
		if q.trial != nil || q.hit != nil || q.hasLeft(byTests) && !q.verdict.Exercised {
			continue
		}
		trial := q.unproven()
		trial.Unfinished = true
		if err := s.decide(q.variant, trial); err != nil {
			return err
		}
	}
	return nil
}

// unproven is the verdict of a search without a proof.
func (q *search) unproven() schema.Trial {
	trial := q.verdict
	trial.Fired = trial.Exercised && q.Guarded && q.Wiring == schemata.Switched
	switch {
	case trial.Outcome != schema.OutcomePasses || !trial.Exercised:
	case q.Wiring != schemata.Switched:
		trial.Detail = "it had no switch, so the tests may not have reached the edit"
	case q.Guarded && !q.disturbed && cwe.AlwaysDrawsReport(q.CWE) && !cwe.IsLeak(q.CWE):
		trial.Harmless, trial.Detail = true, "its guard fired, and the variant did just what the original does"
	}
	return trial
}

// runOwnTests runs the variant on those of the project's tests that its turns have not come to, as far as the budget
// allows. Without that, a proof cannot be called latent. If one of them shows the flaw, it replaces an aided hit.
func (s *session) runOwnTests(ctx context.Context, w *worker, q *search) error {
	const parts, partsForFirst = 150, 30
	if q.hit == nil || !q.hit.isAided() || q.missedTests {
		return nil
	}
	defer func(earlier means) { q.means = earlier }(q.means)
	q.means, q.credit[byTests] = byTests, s.share(parts)
	if at := slices.IndexFunc(q.tests, func(t *test) bool { return !t.isAided() }); at >= 0 {
		q.credit[byTests] += min(s.priceOf(q, q.tests[at]), s.share(partsForFirst))
	}
	for _, t := range slices.Clone(q.tests) {
		if t.isAided() {
			continue
		} else if q.Wiring != schemata.Switched || !s.pays(q, t) || t.isSuite() && !s.mayRunSuite(t) {
			q.missedTests = true
			return nil
		}
		if t.isSuite() {
			if steady, err := s.isSteady(ctx, w, t); err != nil || !steady {
				q.missedTests = true
				return err
			}
		}
		q.tests = slices.DeleteFunc(q.tests, func(other *test) bool { return other == t })
		r, err := s.screen(ctx, w, q.variant, t, s.options(t))
		if err != nil {
			return err
		}
		if h := s.hitIn(r, q.variant, t); h != nil && s.accepts(q.variant, t, h.report) {
			q.hit = h
			return nil
		} else if h != nil {
			q.catch(t, schema.OutcomeFails, "draws a report")
		}
		q.weigh(t, r)
	}
	return nil
}

// conclude gives the verdict. finding may be nil.
func (s *session) conclude(ctx context.Context, w *worker, q *search, finding *schema.Finding) error {
	isAided := finding != nil && q.hit.isAided()
	if isAided || finding == nil && !s.OnePerSite {
		if err := s.askSuites(ctx, w, q, isAided); err != nil {
			return err
		}
	}
	trial := q.unproven()
	if finding != nil {
		if trial.Outcome == schema.OutcomePasses && isAided {
			finding.Latent = !q.missedTests && !s.isSampled && s.unrun[q.Number]&schemata.Exercised == 0 &&
				slices.ContainsFunc(s.tests, func(t *test) bool { return t.marks[q.Entry] != 0 && !t.unsteady.Load() })
			finding.Untested = !finding.Latent
		}
		trial = schema.Trial{Outcome: schema.OutcomeConfirmed, Exercised: true, Finding: finding}
		q.rivals.isProven = true
		s.locked(func() { s.gain += s.worthOfHit(q) })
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
		if !suite.isClean || q.verdict.Outcome != schema.OutcomePasses || !s.mayRunSuite(suite) {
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
