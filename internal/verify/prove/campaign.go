package prove

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/fuzz"
	"github.com/flawgraft/flawgraft/internal/verify/schemata"
)

// campaign fuzzes the original, on the schemata with no variant on. As soon as an input fires a guard, the variant
// that lacks it is run on that input, from the same fork point.
type campaign struct {
	*session
	all     []*rivals
	targets []*target
	words   *fuzz.Dictionary
	// left is the time that it may still take.
	left time.Duration
	// seen has the marks of all tests and inputs so far, and seenBySeeds those of the unchanged seeds.
	seen, seenBySeeds []uint8
	// strikes counts, by variant, the runs that did not end or drew a report which proves nothing.
	strikes []int
	// largest has the widest reach of each kind of target.
	largest map[string]int
	// onTests is told that there are new tests for the variants that need a run of their own.
	onTests func()
}

// progress is how a target has fared. One worker at a time has it.
type progress struct {
	inputs *fuzz.Corpus
	// tries counts, by variant, the inputs that it was run on.
	tries []int
	// ordinary has, by variant, some seeds that could tell it from the original.
	ordinary [][]fuzz.Input
	// mostCPU bounds a run. With needsFresh, each is in a process of its own.
	mostCPU    time.Duration
	needsFresh bool
	// yield is the reward a second of its latest turns, and idle counts those since one had any, with their runs.
	yield                 float64
	turns, idle, idleRuns int
	isBusy, isDone        bool
	// setAside counts the inputs that were kept for drawing a report from the original.
	setAside int
}

func (s *session) newCampaign(all []*rivals, onTests func()) *campaign {
	c := &campaign{
		session: s, all: all, left: endless, seen: make([]uint8, s.markCount), strikes: make([]int, s.markCount),
		seenBySeeds: make([]uint8, s.markCount), largest: map[string]int{}, onTests: onTests,
	}
	if s.Fuzz > 0 {
		c.left = s.Fuzz
	}
	return c
}

func (c *campaign) start(ctx context.Context) (err error) {
	// What a target is expected to yield before its first turn falls with its place in the list.
	const firstHope, halvedAt = 3, 4
	c.words = c.dictionary()
	c.targets, err = c.session.targets(ctx)
	for i, t := range c.targets {
		t.yield = firstHope / (1 + float64(i)/halvedAt)
	}
	for _, t := range c.tests {
		addMarks(c.seen, t.marks)
	}
	if len(c.targets) == 0 && err == nil {
		c.Progress.Warn("there is nothing to fuzz: the project has no harness, and its tests read no file and " +
			"pass no bytes to a public function")
	}
	return err
}

// take returns the free target that yields most, or nil.
func (c *campaign) take() (best *target) {
	c.locked(func() {
		for _, t := range c.targets {
			if !t.isBusy && !t.isDone && (best == nil || t.yield > best.yield) {
				best = t
			}
		}
		if best != nil {
			best.isBusy = true
		}
	})
	return best
}

func (c *campaign) step(ctx context.Context, length time.Duration) (isDone bool, err error) {
	if c.words == nil {
		if err := c.start(ctx); err != nil {
			return false, err
		}
	}
	began, known := time.Now(), len(c.crafted)
	length = min(length, c.left)
	err = each(ctx, c.session, c.workers, func(w, _ *worker) error {
		for ctx.Err() == nil {
			if !c.hasTime(began, length) {
				break
			}
			t := c.take()
			if t == nil {
				break
			}
			if err := c.serve(ctx, w, t, length-time.Since(began)); err != nil {
				return err
			}
		}
		return nil
	})
	c.left -= time.Since(began)
	if err == nil {
		c.shareFinds(c.crafted[known:])
		err = c.confirmHits(ctx, (*hit).isCrafted, endless)
	}
	if len(c.hits(func(*hit) bool { return true })) > 0 { // these need no crafted input
		c.onTests()
	}
	isDone = c.left <= 0 || !slices.ContainsFunc(c.targets, func(t *target) bool { return !t.isDone })
	c.mayGetTests = !isDone
	return isDone, err
}

// hasTime reports whether a step may go on looking. Confirming its hits may take twice as long as it was given.
func (c *campaign) hasTime(began time.Time, length time.Duration) bool {
	const usual = 300 * time.Millisecond
	var hits int
	c.locked(func() { hits = len(c.hits((*hit).isCrafted)) })
	return time.Since(began) < length && cmp.Or(c.perHit, usual)*time.Duration(hits) <= 2*length
}

// serve gives a target one turn, and takes in what that has found.
func (c *campaign) serve(ctx context.Context, w *worker, t *target, most time.Duration) error {
	const firstTurn, usualTurn = 200 * time.Millisecond, 700 * time.Millisecond
	const leastIdle, mostIdle, leastIdleRuns = 3, 8, 3000
	length, began := usualTurn, time.Now()
	if t.inputs == nil {
		length = firstTurn
	}
	u := &turn{campaign: c, target: t}
	err := u.run(ctx, w, min(length, most))
	if err == nil {
		err = u.collect(ctx, w)
	}
	took := time.Since(began)
	c.locked(func() {
		if t.idle, t.idleRuns = t.idle+1, t.idleRuns+u.runs; u.reward > 0 {
			t.idle, t.idleRuns = 0, 0
		}
		// A turn without reward says more against a target than its place in the list said for it.
		const keptOfEarlier = 0.3
		t.turns, t.isBusy = t.turns+1, false
		t.yield = keptOfEarlier*t.yield + (1-keptOfEarlier)*u.reward/took.Seconds()
		t.isDone = u.isFutile || c.Fuzz == 0 && t.idle >= max(leastIdle, t.turns/3) &&
			(t.idleRuns >= leastIdleRuns || t.idle >= mostIdle)
	})
	return err
}

