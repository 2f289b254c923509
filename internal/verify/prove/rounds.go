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
		pursuits = append(pursuits, &pursuit{name: "fuzzing the original", step: c.step, isFavoured: s.OnePerSite})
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
	// rounds counts those that are over.
	rounds int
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
	began, earlier := time.Now(), r.rounds
	// Screening can wait while there are hits for a whole step.
	if len(r.waiting) > 0 && r.perHit*time.Duration(len(r.hits(r.owns))) > length && r.rounds > 0 {
		return false, r.confirmHits(ctx, r.owns, length)
	}
	hasTime := func() bool { return time.Since(began) < length }
	for hasTime() && len(r.waiting) > 0 && len(r.hits(r.owns)) < chunkSize {
		chunk := r.waiting[:min(chunkSize, len(r.waiting))]
		var served atomic.Int64
		err := eachWhile(ctx, r.session, chunk, hasTime, func(w *worker, group *rivals) error {
			served.Add(1)
			return r.serve(ctx, w, group)
		})
		if err != nil {
			return false, err
		}
		if r.waiting = r.waiting[served.Load():]; len(r.waiting) == 0 {
			r.waiting, r.turn, r.rounds = r.due(), min(r.turn*growth, endless), r.rounds+1
		}
		// What is cheap has been tried for all, so the dear can wait for another step.
		if r.hasBudget() && r.rounds > earlier && len(r.hits(r.owns)) > 0 {
			break
		}
	}
	if err := r.confirmHits(ctx, r.owns, length); err != nil {
		return false, err
	}
	if len(r.waiting) == 0 { // a hit may have come to nothing
		r.waiting = r.due()
	}
	return len(r.waiting)+len(r.hits(r.owns)) == 0, nil
}

// owns reports whether a hit is for these rounds to confirm.
func (r *rounds) owns(h *hit) bool { return slices.Contains(r.means, byTests) || h.fail != nil }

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

// hits returns the searches whose hit is of some kind, and awaits its repeat on a real build.
func (s *session) hits(isOfKind func(*hit) bool) []*search {
	return slices.DeleteFunc(slices.Clone(s.searches), func(q *search) bool {
		return !q.isOpen() || q.hit == nil || !isOfKind(q.hit)
	})
}

// confirmHits repeats the hits of a kind for about so long. The others wait.
func (s *session) confirmHits(ctx context.Context, isOfKind func(*hit) bool, length time.Duration) error {
	err := each(ctx, s, s.hits(isOfKind), func(w *worker, q *search) error { return s.runOwnTests(ctx, w, q) })
	if err != nil {
		return err
	}
	dealt := batches(s.hits(isOfKind))
	// Should time run out, the builds that prove most have been made.
	worth := func(batch []*search) (sum float64) {
		for _, q := range batch {
			sum += s.worthOfHit(q)
		}
		return sum
	}
	slices.SortStableFunc(dealt, func(a, b []*search) int { return cmp.Compare(worth(b), worth(a)) })
	var count atomic.Int64
	began := time.Now()
	err = eachWhile(ctx, s, dealt, func() bool { return time.Since(began) < length },
		func(w *worker, batch []*search) error {
			count.Add(int64(len(batch)))
			return s.confirmBatch(ctx, w, batch)
		})
	if count.Load() > 0 {
		s.perHit = time.Since(began) / time.Duration(count.Load())
	}
	return err
}
