package prove

import (
	"cmp"
	"context"
	"errors"
	"math/bits"
	"path/filepath"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/verify/fuzz"
	"github.com/flawgraft/flawgraft/internal/verify/schemata"
	"github.com/flawgraft/flawgraft/internal/verify/workspace"
)

// What a turn earns for a hit, for a guard that has never fired or a function never run, and for an edge.
const hitReward, markReward, edgeReward = 1, 0.05, 0.002

const (
	// mostStrikes ends the fuzzing for a variant.
	mostStrikes = 4
	// mostCrafted bounds the inputs that become tests, and mostSetAside those of a target that the original fails on.
	mostCrafted, mostSetAside = 400, 3
	// mostOrdinary bounds the seeds that a variant is run on, before a crafted input may be its proof.
	mostOrdinary = 8
)

// turn is a while of fuzzing one target.
type turn struct {
	*campaign
	*target
	executor *workspace.Executor
	// stopped is set once the program no longer answers.
	stopped error
	// open are the searches that could gain by it.
	open []*search
	// runsInProcess counts those since the last fresh one, and isTainted is set if one of them went wrong.
	runsInProcess        int
	isTainted            bool
	mishaps              int
	runs, runsOfVariants int

	// toBeat is the widest reach of a target like it. Until it has that, its edges are known already.
	toBeat int
	// reached has the marks that it has seen, with those of the campaign as it began, and reachedBySeeds
	// those that needed no crafted input.
	reached, reachedBySeeds []uint8
	suspects                []suspect
	// news are the inputs with new marks, and faults those on which the original draws a report.
	news, faults []fuzz.Input
	reward       float64
	isFutile     bool
}

// suspect is an input on which a variant has drawn a report.
type suspect struct {
	*search
	input fuzz.Input
}

func (u *turn) run(ctx context.Context, w *worker, length time.Duration) (err error) {
	u.locked(func() {
		u.reached, u.reachedBySeeds, u.toBeat = slices.Clone(u.seen), slices.Clone(u.seenBySeeds), u.largest[u.kind()]
		for _, group := range u.all {
			for _, q := range group.searches {
				// Many a variant fails on any input, which its first test shows more cheaply.
				hasHadTest := q.Guarded || q.verdict.Exercised || !q.hasLeft(byTests) || q.credit[byTests] > 0
				if q.isOpen() && !group.hasHit() && q.Wiring == schemata.Switched && hasHadTest &&
					u.strikes[q.Number] < mostStrikes {
					u.open = append(u.open, q)
				}
			}
		}
		u.isFutile = !slices.ContainsFunc(u.searches, func(q *search) bool { return q.isOpen() && q.hit == nil })
	})
	if u.isFutile {
		return nil
	}
	began := time.Now()
	if err := u.startExecutor(ctx, w, length); err != nil || u.isFutile {
		return err
	}
	// A program that is slow to start gets longer turns.
	const timesTheStart = 4
	length, began = max(length, timesTheStart*time.Since(began)), time.Now()
	if u.inputs == nil {
		u.survey()
	}
	// On a busy machine the clock says little, so a turn also has its least runs.
	const leastRuns, mostOver = 100, 5
	for u.stopped == nil && !u.isFlat() &&
		(time.Since(began) < length || u.runs < leastRuns && time.Since(began) < mostOver*length) {
		u.try(u.inputs.Next())
	}
	u.executor.Stop()
	w.cost.Inputs += u.runs
	u.isFutile = (u.stopped != nil || u.isFlat()) && u.reward == 0
	return cmp.Or(ctx.Err(), w.schemata.Reset())
}

// isFlat reports whether the bytes seem to make no difference, as when they are only stored.
func (u *turn) isFlat() bool {
	const fewInputs, dearRuns, cheapRuns = 3, 40, 1000
	return u.Fuzz == 0 && u.inputs.Size() <= fewInputs && u.reward == 0 && len(u.suspects) == 0 &&
		u.inputs.Made() > min(len(u.seeds), cheapRuns)+map[bool]int{true: dearRuns, false: cheapRuns}[u.needsFresh]
}

func (u *turn) startExecutor(ctx context.Context, w *worker, length time.Duration) (err error) {
	t, file := u.with(fuzz.Input{}), ""
	if !u.isHarness && t.driver == nil {
		file = filepath.Join(u.space.Root(), t.input.Path)
	}
	o := u.options(t)
	o.CPU, o.Wall = 0, length+min(4*o.Wall, 4*u.longestWait())
	if err = t.prepare(w.schemata, &o); err == nil {
		u.executor, err = w.schemata.StartFuzzing(ctx, t.Command, o, file)
	}
	if u.isFutile = errors.Is(err, workspace.ErrStopped); u.isFutile {
		return w.schemata.Reset()
	}
	return err
}

