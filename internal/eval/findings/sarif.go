package findings

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

type (
	sarifRun struct {
		Tool struct {
			Driver     sarifComponent
			Extensions []sarifComponent
		}
		Taxonomies         []sarifComponent
		Invocations        []sarifInvocation
		OriginalURIBaseIDs map[string]sarifArtifact
		Artifacts          []struct {
			Location sarifArtifact
			Roles    []string
		}
		ThreadFlowLocations []sarifStep
		// Results is null if the tool did not get as far as its analysis, and empty if it found nothing.
		Results []sarifResult
	}
	sarifInvocation struct {
		WorkingDirectory               sarifArtifact
		ExecutionSuccessful            *bool
		ToolExecutionNotifications     []sarifNotification
		ToolConfigurationNotifications []sarifNotification
	}
	sarifNotification struct {
		Level     string
		Message   struct{ Text string }
		Locations []sarifLocation
	}
	sarifArtifact struct {
		URI, URIBaseID string
		Index          *int
	}
	sarifLocation struct {
		PhysicalLocation struct {
			ArtifactLocation sarifArtifact
			Region           struct{ StartLine int }
		}
	}
	sarifResult struct {
		RuleID              string
		RuleIndex           *int
		Rule                sarifReference
		Kind, BaselineState string
		Message             struct{ Text string }
		Taxa                []sarifReference
		Properties          json.RawMessage
		Suppressions        []struct{ Status string }
		AnalysisTarget      sarifArtifact
		Locations           []sarifLocation
		RelatedLocations    []sarifLocation
		CodeFlows           []struct {
			ThreadFlows []struct{ Locations []sarifStep }
		}
		Stacks []struct{ Frames []sarifStep }
	}
	// sarifStep has its location, or the index of one that the run lists.
	sarifStep struct {
		Location sarifLocation
		Index    *int
	}
)

// readSARIF also takes logs that were joined end to end.
func readSARIF(text []byte) (runs []Run, err error) {
	for decoder := json.NewDecoder(bytes.NewReader(text)); decoder.More(); {
		var log struct{ Runs []sarifRun }
		if err := decoder.Decode(&log); err != nil {
			return nil, fmt.Errorf("not valid SARIF 2.1.0: %w", err)
		}
		for i := range log.Runs {
			runs = append(runs, log.Runs[i].read())
		}
	}
	if len(runs) == 0 {
		return nil, errors.New("not valid SARIF 2.1.0: it has no runs")
	}
	return runs, nil
}

func (run *sarifRun) read() Run {
	driver := &run.Tool.Driver
	out := Run{Tool: cmp.Or(driver.Name, "unnamed tool"), Version: cmp.Or(driver.Version, driver.SemanticVersion)}
	if strings.HasPrefix(out.Tool, "GNU C") {
		out.Tool = gccName // it names itself after the dialect of each file
	}
	for _, invocation := range run.Invocations {
		out.Folder = cmp.Or(out.Folder, run.pathOf(invocation.WorkingDirectory))
		out.Failures = append(out.Failures, run.failuresOf(invocation)...)
	}
	if run.Results == nil && out.Failures == nil {
		out.Failures = []Failure{{Message: "the run has no list of results"}}
	}
	for _, artifact := range run.Artifacts {
		if slices.Contains(artifact.Roles, "analysisTarget") {
			out.Targets = append(out.Targets, run.pathOf(artifact.Location))
		} else {
			out.Mentioned = append(out.Mentioned, run.pathOf(artifact.Location))
		}
	}
	for i := range run.Results {
		f := run.findingOf(&run.Results[i])
		// These two report their own failures as results.
		if out.Tool == gccName && isGCCFailure(f.Rule) ||
			run.isCppcheck() && slices.Contains(cppcheckFailures, f.Rule) {
			out.Failures = append(out.Failures, Failure{f.File, f.Message})
		} else {
			out.Findings = append(out.Findings, f)
		}
		if target := run.pathOf(run.Results[i].AnalysisTarget); target != "" {
			out.Mentioned = append(out.Mentioned, target)
		}
	}
	return out
}

func (run *sarifRun) isCppcheck() bool {
	return strings.HasPrefix(strings.ToLower(run.Tool.Driver.Name), "cppcheck")
}

func (run *sarifRun) failuresOf(invocation sarifInvocation) (failures []Failure) {
	for _, n := range slices.Concat(invocation.ToolExecutionNotifications, invocation.ToolConfigurationNotifications) {
		if n.Level != "error" {
			continue
		}
		failure := Failure{Message: n.Message.Text}
		if len(n.Locations) > 0 {
			failure.File = run.locationOf(n.Locations[0]).File
		}
		failures = append(failures, failure)
	}
	if failures == nil && invocation.ExecutionSuccessful != nil && !*invocation.ExecutionSuccessful {
		return []Failure{{Message: "the tool says that its run did not succeed"}}
	}
	return failures
}

func (run *sarifRun) findingOf(r *sarifResult) Finding {
	rule := run.ruleOf(r)
	f := Finding{
		Rule: cmp.Or(r.RuleID, r.Rule.ID, rule.ID), Message: r.Message.Text, CWE: run.weaknessOf(r, rule),
		Withdrawn: !r.stands(),
	}
	for _, location := range r.Locations {
		f.Path = append(f.Path, run.locationOf(location))
	}
	if len(f.Path) > 0 {
		f.Location = f.Path[0]
		// cppcheck lists the way to a fault as its locations.
		if run.isCppcheck() {
			f.Location = f.Path[len(f.Path)-1]
		}
	}
	for _, location := range r.RelatedLocations {
		f.Path = append(f.Path, run.locationOf(location))
	}
	for _, stack := range r.Stacks {
		for _, frame := range slices.Backward(stack.Frames) {
			f.Path = append(f.Path, run.locationOf(frame.Location))
		}
	}
	for _, flow := range r.CodeFlows {
		for _, thread := range flow.ThreadFlows {
			for _, step := range thread.Locations {
				step = *cmp.Or(element(run.ThreadFlowLocations, step.Index), &step)
				f.Path = append(f.Path, run.locationOf(step.Location))
			}
		}
	}
	return f
}

// stands reports whether the tool means the result as a fault. Of the kinds of result only "fail", the default, does.
func (r *sarifResult) stands() bool {
	suppressed := len(r.Suppressions) > 0 && !slices.ContainsFunc(r.Suppressions, func(s struct{ Status string }) bool {
		return s.Status == "underReview" || s.Status == "rejected"
	})
	return !suppressed && cmp.Or(r.Kind, "fail") == "fail" && r.BaselineState != "absent"
}

func (run *sarifRun) locationOf(l sarifLocation) Location {
	return Location{run.pathOf(l.PhysicalLocation.ArtifactLocation), l.PhysicalLocation.Region.StartLine}
}

// pathOf resolves a location as far as the run allows.
func (run *sarifRun) pathOf(at sarifArtifact) string {
	if artifact := element(run.Artifacts, at.Index); at.URI == "" && artifact != nil {
		at = artifact.Location
	}
	name := uriPath(at.URI)
	for range len(run.OriginalURIBaseIDs) { // bases may have bases, or form a loop
		base, found := run.OriginalURIBaseIDs[at.URIBaseID]
		if !found || path.IsAbs(name) {
			break
		}
		name, at = path.Join(uriPath(base.URI), name), base
	}
	return name
}

// element is nil for an index that is missing, or is -1, which means the same.
func element[T any](list []T, index *int) *T {
	if index == nil || *index < 0 || *index >= len(list) {
		return nil
	}
	return &list[*index]
}
