package split

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
)

// assign gives each record its part.
func (s *splitter) assign(ctx context.Context, groups [][]*item) {
	switch s.Method {
	case ByGroup:
		groups = s.dealGroups(ctx, groups)
	case ByProject:
		s.deal(groupBy(s.items, func(i int) string { return s.items[i].project }))
	case ByRandom:
		s.deal(groupBy(s.items, func(i int) int { return i }))
	case ByTime:
		s.cutByDate()
	}
	if s.Method != ByGroup {
		s.dropLeaks(ctx)
	}
	s.report.Groups = len(groups)
	for _, group := range groups {
		s.report.LargestGroup = max(s.report.LargestGroup, len(group))
	}
}

// deal gives each group, whole, to the part that is furthest below its share.
func (s *splitter) deal(groups [][]*item) {
	rand.New(rand.NewPCG(s.Seed, 0)).Shuffle(len(groups), func(i, j int) {
		groups[i], groups[j] = groups[j], groups[i]
	})
	// Groups of over a hundredth of the records go first, so that the small ones can even out what they leave.
	large := max(len(s.items)/100, 1)
	slices.SortStableFunc(groups, func(a, b []*item) int { return cmp.Compare(max(len(b), large), max(len(a), large)) })
	var sizes [parts]int
	for i, group := range groups {
		var open, empty []int
		for part, share := range s.Ratio {
			if share > 0 {
				open = append(open, part)
				if sizes[part] == 0 {
					empty = append(empty, part)
				}
			}
		}
		if len(groups)-i <= len(empty) {
			open = empty
		}
		lack := func(part int) float64 { return s.Ratio[part]*float64(len(s.items)) - float64(sizes[part]) }
		part := slices.MaxFunc(open, func(a, b int) int { return cmp.Compare(lack(a), lack(b)) })
		sizes[part] += len(group)
		for _, it := range group {
			it.part = part
		}
	}
}

// cutByDate puts the oldest days in train and the newest in test. A day goes where its middle record falls.
func (s *splitter) cutByDate() {
	days := groupBy(s.items, func(i int) string { return s.items[i].date })
	slices.SortFunc(days, func(a, b []*item) int { return cmp.Compare(a[0].date, b[0].date) })
	part, done, end := train, 0, s.Ratio[train]
	for _, day := range days {
		for middle := (float64(done) + float64(len(day))/2) / float64(len(s.items)); middle > end && part < test; {
			part++
			end += s.Ratio[part]
		}
		done += len(day)
		for _, it := range day {
			it.part = part
		}
	}
}
