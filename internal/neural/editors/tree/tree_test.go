package tree

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func treeOf(t interface{ Fatal(...any) }, body string) *Node {
	f, err := syntax.Parse("void f(void) { " + body + " }")
	if err != nil {
		t.Fatal(err)
	}
	return Of(f)
}

var (
	copying   = Differ{Copies: true}
	replacing = Differ{Replaces: true}
	naive     = Differ{Replaces: true, Naive: true}
)

func TestTreesGiveBackTheirTokens(t *testing.T) {
	paths, _ := filepath.Glob("../../../analysis/check/*/testdata/*.txtar")
	paths = append(paths, "../../../c/syntax/testdata/reading.txtar", "../../../mutate/edit/testdata/tidy.txtar")
	checked := 0
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			for _, d := range syntax.Split(string(file.Data)).Functions {
				f, err := syntax.Parse(d.Text)
				if err != nil {
					continue
				}
				checked++
				if !syntax.SameTokens(syntax.Tokenize(Layout(Of(f).Words(), "\t")), f.Tokens) {
					t.Errorf("%s became\n%s", d.Text, Layout(Of(f).Words(), "\t"))
				}
			}
		}
	}
	if checked < 100 {
		t.Errorf("only %d functions were checked", checked)
	}
}

func TestLayout(t *testing.T) {
	const want = "int f(char *p) {\n  if (!p[0] && - -n > a * b) {\n    g(&x, p->n++, sizeof(x));\n  }\n# ifdef X\n " +
		" return -1;\n# endif\n}"
	f, err := syntax.Parse(want)
	if err != nil {
		t.Fatal(err)
	}
	if got := Layout(Of(f).Words(), "  "); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestScriptLengths(t *testing.T) {
	for _, c := range []struct {
		before, after             string
		copying, replacing, naive int
	}{
		{"if (p) return; a(); b();", "a(); b();", 1, 1, 7},
		{"x = a < b;", "x = a <= b;", 2, 1, 1},
		{"x = n;", "x = 0;", 2, 2, 2},
		{"if (p) use(p, n + 1);", "use(p, n + 1);", 2, 9, 10},
	} {
		a, b := treeOf(t, c.before), treeOf(t, c.after)
		if got := [...]int{
			len(copying.Script(a, b)) - 1, len(replacing.Script(a, b)) - 1, len(naive.Script(a, b)) - 1,
		}; got != [...]int{c.copying, c.replacing, c.naive} {
			t.Errorf("%s to %s takes %v actions", c.before, c.after, got)
		}
	}
}

func TestScriptsGiveTheirTargets(t *testing.T) {
	statement := rapid.SampledFrom([]string{
		"a(x);", "a(y, x);", "x = y + 1;", "x = 'c';", "if (x) return;", "if (x < 2) { a(x); } else y++;",
		"while (y) a(x);",
		"for (;;) { }", "int x = 0, *y;", "\n#ifdef X\nb();\n#endif\n", "out: ;", "return x ? y : p->q[1];",
	})
	function := rapid.Custom(func(t *rapid.T) *Node {
		return treeOf(t, strings.Join(rapid.SliceOfN(statement, 0, 5).Draw(t, "body"), " "))
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b := function.Draw(t, "a"), function.Draw(t, "b")
		for _, d := range []Differ{copying, replacing, naive} {
			edited := a
			for _, action := range d.Script(a, b) {
				edited = edited.Apply(action)
			}
			if got, want := strings.Join(edited.Words(), " "), strings.Join(b.Words(), " "); got != want ||
				edited.Hash() != b.Hash() {
				t.Fatalf("%+v gave %s, not %s", d, got, want)
			}
		}
		if len(replacing.Script(a, b)) > len(naive.Script(a, b)) {
			t.Fatal("the naive script is the shorter")
		}
	})
}
