package prove

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/flawgraft/flawgraft/internal/verify/schemata"
)

// means is what a search may try in its turn.
type means uint8

const (
	byNothing means = iota
	byTests
	byFailedCalls
)

// chunkSize is how many variants are screened before their hits are confirmed, and so what a kill can cost.
const chunkSize = 512

// judgeAll takes the variants to their verdicts.
func (s *session) judgeAll(ctx context.Context) error {
	err := s.admitEarlierFinds(ctx)
	if err == nil && !s.OnePerSite {
		err = each(ctx, s, groupByFile(s.undecided()), func(w *worker, variants []*variant) error {
			return s.dropPreprocessed(ctx, w, variants)
		})
	}
	if err != nil {
		return err
	}
	for _, v := range s.undecided() {
		s.searches = append(s.searches, s.newSearch(v))
	}
	all := s.rivalsOf(s.searches)
	onTests := &pursuit{name: "running the variants on the tests", step: s.newRounds(all, byTests).step}
	pursuits := []*pursuit{onTests}
	if s.mayGetTests = s.fuzzes(); s.fuzzes() {
		c := s.newCampaign(all, func() { onTests.isDone = false })
		pursuits = append(pursuits, &pursuit{name: "fuzzing the original", step: c.step})
	}
	if s.awaitsFaultPlan = !s.NoFailedCalls; !s.NoFailedCalls && !s.fuzzes() && !s.hasBudget() {
		// Each variant can have its verdict at once, so that a kill costs little.
		onTests.step = s.newRounds(all, byTests, byFailedCalls).step
	} else if !s.NoFailedCalls {
		pursuits = append(pursuits, &pursuit{name: "making calls fail", step: s.newRounds(all, byFailedCalls).step})
	}
	if err := s.pursue(ctx, pursuits); err != nil {
		return err
	}
	s.mayGetTests = false
	return each(ctx, s, s.searches, func(w *worker, q *search) error { return s.concludeIfSpent(ctx, w, q) })
}

// rounds gives every search its turn at one means, again and again. Within a budget the turns start short and grow, so
// that what is cheap is tried for all before what is dear is tried for any.
type rounds struct {
	*session
	means []means
	// waiting have not had their turn in this round.
	all, waiting []*rivals
	turn         time.Duration
}

func (s *session) newRounds(all []*rivals, m ...means) *rounds {
	const firstTurn = 12 * time.Millisecond
	r := &rounds{session: s, means: m, all: all, waiting: all, turn: endless}
	if s.hasBudget() {
		r.turn = firstTurn
	}
	return r
}

func (r *rounds) step(ctx context.Context, length time.Duration) (isDone bool, err error) {
	const growth = 3
	if slices.Contains(r.means, byFailedCalls) && r.awaitsFaultPlan { // by now, crafted inputs have reached more calls
		r.planFaults()
	}
	if len(r.waiting) == 0 {
		r.waiting = r.due()
	}
	var hits []*search
	var found atomic.Int64
	began := time.Now()
	hasTime := func() bool { return r.hasTime(began, length, int(found.Load())) }
	for hasTime() && len(r.waiting) > 0 && len(hits) < chunkSize {
		chunk := r.waiting[:min(chunkSize, len(r.waiting))]
		var served atomic.Int64
		err := eachWhile(ctx, r.session, chunk, hasTime, func(w *worker, group *rivals) error {
			err := r.serve(ctx, w, group)
			if served.Add(1); group.hasHit() {
				found.Add(1)
			}
			return err
		})
		if err != nil {
			return false, err
		}
		if r.waiting = r.waiting[served.Load():]; len(r.waiting) == 0 {
			r.waiting, r.turn = r.due(), min(r.turn*growth, endless)
		}
		hits = r.hits()
	}
	if err := r.confirmHits(ctx, hits); err != nil {
		return false, err
	}
	if len(r.waiting) == 0 { // a hit may have come to nothing
		r.waiting = r.due()
	}
	return len(r.waiting) == 0, nil
}

// hasTime reports whether a step may go on looking. Confirming its hits may take twice as long as it was given.
func (s *session) hasTime(began time.Time, length time.Duration, hits int) bool {
	const usual = 300 * time.Millisecond
	return time.Since(began) < length && cmp.Or(s.perHit, usual)*time.Duration(hits) <= 2*length
}

func (g *rivals) hasHit() bool {
	return slices.ContainsFunc(g.searches, func(q *search) bool { return q.isOpen() && q.hit != nil })
}

// due returns the rivals that have something left to try.
func (r *rounds) due() []*rivals {
	return slices.DeleteFunc(slices.Clone(r.all), func(group *rivals) bool {
		return group.hasHit() || !slices.ContainsFunc(group.searches, func(q *search) bool {
			return q.isOpen() && slices.ContainsFunc(r.means, q.hasLeft)
		})
	})
}

// serve gives rivals their turns, until one has a hit.
func (r *rounds) serve(ctx context.Context, w *worker, group *rivals) error {
	for _, q := range group.searches {
		for _, m := range r.means {
			if !q.isOpen() || group.hasHit() {
				break
			}
			q.means, q.credit[m] = m, min(q.credit[m]+r.turn, endless)
			if err := r.advance(ctx, w, q); err != nil || q.hit != nil && q.Wiring == schemata.Switched {
				return err
			}
			if err := r.finishAlone(ctx, w, q); err != nil {
				return err
			}
		}
	}
	return nil
}

// hits returns the searches that await their repeat on a real build.
func (s *session) hits() []*search {
	return slices.DeleteFunc(slices.Clone(s.searches), func(q *search) bool { return !q.isOpen() || q.hit == nil })
}

func (s *session) confirmHits(ctx context.Context, hits []*search) error {
	if len(hits) > 0 {
		defer func(began time.Time) { s.perHit = time.Since(began) / time.Duration(len(hits)) }(time.Now())
	}
	err := each(ctx, s, hits, func(w *worker, q *search) error { return s.runOwnTests(ctx, w, q) })
	if err != nil {
		return err
	}
	dealt := batches(hits)
	// Should time run out, the builds that prove most have been made.
	slices.SortStableFunc(dealt, func(a, b []*search) int { return len(b) - len(a) })
	return each(ctx, s, dealt, func(w *worker, batch []*search) error { return s.confirmBatch(ctx, w, batch) })
}
