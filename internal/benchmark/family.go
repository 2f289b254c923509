package benchmark

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/weakness"
)

var leakFamily = []int{401, 404, 459, 772, 773, 775}

// families group the weaknesses that tools use for one and the same flaw. A weakness may be in two.
var families = [][]int{
	{118, 119, 120, 121, 122, 123, 124, 125, 126, 127, 129, 131, 170, 193, 242, 680, 785, 786, 787, 788, 805, 806, 823}, // buffers
	{476, 690}, // null pointers
	{415, 416, 562, 590, 672, 761, 762, 763, 825}, // lifetimes
	leakFamily,
	{200, 456, 457, 665, 824, 908, 909}, // uninitialised data
	{128, 190, 191, 192, 194, 195, 196, 197, 680, 681, 1335}, // integers
	{362, 366, 367, 413, 667, 764, 765, 832, 833},            // concurrency
	{252, 253, 391, 690, 754},                                // unchecked results
	{674, 834, 835},                                          // termination
	{284, 285, 862, 863},                                     // authorisation
	{22, 23, 36},                                             // paths
	{475, 758, 1335},                                         // other undefined behaviour
}

func cweNumbers(names []string) []int {
	numbers := make([]int, len(names))
	for i, name := range names {
		numbers[i] = weakness.CWENumber(name)
	}
	return numbers
}

// related reports whether two lists share a weakness or a family.
func related(a, b []int) bool {
	meets := func(some, others []int) bool {
		return slices.ContainsFunc(some, func(id int) bool { return slices.Contains(others, id) })
	}
	return meets(a, b) || slices.ContainsFunc(families, func(family []int) bool { return meets(a, family) && meets(b, family) })
}

func isLeak(names []string) bool { return related(cweNumbers(names), leakFamily) }

// clangCheckers gives the Clang Static Analyzer's findings a weakness, which its SARIF lacks. The first row
// counts whose checker starts the rule's id and whose words are in the message.
var clangCheckers = []struct {
	checker, words string
	cwe            int
}{
	{"core.NullDereference", "undefined", 457}, {"core.NullDereference", "", 476}, {"core.NonNullParamChecker", "", 476},
	{"unix.cstring.NullArg", "", 476}, {"nullability.", "", 476}, {"core.DivideZero", "", 369}, {"core.uninitialized.", "", 457},
	{"core.UndefinedBinaryOperatorResult", "garbage", 457}, {"core.UndefinedBinaryOperatorResult", "", 758}, {"core.BitwiseShift", "", 1335},
	{"core.CallAndMessage", "uninitialized", 457}, {"core.CallAndMessage", "null", 476}, {"core.StackAddressEscape", "", 562},
	{"unix.MallocSizeof", "", 131}, {"unix.Malloc", "leak", 401}, {"unix.Malloc", "after it is", 416}, {"unix.Malloc", "released memory", 415},
	{"unix.Malloc", "zero", 131}, {"unix.Malloc", "", 763}, {"unix.MismatchedDeallocator", "", 762},
	{"unix.Stream", "leak", 775}, {"unix.Stream", "null", 476}, {"unix.Stream", "closed", 672}, {"unix.PthreadLock", "", 667},
	{"unix.cstring.", "", 119}, {"security.ArrayBound", "", 119}, {"security.ReturnPtrRange", "", 119}, {"security.MallocOverflow", "", 190},
	{"security.insecureAPI.strcpy", "", 120}, {"security.insecureAPI.gets", "", 242}, {"security.insecureAPI.UncheckedReturn", "", 252},
	{"core.Conversion", "", 681},
}

func clangWeakness(rule, message string) []int {
	rule, message = strings.TrimPrefix(strings.TrimPrefix(rule, "clang-analyzer-"), "alpha."), strings.ToLower(message)
	for _, row := range clangCheckers {
		if strings.HasPrefix(rule, row.checker) && strings.Contains(message, row.words) {
			return []int{row.cwe}
		}
	}
	return nil
}
