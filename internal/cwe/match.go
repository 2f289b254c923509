package cwe

import "slices"

// rootCauses lists, for a family by one of its members, the weaknesses outside it that lead to it.
var rootCauses = map[int][]int{
	119: {134, 190, 191, 195, 467, 681}, 476: {562}, 416: {911}, 401: {911}, 835: {190, 191, 193, 681},
}

// missingChecks name a cause alone, so a tool that reports any of missingCheckEffects has seen the flaw.
var (
	missingChecks       = []int{20, 252}
	missingCheckEffects = []int{119, 190, 369, 457, 476}
)

// Matches reports whether a tool's weaknesses describe a flaw: they are of its family, or one of the two is a root
// cause and the other its consequence, as a wrong size is of an overflow.
func Matches(reported, flaw []int) bool {
	meets := func(ids, others []int) bool {
		return slices.ContainsFunc(ids, func(id int) bool { return slices.Contains(others, id) })
	}
	for effect, causes := range rootCauses {
		leadsTo := func(a, b []int) bool { return meets(a, causes) && Related(b, []int{effect}) }
		if leadsTo(reported, flaw) || leadsTo(flaw, reported) {
			return true
		}
	}
	return Related(reported, flaw) || meets(flaw, missingChecks) && Related(reported, missingCheckEffects)
}
