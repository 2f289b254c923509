package benchmark

import (
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

func TestOnlySamplesThatInteractAreKeptApart(t *testing.T) {
	file := &srctree.File{Name: "a.c", Text: `
static char *name = NULL, *other;
static int count;
static const int limit = 4;
int leaf(void) { return limit; }
int middle(void) { return leaf(); }
int top(void) { return middle(); }
static int (*table[])(void) = { leaf };
int indirect(void) { return table[0](); }
int field(struct s *s) { return s->leaf + limit; }
int writer(void) { count++; return name == NULL; }
int reader(void) { return count; }
int shadow(int count) { return count != NULL; }
`}
	uses := newIndex()
	uses.add(definitionsIn("a.c", file.Text))
	sites := map[string]srctree.Site{}
	for _, d := range syntax.Split(file.Text).Functions {
		body := schema.Range{Start: strings.Index(d.Text, "{"), End: len(d.Text)}
		sample := &schema.Sample{
			Pair: schema.Pair{Function: d.Name, Fixed: d.Text}, Edit: schema.Edit{Ranges: []schema.Range{body}},
		}
		sites[d.Name] = srctree.Site{Sample: sample, In: file, Start: d.Start}
	}
	for pair, trees := range map[string]int{
		"leaf leaf": 2, "leaf top": 2, "top leaf": 2, "indirect leaf": 2, "writer reader": 2,
		"middle indirect": 1, "field leaf": 1, "writer shadow": 1,
	} {
		a, b, _ := strings.Cut(pair, " ")
		if got := len(pack([]srctree.Site{sites[a], sites[b]}, uses, nil, 9)); got != trees {
			t.Errorf("%s take %d trees, not %d", pair, got, trees)
		}
	}
}

func TestNamesakesInOtherFoldersShareATree(t *testing.T) {
	x, sites := newIndex(), map[string]srctree.Site{}
	for name, text := range map[string]string{
		"one/leaf.c": "int leaf(void) { return 1; }", "one/top.c": "int top(void) { return leaf(); }",
		"two/leaf.c": "int leaf(void) { return 2; }", "three/top.c": "int top(void) { return leaf(); }",
		"three/own.c": "static int leaf(void) { return 3; }",
	} {
		x.add(definitionsIn(name, text))
		pair := schema.Pair{Function: syntax.Split(text).Functions[0].Name, Fixed: text}
		sites[name] = srctree.Site{Sample: &schema.Sample{Pair: pair}, In: &srctree.File{Name: name, Text: text}}
	}
	for pair, trees := range map[string]int{
		"one/leaf.c two/leaf.c": 1, "one/top.c two/leaf.c": 1, "one/top.c one/leaf.c": 2, "three/top.c two/leaf.c": 2,
	} {
		a, b, _ := strings.Cut(pair, " ")
		if got := len(pack([]srctree.Site{sites[a], sites[b]}, x, nil, 0)); got != trees {
			t.Errorf("%s take %d trees, not %d", pair, got, trees)
		}
	}
}
