package graft

import (
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

const parser = `int parse(struct conn *c, char *to, size_t size, size_t len)
{
	size_t n = min(len, size - 1);

	if (len <= 0 || c->at > c->end - len)
		return -1;
	if (fetch(c, to, (uint64_t)n * 2) < 0) {
		free(c->buffer);
		c->buffer = NULL;
		return -1;
	}
	to[n] = 0;
	return 0;
}`

// filtered returns the text of every variant that a filter which accepts all is given.
func filtered(t *testing.T, source string) (variants []string) {
	f := parsed(t, source)
	for _, p := range embedded(t).Propose(f, editor.Request{Filter: func(*edit.Edit) bool { return true }}) {
		variants = append(variants, edit.Apply(f, p.Script).Text)
	}
	return variants
}

func TestFilterIsOfferedTheCommonFlaws(t *testing.T) {
	variants := filtered(t, parser)
	for _, c := range []struct{ name, old, new string }{
		{"incomplete check", "len <= 0 || ", ""},
		{"weaker bound", "len <= 0", "len < 0"},
		{"sum that wraps", "c->at > c->end - len", "c->at + len > c->end"},
		{"dropped term", "size - 1", "size"},
		{"dropped cast", "(uint64_t)n", "n"},
		{"signed type", "size_t n", "int n"},
		{"lost clamp", "min(len, size - 1)", "len"},
		{"lost nulling", "\t\tc->buffer = NULL;\n", ""},
	} {
		if !slices.Contains(variants, strings.Replace(parser, c.old, c.new, 1)) {
			t.Errorf("no variant has the %s", c.name)
		}
	}
}

func TestFilterDecidesWhatIsProposed(t *testing.T) {
	m, f := embedded(t), parsed(t, parser)
	if got := m.Propose(f, editor.Request{Filter: func(*edit.Edit) bool { return false }}); len(got) > 0 {
		t.Errorf("%d edits passed a filter that accepts none", len(got))
	}
	all := m.Propose(f, editor.Request{})
	some := m.Propose(f, editor.Request{Filter: func(e *edit.Edit) bool { return e.Kind == edit.KeepOperand }})
	if len(some) == 0 {
		t.Fatal("nothing was proposed")
	}
	for _, p := range some {
		if p.Edit.Kind != edit.KeepOperand {
			t.Errorf("the filter refused %s", p.Kind)
		}
	}
	best := edit.Apply(f, some[0].Script).Text
	if !slices.ContainsFunc(all, func(p editor.Proposal) bool {
		return p.Score == some[0].Score && edit.Apply(f, p.Script).Text == best
	}) {
		t.Error("the filter changed the score of an edit")
	}
}

func TestVariantsKeepWhatTheCompilerNeeds(t *testing.T) {
	for _, c := range []struct{ body, user, needed string }{
		{"__auto_type sum = 0; sum += t[0]; return sum;", "sum", "__auto_type sum = 0;"},
		{`char s[] = "ab"; put(s); return s[k];`, "s[", `char s[] = "ab";`},
		{"static char b[4]; static char *at = b; put(at); return b;", "at = b", "static char b[4];"},
		{`char b[8]; _Static_assert(sizeof(b) > 7 && N, ""); return put(b);`, "_Static_assert", "char b[8];"},
		{"BUILD_BUG_ON(N > 7 && M); return put(t);", "BUILD_BUG_ON", "(N > 7 && M)"},
		{"size_t n = k; switch (k) { case 4: case sizeof(n): put(n); } return 0;", "sizeof(n)", "size_t n = k;"},
		{"char *p = take(); free(p); return k;", "free(p)", "{ char *p"},
	} {
		for _, variant := range filtered(t, "long f(int *t, int k) { "+c.body+" }") {
			if strings.Contains(variant, c.user) && !strings.Contains(variant, c.needed) {
				t.Errorf("%q is lost in\n%s", c.needed, variant)
			}
		}
	}
}

func sameProposals(f *syntax.Function, a, b []editor.Proposal) bool {
	return slices.EqualFunc(a, b, func(a, b editor.Proposal) bool {
		return a.Score == b.Score && edit.Apply(f, a.Script).Text == edit.Apply(f, b.Script).Text
	})
}

func TestAFocusedEditorAnswersAsAFreshOneDoes(t *testing.T) {
	m, first, second := embedded(t), parsed(t, parser), parsed(t, strings.ReplaceAll(parser, "len", "count"))
	focused := editor.Focus(m)
	defer focused.Release()
	for _, f := range []*syntax.Function{first, second, first} {
		for i, filter := range []func(*edit.Edit) bool{
			func(e *edit.Edit) bool { return e.Kind == edit.KeepOperand },
			func(*edit.Edit) bool { return true },
			nil,
			func(e *edit.Edit) bool { return e.Kind != edit.KeepOperand },
		} {
			request := editor.Request{Filter: filter}
			if want := m.Propose(f, request); len(want) == 0 || !sameProposals(f, focused.Propose(f, request), want) {
				t.Errorf("request %d got no proposals, or others", i)
			}
		}
	}
}

func TestCodeThatDoesNotMatterIsPassedOver(t *testing.T) {
	m, f := embedded(t), parsed(t, parser)
	bound := syntax.Occurrences(f.Tokens, syntax.Tokenize("len <= 0"))[0]
	matters := func(s syntax.Span) bool { return s.First < bound.End && bound.First < s.End }
	asked := 0
	request := editor.Request{Filter: func(e *edit.Edit) bool { asked++; return matters(e.Lost()) }}
	want, all := m.Propose(f, request), asked
	request.Matters, asked = matters, 0
	if got := m.Propose(f, request); len(want) == 0 || !sameProposals(f, got, want) || asked >= all {
		t.Errorf("got %d proposals of %d edits, want %d of fewer than %d", len(got), asked, len(want), all)
	}
}
