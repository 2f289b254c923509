package prove

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
	"github.com/flawgraft/flawgraft/internal/verify/sanitizer"
	"github.com/flawgraft/flawgraft/internal/verify/schemata"
	"github.com/flawgraft/flawgraft/internal/verify/workspace"
)

const (
	// A variant is given up after this many tests that time out, or whose report a real build does not repeat.
	mostSetbacks = 2
	// mostFailedRuns and mostCraftedRuns bound a variant's runs with a failed call, and on finds one by one.
	mostFailedRuns, mostCraftedRuns = 16, 64
)

// search is the hunt for one variant's proof: through the project's tests, then crafted inputs, then failed calls.
type search struct {
	*variant
	rivals *rivals
	// means is what its turn is for, and credit the processor time that it has yet to spend on each.
	means  means
	credit [byFailedCalls + 1]time.Duration
	// tests and sites are what is left to try.
	tests                             []*test
	sites                             []*site
	setbacks, failedRuns, craftedRuns int
	// verdict is the best so far. Only the project's own tests make it worse than passing.
	verdict schema.Trial
	// differs has the suites of programs that passed alone but printed something else, and wrote those of programs
	// that wrote files. Only the suite knows whether it looks at either.
	differs, wrote []*test
	// disturbed is set if any run went otherwise than on the original.
	disturbed bool
	// missedTests is set if one of the project's tests that could have caught it was not run.
	missedTests bool
	hit         *hit
}

// hit is a run on the schemata that drew a report, and awaits its repeat on a real build.
type hit struct {
	*test
	// report is symbolised, and marks are those of the run with the variant on.
	report sanitizer.Report
	marks  []uint8
	// isEndless is set in place of a report if the variant used up its processor time.
	isEndless bool
}

func (h *hit) isCrafted() bool { return h.isAided() && h.fail == nil }

func (s *session) newSearch(v *variant) *search {
	q := &search{variant: v, verdict: schema.Trial{Outcome: schema.OutcomeNotReached}}
	for _, t := range slices.Concat(s.tests, s.crafted) {
		// Without a probe, any test may reach it, and a suite covers its programs.
		if q.note(t) || v.Wiring == schemata.Unwired && (t.suite == nil || !t.suite.isClean) {
			q.tests = append(q.tests, t)
		}
	}
	return q
}

// note takes in what a test has seen of the variant, and reports whether it could tell it from the original.
func (q *search) note(t *test) bool {
	if t.marks[q.Number] != 0 && q.verdict.Outcome == schema.OutcomeNotReached {
		q.verdict = schema.Trial{
			Outcome: schema.OutcomePasses, Detail: "reached, but never in a state where the edit matters",
		}
	}
	return t.marks[q.Number]&schemata.Exercised != 0
}

// exercise notes that the variant is run where it could matter.
func (q *search) exercise() {
	if !q.verdict.Exercised {
		q.verdict = schema.Trial{Outcome: schema.OutcomePasses, Exercised: true}
	}
}

func (q *search) hasLeft(m means) bool {
	if m == byTests {
		return len(q.tests) > 0 && q.setbacks < mostSetbacks && q.craftedRuns < mostCraftedRuns
	}
	return len(q.sites) > 0 && q.setbacks < mostSetbacks && q.failedRuns < mostFailedRuns
}

// priceOf guesses the processor time of a run. A variant without a switch first needs its build.
func (s *session) priceOf(q *search, t *test) time.Duration {
	const overhead, building = 3 * time.Millisecond, 500 * time.Millisecond
	price := overhead + t.baseline.cpu
	if q.Wiring != schemata.Switched {
		price += building
	}
	return time.Duration(float64(price) / s.worth(q.variant))
}

// pays takes the price of a run from the search's credit, if it has that much.
func (s *session) pays(q *search, t *test) bool {
	price := s.priceOf(q, t)
	if q.credit[q.means] < price {
		return false
	}
	q.credit[q.means] -= price
	return true
}

