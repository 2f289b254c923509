package statement

import (
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

const located = `int copy(char *to,
         int n)
{
	int i, last = 0; /* 4 */
	if (n > 0)
		start(to);
	for (i = 0; i < n; i++) {
		put(to,
		    i);
	}
	return last;
}`

func TestFirstTouched(t *testing.T) {
	for name, c := range map[string]struct {
		old, new string
		line     int
	}{
		"a guard is added":                {"	for (", "	if (!to) return 0;\n	for (", 7},
		"a guard starts as the next does": {"	if (n > 0)", "	if (n > 9) return 0;\n	if (n > 0)", 5},
		"a condition grows":               {"n > 0", "n > 0 && to", 5},
		"a later line of a statement":     {"    i)", "    i + 1)", 8},
		"braces come with a statement":    {"start(to);", "{ start(to); log(); }", 7},
		"the end of a block":              {"    i);", "    i); last = i;", 11},
		"the end of the function":         {"return last;", "return last; out: return 0;", 12},
		"a parameter's type":              {"int n)", "size_t n)", 2},
		"the return type":                 {"int copy", "static int copy", 1},
		"an initialiser is added":         {"int i,", "int i = 0,", 4},
		"two statements go":               {"if (n > 0)\n		start(to);", "", 5},
		"only layout and comments":        {"/* 4 */", "\n\n", 0},
	} {
		tokens := syntax.Tokenize(located)
		o := ReadOutline(tokens)
		node, changed := o.FirstTouched(tokens, syntax.Tokenize(strings.Replace(located, c.old, c.new, 1)))
		line := o.Lines(located)[node].First
		if changed != (c.line > 0) || changed && line != c.line {
			t.Errorf("%s: touches the line %d (%v), not %d", name, line, changed, c.line)
		}
	}
}

func TestLinesAreThoseOfTheTextHoweverItIsRead(t *testing.T) {
	for reading, text := range map[Reading]string{
		Whole:    "}\r\n\r\nvoid f(void) {\r\n/* a\r\nb */ here();\r\n}",
		Repaired: "void A::f(void) {\n#if X\nB::g();\n#endif\nhere();",
		Flat:     "a b c;\n\n? ? ?;\n\nhere ? ?;",
	} {
		o := ReadOutline(syntax.Tokenize(text))
		on := NodesOn(o.Lines(text), 5)
		if o.Reading != reading || len(on) == 0 || o.Tokens[o.Statements[on[0]].Code.First].Text != "here" {
			t.Errorf("%q is %s, with the nodes %v on line 5", text, o.Reading, on)
		}
	}
}
