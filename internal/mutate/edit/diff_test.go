package edit

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func TestDiffIsSmall(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     []string
	}{
		{"a(); b();", "a( ) ; /* same */ b();", nil},
		{"a(); if (!p) return; b();", "a(); b();", []string{"delete if (!p) return;"}},
		{"a(); b();", "a(); x = 1; b();", []string{"insert "}},
		{"if (n >= max) go(n, 1);", "if (n > max) go(n, 1);", []string{"replace >="}},
		{"if (p && p->x > 3) go();", "if (p->x > 3) go();", []string{"replace p && p->x > 3"}},
		{"free(p); x = y; while (z) z--;", "x = y; while (z) z--; free(p);", []string{"delete free(p);", "move "}},
		{"lock(&m); x = y;", "lock(&m); x = y; lock(&m);", []string{"copy "}},
	} {
		a, b := parse(t, "{"+c.from+"}"), parse(t, "{"+c.to+"}")
		var got []string
		for _, op := range Diff(a, b) {
			got = append(got, fmt.Sprint(op.Action, " ", a.Text(op.At)))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s to %s: got %q, want %q", c.from, c.to, got, c.want)
		}
	}
}

func TestPatternIgnoresNames(t *testing.T) {
	pattern := func(from, to string) uint64 { return Diff(parse(t, from), parse(t, to)).Pattern() }
	guard := pattern("{ if (!p) return; f(p); }", "{ f(p); }")
	if guard != pattern("{ g(); if (n > 3) return; }", "{ g(); }") || guard == pattern("{ g(); f(p); }", "{ f(p); }") {
		t.Error("removing any guard should be one pattern, and removing a call another")
	}
}

func drawExpression(t *rapid.T, depth int) string {
	forms := []string{
		"a", "n", "0", `"s"`, "p->len", "f(%s)", "(%s)", "-%s", "%s + %s", "%s<%s", "%s &&\n\t\t%s", "t[%s]",
		"g(%s, %s)", "(%s ? %s : 1)",
	}
	if depth == 0 {
		forms = forms[:5]
	}
	return fill(rapid.SampledFrom(forms).Draw(t, "expression"), "%s", func() string {
		return drawExpression(t, depth-1)
	})
}

func drawStatements(t *rapid.T, depth int) string {
	forms := []string{
		"x = %s;", "f(%s); // note", "return %s;", "/* why */ n++;", "int v = %s, *w;", "out:\n;",
		"if (%s) {\n%b}", "if (%s)\n\tn--;\nelse {%b}", "while (%s) {\n\n%b}", "#ifdef A\n%b#else\n%b#endif",
		"each(p, %s) {%b}",
	}
	if depth == 0 {
		forms = forms[:6]
	}
	var text strings.Builder
	for _, form := range rapid.SliceOfN(rapid.SampledFrom(forms), 0, 4).Draw(t, "statements") {
		form = fill(form, "%s", func() string { return drawExpression(t, 2) })
		text.WriteString(fill(form, "%b", func() string { return "\n" + drawStatements(t, depth-1) }) + "\n")
	}
	return text.String()
}

func fill(form, hole string, draw func() string) string {
	parts := strings.Split(form, hole)
	for i := range parts[:len(parts)-1] {
		parts[i] += draw()
	}
	return strings.Join(parts, "")
}

func TestApplyingADiffGivesTheTarget(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
	}
	rapid.Check(t, func(t *rapid.T) {
		shared := drawStatements(t, 1)
		a := parse(t, "int f(int a)\n{\n"+drawStatements(t, 2)+shared+"}\n")
		b := parse(t, "static int f(int a)\n{\n"+shared+drawStatements(t, 2)+"}\n")
		script := Diff(a, b)
		got := Apply(a, script).Text
		if !syntax.SameTokens(syntax.Tokenize(got), b.Tokens) {
			t.Fatalf("got\n%s\nwant\n%s", got, b.Source)
		}
		for i, token := range a.Tokens {
			untouched := !slices.ContainsFunc(script, func(op Op) bool { return op.At.First <= i && i < op.At.End })
			if untouched && b.Tokens[script.Locate(i)].Text != token.Text {
				t.Fatalf("token %d, %s, is not where Locate says", i, token.Text)
			}
		}
	})
}