// next returns the next test to run the variant on, or nil.
func (s *session) next(ctx context.Context, w *worker, q *search) (*test, error) {
	for q.means == byTests && q.hasLeft(byTests) {
		if err := s.skipInBulk(ctx, w, q); err != nil {
			return nil, err
		} else if len(q.tests) == 0 || !s.pays(q, q.tests[0]) {
			break
		}
		t := q.tests[0]
		q.tests = q.tests[1:]
		if t.isAided() {
			q.craftedRuns++
		}
		if !t.isSuite() {
			return t, nil
		}
		if steady, err := s.isSteady(ctx, w, t); err != nil || steady {
			return t, err
		}
		q.missedTests = true
	}
	return s.nextFailure(ctx, w, q)
}

func (s *session) nextFailure(ctx context.Context, w *worker, q *search) (*test, error) {
	for q.means == byFailedCalls && q.hasLeft(byFailedCalls) && q.credit[q.means] >= s.priceOf(q, q.sites[0].base) {
		c := q.sites[0]
		q.sites = slices.DeleteFunc(q.sites, func(other *site) bool { return other == c })
		// An edit that acts without the failure has been tried so, and gains only by one beneath its own function.
		isBeneath := slices.ContainsFunc(c.stack, q.holdsOriginal)
		if !isBeneath && c.base.marks[q.Number]&schemata.Exercised != 0 {
			continue
		}
		began := w.schemata.Spent
		t, err := s.failedAt(ctx, w, c)
		q.credit[q.means] -= w.schemata.Spent - began
		if err != nil {
			return nil, err
		} else if t != nil && q.note(t) && q.canShow(t) {
			q.failedRuns++
			s.pays(q, c.base)
			return t, nil
		}
	}
	return nil, nil
}

// canShow reports whether a test looks for the flaw that is predicted.
func (q *search) canShow(t *test) bool {
	return !cwe.IsLeak(q.CWE) || !slices.Contains(t.ignores, sanitizer.KindLeak)
}

// skipInBulk drops the inputs of a harness that come next and are clean on the variant. One process takes them all,
// and a binary search finds the first that is not.
func (s *session) skipInBulk(ctx context.Context, w *worker, q *search) error {
	const fewest = 4
	// Most variants that fail do so on the first input, which is run alone.
	if q.Wiring != schemata.Switched || !q.verdict.Exercised || len(q.tests) == 0 {
		return nil
	}
	first, count := q.tests[0], 0
	for count < len(q.tests) && q.tests[count].bulkFile != "" && q.tests[count].Args[0] == first.Args[0] &&
		slices.Equal(q.tests[count].ignores, first.ignores) {
		count++
	}
	for size := count; size >= fewest; size = min(count, (size+1)/2) {
		bulk := &test{stimulus: stimulus{Command: first.Command, ignores: first.ignores}}
		bulk.Args = slices.Clone(first.Args[:len(first.Args)-1])
		for _, t := range q.tests[:size] {
			bulk.Args = append(bulk.Args, t.bulkFile)
			bulk.baseline.cpu, bulk.baseline.wall = bulk.baseline.cpu+t.baseline.cpu/2,
				bulk.baseline.wall+t.baseline.wall
		}
		o := s.options(bulk)
		o.Forked = false
		r, err := s.screen(ctx, w, q.variant, bulk, o)
		if err != nil {
			return err
		} else if r.Succeeded() && len(r.Reports) == 0 {
			q.tests, count = q.tests[size:], count-size
		}
	}
	return nil
}

