package analysis_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// subject is a function in its file.
type subject struct {
	text  string
	place analysis.Place
}

func subjectsIn(file string) (subjects []subject) {
	whole := analysis.SurveyFile("a.c", file)
	for _, d := range syntax.Split(file).Functions {
		place := analysis.Place{Project: whole, File: "a.c", Name: d.Name, Offset: d.Start + len(d.Text) - 1}
		subjects = append(subjects, subject{d.Text, place})
	}
	return subjects
}

// checkerFiles returns the files of the checkers' cases, without their edits.
func checkerFiles(t *testing.T) (files []string) {
	t.Helper()
	edit := regexp.MustCompile(`(?s)\[\[(.*?)\|=>\|.*?\]\]([^\]]|$)`)
	paths, _ := filepath.Glob("check/*/testdata/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			files = append(files, edit.ReplaceAllString(string(file.Data), "$1$2"))
		}
	}
	if len(files) == 0 {
		t.Fatal("found no cases")
	}
	return files
}

// damage deletes, swaps or repeats a few tokens.
func damage(random *rand.Rand, text string) string {
	var words []string
	end := 0
	for _, t := range syntax.Tokenize(text) {
		words, end = append(words, " "+text[end:t.End()]), t.End()
	}
	for range 1 + random.IntN(2) {
		at, other := random.IntN(len(words)), random.IntN(len(words))
		switch random.IntN(3) {
		case 0:
			words = slices.Delete(words, at, at+1)
		case 1:
			words[at], words[other] = words[other], words[at]
		default:
			words = slices.Insert(words, at, words[other])
		}
	}
	return strings.Join(words, "")
}

// exercise analyses a text, judges it against itself and then a variant, and reports whether it could be read.
func (s subject) exercise(t *testing.T, original, variant string) bool {
	t.Helper()
	defer func() {
		if fault := recover(); fault != nil {
			t.Logf("original:\n%s\nvariant:\n%s", original, variant)
			panic(fault)
		}
	}()
	host, err := analysis.Analyse(syntax.Tokenize(original), s.place)
	if err != nil {
		return false
	}
	defer host.Close()
	if finding, _ := host.Judge(syntax.Tokenize(original)); finding != nil {
		t.Fatalf("no edit, but %q in\n%s", finding.Why, original)
	}
	if finding, _ := host.Judge(syntax.Tokenize(variant)); finding != nil {
		finding.Label(original, variant)
	}
	host.RedundantGuards()
	return true
}

func TestDamagedFunctions(t *testing.T) {
	const rounds = 40
	random, read, tried := rand.New(rand.NewPCG(1, 2)), 0, 0
	for _, file := range checkerFiles(t) {
		for _, s := range subjectsIn(file) {
			for range rounds {
				damaged := damage(random, s.text)
				s.exercise(t, s.text, damaged)
				if tried++; s.exercise(t, damaged, s.text) {
					read++
				}
			}
			s.exercise(t, s.text[:random.IntN(len(s.text))], s.text)
			s.exercise(t, s.text, s.text[:random.IntN(len(s.text))])
		}
	}
	if read < tried/20 {
		t.Errorf("only %d of %d damaged functions reached the interpreter", read, tried)
	}
}

func TestDamagedFiles(t *testing.T) {
	const rounds = 20
	random := rand.New(rand.NewPCG(3, 4))
	for _, file := range checkerFiles(t) {
		for range rounds {
			for _, s := range subjectsIn(damage(random, damage(random, file))[:random.IntN(len(file))]) {
				s.exercise(t, s.text, damage(random, s.text))
			}
		}
	}
}

// chain writes a format for each number from 1 to n. In it, [1] is that number and [2] the one before.
func chain(n int, format string) string {
	var text strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&text, format+"\n", i, i-1)
	}
	return text.String()
}

// What explodes when it is followed to its end must not hide a plain flaw beside it.
func TestExplosiveCode(t *testing.T) {
	const guard = "if (n < 0 || n >= 8) return 0;"
	for name, c := range map[string]struct{ before, body string }{
		"macros":            {chain(60, "#define M%[1]d(x) M%[2]d(M%[2]d(x))"), "M60(0);"},
		"nested uses":       {"#define D(x) (x+x)\n", strings.Repeat("D(", 150) + "1" + strings.Repeat(")", 150) + ";"},
		"structures":        {chain(60, "struct s%[1]d { struct s%[2]d a, b; };"), "struct s60 v;"},
		"nameless members":  {chain(60, "struct s%[1]d { int x; struct s%[2]d; struct s%[2]d; };"), "struct s60 v;"},
		"enumerators":       {chain(5000, "enum { K_%d = K_%d + 1 };"), "use(K_5000);"},
		"variable lengths":  {"", "char v0[m];" + chain(60, "char v%[1]d[sizeof v%[2]d + sizeof v%[2]d];")},
		"recursion":         {"int g(int); int h(int x) { return g(x); } int g(int x) { return h(x); }\n", "g(m);"},
		"a chain of elses":  {"", chain(300, "if (m == %d) use(%d); else") + ";"},
		"a ladder of gotos": {"", chain(300, "if (m == %[1]d) goto l%[1]d;") + chain(300, "l%d: use(%d);")},
	} {
		function := "int f(int n, int m) { int a[8]; " + guard + " a[n] = 0; " + c.body + " return 1; }"
		subjects := subjectsIn(c.before + function)
		host, err := analysis.Analyse(syntax.Tokenize(function), subjects[len(subjects)-1].place)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if finding, err := host.Judge(syntax.Tokenize(strings.Replace(function, guard, "", 1))); finding == nil {
			t.Errorf("%s: no finding: %v", name, err)
		}
		host.Close()
	}
}
