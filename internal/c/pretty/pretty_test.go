package pretty

import (
	"slices"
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
		tokens := syntax.Tokenize(code)
		got := Tokens(tokens)
		if !slices.EqualFunc(syntax.Tokenize(got), tokens, func(a, b syntax.Token) bool {
			return a.Text == b.Text && a.Start == b.Start && a.StartsLine == b.StartsLine
		}) {
			t.Fatalf("%q became %q, with the tokens %v", code, got, tokens)
		}
	})
}

func TestUniformKeepsTheKindOfAMacro(t *testing.T) {
	if got := Uniform("#define F(x) x\n#define G (x)\n"); got != "#define F(x) x\n#define G (x)" {
		t.Errorf("%q", got)
	}
}
