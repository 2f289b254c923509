package benchmark

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// oneItem has a function at lines 100 to 111 that lost its lines 2 and 3, and is at 90 to 99 in its tree.
// The flaw is at line 94 there, and at line 106 in the original.
var oneItem = &Key{Trees: []string{"tree-001", "tree-002"}, Files: []string{"src/a b.c", "test/a b.c"}, Items: []Item{{
	CWE: []string{"CWE-787"}, Level: schema.LevelFlow, Tree: "tree-001", File: "src/a b.c",
	Flawed: Version{"f1", 90, 99}, Original: Version{"f0", 100, 111}, FlawLines: []int{5},
	Counterparts: []int{1, 4, 5, 6, 7, 8, 9, 10, 11, 12},
}}}

func result(uri string, line int, more string) string {
	return fmt.Sprintf(`{%s,"locations":[{"physicalLocation":{"artifactLocation":%s,"region":{"startLine":%d}}}]}`,
		more, uri, line)
}

func sarif(run string, results ...string) string {
	const rules = `[{"id":"tagged","properties":{"tags":["external/cwe/cwe-119"]}},{"id":"related","relationships":[{"target":{"id":"CWE-120"}}]}]`
	return `{"runs":[{"tool":{"driver":{"name":"t","rules":` + rules + `}},` + run + `"results":[` +
		strings.Join(results, ",") + `]}]}`
}

func TestScoring(t *testing.T) {
	const (
		flawed, original = `{"uri":"file:///x/trees/tree-001/src/a%20b.c"}`, `{"uri":"trees/original/src/a b.c"}`
		tagged           = `"ruleId":"tagged"`
	)
	hit := result(flawed, 94, tagged)
	// want is found and false alarms by function, then by line.
	for name, c := range map[string]struct{ file, text, want string }{
		"at the flaw":          {"f.sarif", sarif("", hit), "1 0 1 0"},
		"at the tolerance":     {"f.sarif", sarif("", result(flawed, 96, tagged)), "1 0 1 0"},
		"beyond the tolerance": {"f.sarif", sarif("", result(flawed, 97, tagged)), "1 0 0 0"},
		"outside the function": {"f.sarif", sarif("", result(flawed, 100, tagged)), "0 0 0 0"},
		"in another tree": {
			"f.sarif", sarif("", result(`{"uri":"tree-002/src/a b.c"}`, 94, tagged)), "0 0 0 0",
		},
		"in a namesake": {
			"tree-001.sarif", sarif("", result(`{"uri":"test/a b.c"}`, 94, tagged)), "0 0 0 0",
		},
		"another family": {
			"f.sarif", sarif("", result(flawed, 94, tagged+`,"taxa":[{"id":"476","toolComponent":{"name":"cwe"}}]`)),
			"0 0 0 0",
		},
		"no weakness":            {"f.sarif", sarif("", result(flawed, 94, `"ruleId":"style"`)), "0 0 0 0"},
		"weakness from the user": {"f.sarif", sarif("", result(flawed, 94, `"ruleId":"mapped"`)), "1 0 1 0"},
		"rule by index":          {"f.sarif", sarif("", result(flawed, 94, `"ruleIndex":1`)), "1 0 1 0"},
		"suppressed": {
			"f.sarif", sarif("", result(flawed, 94, tagged+`,"suppressions":[{"kind":"inSource"}]`)), "0 0 0 0",
		},
		"also in the original":   {"f.sarif", sarif("", hit, result(original, 106, tagged)), "0 1 0 1"},
		"original, elsewhere":    {"f.sarif", sarif("", hit, result(original, 111, tagged)), "1 1 1 0"},
		"original, another rule": {"f.sarif", sarif("", hit, result(original, 106, `"ruleId":"related"`)), "1 1 1 1"},
		"tree from the file": {
			"gcc-tree-001.sarif", "\ufeff" + sarif("", result(`{"uri":"..\\src\\a b.c"}`, 94, tagged)), "1 0 1 0",
		},
		"tree from a base": {
			"f.json", sarif(
				`"originalUriBaseIds":{"S":{"uri":"file:///t/tree-001/"}},"artifacts":[{"location":{"uri":"src/a b.c","uriBaseId":"S"}}],`, result(`{"index":0}`, 94, tagged)), "1 0 1 0",
		},
		"tree unknown": {
			"f.sarif", sarif("", result(`{"uri":"src/a b.c"}`, 94, tagged)), "cannot tell which tree",
		},
		"cut short": {"f.sarif", sarif("", hit)[:99], "not valid SARIF"},
		"model, by function": {
			"p.jsonl", `{"id":"f1","probability":0.5}` + "\n" + `{"id":"f0","probability":0.4,"target":1}`, "1 0 0 0",
		},
		"model, by line":        {"p.csv", "id,prediction,lines,cwe\r\nf1,1,\"[5, 9]\",CWE-125\r\n", "1 0 1 0"},
		"model, another family": {"p.jsonl", `{"id":"f1","prediction":true,"cwe":"CWE-476"}`, "0 0 0 0"},
		"model, also in original": {
			"p.jsonl", `{"id":"f1","target":1,"lines":[5]}` + "\n" + `{"id":"f0","target":1,"lines":[7]}`, "0 1 0 1",
		},
		"model, not a probability": {"p.csv", "id;probability\nf1;3,5\n", "holds no prediction"},
	} {
		path := filepath.Join(t.TempDir(), c.file)
		if err := os.WriteFile(path, []byte(c.text), 0o666); err != nil {
			t.Fatal(err)
		}
		scorer := NewScorer(oneItem, Rules{
			Tolerance: 2, Threshold: 0.5, RuleCWE: map[string][]int{"mapped": {122}},
		}, io.Discard)
		scorer.Add(path)
		got := strings.Join(scorer.Failed, "")
		for _, r := range scorer.Results() {
			got = fmt.Sprint(r.All.ByFunction.Found, r.All.ByFunction.FalseAlarms, r.All.ByLine.Found,
				r.All.ByLine.FalseAlarms)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, not %q", name, got, c.want)
		}
	}
}

func TestLinesThatStayKeepTheirCounterparts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var original, variant []string
		want := map[int]int{}
		for i, fate := range append(rapid.SliceOf(rapid.SampledFrom([]string{"keep", "keep", "drop", "change",
			"add"})).Draw(t, "fates"), "keep") {
			if fate != "add" {
				original = append(original, fmt.Sprint("line ", i))
			}
			if fate == "keep" {
				variant = append(variant, fmt.Sprint("\tline ", i))
				want[len(variant)] = len(original)
			} else if fate != "drop" {
				variant = append(variant, fmt.Sprint("new ", i))
			}
		}
		counterparts, edited := alignLines(strings.Join(original, "\n"), strings.Join(variant, "\n"))
		if unchanged := len(want) == len(original) && len(want) == len(variant); len(counterparts) != len(variant) ||
			unchanged != (edited == nil) {
			t.Fatalf("%d counterparts for %d lines, with %v edited", len(counterparts), len(variant), edited)
		}
		for line, counterpart := range want {
			if counterparts[line-1] != counterpart {
				t.Fatalf("line %d went to %d, not %d", line, counterparts[line-1], counterpart)
			}
		}
	})
}
