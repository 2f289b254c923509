package score

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/benchmark"
)

// oneItem has a function at lines 100 to 111 that lost its lines 2 and 3, and is at 100 to 109 in its tree.
// The flaw is at line 104 there, and at line 106 in the original. Its fault is at line 200, which was 202.
func oneItem() *benchmark.Key {
	return &benchmark.Key{
		Trees: []string{"tree-001", "tree-002"}, Files: []string{"src/a b.c", "test/a b.c", "src/other.c"},
		Items: []benchmark.Item{{
			Sample: "s", CWE: []string{"CWE-787"}, Level: schema.LevelFlow, Tree: "tree-001", File: "src/a b.c",
			Flawed:    benchmark.Version{ID: "f1", FirstLine: 100, LastLine: 109, RecordLines: 10},
			Original:  benchmark.Version{ID: "f0", FirstLine: 100, LastLine: 111, RecordLines: 10},
			FlawLines: []int{5}, RecordFlawLines: []int{5}, Faults: []benchmark.Place{{File: "src/a b.c", Line: 200}},
			Counterparts: []int{1, 4, 5, 6, 7, 8, 9, 10, 11, 12},
		}},
	}
}

const (
	flawed, original = `{"uri":"file:///x/trees/tree-001/src/a%20b.c"}`, `{"uri":"trees/original/src/a b.c"}`
	tagged           = `"ruleId":"tagged"`
)

func location(uri string, line int) string {
	return fmt.Sprintf(`{"physicalLocation":{"artifactLocation":%s,"region":{"startLine":%d}}}`, uri, line)
}

func result(uri string, line int, more string) string {
	return fmt.Sprintf(`{%s,"locations":[%s]}`, more, location(uri, line))
}

func sarif(run string, results ...string) string {
	const rules = `[{"id":"tagged","properties":{"tags":["external/cwe/cwe-119"]}},` +
		`{"id":"related","relationships":[{"target":{"id":"CWE-120"}}]}]`
	return `{"runs":[{"tool":{"driver":{"name":"t","rules":` + rules + `}},` + run + `"results":[` +
		strings.Join(results, ",") + `]}]}`
}

// scored takes the name and then the text of each file. The report is nil if nothing could be read.
func scored(t *testing.T, key *benchmark.Key, files ...string) (*Report, *Scorer) {
	t.Helper()
	rules, folder := Rules{Tolerance: 2, Threshold: 0.5, RuleCWE: map[string][]int{"mapped": {122}}}, t.TempDir()
	scorer := NewScorer(key, Options{Rules: rules, Folder: folder, Warnings: io.Discard})
	for ; len(files) > 0; files = files[2:] {
		path := filepath.Join(folder, files[0])
		if err := os.WriteFile(path, []byte(files[1]), 0o666); err != nil {
			t.Fatal(err)
		}
		if files[0] != benchmark.FunctionsFile {
			_ = scorer.Add(t.Context(), path)
		}
	}
	report, _ := scorer.Report()
	return report, scorer
}

