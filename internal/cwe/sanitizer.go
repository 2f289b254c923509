package cwe

import (
	"cmp"
	"slices"
)

// The weaknesses that Reconcile singles out.
const (
	reportedBuffer    = 119
	reportedRead      = 125
	reportedWrite     = 787
	reportedUndefined = 758
)

// reportKinds has what each kind of sanitizer report shows. Any other kind is reliance on undefined behaviour.
var reportKinds = map[string]int{
	"heap-buffer-overflow": reportedBuffer, "stack-buffer-overflow": reportedBuffer,
	"stack-buffer-underflow": reportedBuffer, "global-buffer-overflow": reportedBuffer,
	"dynamic-stack-buffer-overflow": reportedBuffer, "unknown-crash": reportedBuffer,
	"use-after-poison": reportedBuffer, "negative-size-param": reportedBuffer,
	"index-out-of-bounds": reportedBuffer, "wild-access": reportedBuffer,
	"heap-use-after-free": 416, "double-free": 415, "bad-free": 763, "alloc-dealloc-mismatch": 763,
	"stack-use-after-return": 562, "stack-use-after-scope": 825, "stack-overflow": 674, "endless-loop": 835,
	"null-dereference": 476, "null-argument": 476, "uninitialised-pointer": 457, "uninitialised-value": 457,
	"memory-leak": 401, "division-by-zero": 369, "signed-integer-overflow": 190, "unsigned-integer-overflow": 190,
	"invalid-conversion": 681, "data-race": 362, "mutex-misuse": 667,
}

// uninitialisedCauses leave a value that may be anything, so any report can follow. So it may from openCauses:
// unchecked input or results, and races.
var (
	uninitialisedCauses = []int{456, 457, 665, 824, 908, 909}
	openCauses          = []int{20, 252, 362, 667}
)

// reportCauses lists, for what a report shows, the other weaknesses that lead to it. gcc returns null in place of the
// address of a local.
var reportCauses = map[int][]int{
	reportedBuffer:    {120, 129, 131, 134, 170, 190, 191, 193, 195, 467, 562, 680, 681, 805},
	reportedUndefined: {190, 191, 193, 681},
	476:               {562, 690}, 401: {404, 772, 775, 911}, 416: {415, 672, 825, 911}, 415: {416, 672, 911},
	190: {191, 193, 681}, 457: {125, 131, 170, 193, 200}, 562: {825}, 825: {416, 562}, 763: {415, 416, 590},
	835: {190, 191, 193, 674, 681, 834}, 674: {835},
}

// IsReportKind reports whether a sanitizer's word for a report stands for a known weakness.
func IsReportKind(kind string) bool { return reportKinds[kind] != 0 }

// Reconcile weighs a sanitizer's report, which is a symptom, against the weaknesses predicted for an edit. It returns
// what the report shows, and the predicted weaknesses that it bears out, as themselves or as its cause.
func Reconcile(kind, access string, predicted []int) (shown int, borneOut []int) {
	class := cmp.Or(reportKinds[kind], reportedUndefined)
	shown = class
	switch {
	case class != reportedBuffer:
	case access == "read", access == "" && slices.Contains(predicted, reportedRead):
		shown = reportedRead
	case access == "write", access == "" && slices.Contains(predicted, reportedWrite):
		shown = reportedWrite
	}
	for _, id := range predicted {
		// An offset from null can lie far beyond the zero page.
		if id == shown || id == 476 && kind == "wild-access" ||
			slices.Contains(slices.Concat(reportCauses[class], uninitialisedCauses, openCauses), id) {
			borneOut = append(borneOut, id)
		}
	}
	return shown, borneOut
}

func hasAnyOf(names []string, ids ...int) bool {
	return slices.ContainsFunc(Numbers(names), func(id int) bool { return slices.Contains(ids, id) })
}

// NeedsMemorySanitizer reports whether one of the weaknesses is a use of uninitialised data.
func NeedsMemorySanitizer(names []string) bool {
	return hasAnyOf(names, uninitialisedCauses...) || hasAnyOf(names, 170, 200)
}

// NeedsThreadSanitizer reports whether one of the weaknesses is a race or a misuse of a lock.
func NeedsThreadSanitizer(names []string) bool { return hasAnyOf(names, 362, 366, 413, 667, 765, 832) }

// MayLoopForever reports whether one of the weaknesses can keep a loop from ending.
func MayLoopForever(names []string) bool {
	return hasAnyOf(names, 835) || hasAnyOf(names, reportCauses[835]...)
}

// AlwaysDrawsReport reports whether the first weakness is one that the address and undefined-behaviour sanitizers see
// whenever it strikes. Unsigned wrap-around, a leaked descriptor or a missing permission check is not.
func AlwaysDrawsReport(names []string) bool {
	return hasAnyOf(names[:min(1, len(names))], 119, 120, 125, 193, 369, 401, 415, 416, 476, 562, 690, 787)
}
