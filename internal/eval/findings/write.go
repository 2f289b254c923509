package findings

import (
	"encoding/json"
	"net/url"

	"github.com/flawgraft/flawgraft/internal/cwe"
)

type object = map[string]any

// SARIF writes runs as a log that Read gives back, but for withdrawn findings, which it leaves out.
func SARIF(runs []Run) []byte {
	var all []object
	for _, run := range runs {
		results, artifacts, errors := []object{}, []object{}, []object{}
		for _, f := range run.Findings {
			if !f.Withdrawn {
				results = append(results, f.sarif())
			}
		}
		for _, target := range run.Targets {
			artifacts = append(artifacts, object{"location": artifactAt(target), "roles": []string{"analysisTarget"}})
		}
		for _, failure := range run.Failures {
			errors = append(errors, object{"level": "error", "message": object{"text": failure.Message}})
		}
		all = append(all, object{
			"tool":        object{"driver": object{"name": run.Tool, "version": run.Version}},
			"invocations": []object{{"executionSuccessful": len(errors) == 0, "toolExecutionNotifications": errors}},
			"artifacts":   artifacts, "results": results,
		})
	}
	text, _ := json.Marshal(object{"version": "2.1.0", "runs": all}) // it has only strings and numbers
	return append(text, '\n')
}

func artifactAt(file string) object { return object{"uri": (&url.URL{Path: file}).String()} }

func (l Location) sarif() object {
	place := object{"artifactLocation": artifactAt(l.File)}
	if l.Line > 0 {
		place["region"] = object{"startLine": l.Line}
	}
	return object{"physicalLocation": place}
}

func (f *Finding) sarif() object {
	tags, steps := []string{}, []object{}
	for _, id := range f.CWE {
		tags = append(tags, cwe.Name(id))
	}
	for _, step := range f.Path {
		steps = append(steps, object{"location": step.sarif()})
	}
	result := object{
		"ruleId": f.Rule, "message": object{"text": f.Message}, "properties": object{"tags": tags},
		"locations": []object{f.Location.sarif()},
	}
	if len(steps) > 0 {
		result["codeFlows"] = []object{{"threadFlows": []object{{"locations": steps}}}}
	}
	return result
}