func TestWhatCounts(t *testing.T) {
	hit := result(flawed, 104, tagged)
	as := func(id int) string { return fmt.Sprintf(`"ruleId":"r%d","message":{"text":"CWE-%[1]d"}`, id) }
	const based = `"originalUriBaseIds":{"S":{"uri":"file:///t/tree-001/"}},` +
		`"artifacts":[{"location":{"uri":"src/a b.c","uriBaseId":"S"}}],`
	// want is found and false alarms by function, then by line.
	for _, c := range []struct{ name, file, text, want string }{
		{"at the flaw", "f.sarif", sarif("", hit), "1 0 1 0"},
		{"at the tolerance", "f.sarif", sarif("", result(flawed, 106, tagged)), "1 0 1 0"},
		{"beyond the tolerance", "f.sarif", sarif("", result(flawed, 107, tagged)), "1 0 0 0"},
		{"outside the function", "f.sarif", sarif("", result(flawed, 110, tagged)), "0 0 0 0"},
		{"at the fault", "f.sarif", sarif("", result(flawed, 200, tagged)), "1 0 1 0"},
		{
			"at the fault in both", "f.sarif", sarif("", result(flawed, 200, tagged), result(original, 202, tagged)),
			"0 1 0 1",
		},
		{"in another tree", "f.sarif", sarif("", result(`{"uri":"tree-002/src/a b.c"}`, 104, tagged)), "0 0 0 0"},
		{"in a namesake", "tree-001.sarif", sarif("", result(`{"uri":"test/a b.c"}`, 104, tagged)), "0 0 0 0"},
		{"another family", "f.sarif", sarif("", result(flawed, 104, as(476))), "0 0 0 0"},
		{"a root cause", "f.sarif", sarif("", result(flawed, 104, as(467))), "1 0 1 0"},
		{"no weakness", "f.sarif", sarif("", result(flawed, 104, `"ruleId":"style"`)), "0 0 0 0"},
		{"weakness from the user", "f.sarif", sarif("", result(flawed, 104, `"ruleId":"mapped/part"`)), "1 0 1 0"},
		{"suppressed", "f.sarif", sarif("", result(flawed, 104, tagged+`,"suppressions":[{}]`)), "0 0 0 0"},
		{"also in the original", "f.sarif", sarif("", hit, result(original, 106, tagged)), "0 1 0 1"},
		{"moved", "f.sarif", sarif("", hit, result(original, 111, tagged)), "0 1 0 0"},
		{"renamed", "f.sarif", sarif("", hit, result(original, 106, as(476))), "0 0 0 0"},
		{"original's on a removed line", "f.sarif", sarif("", hit, result(original, 101, as(476))), "1 0 1 0"},
		{
			"beside an old one", "f.sarif",
			sarif("", hit, result(flawed, 109, tagged), result(original, 111, tagged)), "1 1 1 0",
		},
		{
			"tree from the file", "gcc-tree-001.sarif",
			"\ufeff" + sarif("", result(`{"uri":"..\\src\\a b.c"}`, 104, tagged)), "1 0 1 0",
		},
		{"tree from a base", "f.json", sarif(based, result(`{"index":0}`, 104, tagged)), "1 0 1 0"},
		{"tree unknown", "f.sarif", sarif("", result(`{"uri":"src/a b.c"}`, 104, tagged)), "cannot tell which tree"},
		{"cut short", "f.sarif", sarif("", hit)[:99], "not valid SARIF"},
		{"empty", "f.sarif", "", "may have failed"},
		{
			"model", "p.jsonl", `{"id":"f1","probability":0.5}` + "\n" + `{"id":"f0","probability":0.4,"target":1}`,
			"1 0 0 0",
		},
		{"model, by line", "p.csv", "id,prediction,lines,cwe\r\nf1,1,\"[5, 9]\",CWE-125\r\n", "1 0 1 0"},
		{"model, second line", "p.jsonl", `{"id":"f1","prediction":1,"lines":[9,5]}`, "1 0 0 0"},
		{"model, another family", "p.jsonl", `{"id":"f1","prediction":true,"cwe":"CWE-476"}`, "0 0 0 0"},
		{
			"model, both sides", "p.jsonl",
			`{"id":"f1","target":1,"cwe":787,"lines":[5]}` + "\n" + `{"id":"f0","target":1,"cwe":22,"lines":[1]}`,
			"0 1 0 1",
		},
		{"model, not a probability", "p.csv", "id;probability\nf1;3,5\n", "holds no prediction"},
		{"model, unknown columns", "p.csv", "id,y_true,y_pred\nf1,1,0\n", `found "id", "y_true", "y_pred"`},
	} {
		report, scorer := scored(t, oneItem(), c.file, c.text)
		got := strings.Join(scorer.Failed, "")
		if report != nil {
			all := report.Tools[0].All
			got = fmt.Sprint(all.ByFunction.Found, all.ByFunction.FalseAlarms, all.ByLine.Found, all.ByLine.FalseAlarms)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, not %q", c.name, got, c.want)
		}
	}
}

func TestNamingEveryLineIsChance(t *testing.T) {
	key := oneItem()
	key.Items[0].RecordFlawLines = []int{2}
	report, _ := scored(t, key, "p.jsonl", `{"id":"f1","prediction":1,"lines":[1,2,3,4,5,6,7,8,9,10]}`)
	if got, chance := report.Tools[0], report.Baselines[0]; got.Lines != chance.Lines || got.All.ByLine.Found != 0 {
		t.Errorf("%+v and %d found by line; chance has %+v", got.Lines, got.All.ByLine.Found, chance.Lines)
	}
	report, _ = scored(t, key, "p.jsonl", `{"id":"f1","prediction":1,"lines":[7,7,2,3,4]}`)
	if got := report.Tools[0].Lines; got.Top1 != 0 || got.Top5 != 1 || got.MRR != 0.5 || got.Precision != 0.25 {
		t.Errorf("the second of four lines gives %+v", got)
	}
}

