package cwe

import "slices"

// missingChecks name a cause alone, so a tool that reports any of missingCheckEffects has seen the flaw.
var (
	missingChecks       = []int{20, 252}
	missingCheckEffects = []int{reportedBuffer, 190, 369, 457, 476}
)

// Matches reports whether a tool's weaknesses describe a flaw: they are of its family, or one of the two is a root
// cause and the other its consequence, as a wrong size is of an overflow.
func Matches(reported, flaw []int) bool {
	meets := func(ids, others []int) bool {
		return slices.ContainsFunc(ids, func(id int) bool { return slices.Contains(others, id) })
	}
	for effect, causes := range reportCauses {
		leadsTo := func(a, b []int) bool { return meets(a, causes) && Related(b, []int{effect}) }
		if leadsTo(reported, flaw) || leadsTo(flaw, reported) {
			return true
		}
	}
	return Related(reported, flaw) || meets(flaw, missingChecks) && Related(reported, missingCheckEffects)
}
