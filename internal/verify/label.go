package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// The weaknesses that the code below singles out.
const (
	cweBuffer    = 119
	cweRead      = 125
	cweWrite     = 787
	cweUndefined = 758
)

// weaknessOfKind is what a kind of report shows. Any other kind is reliance on undefined behaviour.
var weaknessOfKind = map[string]int{
	"heap-buffer-overflow": cweBuffer, "stack-buffer-overflow": cweBuffer, "stack-buffer-underflow": cweBuffer,
	"global-buffer-overflow": cweBuffer, "dynamic-stack-buffer-overflow": cweBuffer, "unknown-crash": cweBuffer,
	"use-after-poison": cweBuffer, "negative-size-param": cweBuffer, kindIndex: cweBuffer, kindWild: cweBuffer,
	"heap-use-after-free": 416, "double-free": 415, "bad-free": 763, "alloc-dealloc-mismatch": 763,
	"stack-use-after-return": 825, "stack-use-after-scope": 825, "stack-overflow": 674,
	kindNull: 476, "null-argument": 476, kindUninitialised: 457, kindLeak: 401, kindDivision: 369,
	kindOverflow: 190, "unsigned-integer-overflow": 190, "invalid-conversion": 681,
}

// causes lists, for what a report shows, the predicted weaknesses that lead to it. Those stay, in second place.
var causes = map[int][]int{
	cweBuffer: {20, 120, 134, 190, 191, 193, 252, 457, 681, 908},
	476:       {252}, 401: {772}, 416: {362}, 415: {362}, 369: {20, 252}, 190: {191, 457, 681, 908},
	457: {125, 193, 252, 908}, 763: {457, 908}, cweUndefined: {190, 191, 457, 681, 908},
}

// correctedCWE returns the one or two weaknesses that fit a finding, and whether it bears out the prediction.
func correctedCWE(finding *schema.Finding, predicted []string) (names []string, agrees bool) {
	before := mapped(predicted, cwe.Number)
	class := cmp.Or(weaknessOfKind[finding.Kind], cweUndefined)
	shown := class
	switch {
	case finding.Kind == kindWild && (slices.Contains(before, 457) || slices.Contains(before, 908)):
		return predicted, true
	case class != cweBuffer:
	case finding.Access == "read", finding.Access == "" && slices.Contains(before, cweRead):
		shown = cweRead
	case finding.Access == "write", finding.Access == "" && slices.Contains(before, cweWrite):
		shown = cweWrite
	}
	names = []string{cwe.Name(shown)}
	if at := slices.IndexFunc(before, func(id int) bool { return slices.Contains(causes[class], id) }); at >= 0 {
		return append(names, predicted[at]), true
	}
	return names, slices.Contains(before, shown)
}

// label gives a sample the result of its trial.
func label(sample *schema.Sample, trial schema.Trial) {
	evidence := &sample.Evidence
	if trial.Outcome == schema.OutcomeNotReached && evidence.Outcome != "" {
		return // other tests have got further
	}
	evidence.Trial = trial
	if trial.Finding == nil {
		return
	}
	finding := *trial.Finding
	finding.PredictedCWE, evidence.Finding = sample.CWE, &finding
	cwe, agrees := correctedCWE(&finding, sample.CWE)
	proof := fmt.Sprintf("The test `%s` is clean on the original and reports %s on this variant.", finding.Test,
		finding.Kind)
	if !agrees {
		evidence.Why = "" // it told of another flaw
	}
	sample.CWE, evidence.Level, evidence.Why = cwe, schema.LevelSanitizer, strings.TrimSpace(evidence.Why+" "+proof)
	switch {
	case finding.Line == 0, finding.Sanitizer == leakSanitizer: // a leak's stack shows the allocation, not the loss
	case agrees:
		sample.FlawLines = slices.Compact(slices.Sorted(slices.Values(append(slices.Clip(sample.FlawLines),
			finding.Line))))
	default:
		sample.FlawLines = []int{finding.Line}
	}
}
