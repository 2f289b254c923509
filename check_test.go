package flawgraft_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/flawgraft/flawgraft"
)

func TestCheckerPlacesAndStreamsPairs(t *testing.T) {
	const stored = "cmd/flawgraft/testdata/stored/0.1.0/"
	var skipped []string
	checker, err := flawgraft.NewChecker(t.Context(), flawgraft.CheckOptions{
		Project: stored + "ring", OnSkip: func(skip flawgraft.Skip) { skipped = append(skipped, skip.File) },
	})
	if err != nil {
		t.Fatal(err)
	}
	defer checker.Close()
	var lines []int
	for sample, err := range checker.Check(t.Context(), "missing.jsonl", stored+"samples") {
		if err != nil {
			t.Fatal(err)
		}
		if lines = append(lines, sample.Line); len(lines) == 3 {
			break
		}
	}
	if !slices.Equal(lines, []int{4, 11, 19}) || !slices.Equal(skipped, []string{"missing.jsonl"}) {
		t.Errorf("the pairs are at %v, and %v were skipped", lines, skipped)
	}
	manifest, err := checker.WriteFolder(t.Context(), flawgraft.Folder{Path: t.TempDir()}, stored+"samples")
	if err != nil || manifest.FlawShown+manifest.NoFlawShown != 4 {
		t.Errorf("the manifest is %+v, %v", manifest, err)
	}
}

// Swapping one allocator for another is as common in fixes as in flaws, and still has only one direction.
func TestCheckerShowsThatABlockIsNoLongerCleared(t *testing.T) {
	const function = `"int f(struct pool *p) { int *n = %s; if (!n) return 0; int k = *n; ` +
		`p->a = p->b = p->c = p->d = 0; ` +
		`p->e = p->f = 1; return k; }"`
	path := filepath.Join(t.TempDir(), "pairs.jsonl")
	pair := fmt.Sprintf(`{"fixed": `+function+`, "vulnerable": `+function+`}`, "vzalloc(4)", "vmalloc(4)")
	if err := os.WriteFile(path, []byte(pair), 0o600); err != nil {
		t.Fatal(err)
	}
	checker, err := flawgraft.NewChecker(t.Context(), flawgraft.CheckOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer checker.Close()
	manifest, err := checker.WriteFolder(t.Context(), flawgraft.Folder{Path: t.TempDir()}, path)
	if err != nil || manifest.FlawShown != 1 {
		t.Errorf("the manifest is %+v, %v", manifest, err)
	}
}
