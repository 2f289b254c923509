package clone

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// statements makes code whose names all start with "v_".
func statements(random *rand.Rand, n int) []string {
	shapes := []string{
		"v_%d = v_%d + %d;", "if (!v_%d) return v_%d(%d);", "v_%d->v_%d[%d]++;", "while (v_%d < *v_%d) v_9(%d);",
	}
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf(shapes[random.IntN(len(shapes))], random.IntN(20), random.IntN(20), random.IntN(50))
	}
	return lines
}

func profile(lines []string, prefix string) *Profile {
	return ProfileOf(strings.ReplaceAll(strings.Join(lines, "\n"), "v_", prefix))
}

func TestIndexFindsCopiesAndNothingElse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var index Index
	var originals [][]string
	for range 300 {
		originals = append(originals, statements(random, 15+random.IntN(60)))
		index.Add(profile(originals[len(originals)-1], "v_"))
	}
	for i, original := range originals {
		grown := append(slices.Clone(original), statements(random, len(original)/4)...)
		for _, prefix := range []string{"v_", "renamed_"} {
			if copied := profile(grown, prefix); !slices.Contains(index.Candidates(copied), int32(i)) ||
				!index.Holds(int32(i), copied) {
				t.Errorf("missed the copy of %d with names like %s", i, prefix)
			}
		}
		if half := slices.Concat(original[:len(original)/2],
			statements(random, len(original)/2)); index.Contains(profile(half, "v_")) {
			t.Errorf("half of %d passed for a copy", i)
		}
	}
}

func TestThresholdIsInclusive(t *testing.T) {
	ten := set{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}
	if !ten.overlaps(ten[:7]) || ten.overlaps(ten[:6]) {
		t.Error("7 of 10 is near, and 6 is not")
	}
}

func TestRenamedHash(t *testing.T) {
	hash := func(text string) uint64 { return RenamedHash(syntax.Tokenize(text)) }
	if hash("a = b + a;") != hash("x=y+x; // c") || hash("a = b + a;") == hash("a = b + b;") ||
		hash("int a;") == hash("char a;") {
		t.Error("only a one-to-one change of names keeps the hash")
	}
}

func TestSameChangeTellsLookAlikeEditsApart(t *testing.T) {
	body := statements(rand.New(rand.NewPCG(1, 2)), 30)
	remove := func(kept string, tail ...string) Change {
		return Change{
			profile(slices.Concat([]string{kept}, body, tail), "v_"),
			profile(slices.Concat([]string{"if (!a) return; if (!b) return;"}, body, tail), "v_"),
		}
	}
	if first := remove("if (!a) return;"); !SameChange(first, remove("if (!a) return;", "trace();")) ||
		SameChange(first, remove("if (!b) return;")) {
		t.Error("the same guard is the same change, and its neighbour is not")
	}
}
