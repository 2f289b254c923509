package edit

import (
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// variantsBy applies each pattern of the whole change from a to b, wherever it fits f.
func variantsBy(t *testing.T, a, b, f *syntax.Function) (variants []string) {
	for _, change := range Patterns(a, b, Hunks(a, b)) {
		p, err := NewPattern(change.Rules)
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range NewMatcher(f).Edits(p) {
			if script, clean := NewTidier(f).Tidy(&e); clean && change.Whole {
				variants = append(variants, Apply(f, script).Text)
			}
		}
	}
	return variants
}

func TestPatterns(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/patterns.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for files := range slices.Chunk(archive.Files, 4) {
		t.Run(files[0].Name, func(t *testing.T) {
			a, b, other := parse(t, string(files[0].Data)), parse(t, string(files[1].Data)),
				parse(t, string(files[2].Data))
			if own := variantsBy(t, a, b, a); !slices.ContainsFunc(own, func(text string) bool {
				return syntax.SameTokens(syntax.Tokenize(text), b.Tokens)
			}) {
				t.Errorf("the patterns do not make their own change, but %q", own)
			}
			got, want := variantsBy(t, a, b, other), string(files[3].Data)
			if want == "nothing\n" && len(got) > 0 || want != "nothing\n" && !slices.Contains(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
