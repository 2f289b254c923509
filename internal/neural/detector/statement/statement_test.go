package statement

import (
	"flag"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func TestRelations(t *testing.T) {
	g := Read(Tokenize(`int f(int n) {
		int r = 0;
		while (n > 0 && r < 9) {
			if (g(n)) break;
			r += n;
		}
		return r;
	}`))
	var kinds []string
	for _, n := range g.Nodes {
		kinds = append(kinds, fmt.Sprint(n.Kind, ":", n.Words))
	}
	if got, want := strings.Join(kinds, " "),
		"root:0 param:2 declaration:4 while:7 if:4 break:2 assign:3 return:3 block:0"; got != want {
		t.Errorf("nodes %s, want %s", got, want)
	}
	var got [Relations]string
	for _, e := range g.Edges {
		got[e.Relation] += fmt.Sprintf("%d%d ", e.From, e.To)
	}
	if want := [...]string{
		FlowsTo:       "01 12 23 34 37 45 46 57 63 78 ",
		Reaches:       "13 14 16 23 26 27 63 67 ",
		Controls:      "34 43 45 46 ",
		Dominates:     "01 12 23 34 37 45 46 78 ",
		PostDominates: "10 21 32 36 73 74 75 87 ",
	}; got != want {
		t.Errorf("edges %q, want %q", got, want)
	}
}

func TestLayoutAndCommentsAreNotSeen(t *testing.T) {
	plain := Read(Tokenize("int f(int n) { EACH(n) g(n); return n; }"))
	if other := Read(Tokenize("}\r\n/* CVE-1 */\r\nint f ( int n )\r\n{\r\n\r\n EACH(n)\r\n\tg(n); // here\r\n " +
		"return n; }\r\n")); !reflect.DeepEqual(plain, other) {
		t.Errorf("%+v\n%+v", plain, other)
	}
}

func TestDamagedFunctionsAreRead(t *testing.T) {
	for _, c := range []struct {
		text    string
		reading Reading
		nodes   int
	}{
		{"void f(int n) { if (n) { g(n); }", Repaired, 5},
		{"void f(int n) { if (n) { g(n, h(", Repaired, 5},
		{"void A : : f ( ) { ui : : Event e ; g ( ui : : UP ) ; }", Repaired, 4},
		{"void f(int n) { g(n, n, n); h(n, n, n); n = = 1; }", InPart, 6},
		{"extern int a(int); extern int b(int);", Flat, 4},
		{" /* nothing */ ", Unread, 0},
		{"void f(void) {" + strings.Repeat("g();", 900) + "}", Whole, MaxNodes},
		{strings.Repeat("g();", 900), Flat, MaxNodes},
	} {
		if g := Read(Tokenize(c.text)); g.Reading != c.reading || len(g.Nodes) != c.nodes ||
			g.Cut != (c.nodes == MaxNodes) {
			t.Errorf("%.60s: %s, with %d nodes", c.text, g.Reading, len(g.Nodes))
		}
	}
}

func TestAnyTokensGiveASoundGraph(t *testing.T) {
	pieces := strings.Split("{|}|(|)|;|if (n)|else|while (n)|do|for (;;)|switch (n)|case 1:|goto "+
		"out;|out:|break;|return|n|p->q = n;|int m = n;|"+
		"\n#if A\n|\n#else\n|\n#endif\n|::|?|:|({|})|exit(1);|EACH(n)|&&|goto *p;|[|,", "|")
	rapid.Check(t, func(t *rapid.T) {
		g := Read(Tokenize("int f(int n, char *p) {" +
			strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 25).Draw(t, "body"), " ")))
		words := 0
		for _, n := range g.Nodes {
			words += int(n.Words)
		}
		for _, e := range g.Edges {
			if int(max(e.From, e.To)) >= len(g.Nodes) || e.From == e.To {
				t.Fatalf("edge %v among %d nodes", e, len(g.Nodes))
			}
		}
		if words != len(g.Words) || len(g.Edges) == 0 {
			t.Fatalf("%+v", g)
		}
	})
}