// shareFinds gives new tests to the variants whose flaw no turn would see: those without a switch, and those that
// leak or loop. Any other whose guard has fired only now gets one, which tells whether that does anything. All get the
// unchanged seeds, which show ordinary use.
func (c *campaign) shareFinds(finds []*test) {
	slices.SortStableFunc(finds, func(a, b *test) int { return len(a.input.Data) - len(b.input.Data) })
	for _, q := range c.searches {
		needsAll := q.Wiring != schemata.Switched || !IsScarce(q.CWE) && (!c.OnePerSite || len(q.CWE) > 0)
		isFirst := !q.verdict.Exercised && len(q.tests) == 0
		for _, t := range finds {
			if q.isOpen() && q.note(t) && q.canShow(t) && (needsAll || isFirst || !t.isAided()) {
				q.tests, isFirst = append(q.tests, t), false
				c.onTests()
			}
		}
	}
	for _, t := range finds {
		if t.driver == nil {
			c.finds = append(c.finds, c.proof(t))
		}
	}
}

// admit makes a test of an input if it is clean on the original, and sets it aside if it draws a report there.
func (s *session) admit(ctx context.Context, w *worker, t *test, withSites bool) (bool, error) {
	if s.holdsPrivate(t.input.Data) {
		return false, nil
	}
	o := s.options(t)
	o.Sites = withSites
	r, reason, err := s.calibrate(ctx, w, t, o)
	if err != nil || !s.isDrivenAsMeant(&t.stimulus, r, s.symbols) {
		return false, err
	}
	if !strings.HasPrefix(reason, DrawsReport) {
		return reason == "", nil
	}
	found, _ := principal(s.symbols.Symbolise(r.Log), t.ignores, "")
	if t.driver == nil || t.driver.Callers == 0 && !s.liesInTest(found) {
		s.locked(func() {
			if !slices.ContainsFunc(s.result.SetAside, func(other SetAside) bool { return other.Reason == reason }) {
				s.result.SetAside = append(s.result.SetAside, SetAside{
					LeftOut: LeftOut{t.describe(), reason}, Data: t.input.Data,
				})
			}
		})
	}
	return false, nil
}

// describe adds a test's driver to its command.
func (t *stimulus) describe() string {
	if t.driver == nil {
		return t.name
	}
	return t.name + " # the bytes for " + t.driver.Function
}

// admitEarlierFinds makes tests of the inputs that another session has found.
func (s *session) admitEarlierFinds(ctx context.Context) error {
	const usualCPU = 200 * time.Millisecond
	finds := make([]*candidate, len(s.finds))
	for i, find := range s.finds {
		finds[i] = &candidate{test: &test{stimulus: s.stimulusOf(find), baseline: baseline{cpu: usualCPU}}}
	}
	err := each(ctx, s, finds, func(w *worker, c *candidate) error {
		isClean, err := s.admit(ctx, w, c.test, true)
		c.isOwnFault = !isClean
		return err
	})
	for _, c := range finds {
		if !c.isOwnFault {
			s.crafted = append(s.crafted, c.test)
		}
	}
	return err
}

// minimise shortens the crafted input of a hit, within a bound on runs. The variant must draw the same report and the
// original none.
func (s *session) minimise(ctx context.Context, w *worker, q *search) (err error) {
	const mostRuns = 32
	if q.hit.input == nil || !q.hit.input.Crafted || q.hit.fail != nil || s.hasBudget() {
		return nil
	}
	fuzz.Shorten(q.hit.input.Data, mostRuns, func(data []byte) bool {
		t := &test{stimulus: q.hit.stimulus, baseline: q.hit.baseline}
		t.input = &schema.Input{Path: t.input.Path, Data: data, Crafted: true, MutatedFrom: t.input.MutatedFrom}
		var h *hit
		if err == nil {
			h, err = s.hitOn(ctx, w, q.variant, t)
		}
		if h == nil || !sameFault(h.report, q.hit.report) || !slices.Equal(t.ignores, q.hit.ignores) {
			return false
		}
		q.hit = h
		return true
	})
	return err
}

// hitOn returns the hit of a variant on a new test, if the original is clean on that.
func (s *session) hitOn(ctx context.Context, w *worker, v *variant, t *test) (*hit, error) {
	if isClean, err := s.admit(ctx, w, t, false); !isClean {
		return nil, err
	}
	r, err := s.screen(ctx, w, v, t, s.options(t))
	if err != nil {
		return nil, err
	}
	if h := s.hitIn(r, v, t); h != nil && s.accepts(v, t, h.report) {
		return h, nil
	}
	return nil, nil
}
