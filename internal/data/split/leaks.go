package split

import (
	"context"
	"errors"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/clone"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
)

var errLeak = errors.New("shares a commit, CVE, family or near copy with an earlier part")

// leak is a record that another, in an earlier part, gives away.
type leak struct{ later, earlier *item }

// leaksInto finds every record of a part that is tied to a kept one of an earlier part. The search for near copies is
// exact, unlike that which formed the groups.
func (s *splitter) leaksInto(ctx context.Context, part int) (leaks []leak) {
	var owners []*item
	var profiles []*clone.Profile
	byFix := map[fixgroup.ID][]*item{}
	for _, it := range s.items {
		if it.part == part {
			byFix[it.fix] = append(byFix[it.fix], it)
			for _, profile := range it.profiles {
				owners, profiles = append(owners, it), append(profiles, profile)
			}
		}
	}
	if len(owners) == 0 {
		return nil
	}
	index, leaked := clone.NewExactIndex(profiles), map[*item]bool{}
	note := func(later, earlier *item) {
		if !leaked[later] {
			leaked[later], leaks = true, append(leaks, leak{later, earlier})
		}
	}
	for _, earlier := range s.items {
		if earlier.part >= part || earlier.dropped || ctx.Err() != nil {
			continue
		}
		for _, later := range byFix[earlier.fix] {
			note(later, earlier)
		}
		delete(byFix, earlier.fix)
		for _, profile := range earlier.profiles {
			for number := range index.Copies(profile, func(number int) bool { return leaked[owners[number]] }) {
				note(owners[number], earlier)
			}
		}
	}
	return leaks
}

// dropLeaks drops the records that an earlier part gives away. A random split only counts them.
func (s *splitter) dropLeaks(ctx context.Context) {
	for _, part := range []int{valid, test} {
		for _, l := range s.leaksInto(ctx, part) {
			if s.Method == ByRandom {
				s.report.Leaks++
			} else {
				s.drop(l.later, errLeak, l.earlier)
			}
		}
	}
	s.sweep()
}

// dealGroups deals whole groups. The few records that then leak are dropped. If they are many, as where functions share
// boilerplate, it joins the groups by an exact search of all records instead, and deals again.
func (s *splitter) dealGroups(ctx context.Context, groups [][]*item) [][]*item {
	const fewOneIn = 1000
	s.deal(groups)
	intoTest := make(chan []leak)
	go func() { intoTest <- s.leaksInto(ctx, test) }()
	leaks := slices.Concat(s.leaksInto(ctx, valid), <-intoTest)
	if len(leaks)*fewOneIn <= len(s.items) {
		for _, l := range leaks {
			s.drop(l.later, errLeak, l.earlier)
		}
		s.sweep()
		return groups
	}
	groups = s.joinNearCopies(ctx, groups)
	s.deal(groups)
	return groups
}

// joinNearCopies joins all groups that hold near copies of each other's functions.
func (s *splitter) joinNearCopies(ctx context.Context, groups [][]*item) [][]*item {
	var sets fixgroup.UnionFind
	var profiles []*clone.Profile
	var owners []int32
	groupOf := make(map[*item]int32, len(s.items))
	for _, group := range groups {
		number := sets.Add()
		for _, it := range group {
			groupOf[it] = number
			for _, profile := range it.profiles {
				owners, profiles = append(owners, number), append(profiles, profile)
			}
		}
	}
	index := clone.NewExactIndex(profiles)
	for i := 0; i < len(profiles) && ctx.Err() == nil; i++ {
		settled := func(other int) bool { return other > i || sets.Root(owners[other]) == sets.Root(owners[i]) }
		for other := range index.Copies(profiles[i], settled) {
			sets.Join(owners[i], owners[other])
		}
	}
	return groupBy(s.items, func(i int) int32 { return sets.Root(groupOf[s.items[i]]) })
}
