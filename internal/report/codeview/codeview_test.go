package codeview

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

const uniform = `static int f(struct s *p, size_t *n, node_t *q)
{
    node_t *next = (node_t *) &p->items[*n];
    int a[2] = { 1, -2 };
    for (i = 0; i < *n; i++)
        if (a[i] * 2 > sizeof(int))
            return -1;
        else if (!q)
            goto out;
        else
            --i;
#ifdef X
    each(q, p)
        g(q ? 1 : 2);
#endif
    do {
        switch (*p->at++) {
        case 1:
        default:
            break;
        }
    } while (i);
    if (p) {
        i--;
    } else {
        i = ~i & 1;
    }
out:
    return 0;
}`

func TestUniformLeavesNoTraceOfLayout(t *testing.T) {
	spaced := "} /* the one before */\r\n" + strings.NewReplacer("\n#", "\r\n  # ", "X\n", "X\n", "endif\n", "endif\n",
		"\n", " /* c */ ", "(", " ( ", ";", "\t;\r\n\r\n").Replace(uniform)
	for _, code := range []string{uniform, spaced} {
		if got := Uniform(code); got != uniform {
			t.Errorf("got\n%s", got)
		}
	}
}

// A neural editor may write any tokens, and an exact match is judged on what is left of them.
func TestUniformKeepsAnyTokens(t *testing.T) {
	words := strings.Fields(`if else do while for case int x y_t 1 "s" ( ) [ ] { } ; : , = * & - -- + / . -> < ?`)
	rapid.Check(t, func(t *rapid.T) {
		code := "x " + strings.Join(rapid.SliceOfN(rapid.SampledFrom(append(words, "\n#if A\n", "'open\n")), 0,
			40).Draw(t, "words"), " ")
		if got := Uniform(code); !syntax.SameTokens(syntax.Tokenize(got), syntax.Tokenize(code)) {
			t.Fatalf("%q became %q", code, got)
		}
	})
}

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

func TestUniformKeepsTheKindOfAMacro(t *testing.T) {
	if got := Uniform("#define F(x) x\n#define G (x)\n"); got != "#define F( x ) x\n#define G ( x )" {
		t.Errorf("%q", got)
	}
}
