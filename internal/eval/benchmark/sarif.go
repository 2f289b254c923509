package benchmark

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/cwe"
)

// These are the few parts of SARIF 2.1.0 that scoring needs. Real tools break the schema in many
// other places, which must not matter.
type (
	sarifRun struct {
		Tool struct {
			Driver     sarifComponent
			Extensions []sarifComponent
		}
		Invocations        []struct{ WorkingDirectory sarifArtifact }
		OriginalURIBaseIDs map[string]sarifArtifact
		Artifacts          []struct{ Location sarifArtifact }
		Results            []sarifResult
	}
	sarifComponent struct {
		Name  string
		Rules []sarifRule
	}
	sarifRule struct {
		ID            string
		Properties    json.RawMessage
		Relationships []struct{ Target sarifReference }
	}
	sarifReference struct {
		ID            string
		ToolComponent struct{ Name string }
	}
	sarifArtifact struct {
		URI, URIBaseID string
		Index          *int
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
		Locations           []struct {
			PhysicalLocation struct {
				ArtifactLocation sarifArtifact
				Region           struct{ StartLine int }
			}
		}
	}
)

// stands reports whether the tool means the result as a finding.
func (r *sarifResult) stands() bool {
	suppressed := slices.ContainsFunc(r.Suppressions, func(s struct{ Status string }) bool {
		return s.Status == "" || s.Status == "accepted"
	})
	return !suppressed && r.Kind != "pass" && r.Kind != "notApplicable" && r.BaselineState != "absent"
}

// pathOf resolves a location as far as the run allows.
func (run *sarifRun) pathOf(at sarifArtifact) string {
	if at.URI == "" && at.Index != nil && *at.Index >= 0 && *at.Index < len(run.Artifacts) {
		at = run.Artifacts[*at.Index].Location
	}
	name := uriPath(at.URI)
	for range len(run.OriginalURIBaseIDs) { // bases may have bases, or form a loop
		base, ok := run.OriginalURIBaseIDs[at.URIBaseID]
		if !ok || path.IsAbs(name) {
			break
		}
		name, at = path.Join(uriPath(base.URI), name), base
	}
	return name
}

func uriPath(uri string) string {
	if decoded, err := url.PathUnescape(uri); err == nil {
		uri = decoded
	}
	return path.Clean(strings.ReplaceAll(strings.TrimPrefix(uri, "file:"), `\`, "/"))
}

func (run *sarifRun) ruleOf(r *sarifResult) sarifRule {
	id, rules := cmp.Or(r.RuleID, r.Rule.ID), run.Tool.Driver.Rules
	if id == "" && r.RuleIndex != nil && *r.RuleIndex >= 0 && *r.RuleIndex < len(rules) {
		return rules[*r.RuleIndex]
	}
	for _, component := range append([]sarifComponent{run.Tool.Driver}, run.Tool.Extensions...) {
		if at := slices.IndexFunc(component.Rules, func(rule sarifRule) bool { return rule.ID == id }); at >= 0 {
			return component.Rules[at]
		}
	}
	return sarifRule{ID: id}
}

var cwePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\bcwe\W{0,5}(\d+)`) })

// weaknessOf takes the CWE from the most particular place that names one: the result, then its rule.
func weaknessOf(r *sarifResult, rule sarifRule) []int {
	var taxa, relationships strings.Builder
	for _, taxon := range r.Taxa {
		taxa.WriteString(taxon.ToolComponent.Name + " " + taxon.ID + ";")
	}
	for _, relationship := range rule.Relationships {
		relationships.WriteString(relationship.Target.ToolComponent.Name + " " + relationship.Target.ID + ";")
	}
	for _, text := range []string{
		taxa.String(), string(r.Properties), relationships.String(), string(rule.Properties), rule.ID, r.Message.Text,
	} {
		var ids []int
		for _, match := range cwePattern().FindAllStringSubmatch(text, -1) {
			if id, err := strconv.Atoi(match[1]); err == nil {
				ids = append(ids, id)
			}
		}
		if ids != nil {
			return ids
		}
	}
	return cwe.OfClang(rule.ID, r.Message.Text)
}
