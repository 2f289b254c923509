package cwe

import "strings"

// clangCheckers gives the Clang Static Analyzer's findings a weakness, which its SARIF lacks. The first row
// counts whose checker starts the rule's id and whose words are in the message.
var clangCheckers = []struct {
	checker, words string
	cwe            int
}{
	{"core.NullDereference", "undefined", 457}, {"core.NullDereference", "", 476},
	{"core.NonNullParamChecker", "", 476},
	{"unix.cstring.NullArg", "", 476}, {"nullability.", "", 476}, {"core.DivideZero", "", 369},
	{"core.uninitialized.", "", 457},
	{"core.UndefinedBinaryOperatorResult", "garbage", 457}, {
		"core.UndefinedBinaryOperatorResult", "", 758,
	}, {"core.BitwiseShift", "", 1335},
	{"core.CallAndMessage", "uninitialized", 457}, {"core.CallAndMessage", "null", 476},
	{"core.StackAddressEscape", "", 562},
	{"unix.MallocSizeof", "", 131}, {"unix.Malloc", "leak", 401}, {"unix.Malloc", "after it is", 416},
	{"unix.Malloc", "released memory", 415},
	{"unix.Malloc", "zero", 131}, {"unix.Malloc", "", 763}, {"unix.MismatchedDeallocator", "", 762},
	{"unix.Stream", "leak", 775}, {"unix.Stream", "null", 476}, {"unix.Stream", "closed", 672},
	{"unix.PthreadLock", "", 667},
	{"unix.cstring.", "", 119}, {"security.ArrayBound", "", 119}, {"security.ReturnPtrRange", "", 119},
	{"security.MallocOverflow", "", 190},
	{"security.insecureAPI.strcpy", "", 120}, {"security.insecureAPI.gets", "", 242}, {
		"security.insecureAPI.UncheckedReturn", "", 252,
	},
	{"core.Conversion", "", 681},
}

// OfClang is the weakness of a finding of the Clang Static Analyzer, or nil.
func OfClang(rule, message string) []int {
	rule, message = strings.TrimPrefix(strings.TrimPrefix(rule, "clang-analyzer-"), "alpha."), strings.ToLower(message)
	for _, row := range clangCheckers {
		if strings.HasPrefix(rule, row.checker) && strings.Contains(message, row.words) {
			return []int{row.cwe}
		}
	}
	return nil
}
