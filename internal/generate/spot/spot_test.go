package spot

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

const fixed = `int take(struct reader *r, char *to, size_t len)
{
	int sizes[] = {1, 2}, err = -1;
	char *copy;
	if (len > r->left)
		return -1;
	memcpy(to, r->at, len);
#ifdef COUNTED
	list_for_each(copy, r->all) {
		r->count++;
	}
#endif
	switch (len) {
	case 1: break;
	}
	if (fill(copy) < 0) {
		goto out;
	}
	r->left -= len;
out:
	return err;
}`

func edited(old, with string) Function {
	return Of(syntax.Tokenize(strings.Replace(fixed, old, with, 1)), syntax.Tokenize(fixed))
}

func TestABodyIsSplitIntoStatements(t *testing.T) {
	var got []string
	for _, s := range edited("", "").statements {
		got = append(got, s.shape)
	}
	want := []string{
		declaration, declaration, "if", "return", call, call, other, "switch", label, "break", "if", "goto", assignment,
		label, "return",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTheTouchedStatementIsTheFirstThatDiffers(t *testing.T) {
	for _, c := range []struct{ name, old, with, want string }{
		{"a lost guard", "if (len > r->left)\n\t\treturn -1;", "", "memcpy"},
		{"a weaker test", "len > r->left", "len > r->size", "if"},
		{"an added statement", "goto out;", "free(copy); goto out;", "free"},
		{"braces before it", "return -1;\n\tmemcpy(to", "{ return -1; }\n\tmemmove(to", "memmove"},
		{"the heading", "size_t len", "int len", ""},
		{"nothing", "", "", ""},
	} {
		f, got := edited(c.old, c.with), ""
		if f.Touched < f.Len() {
			got = f.tokens[f.statements[f.Touched].First].Text
		}
		if got != c.want {
			t.Errorf("%s: the statement starts with %q, not %q", c.name, got, c.want)
		}
	}
}

func TestACopyIsALikelierSpotThanACleanUp(t *testing.T) {
	guard := edited("if (len > r->left)\n\t\treturn -1;", "").Lift()
	if cleanUp := edited("goto out;", "free(copy); goto out;").Lift(); guard <= 1 || cleanUp >= 1 {
		t.Errorf("the lifts are %.2f and %.2f", guard, cleanUp)
	}
}

func TestAnyTokensHaveALift(t *testing.T) {
	tokens := rapid.SliceOfN(rapid.SampledFrom(syntax.Tokenize(fixed)), 0, 30)
	rapid.Check(t, func(t *rapid.T) {
		if lift := Of(tokens.Draw(t, "flawed"), tokens.Draw(t, "fixed")).Lift(); !(lift > 0) || math.IsInf(lift, 0) {
			t.Fatal(lift)
		}
	})
}
