// Package detectortest holds the checks that every neural detector must pass.
package detectortest

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/wordvec"
)

func read(text string, label schema.Label) detector.Function {
	return detector.NewFunction("", syntax.Tokenize(text), label)
}

// Planted returns functions of which every third writes before it checks. Both classes have the same tokens.
func Planted(count int, seed uint64) (functions []detector.Function) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range count {
		check, write := fmt.Sprintf("if (i > %d) return;", random.IntN(9)), "p[i] = 0;"
		label, filler := schema.LabelNormal, strings.Repeat(fmt.Sprintf("g(%d);", random.IntN(9)), random.IntN(3))
		if i%3 == 0 {
			label, check, write = schema.LabelVulnerable, write, check
		}
		functions = append(functions,
			read(fmt.Sprintf("void f%d_%d(char *p, int i) { %s %s %s }", seed, i, check, write, filler), label))
	}
	return functions
}

// Encoder has the token vectors of planted functions.
func Encoder(t *testing.T) *detector.Encoder {
	t.Helper()
	device, err := neural.Nearest()
	if err != nil {
		t.Fatal(err)
	}
	vectors, err := wordvec.Train(t.Context(), detector.Graphs(Planted(20, 1)), 1)
	if err != nil {
		t.Fatal(err)
	}
	return detector.NewEncoder(device, vectors)
}

// HasGradients compares the gradient of every weight with central differences.
func HasGradients(t *testing.T, device *neural.Device, set neural.TrainingSet) {
	t.Helper()
	slopes, err := neural.CheckGradients(device, set)
	if err != nil || len(slopes) == 0 {
		t.Fatalf("%d slopes: %+v", len(slopes), err)
	}
	for _, s := range slopes {
		if math.Abs(s.ByGradient-s.Difference) > 0.01*s.Norm+1e-7 || s.Norm < 1e-7 {
			t.Errorf("%s: the slope is %g by a gradient of norm %g, and %g by differences", s.Weight, s.ByGradient,
				s.Norm, s.Difference)
		}
	}
}

// Learns trains a detector on the planted signal, stores and reads it, and tests it. It returns how training went.
func Learns(t *testing.T, a *detector.Architecture) detector.Report {
	t.Helper()
	schedule := neural.Schedule{Seed: 1, Batch: 8, Log: func(line string) { t.Log(line) }}
	trained, report, err := a.Train(t.Context(), detector.Training{
		Functions: Planted(150, 1), Valid: Planted(24, 2), Schedule: schedule,
	})
	var stored bytes.Buffer
	if err != nil || trained.Write(&stored) != nil || report.Collapsed {
		t.Fatalf("%+v: %+v", report, err)
	}
	file, err := modelfile.Open(stored.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	model, err := a.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	score := func(functions ...detector.Function) []float64 {
		probabilities, err := model.Probabilities(t.Context(), functions)
		if err != nil {
			t.Fatalf("%+v", err)
		}
		return probabilities
	}
	unseen := Planted(30, 3)
	answers := detection.AnswersAt("", score(unseen...), model.Threshold)
	if f := detection.Measure(detector.Examples(unseen), answers); f.F1 < 1 {
		t.Errorf("on unseen functions: %+v", f)
	}
	// Every length takes another place among the convolutions' strides.
	mixed := []detector.Function{read("", 0), read("{", 0)}
	for statements := range 12 {
		mixed = append(mixed, read("void f(int i) {"+strings.Repeat("g(i);", statements)+"}", 0))
	}
	together := score(slices.Concat(mixed, unseen)...)
	for i, f := range mixed {
		if alone := score(f)[0]; math.Abs(alone-together[i]) > 1e-4*min(alone, 1-alone)+1e-12 ||
			(alone == 0) != (i == 0) {
			t.Errorf("function %d scores %g alone and %g among others", i, alone, together[i])
		}
	}
	return report
}