func TestGapsAreNamed(t *testing.T) {
	const other = `"artifacts":[{"location":{"uri":"src/other.c"},"roles":["analysisTarget"]}],`
	for _, c := range []struct{ file, text, why, named string }{
		{"tree-002.sarif", sarif(""), "no log for its tree", "tree-001"},
		{"tree-001.sarif", sarif(other), "was not analysed", "tree-001/src/a b.c"},
		{"tree-001-other.c.sarif", sarif(""), "was not analysed", "tree-001/src/a b.c"},
		{"tree-001.sarif", sarif(`"invocations":[{"executionSuccessful":false}],`), "run failed", "tree-001/src/a b.c"},
		{"tree-001.sarif", sarif(""), "no log names its file", ""},
	} {
		report, _ := scored(t, oneItem(), "original.sarif", sarif(""), c.file, c.text)
		r := report.Tools[0]
		if why := r.verdicts[0].whyNot; !strings.Contains(why, c.why) || strings.Join(r.NotAnalysed, ",") != c.named {
			t.Errorf("%s: %q, with %q not analysed", c.why, why, r.NotAnalysed)
		}
	}
}

func TestVersionsStayApartAndAreCompared(t *testing.T) {
	version := func(v, log string) string {
		return strings.Replace(log, `"name":"t"`, `"name":"t","version":"`+v+`"`, 1)
	}
	finds, misses := version("1", sarif("", result(flawed, 104, tagged))), version("2", sarif(""))
	both, _ := scored(t, oneItem(), "tree-001-a.sarif", finds, "tree-001-b.sarif", misses)
	if len(both.Tools) != 2 || both.Tools[0].All.ByFunction.Found != 1 || both.Tools[1].All.ByFunction.Found != 0 {
		t.Fatalf("%+v", both.Tools)
	}
	first, _ := scored(t, oneItem(), "tree-001.sarif", finds)
	second, _ := scored(t, oneItem(), "tree-001.sarif", misses)
	second.Compare(first)
	first.Compare(second)
	lost := func(r *Report) int { n, _ := r.Regressions(); return n }
	if lost(second) != 1 || lost(first) != 0 || len(first.Changes[0].Gained) != 1 {
		t.Errorf("%+v, and the other way %+v", second.Changes, first.Changes)
	}
}

func reply(id, content string) string {
	text, _ := json.Marshal(content)
	return fmt.Sprintf(`{"custom_id":%q,"response":{"status_code":200,"body":{"model":"m","choices":`+
		`[{"message":{"content":%s}}]}},"error":null}`+"\n", id, text)
}

func TestBatches(t *testing.T) {
	const expired = `{"custom_id":"f0","response":null,"error":{"code":"batch_expired"}}`
	const records = `{"id":"f1","func":"int f(int *p)\n{\n    g();\n    h();\n    return p[1];\n}"}`
	yes := reply("f1", `{"vulnerable": true, "lines": ["return p [1]"]}`)
	for _, c := range []struct {
		files []string
		found int
		want  Replies
	}{
		{[]string{"out.jsonl", yes + reply("f0", "No.")}, 1, Replies{Answered: 2}},
		{[]string{"out.jsonl", yes + reply("f0", "I can't help with that.")}, 0, Replies{Answered: 1, Refusals: 1}},
		{[]string{"out.jsonl", yes + reply("f0", "It depends.")}, 0, Replies{Answered: 1, Unreadable: 1}},
		{[]string{"out.jsonl", yes}, 0, Replies{Answered: 1, Missing: 1}},
		{[]string{"errors.jsonl", expired, "out.jsonl", yes}, 0, Replies{Answered: 1, Errors: 1}},
		{[]string{"out.jsonl", yes + expired, "again.jsonl", reply("f0", "NO")}, 1, Replies{Answered: 2}},
	} {
		report, _ := scored(t, oneItem(), append([]string{benchmark.FunctionsFile, records}, c.files...)...)
		r := report.Tools[0]
		if len(report.Tools) != 1 || *r.Replies != c.want || r.All.ByLine.Found != c.found ||
			r.Pairs.BothRight != float64(c.found) {
			t.Errorf("%q: %+v, %d found", c.files, r.Replies, r.All.ByLine.Found)
		}
	}
}
