package prove

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/toolchain"
	"github.com/flawgraft/flawgraft/internal/verify/workspace"
)

// site is the first call, in one test, of a library function from one stack.
type site struct {
	base *test
	call toolchain.Call
	// stack has the frames within the project.
	stack []schema.Frame
	// order spreads the sites that are tried over the tests and over their length.
	order uint64

	// failed is the test with this call failing. It is nil if the original is not clean then.
	once   sync.Once
	failed *test
}

// faultPlan has the call sites of all tests. Each is failed at most once on the original, and only if a variant asks.
type faultPlan struct {
	// beneath has, for each function and each of its lines, the sites that are reached through that line.
	beneath map[functionKey]map[int][]passage
	// sweep has one site for each short call chain. A failure can fire a guard in a function that was not on the
	// stack, such as a destructor's check for null.
	sweep []*site
}

type functionKey struct{ file, name string }

// passage is a site as one of the functions on its stack sees it.
type passage struct {
	*site
	depth int
}

// Budgets, in sites and in the steps of test.slowness. Most tests are too quick to count for a step.
const (
	sweepSites, sweepSlowness     = 400, 50
	variantSites, variantSlowness = 48, 15
	// unlikelySites is for a variant that the analysis does not put down to a failure.
	unlikelySites = 8
)

func compareSites(a, b *site) int {
	return cmp.Or(bits.Len(uint(a.base.slowness()))-bits.Len(uint(b.base.slowness())), cmp.Compare(a.order, b.order))
}

// planFaults symbolises the sites that the tests recorded, and deals them out to the searches.
func (s *session) planFaults() {
	// A corpus runs the same stacks over and over.
	const testsPerStack, chainLength = 3, 3
	s.faults.beneath = map[functionKey]map[int][]passage{}
	var sites []*site
	repeats := map[string]int{}
	for _, t := range slices.Concat(s.tests, s.crafted) {
		p := t.process()
		if p == nil {
			continue
		}
		for _, call := range p.Calls {
			repeats[p.Program+call.Stack]++
			if repeats[p.Program+call.Stack] > testsPerStack {
				continue
			}
			c := &site{base: t, call: call, order: xxhash.Sum64String(fmt.Sprint(t.name, call.Function, call.Nth))}
			p.Locate(call, func(module string, offset uint64) {
				frame := s.symbols.Frame(module, offset)
				if frame.File = s.projectFile(frame.File); frame.File != "" {
					c.stack = append(c.stack, frame)
				}
			})
			if slices.ContainsFunc(c.stack, func(f schema.Frame) bool { return s.Sampled[f.File] }) {
				sites = append(sites, c)
			}
		}
	}
	slices.SortFunc(sites, compareSites)
	chains := map[string]bool{}
	for _, c := range sites {
		s.faults.index(c)
		if chain := fmt.Sprint(c.call.Function, c.stack[:min(chainLength, len(c.stack))]); !chains[chain] {
			chains[chain], s.faults.sweep = true, append(s.faults.sweep, c)
		}
	}
	s.faults.sweep = withinBudget(s.faults.sweep, sweepSites, sweepSlowness)
	for _, q := range s.searches {
		q.sites = slices.Concat(s.faults.sitesFor(q.variant), s.faults.sweep)
	}
	s.awaitsFaultPlan = false
}

func (p *faultPlan) index(c *site) {
	for depth, frame := range c.stack {
		if slices.Index(c.stack, frame) < depth { // recursion
			continue
		}
		key := functionKey{frame.File, frame.Function}
		if p.beneath[key] == nil {
			p.beneath[key] = map[int][]passage{}
		}
		p.beneath[key][frame.Line] = append(p.beneath[key][frame.Line], passage{c, depth})
	}
}

func withinBudget(sites []*site, most, slowness int) []*site {
	for i, c := range sites {
		if slowness < 0 || i == most {
			return sites[:i]
		}
		slowness -= c.base.slowness()
	}
	return sites
}

// sitesFor ranks the calls that are made while a variant's function runs. Those just before the edit get the most
// turns: its guard is likeliest to depend on them, and the test around many a site does not survive its failure.
func (p *faultPlan) sitesFor(v *variant) []*site {
	byLine := p.beneath[functionKey{v.In.Name, v.Function}]
	common := 0
	for common < min(len(v.Fixed), len(v.Vulnerable)) && v.Fixed[common] == v.Vulnerable[common] {
		common++
	}
	edit, length := v.FirstLine()+strings.Count(v.Fixed[:common], "\n"), strings.Count(v.Fixed, "\n")
	distance := func(line int) int {
		if line > edit+1 { // the edit's own condition may take two lines
			return length + line - edit
		}
		return max(edit-line, line-edit)
	}
	lines := slices.SortedFunc(maps.Keys(byLine), func(a, b int) int { return cmp.Or(distance(a)-distance(b), a-b) })
	type turn struct {
		*site
		rank int
	}
	var turns []turn
	for nearness, line := range lines {
		passages := slices.SortedStableFunc(slices.Values(byLine[line]), func(a, b passage) int {
			return a.depth - b.depth
		})
		for i, through := range passages[:min(variantSites, len(passages))] {
			turns = append(turns, turn{through.site, (i + 1) * (nearness + 1)})
		}
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return a.rank - b.rank })
	sites := make([]*site, len(turns))
	for i, t := range turns {
		sites[i] = t.site
	}
	if trigger := v.Evidence.Trigger; trigger == schema.TriggerInput || trigger == schema.TriggerState ||
		trigger == schema.TriggerRace {
		return withinBudget(sites, unlikelySites, variantSlowness)
	}
	return withinBudget(sites, variantSites, variantSlowness)
}

// failedAt returns the test in which a site fails, or nil if the original is not clean under that failure. It may
// well give up, with any status.
func (s *session) failedAt(ctx context.Context, w *worker, c *site) (_ *test, err error) {
	c.once.Do(func() {
		t := &test{stimulus: c.base.stimulus}
		t.fail = &c.call
		began := w.schemata.Spent
		var r *workspace.Result
		var reason string
		r, reason, err = s.calibrate(ctx, w, t, s.options(c.base))
		w.cost.FailedCalls++
		w.cost.FailedCallSeconds += (w.schemata.Spent - began).Seconds()
		if err == nil && reason == "" && failedProcess(r.Processes) != nil {
			// A variant that misses the failure goes on where the original gives up.
			t.baseline.cpu, t.baseline.wall = max(r.CPU, c.base.baseline.cpu), max(r.Wall, c.base.baseline.wall)
			c.failed = t
		}
	})
	return c.failed, err
}

func failedProcess(processes []*toolchain.Process) *toolchain.Process {
	for _, p := range processes {
		if p.Failed != nil {
			return p
		}
	}
	return nil
}
