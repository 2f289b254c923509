package benchmark

import (
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

func TestOnlySamplesThatInteractAreKeptApart(t *testing.T) {
	file := &srctree.File{Text: `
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
		if got := len(pack([]srctree.Site{sites[a], sites[b]}, uses, 9)); got != trees {
			t.Errorf("%s take %d trees, not %d", pair, got, trees)
		}
	}
}
