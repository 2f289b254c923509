package cwe

import "slices"

var leakFamily = []int{401, 404, 459, 772, 773, 775}

// families group the weaknesses that tools use for one and the same flaw. A weakness may be in two.
var families = [][]int{
	// buffers
	{118, 119, 120, 121, 122, 123, 124, 125, 126, 127, 129, 131, 170, 193, 242, 680, 785, 786, 787, 788, 805, 806, 823},
	{476, 690}, // null pointers
	{415, 416, 562, 590, 672, 675, 761, 762, 763, 825, 910, 1341}, // lifetimes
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

// Related reports whether two lists share a weakness or a family.
func Related(a, b []int) bool {
	meets := func(some, others []int) bool {
		return slices.ContainsFunc(some, func(id int) bool { return slices.Contains(others, id) })
	}
	return meets(a, b) || slices.ContainsFunc(families, func(family []int) bool {
		return meets(a, family) && meets(b, family)
	})
}

// IsLeak reports whether one of the weaknesses is a leak.
func IsLeak(names []string) bool { return Related(Numbers(names), leakFamily) }

// generic lists the weaknesses of memory, numbers, resources, concurrency and control flow. As in Nong et
// al., the rest, such as input validation and authentication, depend on what the program is for.
var generic = []int{
	118, 119, 120, 121, 122, 123, 124, 125, 126, 127, 129, 130, 131, 134, 170, 188, 242, 466, 467, 468, 469, 562, 587,
	588, 590,
	676, 680, 761, 762, 763, 785, 786, 787, 788, 789, 805, 806, 822, 823, 824, 825, 843, 415, 416, 476, 690, 704,
	128, 189, 190, 191, 192, 193, 194, 195, 196, 197, 369, 681, 682, 1335,
	399, 400, 401, 404, 457, 459, 664, 665, 666, 672, 675, 770, 772, 773, 775, 908, 909, 911,
	362, 364, 366, 367, 662, 667, 764, 765, 832, 833,
	252, 253, 390, 391, 475, 478, 480, 481, 482, 483, 484, 561, 563, 570, 571, 606, 617, 670, 674, 685, 688, 703, 754,
	755, 758, 834, 835,
}

// IsGeneric reports whether a weakness is the same in any program.
func IsGeneric(id int) bool { return slices.Contains(generic, id) }