// screen runs a test on the schemata with a variant on.
func (s *session) screen(ctx context.Context, w *worker, v *variant, t *test,
	o workspace.RunOptions) (*workspace.Result,
	error) {
	began := w.schemata.Spent
	o.Variant = &v.Number
	if s.hasBudget() && !t.isSuite() {
		const factor, slack = 3, 60 * time.Millisecond
		o.MostCPU = factor*t.baseline.cpu + slack
	}
	o.SkipsLeaks = s.OnePerSite && !IsPlentiful(v.CWE)
	r, err := t.runTidily(ctx, w.schemata, o)
	w.cost.Runs++
	w.cost.ScreeningSeconds += (w.schemata.Spent - began).Seconds()
	return r, err
}

// advance runs the variant on the schemata until it has a hit, or there is nothing left to try. A variant with no
// switch has each test for a hit.
func (s *session) advance(ctx context.Context, w *worker, q *search) error {
	for q.hit = nil; ; {
		t, err := s.next(ctx, w, q)
		if t == nil || err != nil {
			return err
		}
		q.exercise()
		if q.Wiring != schemata.Switched {
			q.hit = &hit{test: t}
			return nil
		}
		o := s.options(t)
		r, err := s.screen(ctx, w, q.variant, t, o)
		if err != nil {
			return err
		}
		if h := s.hitIn(r, q.variant, t); h != nil && s.accepts(q.variant, t, h.report) {
			q.hit = h
			return s.minimise(ctx, w, q)
		} else if h != nil {
			q.disturbed, q.setbacks = true, q.setbacks+1
			q.catch(t, schema.OutcomeFails, "only reports "+h.report.Kind)
			continue
		}
		q.weigh(t, r)
		if errors.Is(r.Exceeded, sandbox.ErrTime) && (r.CPU > o.CPU || r.IsCapped) && cwe.MayLoopForever(q.CWE) &&
			(!s.OnePerSite || !IsScarce(q.CWE)) {
			q.hit = &hit{test: t, isEndless: true}
			return nil
		}
	}
}

// hitIn returns the hit in a variant's run on the schemata, if there is one.
func (s *session) hitIn(r *workspace.Result, v *variant, t *test) *hit {
	if !counts(r, t.baseline.status) {
		return nil
	}
	found, _ := principal(s.symbols.Symbolise(r.Log), t.ignores, v.Function)
	return &hit{test: t, report: found, marks: s.marksOf(r.Processes)}
}

// counts reports whether a run has a report that shows a flaw. A test that gives up where it did not on the original
// leaks by its own fault.
func counts(r *workspace.Result, status int) bool {
	found, ok := sanitizer.Principal(r.Reports, "")
	return ok && (found.Sanitizer != sanitizer.Leak || r.EndedWith(status))
}

// weigh takes in a run that proves nothing.
func (q *search) weigh(t *test, r *workspace.Result) {
	passes := r.EndedWith(t.baseline.status)
	differs := !t.isSuite() && xxhash.Sum64String(r.Stdout) != t.baseline.stdout
	// A driver does not look at what its call returns.
	q.disturbed = q.disturbed || !passes || differs || t.driver != nil
	switch {
	case errors.Is(r.Exceeded, sandbox.ErrTime):
		q.setbacks++
		q.catch(t, schema.OutcomeTimedOut, r.String())
	case !passes:
		q.catch(t, schema.OutcomeFails, r.String())
	case t.suite != nil && differs:
		q.differs = append(q.differs, t)
	case t.suite != nil && t.writes():
		q.wrote = append(q.wrote, t)
	}
}

// catch notes that a test does not pass on the variant, if it is one of the project's own.
func (q *search) catch(t *test, outcome schema.Outcome, how string) {
	if !t.isAided() && q.verdict.Outcome == schema.OutcomePasses {
		q.verdict.Outcome, q.verdict.Detail = outcome, fmt.Sprintf("`%s` %s", t.name, how)
	}
}

// holdsOriginal reports whether a frame of a build without the variant lies in its function.
func (v *variant) holdsOriginal(f schema.Frame) bool {
	return f.File == v.In.Name && v.firstLine <= f.Line && f.Line <= v.firstLine+strings.Count(v.Fixed, "\n")
}
