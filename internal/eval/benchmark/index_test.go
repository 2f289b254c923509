package benchmark

import (
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

func TestVariablesThatMacrosSpellAreCaptured(t *testing.T) {
	x := newIndex()
	x.add(definitionsIn("a.h", `#define NEXT() STEP(1)
#define STEP(by) (cursor += by + ctx->field)
#define END(x) x##_end
#define OTHER plain
`))
	macros := x.macrosOf("void f(void) { NEXT(); g(END(row), plain, by, field); }")
	for name, want := range map[string]bool{
		"cursor": true, "ctx": true, "row": true, "row_end": true, "plain": false, "by": false, "field": false,
	} {
		if macros.Captures(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestAPathFollowsTheOtherFlawsOfItsTree(t *testing.T) {
	const above, own = "int above(int *p)\n{\nif (p)\nreturn *p;\n}", "int own(int *p)\n{\nif (p)\nreturn use(p);\n}"
	file := &srctree.File{Name: "a.c", Text: above + "\n" + own + "\nint use(int *p) { return *p; }\n"}
	site := func(name, code string) srctree.Site {
		pair := schema.Pair{
			File: "src/a.c", Function: name, Fixed: code, Vulnerable: strings.Replace(code, "if (p)\n", "", 1),
		}
		return srctree.Site{Sample: &schema.Sample{Pair: pair}, In: file, Start: strings.Index(file.Text, code)}
	}
	second := site("own", own)
	second.Evidence.Trace = []schema.Step{
		{File: "src/a.c", Function: "own", Line: 8}, {File: "src/a.c", Function: "use", Line: 10},
	}
	w := writer{whole: &whole{}, project: &project{}, files: IndexFiles([]string{"a.c"})}
	lines := strings.Split(w.addItems("tree-001", []srctree.Site{second, site("above", above)})["a.c"].after, "\n")
	item := w.items[1]
	if len(item.Path) != 2 || lines[item.Path[0].Line-1] != "return use(p);" ||
		!strings.HasPrefix(lines[item.Path[1].Line-1], "int use") || !*item.CrossesFunctions {
		t.Errorf("%+v", item)
	}
}