// survey finds out how long a run may take, and whether one input leaves anything behind for the next. If it does not,
// a process can run many, which is ten times as quick.
func (u *turn) survey() {
	const factor, slack = 3, 40 * time.Millisecond
	u.inputs = fuzz.NewCorpus(u.seeds, u.shape, u.words,
		xxhash.Sum64String(u.template.describe())+uint64(len(u.variants)))
	u.tries, u.mostCPU = make([]int, u.markCount), factor*u.baseline.cpu+slack
	u.ordinary = make([][]fuzz.Input, u.markCount)
	if u.needsFresh = u.template.driver != nil && u.template.driver.Callers > 0; u.needsFresh || u.isHarness {
		return
	}
	seed := []byte(anyText)
	if len(u.seeds) > 0 {
		seed = u.seeds[0].Data[:min(len(u.seeds[0].Data), u.shape.Longest)]
	}
	first := slices.Clone(u.execute(seed, workspace.NoVariant).Coverage)
	u.execute(seed[:len(seed)/2], workspace.NoVariant)
	u.execute([]byte{0xff}, workspace.NoVariant)
	u.needsFresh = u.isTainted && u.template.driver != nil ||
		!fuzz.Alike(first, u.execute(seed, workspace.NoVariant).Coverage)
}

func (u *turn) execute(data []byte, variant int) workspace.Execution {
	return u.request(data, workspace.Request{Variant: variant})
}

func (u *turn) request(data []byte, r workspace.Request) workspace.Execution {
	const mostInProcess = 5000
	r.MostCPU, r.IsFresh = u.mostCPU, u.needsFresh || u.isTainted || u.runsInProcess > mostInProcess
	if u.runs, u.runsInProcess = u.runs+1, u.runsInProcess+1; r.IsFresh {
		u.runsInProcess = 1
	}
	e, err := u.executor.Run(data, r)
	if err != nil {
		u.stopped = err
		return workspace.Execution{IsStopped: true}
	}
	u.isTainted = !e.IsClean()
	return e
}

// executeAlone repeats in a fresh process a run that goes wrong after others.
func (u *turn) executeAlone(data []byte, variant int) workspace.Execution {
	const mostMishaps = 8
	e := u.execute(data, variant)
	if e.Report == nil || u.runsInProcess == 1 {
		return e
	}
	if e = u.execute(data, variant); e.IsClean() {
		u.mishaps++
		u.needsFresh = u.mishaps > mostMishaps
	}
	return e
}

// try runs an input on the original, and then on some of the variants that it could tell from that.
func (u *turn) try(input fuzz.Input) {
	e := u.executeAlone(input.Data, workspace.NoVariant)
	if !e.IsClean() {
		if e.Report != nil && u.setAside < mostSetAside {
			u.setAside, u.faults = u.setAside+1, append(u.faults, input)
		}
		return
	}
	novelty := u.inputs.Weigh(input, e.Trace)
	isOrdinary := input.IsSeed && u.hasOrdinarySeeds()
	isNewUse := isOrdinary && addMarks(u.reachedBySeeds, e.Marks) > 0
	if gained := addMarks(u.reached, e.Marks); gained > 0 || isNewUse {
		if novelty == fuzz.Nothing {
			u.inputs.Keep(input)
		}
		novelty, u.news = fuzz.NewEdge, append(u.news, input)
		u.reward += markReward * float64(gained)
	}
	var infected []*search
	for _, q := range u.open {
		if e.Marks[q.Number]&schemata.Exercised != 0 {
			infected = append(infected, q)
			if isOrdinary && len(u.ordinary[q.Number]) < mostOrdinary {
				u.ordinary[q.Number] = append(u.ordinary[q.Number], input)
			}
		}
	}
	if novelty == fuzz.NewEdge && u.inputs.Reach() > u.toBeat {
		u.reward += edgeReward
	}
	if novelty == fuzz.NewEdge || novelty == fuzz.Cheaper {
		u.inputs.Learn(u.request(input.Data, workspace.Request{Variant: workspace.NoVariant, WantsComparisons: true}).
			Comparisons)
	}
	for _, q := range u.due(infected, novelty) {
		if slices.Contains(u.open, q) && u.showsFlaw(q, input.Data) {
			u.suspect(q, input, infected)
		}
	}
}

