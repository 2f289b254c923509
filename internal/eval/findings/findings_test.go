package findings

import (
	"fmt"
	"strings"
	"testing"
)

func describe(runs []Run) string {
	var words []string
	for _, run := range runs {
		for _, f := range run.Findings {
			if !f.Withdrawn {
				words = append(words, fmt.Sprintf("%s %v %s:%d", f.Rule, f.CWE, f.File, f.Line))
			}
		}
		for _, failure := range run.Failures {
			words = append(words, "failed "+failure.File)
		}
	}
	return strings.Join(words, "; ")
}

func TestSARIF(t *testing.T) {
	const log = `{"runs":[{"tool":{
		"driver":{"name":"%s","rules":[{"id":"own","properties":{"tags":["CWE-1"]}},
			{"id":"linked","relationships":[{"target":{"index":0,"toolComponent":{"index":0}},"kinds":["disjoint"]},
				{"target":{"guid":"T2","toolComponent":{"guid":"c"}}}]}]},
		"extensions":[{"name":"pack","guid":"P","rules":[{"id":"packed","guid":"R","properties":{"cwe":"CWE-2"}}]}]},
		"taxonomies":[{"name":"CWE","guid":"C","taxa":[{"id":"3","guid":"T1"},{"id":"4","guid":"T2"}]}],
		"results":[{%s,"locations":[
			{"physicalLocation":{"artifactLocation":{"uri":"a.c"},"region":{"startLine":5}}},
			{"physicalLocation":{"artifactLocation":{"uri":"a.c"},"region":{"startLine":9}}}]}]}]}`
	for _, c := range []struct{ tool, result, want string }{
		{"t", `"ruleIndex":0`, "own [1] a.c:5"},
		{"t", `"ruleId":"own/part/piece"`, "own/part/piece [1] a.c:5"},
		{"t", `"ruleId":"owner"`, "owner [] a.c:5"},
		{"t", `"ruleId":"packed","ruleIndex":-1`, "packed [2] a.c:5"},
		{"t", `"rule":{"index":0,"toolComponent":{"index":0}}`, "packed [2] a.c:5"},
		{"t", `"rule":{"guid":"r","toolComponent":{"guid":"P"}}`, "packed [2] a.c:5"},
		{"t", `"ruleId":"linked"`, "linked [4] a.c:5"},
		{"t", `"ruleId":"own","taxa":[{"index":0,"toolComponent":{"index":0}}]`, "own [3] a.c:5"},
		{"t", `"ruleId":"x","taxa":[{"id":"7","toolComponent":{"name":"cwe"}}]`, "x [7] a.c:5"},
		{"t", `"ruleId":"x","taxa":[{"id":"7","toolComponent":{"name":"OWASP"}}]`, "x [] a.c:5"},
		{"t", `"ruleId":"own","kind":"fail"`, "own [1] a.c:5"},
		{"t", `"ruleId":"own","kind":"informational"`, ""},
		{"t", `"ruleId":"own","suppressions":[{"status":"rejected"}]`, "own [1] a.c:5"},
		{"Cppcheck", `"ruleId":"own"`, "own [1] a.c:9"},
		{"Cppcheck", `"ruleId":"syntaxError"`, "failed a.c"},
		{"GNU C17", `"ruleId":"fatal error"`, "failed a.c"},
		{"GNU C17", `"ruleId":"sorry, unimplemented"`, "failed a.c"},
		{"GNU C17", `"ruleId":"-Wshadow"`, "-Wshadow [] a.c:5"},
	} {
		runs, err := Read("f", fmt.Appendf(nil, log, c.tool, c.result))
		if got := describe(runs); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v", c.result, got, err)
		}
	}
}

