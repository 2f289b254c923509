package flow

import (
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// graphOf builds the flow of a body, and finds the step of the call here().
func graphOf(t *testing.T, body string) (*Graph, *Step) {
	f, err := syntax.Parse("int f(struct s *p, int n, int m) {" + body + "}")
	if err != nil || f.Damaged {
		t.Fatalf("%s does not parse: %v", body, err)
	}
	g := Build(f)
	return g, stepOfCall(g, "here")
}

func stepOfCall(g *Graph, name string) *Step {
	return g.StepOf(g.Nodes[slices.IndexFunc(g.Nodes, func(n *syntax.Node) bool { return n.Is(syntax.Call, name) })])
}

func TestRelationOf(t *testing.T) {
	for condition, want := range map[string][2]bool{
		"p": {false, true}, "!p": {true, false}, "NULL == p": {true, false}, "!(n != 0)": {true, false},
		"n == 1": {}, "n == m": {}, "n <= 0": {},
	} {
		g, here := graphOf(t, "here("+condition+");")
		if r := g.RelationOf(here.Node.Children[1]); [2]bool{r.IsZero(), r.Negated().IsZero()} != want {
			t.Errorf("%s: got %+v", condition, r)
		}
	}
}

func TestDominates(t *testing.T) {
	for body, want := range map[string]bool{
		"first(); if (n) go(); here();":                          true,
		"if (n) first(); here();":                                false,
		"do first(); while (n); here();":                         true,
		"while (n) first(); here();":                             false,
		"for (;;) { first(); if (n) break; } here();":            true,
		"if (n) goto in; first(); in: here();":                   false,
		"n && first(); here();":                                  false,
		"switch (n) { case 1: go(); default: first(); } here();": true,
		"switch (n) { case 1: first(); } here();":                false,
		"for_each(p, n) first(); here();":                        false,
		"\n#ifdef A\nfirst();\n#endif\nhere();":                  false,
		"for (; n; here()) { if (m) continue; first(); }":        false,
		"void *to = &&in; if (n) goto *to; first(); in: here();": false,
	} {
		g, here := graphOf(t, body)
		first := stepOfCall(g, "first")
		for here != nil && here != first {
			here = g.Dominator(here)
		}
		if got := here == first; got != want {
			t.Errorf("%s: got %v", body, got)
		}
	}
}

func TestReaching(t *testing.T) {
	for body, want := range map[string]string{
		"here(p->len);":                                     "entry",
		"p->len = 1; p->cap = 2; here(p->len);":             "p->len = 1",
		"if (n) p->len = 1; here(p->len);":                  "entry, p->len = 1",
		"p->len = 1; p = next(); here(p->len);":             "p = next()",
		"p->len = 1; while (n) { here(p->len); p->len++; }": "p->len = 1, p->len++",
		"int k; if (n) scan(&k); here(k);":                  "&k, k",
	} {
		g, here := graphOf(t, body)
		defs, fromEntry := g.Reaching(here, g.PathOf(here.Node.Children[1]))
		var got []string
		for _, def := range defs {
			got = append(got, g.Text(def.Node.Span))
		}
		if fromEntry {
			got = append(got, "entry")
		}
		if slices.Sort(got); strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}
