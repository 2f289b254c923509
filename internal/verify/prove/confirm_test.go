package prove

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/schemata"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// addHit appends a function to a file, and returns a hit on its variant.
func addHit(file *srctree.File, number, fixedLines, variantLines int) *search {
	text := func(lines int) string {
		var body strings.Builder
		for line := range lines {
			fmt.Fprintf(&body, "f%d line %d\n", number, line)
		}
		return body.String() + fmt.Sprint("end of f", number)
	}
	sample := &schema.Sample{
		Pair: schema.Pair{Function: fmt.Sprint("f", number), Fixed: text(fixedLines), Vulnerable: text(variantLines)},
	}
	site := srctree.Site{Sample: sample, In: file, Start: len(file.Text)}
	file.Text += fmt.Sprintf("%s\nafter f%d\n", sample.Fixed, number)
	return &search{variant: &variant{Variant: schemata.Variant{Site: site, Number: number}}, hit: new(hit)}
}

func TestLinesOfABatchMapToThoseOfOneVariant(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file, lines := &srctree.File{Name: "a.c"}, rapid.IntRange(0, 5)
		var batch []*search
		for number := range 4 {
			batch = append(batch, addHit(file, number, lines.Draw(t, "fixed"), lines.Draw(t, "variant")))
		}
		own := rapid.SampledFrom(batch).Draw(t, "own")
		alone := strings.Split(file.With(own.Site), "\n")
		for i, text := range strings.Split(textsOf(batch)["a.c"], "\n") {
			if !strings.HasPrefix(text, "after") && !strings.Contains(text, own.Function) {
				continue
			}
			if got := (lineMap{variant: own.variant, batch: batch}).line("a.c", i+1); alone[got-1] != text {
				t.Fatalf("%q maps to %q", text, alone[got-1])
			}
		}
	})
}

func TestOnlyVariantsThatCannotInteractShareABuild(t *testing.T) {
	file := new(srctree.File)
	var hits []*search
	for number := range 4 {
		hits = append(hits, addHit(file, number, 1, 1))
		hits[number].hit.marks = []uint8{schemata.Reached, schemata.Reached, schemata.Reached, schemata.Reached}
	}
	hits[0].hit.marks[1] |= schemata.Exercised
	hits[3].hit.report.Text = "#1 0x5 in f0 a.c:1"
	got := batches(hits)
	if len(got) != 2 || !slices.Equal(got[0], []*search{hits[0], hits[2]}) {
		t.Errorf("got %v of %v", got, hits)
	}
}
