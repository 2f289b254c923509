package codeview

import (
	"html"
	"regexp"
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	got := Diff{Before: "a\r\nb\r\nc\r\nd\r\ne", After: "a\nx\ny\nd\n"}.Text()
	if want := "  a\n- b\n- c\n+ x\n+ y\n  d\n- e\n"; got != want {
		t.Errorf("%q", got)
	}
}

func TestTableMarksTheEditAndTheFlawAndEscapesAll(t *testing.T) {
	long := strings.Repeat("step();\n", 60)
	d := Diff{
		Before: long + "if (p && n) /* <b>\u202e */\n\tuse(p);", After: long + "if (p) /* <b>\u202e */\n\tuse(p);",
		FirstLine: 100, FlawLines: []int{62},
	}
	var whole, excerpt strings.Builder
	if d.Whole().Render(&whole) != nil || d.Excerpt().Render(&excerpt) != nil {
		t.Fatal("not rendered")
	}
	for _, want := range []string{
		`<td class="n removed">160<`, `<mark> &amp;&amp; n</mark>`, `<td class="n flaw">161<`, "&lt;b&gt;\ufffd",
		"unchanged lines",
	} {
		if !strings.Contains(whole.String(), want) || !strings.Contains(excerpt.String(), want) {
			t.Errorf("no %s in\n%s", want, &excerpt)
		}
	}
	steps := func(table string) int {
		return strings.Count(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(table, "")), "step();")
	}
	if steps(whole.String()) != 2*60 || steps(excerpt.String()) != 2*7 {
		t.Errorf("%d and %d lines", steps(whole.String()), steps(excerpt.String()))
	}
}
