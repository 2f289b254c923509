package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/sanitizer"
)

// harmlessFactor lowers the confidence of a sample whose guard fired without harm. It is not 0, since other values
// might still do harm.
const harmlessFactor = 0.5

// label gives a sample the result of its trial.
func label(sample *schema.Sample, trial schema.Trial) {
	evidence := &sample.Evidence
	if evidence.Outcome != "" && (trial.Outcome == schema.OutcomeNotBuilt ||
		trial.Outcome == schema.OutcomeNotReached && evidence.Outcome != schema.OutcomeNotBuilt) {
		return // other tests have got further
	}
	if trial.Harmless && !evidence.Harmless {
		evidence.Confidence *= harmlessFactor
	} else if evidence.Harmless && !trial.Harmless {
		evidence.Confidence /= harmlessFactor
	}
	evidence.Trial = trial
	if trial.Finding != nil {
		labelProven(sample, *trial.Finding)
	}
}

// labelProven keeps the analysis's weakness first where the report is its consequence. Otherwise the analysis told of
// another flaw, and the report replaces what it said.
func labelProven(sample *schema.Sample, finding schema.Finding) {
	evidence := &sample.Evidence
	shown, borneOut := cwe.Reconcile(finding.Kind, finding.Access, cwe.Numbers(sample.CWE))
	finding.PredictedCWE, finding.ReportedCWE = sample.CWE, cwe.Name(shown)
	evidence.Level, evidence.Finding, evidence.Confidence = schema.LevelSanitizer, &finding, 1
	hasLine := finding.Line != 0 && finding.Sanitizer != sanitizer.Leak // a leak's stack shows the allocation
	if borneOut != nil {
		// An access to an odd address, which may be a read or a write, adds nothing to its cause.
		if !slices.Contains(borneOut, shown) && (finding.Kind != sanitizer.KindWild || finding.Access != "") {
			borneOut = append(borneOut, shown)
		}
		sample.CWE = nil
		for _, id := range borneOut {
			sample.CWE = append(sample.CWE, cwe.Name(id))
		}
		if hasLine {
			sample.FlawLines = slices.Compact(slices.Sorted(slices.Values(append(slices.Clip(sample.FlawLines),
				finding.Line))))
		}
	} else {
		sample.CWE, evidence.Why, evidence.Assumes, evidence.Trace = []string{cwe.Name(shown)}, "", nil,
			traceOf(sample, finding)
		evidence.Reason = schema.Reason{}
		if hasLine {
			sample.FlawLines = []int{finding.Line}
		}
	}
	evidence.Why = strings.TrimSpace(evidence.Why + " " + proofSentence(finding))
}

// traceOf is the report's stack within the project, with the fault last.
func traceOf(sample *schema.Sample, finding schema.Finding) (trace []schema.Step) {
	note := "the sanitizer reports " + finding.Kind
	for _, frame := range finding.Frames {
		if frame.File != "" {
			// A trace has names as the source spells them, and a stack as macros make them.
			if frame.File == sample.File && finding.Line > 0 && frame.Line == sample.Line+finding.Line-1 {
				frame.Function = sample.Function
			}
			trace = append(trace, schema.Step{File: frame.File, Function: frame.Function, Line: frame.Line, Note: note})
			note = "calls " + frame.Function
		}
	}
	slices.Reverse(trace)
	return trace
}

func proofSentence(finding schema.Finding) string {
	aid, place := "", ""
	if proof := finding.Proof; proof != nil && proof.FailedCall != nil {
		aid = fmt.Sprintf(", with a call of %s made to fail,", proof.FailedCall.Function)
	} else if proof != nil && proof.Driver != nil && proof.FoundBy() == schema.MeansCrafted {
		aid = fmt.Sprintf(", with crafted bytes passed to `%s`,", proof.Driver.Function)
	} else if proof != nil && proof.Input != nil && proof.Input.Crafted {
		aid = ", on a crafted input,"
	}
	if finding.Fault != nil {
		place = ", in " + finding.Fault.Function
	}
	return fmt.Sprintf("The test `%s`%s is clean on the original and reports %s on this variant%s.", finding.Test, aid,
		finding.Kind, place)
}
