package detector

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

const (
	unguarded = "void f(int *p)\n{\n	log();\n	*p = add(1,\n		2);\n	done();\n}"
	guarded   = "void f(int *p)\n{\n	log();\n	if (!p) return;\n	*p = add(1,\n		2);\n	done();\n}"
)

func TestFlawOf(t *testing.T) {
	for name, c := range map[string]struct {
		fixed           string
		flawLines, want []int
	}{
		"by its fix":        {guarded, nil, []int{4, 5}},
		"by its flaw lines": {"", []int{5}, []int{4, 5}},
		"by both":           {guarded, []int{6}, []int{4, 5, 6}},
		"by neither":        {unguarded, nil, nil},
	} {
		if got := FlawOf(unguarded, c.fixed, c.flawLines).Lines; !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, not %v", name, got, c.want)
		}
	}
}

func TestMeasureLines(t *testing.T) {
	pair, err := FunctionsOf(&dataset.Record{Sample: schema.Sample{Pair: schema.Pair{
		Vulnerable: unguarded, Fixed: guarded,
	}}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	functions := slices.Concat(pair, pair, pair)
	// The flaw is found first, found third, and not named. What is said of the fixed sides does not count.
	got := MeasureLines(functions, [][]int{{4, 3}, {4}, {3, 6, 5}, {4}, nil, {4}})
	near := func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }
	if got.Functions != 3 || !near(got.Top1, 1.0/3) || !near(got.Top5, 2.0/3) || !near(got.MRR, (1+1.0/3)/3) {
		t.Errorf("figures: %+v", got)
	}
	// Statements start on the lines 1, 3, 4, 6 and 7.
	if !near(got.Chance.Top1, 1.0/5) {
		t.Errorf("chance: %+v", got.Chance)
	}
	if got := MeasureLines(functions, make([][]int, len(functions))); got != nil {
		t.Errorf("a detector without lines has the figures %+v", got)
	}
}

func TestCopiesOfValidationFunctionsAreNotTrainedOn(t *testing.T) {
	write := func(name, text string) string {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		return path
	}
	d := Data{
		Loader: &dataset.Loader{Warnings: io.Discard}, OnValid: func(schema.Tally) {},
		Valid: write("valid.jsonl", `{"target":1,"func":"int f() { return 1; }"}`),
		Inputs: []string{write("train.jsonl", `{"target":0,"func":"int f(){\n return 1; /* same */}"}
{"id":"other","target":1,"func":"int f() { return 2; }"}`)},
	}
	train, valid, err := d.Load(t.Context())
	if err != nil || len(valid) != 1 || len(train) != 1 || train[0].ID != "other" ||
		d.Loader.Skipped[AlsoInValidation] != 1 {
		t.Errorf("%d to train on, %d to validate on, skipped %v: %v", len(train), len(valid), d.Loader.Skipped, err)
	}
}
