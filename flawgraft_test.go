package flawgraft_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft"
)

// A large file is shared out among the workers, and must give what it gives in one piece.
func TestLargeFileKeepsItsOrder(t *testing.T) {
	var text strings.Builder
	for i := range 300 {
		fmt.Fprintf(&text, "/*%s*/\nint get%d(int *p) { if (!p) return %d; return *p; }\n", strings.Repeat(" ", 2000),
			i, i)
	}
	t.Chdir(t.TempDir())
	if err := os.WriteFile("large.c", []byte(text.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	generator, err := flawgraft.New(flawgraft.Options{Jobs: 4})
	if err != nil {
		t.Fatal(err)
	}
	var got []flawgraft.Sample
	for sample, err := range generator.Generate(t.Context(), "large.c") {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, sample)
	}
	if want := generator.FromSource("large.c", text.String()); len(want) != 300 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %d samples from the file and %d from its text, or other ones", len(got), len(want))
	}
}

func TestGenerateEndsWithAnError(t *testing.T) {
	generator, err := flawgraft.New(flawgraft.Options{})
	if err != nil {
		t.Fatal(err)
	}
	last := func(ctx context.Context, input string) (err error) {
		for _, err = range generator.Generate(ctx, input) {
			continue
		}
		return err
	}
	if err := last(t.Context(), filepath.Join("testdata", "missing.c")); err == nil ||
		!strings.Contains(err.Error(), "missing.c") {
		t.Errorf("a missing file gave %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := last(cancelled, "testdata"); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gave %v", err)
	}
	if _, err := flawgraft.New(flawgraft.Options{MinEvidence: "proof"}); err == nil {
		t.Error("an unknown level of evidence was accepted")
	}
}

// The imports of this test's own binary would not show what a user's program links.
func TestDoesNotLinkGoMLX(t *testing.T) {
	for name, want := range map[string]bool{".": false, "./neural": true} {
		packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", name).Output()
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Contains(string(packages), "github.com/gomlx/"); got != want {
			t.Errorf("that %s links GoMLX is %v", name, got)
		}
	}
}

func TestNeuralModelNamesItsImport(t *testing.T) {
	_, err := flawgraft.New(flawgraft.Options{Model: "cmd/flawgraft/testdata/stored/0.1.0/models/hoppity.model"})
	if err == nil || !strings.Contains(err.Error(), "github.com/flawgraft/flawgraft/neural") {
		t.Errorf("got %v", err)
	}
}

func TestLeastConfidenceOfZeroIsNotTheDefault(t *testing.T) {
	file := filepath.Join(t.TempDir(), "get.c")
	if err := os.WriteFile(file, []byte("int get(int *p) { if (!p) return 0; return *p; }"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, least := range []*float64{nil, new(0.0)} {
		generator, err := flawgraft.New(flawgraft.Options{MinConfidence: least})
		if err != nil {
			t.Fatal(err)
		}
		manifest, err := generator.WriteFolder(t.Context(), flawgraft.Folder{Path: t.TempDir()}, file)
		if err != nil {
			t.Fatal(err)
		}
		if got := manifest.Options.MinConfidence; !reflect.DeepEqual(got, least) {
			t.Errorf("the run had the least confidence %v, want %v", got, least)
		}
	}
}
