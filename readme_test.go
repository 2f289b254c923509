package flawgraft_test

import (
	"os"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft"
)

func TestTheReadmeShowsTheSampleThatItsCommandGives(t *testing.T) {
	readme, err := os.ReadFile("README.md")
	if err != nil {
		t.Fatal(err)
	}
	generator, err := flawgraft.New(flawgraft.Options{CWE: []string{"416"}})
	if err != nil {
		t.Fatal(err)
	}
	shown := 0
	for sample, err := range generator.Generate(t.Context(), "testdata/stack.c") {
		if shown++; err != nil || !strings.Contains(string(readme), sample.Evidence.Why) {
			t.Errorf("the README does not show %q (%v)", sample.Evidence.Why, err)
		}
	}
	if shown != 1 {
		t.Errorf("got %d samples", shown)
	}
}
