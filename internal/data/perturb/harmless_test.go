package perturb

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/pretty"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func editable(code string) *Editable {
	e := &Editable{Tokens: syntax.Tokenize(code)}
	FindRewrites(Macros{}, e)
	return e
}

func TestRewritesAndTheirNearMisses(t *testing.T) {
	for _, c := range []struct {
		style Style
		// want is the body with the only rewrite of the style, or empty if there is none.
		body, want string
	}{
		{addBraces, "if (a) g(a);", "if (a) { g(a); }"},
		{addBraces, "if (a) TWO(a);", ""},
		{addBraces, "if (a) each(p) g(a);", ""},
		{addBraces, "if (a) again: g(a);", ""},
		{addBraces, "if (a)\n#if X\ng(a);\n#endif\nh();", ""},
		{dropBraces, "if (a) { goto out; }", "if (a) goto out;"},
		{dropBraces, "if (a) { asm goto (x); }", ""},
		{dropBraces, "if (a) { T x = 1; }", ""},
		{spellTests, "if (!p) ;", "if (p == NULL) ;"},
		{spellTests, "while (s->q) s->q[0]++;", "while (s->q != NULL) s->q[0]++;"},
		{spellTests, "if (!p + 1) ;", ""},
		{spellTests, "if (p ?: s) ;", ""},
		{shortenTests, "if (*p == 0) ;", "if (!*p) ;"},
		{shortenTests, "if (a & b == 0) ;", ""},
		{shortenTests, "if (LIMIT == 0) ;", ""},
		{groupComparisons, "if (a < b && p) ;", "if ((a < b) && p) ;"},
		{groupComparisons, "if (p == (void *)&&out) ;", ""},
		{ungroupReturns, "return (a);", "return a;"},
		{ungroupReturns, "return (int)(a);", ""},
		{prefixSteps, "s->n++;", "++s->n;"},
		{prefixSteps, "*p++;", ""},
		{spellAssignments, "a *= b + 1;", "a = a * (b + 1);"},
		{spellAssignments, "p[a++] += 1;", ""},
		{shortenAssignments, "a = a - b;", "a -= b;"},
		{shortenAssignments, "a = a - b - 1;", ""},
		{mirror, "if (a + 1 < b) ;", "if (b > a + 1) ;"},
		{mirror, "if (a < b == a) ;", ""},
		{mirror, "if (g(a) < g(b)) ;", ""},
		{swapBranches, "if (a < b) g(); else h();", "if (a >= b) { h(); } else { g(); }"},
		{swapBranches, "if (a < d) g(); else h();", ""},
		{splitDeclarations, "box *x, y[2];", "box *x; box y[2];"},
		{splitDeclarations, "PTR x, y;", ""},
		{splitDeclarations, "int x unused, y;", ""},
		{splitDeclarations, "aligned(8) int x, y;", ""},
		{splitDeclarations, "struct { int n; } x, y;", ""},
		{swapDeclarations, "int x = 1; int y = x;", ""},
		{splitConditions, "if (a && b) g();", "if (a) { if (b) g(); }"},
		{splitConditions, "if (a && b ? p : 0) g();", ""},
		{splitConditions, "each(p) if (a || b) return 1;", ""},
		{splitConditions, "if (p) again: if (a || b) return 1;", ""},
		{forToWhile, "for (a = 0; a < b; a++) g();", "a = 0; while (a < b) { g(); a++; }"},
		{forToWhile, "for (a = 0; a < b; a++) { NEXT; g(); }", ""},
		{forToWhile, "for (a = 0; a < b; a++) { if (({ continue; 1; })) g(); }", ""},
		{dropElse, "if (a) return 1; else { g(); }", "if (a) return 1; g();"},
		{dropElse, "if (a) return 1; else { T (*a)(void); }", ""},
	} {
		const heading = "int f(int a, int b, double d, int *p, struct s *s) { "
		e := editable(heading + c.body + "}")
		var got, want []string
		for _, r := range e.Rewrites {
			if r.Style == c.style {
				tokens, _ := e.Write([]Rewrite{r})
				got = append(got, pretty.Tokens(tokens))
			}
		}
		if c.want != "" {
			want = []string{pretty.Uniform(heading + c.want + "}")}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s gives %q", c.body, got)
		}
	}
}

func TestUnclearStructureGetsNoRewrites(t *testing.T) {
	for _, code := range []string{
		"", "int x;", "f() { if (a] g(); }", "f() {\n#if A\nif (a) {\n#else\nif (b) {\n#endif\nreturn 1; } }",
		"f() { " + strings.Repeat("if (a) g(); else ", 2*mostDepth) + "; }",
	} {
		if e := (&Editable{Tokens: syntax.Tokenize(code)}); FindRewrites(Macros{}, e) || len(e.Rewrites) > 0 {
			t.Errorf("%.40q has %d rewrites", code, len(e.Rewrites))
		}
	}
}

func TestAnyTwoRewritesKeepTheResult(t *testing.T) {
	e := editable(`int NAME(int a, int b, int c) {
		int i; int n = 0;
		if (a == 1 && b > 1) return 1;
		if (c > 2 || b < c) return 2;
		if (!b) return 2;
		if (a) { if (c) n += a - b; }
		n = twice(n);
		if (n == 0) return 3; else if (a < c) n++; else { n--; }
		for (i = 0; i < b; i++) { if (i == a) break; n = n + i; }
		return n;
	}`)
	var program, checks strings.Builder
	add := func(name string, chosen ...Rewrite) {
		tokens, _ := e.Write(chosen)
		program.WriteString(strings.Replace(pretty.Tokens(tokens), "NAME", name, 1))
		fmt.Fprintf(&checks, "if (%s(a, b, c) != f(a, b, c)) return puts(%[1]q), 1;\n", name)
	}
	program.WriteString("#include <stdio.h>\nint twice(int n) { return 2 * n; }\n")
	add("f")
	for i, outer := range e.Rewrites {
		for j, inner := range e.Rewrites {
			if i != j && outer.At.First <= inner.At.First && inner.At.First < outer.At.End {
				add(fmt.Sprintf("f%d_%d", i, j), outer, inner)
			}
		}
	}
	fmt.Fprintf(&program, "int main(void) { for (int k = 0; k < 64; k++) { int a = k %% 4, b = k / 4 %% 4, c = k / 16;"+
		"%s} }", &checks)
	run := exec.Command("sh", "-c", "cc a.c && ./a.out")
	run.Dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(run.Dir, "a.c"), []byte(program.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	if out, err := run.CombinedOutput(); err != nil || len(e.Rewrites) < 30 {
		t.Errorf("of %d rewrites: %v: %s", len(e.Rewrites), err, out)
	}
}
