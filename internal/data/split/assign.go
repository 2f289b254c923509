package split

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
)

var errLeak = errors.New("shares a commit, CVE, family or near copy with an earlier part")

// assign gives each record its part.
func (s *splitter) assign(groups [][]*item) {
	s.report.Groups = len(groups)
	for _, group := range groups {
		s.report.LargestGroup = max(s.report.LargestGroup, len(group))
	}
	switch s.Method {
	case ByGroup:
		s.deal(groups)
		return
	case ByProject:
		s.deal(groupBy(s.items, func(i int) string { return s.items[i].project }))
	case ByRandom:
		s.deal(groupBy(s.items, func(i int) int { return i }))
	case ByTime:
		s.cutByDate()
	}
	s.findLeaks(groups)
}

// deal gives each lot, whole, to the part that is furthest below its share.
func (s *splitter) deal(lots [][]*item) {
	rand.New(rand.NewPCG(s.Seed, 0)).Shuffle(len(lots), func(i, j int) { lots[i], lots[j] = lots[j], lots[i] })
	// Large lots go first, so that the small ones can even out what they leave.
	large := max(len(s.items)/100, 1)
	slices.SortStableFunc(lots, func(a, b []*item) int { return cmp.Compare(max(len(b), large), max(len(a), large)) })
	var sizes [parts]int
	for i, lot := range lots {
		var open, empty []int
		for part, share := range s.Ratio {
			if share > 0 {
				open = append(open, part)
				if sizes[part] == 0 {
					empty = append(empty, part)
				}
			}
		}
		if len(lots)-i <= len(empty) {
			open = empty
		}
		lack := func(part int) float64 { return s.Ratio[part]*float64(len(s.items)) - float64(sizes[part]) }
		part := slices.MaxFunc(open, func(a, b int) int { return cmp.Compare(lack(a), lack(b)) })
		sizes[part] += len(lot)
		for _, it := range lot {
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

// findLeaks drops the records that an earlier part gives away. A random split only counts them.
func (s *splitter) findLeaks(groups [][]*item) {
	// Only a group that has members in two parts can leak.
	var byPart [parts][]*item
	for _, group := range groups {
		if slices.ContainsFunc(group, func(it *item) bool { return it.part != group[0].part }) {
			for _, it := range group {
				byPart[it.part] = append(byPart[it.part], it)
			}
		}
	}
	var earlier network
	for _, items := range byPart {
		for _, it := range items {
			if other := earlier.tiedTo(it); other != nil && s.Method == ByRandom {
				s.report.Leaks++
			} else if other != nil {
				s.drop(it, errLeak, other)
			}
		}
		for _, it := range items {
			if !it.dropped {
				earlier.add(it)
			}
		}
	}
	s.sweep()
}
