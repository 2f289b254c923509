package flow

import (
	"fmt"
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

func TestHolding(t *testing.T) {
	operators := map[Order]string{
		Less: "<", Less | Equal: "<=", Equal: "==", Less | Greater: "!=", Equal | Greater: ">=", Greater: ">",
	}
	for body, want := range map[string]string{
		"if (!p || p->len < 4) return 0; here();":                "p != 0, p->len >= 4",
		"return n > 0 && 8 > m ? here() : 0;":                    "m < 8, n > 0",
		"if (n >= m) goto out; here(); out: return 0;":           "n < m",
		"if (n >= m) goto out; go(); out: here();":               "",
		"if (p->len > 3) { p = next(); here(); }":                "",
		"if (p->len > 3) { p->other = 1; here(); }":              "p->len > 3, p->other == 1",
		"if (n > 3) { fill(&n); here(); }":                       "",
		"if (n > 3) while (m) { here(); n--; }":                  "m != 0",
		"if (next() > 3) here();":                                "",
		"if (unlikely(!n)) abort(); here();":                     "n != 0",
		"int small = n < 4; if (small) here();":                  "n < 4",
		"int small = n < 4; n++; if (small) here();":             "small != 0",
		"switch (m) { case 1: if (!n) break; here(); }":          "n != 0",
		"switch (m) { case 1: if (!n) break; default: here(); }": "",
	} {
		g, here := graphOf(t, body)
		var got []string
		for r := range g.Holding(here).All() {
			left, right := r.Left, "0"
			if left.Kind == syntax.Assign {
				left = left.Children[0]
			}
			if r.Right != nil {
				right = g.Text(r.Right.Span)
			}
			got = append(got, fmt.Sprint(g.Text(left.Span), " ", operators[r.Order], " ", right))
		}
		if slices.Sort(got); strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", body, got, want)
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
		if got := g.Dominates(stepOfCall(g, "first"), here); got != want {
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

func TestWalkKeepsConditionsConsistent(t *testing.T) {
	for body, want := range map[string]bool{
		"if (n) return 0; if (n) here();":                      false,
		"if (n) return 0; n = next(); if (n) here();":          true,
		"if (n > 3) return 0; if (n == 7) here();":             false,
		"if (n >= m) return 0; if (m < n) here();":             false,
		"int e = -EIO; m = e; if (m >= 0) here();":             false,
		"m = A; switch (m) { case A: break; case B: here(); }": false,
		"m = B; switch (m) { case A: break; case B: here(); }": true,
		"if (next()) return 0; if (next()) here();":            true,
		"for (m = 0; m < 2; m++) if (m == 1) here();":          true,
	} {
		g, here := graphOf(t, body)
		reached := false
		Walker[bool]{
			Visit: func(s *Step, _ bool) (bool, bool) {
				reached = s == here
				return false, true
			},
			Done: func() bool { return reached },
		}.Walk(g, g.Entry, nil, false)
		if reached != want {
			t.Errorf("%s: reached is %v", body, reached)
		}
	}
}
