package excerpt

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

const guard = "\tif (!valid(i))\n\t\treturn FAILED;\n"

// open returns the project of the test, the sample of its function get, and the context that is wanted.
func open(t *testing.T) (*Project, *schema.Sample, string) {
	archive, err := txtar.ParseFile("testdata/table.txtar")
	root := t.TempDir()
	if err == nil {
		err = txtar.Write(archive, root)
	}
	if err != nil {
		t.Fatal(err)
	}
	p, err := OpenPublic(t.Context(), root)
	if err != nil {
		t.Fatal(err)
	}
	read := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(root, name))
		return string(text)
	}
	source := read("lib/a.c")
	host := source[strings.Index(source, "int get(") : strings.Index(source, "\n}")+2]
	return p, &schema.Sample{
		FlawLines: []int{6},
		Pair:      schema.Pair{Function: "get", Fixed: host, Vulnerable: strings.Replace(host, guard, "", 1)},
	}, strings.TrimSpace(read("want"))
}

func TestContext(t *testing.T) {
	p, sample, want := open(t)
	if got := p.Context("lib/a.c", sample, 5000); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestWhatDecidesComesFirst(t *testing.T) {
	p, sample, want := open(t)
	for budget := range len(want) {
		got := p.Context("lib/a.c", sample, budget)
		decides := strings.Contains(got, "#define DROP") && strings.Contains(got, "i < SLOTS")
		if len(got) > budget || budget >= 400 && !decides {
			t.Fatalf("within %d bytes:\n%s", budget, got)
		}
	}
}

func TestALongFunctionKeepsItsStartAndWhatLeadsToALine(t *testing.T) {
	filler := strings.Repeat("\tstep();\n", 100)
	l := newListing("int f(int n)\n{\n\tbegin();\n" + filler + "\tcheck(n);\n\tuse(n);\n" + filler + "}")
	const useLine, room = 105, 300
	l.shortenFunction(useLine, room)
	got := l.String()
	if len(got) > room || !strings.HasPrefix(got, "int f(int n)\n{\n\tbegin();") ||
		!strings.Contains(got, "check(n);\n\tuse(n);") || !strings.HasSuffix(got, "\t/* ... */\n}") {
		t.Errorf("got:\n%s", got)
	}
}

func TestWhatSetsAValueIsNearItsFlaw(t *testing.T) {
	const guarded = "int f(int k)\n{\nlog(k);\nint *p = find(k);\nfill(&k);\nif (!p) return 0;\nreturn p[k];\n}"
	near := namesNearFlaw(&schema.Sample{
		FlawLines: []int{6},
		Pair:      schema.Pair{Fixed: guarded, Vulnerable: strings.Replace(guarded, "if (!p) return 0;\n", "", 1)},
	}, syntax.Tokenize(guarded))
	for text, want := range map[string]bool{"find": true, "fill": true, "log": false} {
		if slices.Contains(near, name{text: text}) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}

func TestRulesThatIgnoreEverySourceTellNothing(t *testing.T) {
	for rules, want := range map[string]bool{"*.c\n*.h\n": true, "*.h\n": false} {
		root := t.TempDir()
		archive := txtar.Parse([]byte("-- .gitignore --\n" + rules + "-- a.c --\n-- a.h --\n"))
		if err := txtar.Write(archive, root); err != nil {
			t.Fatal(err)
		}
		if p, err := OpenPublic(t.Context(), root); err != nil || !p.Has("a.c") || p.Has("a.h") != want {
			t.Errorf("under %q: %v", rules, err)
		}
	}
}
