package lines

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/detector/detectortest"
)

// planted returns pairs in which one of four buffers loses its check. The stores all look alike, so only the flow
// from the checks tells which is unsafe.
func planted(count int, seed uint64) (records []*dataset.Record) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range count {
		var fixed, flawed []string
		var r dataset.Record
		names, unchecked := random.Perm(9)[:4], random.IntN(4)
		both := func(line string) { fixed, flawed = append(fixed, line), append(flawed, line) }
		both("void f(void) {")
		for i, name := range names {
			both(fmt.Sprintf("char *p%d = get();", name))
			check := fmt.Sprintf("if (!p%d) return;", name)
			fixed = append(fixed, check)
			if i != unchecked {
				flawed = append(flawed, check)
			}
			both("g();")
			if i == unchecked {
				r.FlawLines = []int{len(flawed)}
			}
		}
		for _, i := range random.Perm(4) {
			both(fmt.Sprintf("*p%d = 0;", names[i]))
			if i == unchecked {
				r.FlawLines = append(r.FlawLines, len(flawed))
			}
		}
		r.Fixed, r.Vulnerable = strings.Join(fixed, "\n")+"}", strings.Join(flawed, "\n")+"}"
		records = append(records, &r)
	}
	return records
}

func stored(t *testing.T, records ...*dataset.Record) []Entry {
	t.Helper()
	spool, err := NewSpool()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { spool.Close() })
	loader := &dataset.Loader{Skipped: schema.Tally{}, Warnings: io.Discard}
	entries, err := spool.Add(t.Context(), slices.Values(records), Source{Loader: loader, Twins: true})
	if err != nil || len(entries) != len(records) {
		t.Fatalf("%d of %d stored, %v skipped: %v", len(entries), len(records), loader.Skipped, err)
	}
	return entries
}

func TestGradients(t *testing.T) {
	device, err := neural.Nearest()
	if err != nil {
		t.Fatal(err)
	}
	records := append(planted(2, 1), &dataset.Record{Func: "int f(int a) { return a; }", Label: schema.LabelNormal},
		&dataset.Record{Func: "int g(int *a) { return *a; }", Label: schema.LabelVulnerable})
	detectortest.HasGradients(t, device, DefaultObjective.trainingSet(Sized(8, 2), stored(t, records...)))
}

func fit(t *testing.T, entries []Entry, epochs int, rate float64, from Network) Network {
	t.Helper()
	r := Recipe{Sized(16, 2), DefaultObjective, neural.Schedule{
		Epochs: epochs, Batch: 8, Rate: rate, Seed: 1, Init: from.Weights, Log: func(string) {},
	}}
	network, _, err := r.Fit(t.Context(), entries, nil)
	if err != nil {
		t.Fatalf("%+v", err)
	}
	return network
}

func TestLearnsLinesAndNone(t *testing.T) {
	entries := stored(t, planted(200, 1)...)
	trained := fit(t, entries, 8, 0.01, Network{})
	// A step too small to learn anything shows that training starts from the given weights.
	for _, network := range []Network{trained, fit(t, entries[:8], 1, 1e-9, trained)} {
		for _, r := range planted(20, 2) {
			d, err := network.Rank(t.Context(), []Input{Read(r.Vulnerable), Read(r.Fixed)})
			if err != nil {
				t.Fatal(err)
			}
			if !slices.Equal(d[0].Lines[:2], r.FlawLines) || d[0].Probability < 0.5 || d[1].Probability > 0.5 {
				t.Fatalf("%s\nhas its flaw on %v, but got %+v", r.Vulnerable, r.FlawLines, d)
			}
		}
	}
}

func TestAnAnswerDependsOnItsOwnTokensAlone(t *testing.T) {
	network := fit(t, stored(t, planted(8, 1)...), 1, 0.01, Network{})
	code := planted(1, 3)[0].Vulnerable
	long := "void f(int i) {" + strings.Repeat("g(i);", 600) + "}"
	inputs := []Input{Read(long), Read(""), Read("{"), Read(code), Read(strings.ReplaceAll(code, "\n", " /* */\r\n\t"))}
	together, err := network.Rank(t.Context(), inputs)
	if err != nil {
		t.Fatal(err)
	}
	alone, err := network.Rank(t.Context(), inputs[3:4])
	if err != nil {
		t.Fatal(err)
	}
	near := func(a, b float64) bool { return math.Abs(a-b) < 1e-5 }
	for _, d := range together[3:] {
		if !near(d.Probability, alone[0].Probability) ||
			!slices.EqualFunc(d.LineProbabilities, alone[0].LineProbabilities, near) {
			t.Errorf("%+v among others, and %+v alone", d, alone[0])
		}
	}
	if empty := together[1]; empty.Probability != 0 || empty.Lines != nil {
		t.Errorf("no code gets %+v", empty)
	}
}

func TestASpoolThatCannotBeReadFailsTheTraining(t *testing.T) {
	entries := stored(t, planted(4, 1)...)
	entries[0].spool.Close()
	r := Recipe{Sized(8, 1), DefaultObjective, neural.Schedule{Epochs: 1, Batch: 2, Rate: 0.01, Log: func(string) {}}}
	if _, _, err := r.Fit(t.Context(), entries, nil); err == nil {
		t.Error("training went on without its examples")
	}
}
