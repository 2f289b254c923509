package generate

import (
	"os"
	"path/filepath"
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
