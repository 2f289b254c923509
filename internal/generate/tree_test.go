package generate

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAFolderIsSurveyedOnceAroundAnEntryThatCannotBeRead(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"a.c", "c.c"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte("int f(void) { return 0; }\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("nowhere", filepath.Join(folder, "b.c")); err != nil {
		t.Skip(err)
	}
	plan := NewPlan([]string{folder})
	if len(plan.sources) != 3 || plan.sources[1].err == nil {
		t.Fatalf("the plan is %+v", plan.sources)
	}
	// A second survey would replace this one.
	whole := plan.sources[0].tree
	first := whole.survey(t.Context(), 1)
	options, err := (&Settings{PerFunction: 1, MinEvidence: "flow"}).Load("", 1)
	if err != nil {
		t.Fatal(err)
	}
	functions := 0
	for count := range Run(t.Context(), plan, options, func(b *Batch) int { return b.Functions }) {
		functions += count
	}
	if functions != 2 || whole.project != first {
		t.Errorf("read %d functions, and surveyed again: %t", functions, whole.project != first)
	}
}

func TestTurnsKeepEveryTask(t *testing.T) {
	tasks := func(yield func(task, int64) bool) {
		for _, size := range []int64{4, 5, 1, 30, 2, 0} {
			if !yield(nil, size) {
				return
			}
		}
	}
	for least, want := range map[int64][]int{10: {3, 1, 2}, 0: {1, 1, 1, 1, 1, 1}, 100: {6}} {
		var got []int
		for turn := range inTurns(t.Context(), tasks, least) {
			got = append(got, len(turn))
		}
		if !slices.Equal(got, want) {
			t.Errorf("turns of at least %d bytes have %v tasks, want %v", least, got, want)
		}
	}
}