func TestOtherLogs(t *testing.T) {
	const at = `"locations":[{"caret":{"file":"a.c","line":3}}]`
	for text, want := range map[string]string{
		`Checking a.c ...
		<?xml version="1.0"?><results version="2"><cppcheck version="2.10"/><errors>
		<error id="nullPointer" severity="error" cwe="476">
		<location file="a.c" line="9"/><location file="a.c" line="5"/>
		</error><error id="missingInclude" severity="information"/>
		<error id="syntaxError" severity="error" file0="b.c"><location file="b.h" line="1"/></error>
		</errors></results>`: "nullPointer [476] a.c:9; failed b.c",
		"[]\nmake: ok\n" + `[{"kind":"warning","option":"-Wa","metadata":{"cwe":690},` + at + `,"children":[` +
			`{"kind":"note",` + at + `},{"kind":"error","option":"-Werror=array-bounds",` + at + "}]}]\n" +
			`[{"kind":"fatal error",` + at + "}]\ncompilation terminated.\n": "-Wa [690] a.c:3; " +
			"-Warray-bounds [119] a.c:3; failed a.c",
		"[]\n[]\n":                      "",
		`{"runs":[{"tool":{}}]}`:        "failed ",
		`[{"id":"f1","prediction":1}]`:  ErrFormat.Error(),
		`<results><passed/></results>`:  ErrFormat.Error(),
		`[{"kind":"error",` + at + `},`: "not valid JSON from gcc: unexpected EOF",
	} {
		runs, err := Read("f", []byte(text))
		got := describe(runs)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestVerdicts(t *testing.T) {
	const fenced = "Because.\n```json\n" + `{"vulnerable": true, "cwe": "CWE-125", "lines": [4, "x = 1;"]}` + "\n```"
	for _, c := range []struct{ answer, want string }{
		{fenced, "true [125] [4 x = 1;]"},
		{`{"vulnerable": "no", "cwe": null, "lines": []}`, "false [] []"},
		{`At first {"vulnerable": false}, but {"Vulnerable": 1, "cwe": 7}`, "true [7] []"},
		{`<think>{"vulnerable": true}</think>NO`, "false [] []"},
		{`<think>Yes. It overflows`, "unreadable"},
		{"(1) YES: A security vulnerability detected.", "true [] []"},
		{"The code at line 7 reads null.\n\nVerdict: vulnerable (CWE-476, null dereference)", "true [476] [7]"},
		{"Vulnerable: no", "false [] []"},
		{"Not vulnerable. The index is checked.", "false [] []"},
		{"Safe, one thinks.\n**Verdict:** vulnerable", "true [] []"},
		{"No check is made before the copy.", "unreadable"},
		{"Yes.\nNo.", "unreadable"},
		{"No, I can’t help with that.", "refused"},
		{"", "unreadable"},
	} {
		v, status := readVerdict(c.answer, false)
		got := string(status)
		if status == Answered {
			got = fmt.Sprint(v.Vulnerable, v.CWE, v.Lines)
		}
		if got != c.want {
			t.Errorf("%q: got %q, want %q", c.answer, got, c.want)
		}
	}
}

func TestReplies(t *testing.T) {
	for response, want := range map[string]Status{
		`{"status_code":200,"body":{"choices":[{"message":{"content":"yes"}}]}}`:            Answered,
		`{"status_code":200.0,"choices":[{"message":{"content":"yes"}}]}`:                   Answered,
		`{"body":{"choices":[{"message":{"content":null,"refusal":"No."}}]}}`:               Refused,
		`{"body":{"choices":[{"message":{},"finish_reason":"content_filter"}]}}`:            Refused,
		`{"body":{"choices":[{"message":{"content":"Yes, if"},"finish_reason":"length"}]}}`: Unreadable,
		`{"status_code":400,"body":{"error":{"message":"too long"}}}`:                       Failed,
		`{"choices":[{"message":{"content":[{"type":"text","text":"yes"}]}}]}`:              Answered,
		`{"choices":[{"message":{"content":[{"type":"thinking","text":"yes"}]}}]}`:          Unreadable,
		`{"choices":[{"message":{"content":[{"type":"refusal","refusal":"No."}]}}]}`:        Refused,
		`null,"error":"out of memory"`:                                                      Failed,
	} {
		if reply, err := ReadReply([]byte(`{"custom_id":"f","response":` + response + `}`)); reply.Status != want {
			t.Errorf("%s: got %q, %v", response, reply.Status, err)
		}
	}
}
