package graft

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/editor/graft/pattern"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

func parsed(t *testing.T, text string) *syntax.Function {
	f, err := syntax.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestFurtherEdits(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/further.txtar")
	if err != nil {
		t.Fatal(err)
	}
	m := embedded(t)
	for files := range slices.Chunk(archive.Files, 2) {
		f, want := parsed(t, string(files[0].Data)), string(files[1].Data)
		proposals := m.Propose(f, editor.Request{})
		at := slices.IndexFunc(proposals, func(p editor.Proposal) bool { return edit.Apply(f, p.Script).Text == want })
		if at < 0 || proposals[at].Kind != files[0].Name {
			t.Errorf("no edit of the kind %s gives\n%s", files[0].Name, want)
		}
		// Asking for fewer edits changes neither the order nor a score.
		for i, p := range m.Propose(f, editor.Request{Limit: 20}) {
			if p.Score != proposals[i].Score {
				t.Errorf("%s: edit %d scores %v with a limit, and %v without", files[0].Name, i, p.Score,
					proposals[i].Score)
			}
		}
	}
}

// stockPair is a fix at two places, one of which no general edit undoes.
func stockPair(i int) schema.Pair {
	const text = "void f%[1]d(char *to%[1]d, int n) { %[2]s step%[1]d(n); if (n > 0) { %[3]s } }"
	return schema.Pair{
		ID: fmt.Sprint(i),
		Fixed: fmt.Sprintf(text, i, "n = 16;",
			fmt.Sprintf("if (n < ROOM) { put(to%d, n); } else { complain(); }", i)),
		Vulnerable: fmt.Sprintf(text, i, "if (online()) { receive(&n); }", fmt.Sprintf("put(to%d, n);", i)),
	}
}

func TestPatternsOutlastNames(t *testing.T) {
	var pairs []schema.Pair
	for i := range 40 {
		pairs = append(pairs, stockPair(i))
	}
	m, _, err := Train(t.Context(), Training{Pairs: pairs, Trees: 5})
	if err != nil {
		t.Fatal(err)
	}
	for _, treatment := range []perturb.Treatment{"", perturb.Rename} {
		pair, err := treatment.Pair(stockPair(99), 1)
		if err != nil {
			t.Fatal(err)
		}
		f := parsed(t, pair.Fixed)
		got := edit.Apply(f, m.Propose(f, editor.Request{Limit: 1})[0].Script).Text
		if !syntax.SameTokens(syntax.Tokenize(got), syntax.Tokenize(pair.Vulnerable)) {
			t.Errorf("treated by %q, the first choice is\n%s\nand not\n%s", treatment, got, pair.Vulnerable)
		}
	}
}

func TestEmbeddedModelHoldsOnlyShortCode(t *testing.T) {
	for _, p := range embedded(t).Patterns {
		var text strings.Builder
		for _, rule := range p.Rules {
			text.WriteString(rule.Before + " " + rule.After + " ")
		}
		if p.Fixes < pattern.MinFixes || len(syntax.Tokenize(text.String())) > 100 {
			t.Errorf("%d fixes show %s", p.Fixes, text.String())
		}
	}
}
