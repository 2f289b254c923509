package decoy

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

func factsOf(t *testing.T, f *syntax.Function) Facts {
	t.Helper()
	host, err := analysis.Analyse(f.Tokens, analysis.Place{})
	if err != nil {
		return Facts{}
	}
	defer host.Close()
	redundant, _ := host.RedundantGuards()
	return Facts{Redundant: redundant}
}

// all returns the text of every decoy of a function, by rule.
func all(t *testing.T, text string) map[string][]string {
	t.Helper()
	f, err := syntax.Parse(text)
	if err != nil || f.Damaged {
		t.Fatalf("%s does not parse: %v", text, err)
	}
	variants := map[string][]string{}
	for finder := NewFinder(f, factsOf(t, f)); ; {
		d, found := finder.Like("", nil)
		if !found {
			return variants
		}
		variants[d.Rule] = append(variants[d.Rule], edit.Apply(f, d.Script).Text)
	}
}

// Each file is named for a rule. A function that "=>" follows must give the next as a decoy, and any other must give
// none by that rule.
func TestRules(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/rules.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		for line := range strings.Lines(string(file.Data)) {
			before, after, wanted := strings.Cut(line, "=>")
			got := all(t, before)[file.Name]
			matches := slices.ContainsFunc(got, func(text string) bool {
				return syntax.SameTokens(syntax.Tokenize(text), syntax.Tokenize(after))
			})
			if wanted && !matches || !wanted && len(got) > 0 {
				t.Errorf("%s: %s gave %q", file.Name, line, got)
			}
		}
	}
}

func TestNearestInKindAndSize(t *testing.T) {
	f, _ := syntax.Parse(`int f(int *p, int n) { int r = 0; pr_debug("a"); if (n > 9) pr_debug("n is %d", n);` +
		` if (!p) return -1; r = *p; return r + 1; }`)
	guard := f.Body.Children[3]
	sample := (&edit.Edit{Kind: edit.DeleteStatements, Removed: []*syntax.Node{guard, f.Body.Children[1]}}).Script()
	finder := NewFinder(f, Facts{})
	for _, want := range [][2]string{{"delete-statements", "n > 9"}, {"drop-initialiser", "r = 0"}} {
		d, _ := finder.Like(want[0], sample)
		if text := edit.Apply(f, d.Script).Text; d.Kind != want[0] || strings.Contains(text, want[1]) {
			t.Errorf("like %s: got %s: %s", want[0], d.Kind, text)
		}
	}
}

func TestARedundantGuardComesFirstForAnEditThatRemoves(t *testing.T) {
	f, _ := syntax.Parse(`int f(int *p, int n) { pr_debug("a"); if (n < 0) return -1;` +
		` if (n < -5) { report(n, n, n); return -2; } return p[n]; }`)
	removal := (&edit.Edit{Kind: edit.DeleteStatements, Removed: f.Body.Children[1:2]}).Script()
	if d, _ := NewFinder(f, factsOf(t, f)).Like("delete-statements", removal); d.Rule != redundant.rule {
		t.Errorf("for a removal: %s", d.Rule)
	}
	if d, _ := NewFinder(f, factsOf(t, f)).Like("swap-statements", nil); d.Rule == redundant.rule {
		t.Errorf("for an edit that removes nothing: %s", d.Rule)
	}
}

// Every decoy of each function must compute what the function does, for all small arguments.
func TestDecoysComputeTheSame(t *testing.T) {
	source, err := os.ReadFile("testdata/run.c")
	if err != nil {
		t.Fatal(err)
	}
	program, checks, rules := string(source), "", map[string]bool{}
	for _, f := range syntax.Split(program).Functions {
		for rule, variants := range all(t, f.Text) {
			for i := 0; i < len(variants) && strings.HasPrefix(f.Name, "case_"); i++ {
				name := f.Name + "_" + strconv.Itoa(len(checks))
				program, rules[rule] = program+strings.Replace(variants[i], f.Name, name, 1)+"\n", true
				checks += "SAME(" + f.Name + ", " + name + ");\n"
			}
		}
	}
	path := filepath.Join(t.TempDir(), "run")
	if err := os.WriteFile(path+".c", []byte(program+"int main(void) {\n"+checks+"}\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, command := range [][]string{{"cc", "-Werror=return-type", "-o", path, path + ".c"}, {path}} {
		if out, err := exec.CommandContext(t.Context(), command[0], command[1:]...).Output(); err != nil {
			t.Fatalf("%s: %v\n%s\n%s", command[0], err, out, program)
		}
	}
	if len(rules) != 11 {
		t.Errorf("only these rules were tried: %v", rules)
	}
}
