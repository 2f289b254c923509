package perturb

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// cases reads files that each hold functions divided by a line of "==".
func cases(t *testing.T, name string) map[string][]string {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", name))
	if err != nil || len(archive.Files) == 0 {
		t.Fatal("no cases:", err)
	}
	all := map[string][]string{}
	for _, file := range archive.Files {
		all[file.Name] = strings.Split(string(file.Data), "==\n")
	}
	return all
}

var freshName = regexp.MustCompile(`\b[a-z]\d[a-z]\d[a-z]\b`)

func TestTreatments(t *testing.T) {
	for name, texts := range cases(t, "treatments.txtar") {
		s, err := parse([2]string{texts[0], texts[1]})
		if err != nil {
			t.Fatal(name, err)
		}
		// Restructuring is tested without the code that it adds by chance.
		got := reshape(s)
		if treatment, _, _ := strings.Cut(name, " "); treatment != "reshape" {
			pair, err := Treatment(treatment).Pair(schema.Pair{Fixed: texts[0], Vulnerable: texts[1]}, 1)
			if err != nil {
				t.Fatal(name, err)
			}
			got = [2]string{pair.Fixed, pair.Vulnerable}
		}
		numbers := map[string]string{}
		for side, text := range got {
			text = freshName.ReplaceAllStringFunc(text, func(name string) string {
				if numbers[name] == "" {
					numbers[name] = fmt.Sprint("N", len(numbers))
				}
				return numbers[name]
			})
			if !syntax.SameTokens(syntax.Tokenize(text), syntax.Tokenize(texts[2+side])) {
				t.Errorf("%s: got\n%swant\n%s", name, text, texts[2+side])
			}
		}
	}
}

func TestUnrelatedCodeLeavesTheEditAlone(t *testing.T) {
	const guard = "if (!p) return; "
	pair := schema.Pair{
		Fixed: "void f(int *p) { a(); " + guard + "*p = 1; b(); }", Vulnerable: "void f(int *p) { a(); *p = 1; b(); }",
	}
	treated, err := Restructure.Pair(pair, 1)
	if err != nil || strings.Replace(treated.Fixed, "if (!(!p)) { } else { return; } ", "", 1) != treated.Vulnerable ||
		strings.Count(treated.Fixed, "int ") != 4 {
		t.Errorf("%v\n%s\n%s", err, treated.Fixed, treated.Vulnerable)
	}
	if other, _ := Restructure.Pair(pair, 2); other.Fixed == treated.Fixed {
		t.Error("the seed changes nothing")
	}
	if _, err := Rename.Pair(schema.Pair{Fixed: "void f() { a(; }", Vulnerable: pair.Vulnerable}, 1); !errors.Is(err,
		ErrUnparsed) {
		t.Errorf("a broken function gave %v", err)
	}
}

func TestMeaningIsKept(t *testing.T) {
	compiler, err := exec.LookPath("cc")
	if err != nil {
		t.Skip("no C compiler")
	}
	var functions, checks strings.Builder
	for name, texts := range cases(t, "meaning.txtar") {
		functions.WriteString(texts[0])
		for seed := range uint64(10) {
			pair := schema.Pair{
				Fixed: texts[0], Vulnerable: strings.Replace(texts[0], "return sum", "return -sum", 1), Function: name,
			}
			for _, treatment := range []Treatment{Restructure, Rename} {
				if pair, err = treatment.Pair(pair, seed); err != nil {
					t.Fatal(name, err)
				}
			}
			functions.WriteString(pair.Fixed)
			fmt.Fprintf(&checks, "if (%s(n) != %s(n)) { puts(\"%[1]s differs as %[2]s\"); return 1; }\n", name,
				pair.Function)
		}
	}
	source, program := filepath.Join(t.TempDir(), "all.c"), filepath.Join(t.TempDir(), "all")
	text := "#include <stddef.h>\n#include <stdio.h>\nint shared = 3; struct box { int n, sum; };\n" +
		functions.String() +
		"int main(void) { for (int n = -2; n < 12; n++) {\n" + checks.String() + "} return 0; }\n"
	if err := os.WriteFile(source, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, cmd := range []*exec.Cmd{
		exec.Command(compiler, "-std=c99", "-pedantic-errors", source, "-o", program), exec.Command(program),
	} {
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
}
