package check_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/analysis/check"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/cwe"
)

// A case is a C file in FAMILY/testdata/*.txtar. Each "[[ORIGINAL|=>|VARIANT]]" in it is one edit, tried alone. The
// next comment gives the result: "// want RULE CWE TRIGGER", or "// near miss" if no flaw may be shown.
var (
	edits  = regexp.MustCompile(`(?s)\[\[(.*?)\|=>\|(.*?)\]\]([^\]]|$)`)
	wanted = regexp.MustCompile(`// (want [a-z-]+ \d+ [a-z]+|near miss)`)
)

// testCase is one edit of one function.
type testCase struct {
	file, original, variant, want string
	definition                    syntax.Definition
}

func casesIn(t *testing.T, marked string) (cases []testCase) {
	t.Helper()
	originals := func(text string) string { return edits.ReplaceAllString(text, "$1$3") }
	file := originals(marked)
	functions := syntax.Split(file).Functions
	for _, m := range edits.FindAllStringSubmatchIndex(marked, -1) {
		start := len(originals(marked[:m[0]]))
		at := slices.IndexFunc(functions, func(d syntax.Definition) bool { return start < d.Start+len(d.Text) })
		want := wanted.FindStringSubmatch(marked[m[0]:])
		if at < 0 || want == nil {
			t.Fatalf("%s is in no function, or has no result", marked[m[0]:m[1]])
		}
		d := functions[at]
		variant := d.Text[:start-d.Start] + marked[m[4]:m[5]] + d.Text[start-d.Start+m[3]-m[2]:]
		cases = append(cases, testCase{file, d.Text, variant, want[1], d})
	}
	return cases
}

func (c testCase) judge(t *testing.T) (*analysis.Finding, string) {
	t.Helper()
	d := c.definition
	host, err := analysis.Analyse(syntax.Tokenize(c.original), analysis.Place{
		Project: analysis.SurveyFile("case.c", c.file), File: "case.c", Name: d.Name,
		Offset: d.Start + len(d.Text) - 1, Line: d.Line,
	})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	finding, err := host.Judge(syntax.Tokenize(c.variant))
	if err != nil {
		t.Fatal(err)
	} else if finding == nil {
		return nil, "near miss"
	}
	return finding, fmt.Sprintf("want %s %d %s", finding.Rule, finding.CWE[0], finding.Trigger)
}

func eachCase(t *testing.T, test func(*testing.T, testCase)) {
	for _, checker := range check.All {
		paths, _ := filepath.Glob(checker.Family + "/testdata/*.txtar")
		for _, path := range paths {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, file := range archive.Files {
				for _, c := range casesIn(t, string(file.Data)) {
					t.Run(checker.Family+"/"+c.definition.Name, func(t *testing.T) { test(t, c) })
				}
			}
		}
	}
}

func TestCases(t *testing.T) {
	shown := map[string]bool{}
	eachCase(t, func(t *testing.T, c testCase) {
		finding, got := c.judge(t)
		if got != c.want {
			t.Errorf("got %q, not %q, for\n%s\n%+v", got, c.want, c.variant, finding)
		}
		if finding == nil {
			return
		}
		shown[finding.Rule] = true
		evidence := finding.Label(c.original, c.variant).Evidence
		if why := evidence.Why; strings.Contains(why, "\n") || !strings.HasSuffix(why, ".") ||
			len(evidence.Trace) == 0 {
			t.Errorf("the reason is no sentence, or has no trace: %+v", evidence)
		}
		checkWords(t, c, finding)
		if slices.ContainsFunc(finding.CWE, func(id int) bool { return cwe.Titles[id] == "" }) {
			t.Errorf("one of %v has no title", finding.CWE)
		}
	})
	for _, rule := range analysis.Rules() {
		if !shown[rule] {
			t.Errorf("no case shows the rule %s", rule)
		}
	}
}

// Undoing an edit must not look like a flaw too.
func TestSwappedSides(t *testing.T) {
	eachCase(t, func(t *testing.T, c testCase) {
		if c.want == "near miss" {
			return
		}
		c.file = strings.Replace(c.file, c.original, c.variant, 1)
		c.original, c.variant, c.definition.Text = c.variant, c.original, c.variant
		if finding, got := c.judge(t); finding != nil {
			t.Errorf("the fix gives %q: %s", got, finding.Why)
		}
	})
}

// A verdict that is not marked as guessed must not depend on what a project calls its own things.
func TestMeaninglessNames(t *testing.T) {
	eachCase(t, func(t *testing.T, c testCase) {
		finding, want := c.judge(t)
		if finding == nil || finding.IsGuessed {
			return
		}
		rename := renamer(c.file)
		c.file, c.original, c.variant = rename(c.file), rename(c.original), rename(c.variant)
		c.definition.Name, c.definition.Text = rename(c.definition.Name), c.original
		if _, got := c.judge(t); got != want {
			t.Errorf("got %q, not %q, for\n%s", got, want, c.variant)
		}
	})
}

// renamer gives the functions, variables and fields of a file meaningless names of the same lengths.
func renamer(file string) func(string) string {
	names := map[string]string{}
	add := func(name string) {
		if len(name) > 2 && names[name] == "" {
			names[name] = fmt.Sprintf("q%0*d", len(name)-1, len(names))
		}
	}
	for _, d := range syntax.Split(file).Functions {
		add(d.Name)
		if f, err := syntax.Parse(d.Text); err == nil {
			for _, v := range f.Variables {
				add(v.Name)
			}
		}
	}
	tokens := syntax.Tokenize(file)
	for i, token := range tokens[1:] {
		if tokens[i].IsOneOf("->", ".") {
			add(token.Text)
		}
	}
	return func(text string) string {
		renamed := []byte(text)
		for _, token := range syntax.Tokenize(text) {
			copy(renamed[token.Start:], names[token.Text])
		}
		return string(renamed)
	}
}
