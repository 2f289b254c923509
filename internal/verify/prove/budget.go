package prove

import (
	"context"
	"errors"
	"math"
	"syscall"
	"time"
)

// errOutOfTime is why a context ends when the budget does.
var errOutOfTime = errors.New("the budget is used up")

// endless is the time that is left where there is no budget. Sums of a few do not overflow.
const endless = time.Duration(math.MaxInt64 >> 8)

func (j *Job) hasBudget() bool { return !j.Deadline.IsZero() }

func (j *Job) timeLeft() time.Duration {
	if !j.hasBudget() {
		return endless
	}
	return time.Until(j.Deadline)
}

// share is one of so many equal parts of the time that is left.
func (j *Job) share(parts int) time.Duration { return j.timeLeft() / time.Duration(parts) }

// withinBudget ends a little early, to leave time for clearing up and writing.
func (j *Job) withinBudget(ctx context.Context) (context.Context, context.CancelFunc) {
	const clearingUp = 40
	j.Deadline = j.Deadline.Add(-min(j.share(clearingUp), time.Minute))
	return context.WithDeadlineCause(ctx, j.Deadline, errOutOfTime)
}

func isOutOfTime(ctx context.Context) bool { return errors.Is(context.Cause(ctx), errOutOfTime) }

// processorTime is that of this process, and of all that it has started and seen end.
func processorTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var used syscall.Rusage
		_ = syscall.Getrusage(who, &used)
		total += time.Duration(used.Utime.Nano() + used.Stime.Nano())
	}
	return total
}

// pursuit is one means of looking for proofs.
type pursuit struct {
	name string
	// step looks for about so long, and confirms what it finds.
	step func(context.Context, time.Duration) (isDone bool, err error)
	// yield is the proofs a second of the latest steps, and dry the time since the last that gave one.
	yield float64
	// spent is its time so far. With isFavoured it gets most of the time, whatever it yields at first.
	spent      time.Duration
	isFavoured bool
	dry        time.Duration
	steps      int
	isDone     bool
}

// pursue takes each pursuit to its end. Within a budget, each is begun once those before it have had a
// step, and then time goes to the one that yields most.
func (s *session) pursue(ctx context.Context, pursuits []*pursuit) error {
	// A pursuit that has given nothing for a part of the budget is given up, where any proof will do.
	const stepsInBudget, stepsInRest, patience = 16, 3, 5
	for {
		p := s.mostPromising(pursuits)
		if p == nil {
			return nil
		} else if p.steps == 0 {
			s.Progress.Stage(p.name)
		}
		length, began, before := endless, time.Now(), s.gain
		if s.hasBudget() {
			length = min(s.Budget/stepsInBudget, s.share(stepsInRest))
		}
		spent := processorTime()
		isDone, err := p.step(ctx, length)
		s.result.Cost.addSeconds(p.name, processorTime()-spent)
		if err != nil {
			return err
		}
		took := time.Since(began)
		if p.dry, p.spent = p.dry+took, p.spent+took; s.gain > before {
			p.dry = 0
		}
		// Half a proof is counted for nothing, so that one bad step is not the last.
		const hope = 0.5
		p.yield = (p.yield + (s.gain-before+hope)/(took+p.dry).Seconds()) / 2
		p.steps, p.isDone = p.steps+1, isDone || s.OnePerSite && s.hasBudget() && p.dry > s.Budget/patience
	}
}

func (s *session) mostPromising(pursuits []*pursuit) (best *pursuit) {
	var all time.Duration
	for _, p := range pursuits {
		all += p.spent
	}
	for _, p := range pursuits {
		switch {
		case p.isDone:
		case !s.hasBudget(), p.steps == 0, p.isFavoured && p.spent < all*2/3:
			return p
		case best == nil, best.hasHadMost(all), p.yield > best.yield && !p.hasHadMost(all):
			best = p
		}
	}
	return best
}

// hasHadMost reports whether the others are due, as what they could yield has changed with a favoured pursuit's finds.
func (p *pursuit) hasHadMost(all time.Duration) bool { return p.isFavoured && p.spent > all*4/5 }

// mayRunSuite keeps whole suites, which only tell whether a proof is latent, to a small part of the budget.
func (s *session) mayRunSuite(suite *test) (may bool) {
	const parts = 12
	s.locked(func() {
		if may = !s.hasBudget() || s.onSuites+suite.baseline.wall < s.Budget/parts; may {
			s.onSuites += suite.baseline.wall
		}
	})
	return may
}