// due picks the variants to run on an input. An edit that is no guard is exercised wherever it is reached, so there may
// be hundreds. Those that have had the fewest tries go first, and an input that covers more gets more.
func (u *turn) due(infected []*search, novelty fuzz.Novelty) (due []*search) {
	const sureTries, ampleTries, mostUntried = 2, 32, 4
	if len(infected) == 0 {
		return nil
	}
	// A guard that fires is news, where another edit will be exercised again.
	tries := func(q *search) int {
		if q.Guarded {
			return u.tries[q.Number] - sureTries
		}
		return u.tries[q.Number]
	}
	byTries := func(a, b *search) int { return tries(a) - tries(b) }
	least := slices.MinFunc(infected, byTries)
	var count int
	switch hasSpare := u.runsOfVariants <= u.runs/2; {
	case novelty == fuzz.NewEdge && hasSpare:
		count = 10
	case novelty == fuzz.NewCount && hasSpare:
		count = 3
	case tries(least) < sureTries:
		count = mostUntried
	case u.inputs.Made()%(1+tries(least)/ampleTries) == 0:
		return []*search{least}
	default:
		return nil
	}
	due = slices.SortedStableFunc(slices.Values(infected), byTries)
	for count < len(due) && tries(due[count]) < 0 {
		count++
	}
	return due[:min(count, len(due))]
}

func (u *turn) showsFlaw(q *search, data []byte) bool {
	u.tries[q.Number]++
	u.runsOfVariants++
	e := u.executeAlone(data, q.Number)
	if e.Report != nil && u.accepts(q.variant, nil, *e.Report) {
		return true
	} else if !e.IsClean() && u.stopped == nil && u.strike(q) {
		u.open = slices.DeleteFunc(u.open, func(other *search) bool { return other == q })
	}
	return false
}

// strike reports whether the variant has had its last.
func (c *campaign) strike(q *search) (isOut bool) {
	c.locked(func() {
		c.strikes[q.Number]++
		q.disturbed, isOut = true, c.strikes[q.Number] >= mostStrikes
	})
	return isOut
}

// suspect keeps an input for the best of the rivals that it shows.
func (u *turn) suspect(q *search, input fuzz.Input, infected []*search) {
	for _, better := range q.rivals.searches[:slices.Index(q.rivals.searches, q)] {
		if slices.Contains(infected, better) && u.showsFlaw(better, input.Data) {
			q = better
			break
		}
	}
	// A flaw that the project's own files show needs no crafted input.
	if at := slices.IndexFunc(u.ordinary[q.Number], func(seed fuzz.Input) bool {
		return u.showsFlaw(q, seed.Data)
	}); at >= 0 {
		input = u.ordinary[q.Number][at]
	} else if !input.IsSeed || !u.hasOrdinarySeeds() {
		input = fuzz.Input{Data: u.shorten(q, input.Data), From: input.From}
	}
	u.suspects = append(u.suspects, suspect{q, input})
	u.open = slices.DeleteFunc(u.open, func(other *search) bool { return other.rivals == q.rivals })
}

func (u *turn) shorten(q *search, data []byte) []byte {
	const mostRuns = 16
	tries := mostRuns
	if u.hasBudget() { // a report takes as long as a hundred runs
		tries = bits.Len(uint(len(data) / mostRuns))
	}
	return fuzz.Shorten(data, tries, func(data []byte) bool {
		e := u.execute(data, q.Number)
		return e.Report != nil && u.accepts(q.variant, nil, *e.Report) && u.execute(data, workspace.NoVariant).IsClean()
	})
}

// collect runs what the turn has found from the program's start, as a proof would.
func (u *turn) collect(ctx context.Context, w *worker) error {
	for _, found := range u.suspects {
		h, err := u.hitOn(ctx, w, found.variant, u.with(found.input))
		if err != nil {
			return err
		} else if h == nil {
			u.strike(found.search)
			continue
		}
		if h.isCrafted() {
			u.reward += hitReward * u.worth(found.variant)
		}
		u.locked(func() {
			if q := found.search; !q.rivals.hasHit() {
				q.hit, q.means = h, byNothing
				q.exercise()
			}
		})
	}
	for _, input := range slices.Concat(u.news, u.faults) {
		var isWanted bool
		u.locked(func() { isWanted = len(u.crafted) < mostCrafted })
		if !isWanted {
			break
		}
		t := u.with(input)
		if isClean, err := u.admit(ctx, w, t, true); err != nil {
			return err
		} else if isClean {
			u.locked(func() {
				u.crafted = append(u.crafted, t)
				u.result.CraftedInputs++
			})
		}
	}
	u.locked(func() {
		addMarks(u.seenBySeeds, u.reachedBySeeds)
		if addMarks(u.seen, u.reached); u.inputs != nil {
			u.largest[u.kind()] = max(u.largest[u.kind()], u.inputs.Reach())
		}
	})
	return nil
}
