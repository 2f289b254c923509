// Package editortest holds the checks that every neural editor must pass.
package editortest

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor"
)

// Pattern is a fix and what it was before, as statements in which P, N and X stand for a pointer, a number and a local.
type Pattern struct{ Fixed, Vulnerable string }

// Pairs makes tiny functions, with names of their own, that show a pattern among other statements.
func (p Pattern) Pairs(count int, seed uint64) []schema.Pair {
	random := rand.New(rand.NewPCG(seed, 0))
	others := []string{"X += N;", "note(X);", "if (N > 9) X++;", "X = N * 2;", "N--;"}
	some := func() (text string) {
		for range random.IntN(3) {
			text += others[random.IntN(len(others))] + "\n\t"
		}
		return text
	}
	pairs := make([]schema.Pair, count)
	for i := range pairs {
		name := func() string { return fmt.Sprintf("v%x", random.Uint32()) }
		names := strings.NewReplacer("F", name(), "P", name(), "N", name(), "X", name())
		head, tail := "int F(struct item *P, int N)\n{\n\tint X = 0;\n\t"+some(), "\n\t"+some()+"return X;\n}"
		pairs[i] = schema.Pair{
			ID: fmt.Sprint(i), Fixed: names.Replace(head + p.Fixed + tail),
			Vulnerable: names.Replace(head + p.Vulnerable + tail),
		}
	}
	return pairs
}

// Gradients checks the gradient of every weight against finite differences, on an edit that needs every kind of action.
func Gradients(t *testing.T, a *neuraleditor.Architecture) {
	t.Helper()
	const fixed = "int f(int n) { if (n > 2) { use(n + 1); } stop(); return n < %d; }"
	const vulnerable = "int f(int n) { use(n + 1); halt(n, -%d); return n <= 7; }"
	pairs := neuraleditor.Read(t.Context(), []schema.Pair{
		{Fixed: fmt.Sprintf(fixed, 3), Vulnerable: fmt.Sprintf(vulnerable, 3)},
		{Fixed: fmt.Sprintf(fixed, 4), Vulnerable: fmt.Sprintf(vulnerable, 5)},
	})
	config := neuraleditor.Config{Settings: a.Defaults}
	config.Width, config.Dropout = 16, 0.1
	config.Types, config.Words = a.Vocabularies(pairs)
	device, err := neural.Nearest()
	if err != nil {
		t.Fatal(err)
	}
	slopes, err := neural.CheckGradients(device, a.New(config).TrainingSet(pairs, func(err error) { t.Error(err) }))
	if err != nil || len(slopes) == 0 {
		t.Fatalf("%d slopes: %+v", len(slopes), err)
	}
	for _, s := range slopes {
		if agree := math.Abs(s.ByGradient-s.Difference) <= 0.002*s.Norm+1e-7; !agree || s.Norm < 1e-5 {
			t.Errorf("%s: the slope is %g by a gradient of norm %g, and %g by differences", s.Weight, s.ByGradient,
				s.Norm, s.Difference)
		}
	}
}

// Learns trains a narrow model, stores and reads it, and checks that it edits unseen functions. It returns its edit of
// one.
func Learns(t *testing.T, a *neuraleditor.Architecture, pattern Pattern, pairs int) editor.Proposal {
	t.Helper()
	training := a.Training()
	training.Pairs, training.Valid = pattern.Pairs(pairs, 1), pattern.Pairs(20, 2)
	training.Width, training.Rate, training.Batch, training.Dropout = 32, 0.005, 8, 0
	training.Log = func(line string) { t.Log(line) }
	model, _, err := a.Train(t.Context(), training)
	if err != nil {
		t.Fatalf("%+v", err)
	}
	var stored bytes.Buffer
	if err := model.Write(&stored); err != nil {
		t.Fatal(err)
	}
	model = load(t, a, stored.Bytes())
	var right []editor.Proposal
	unseen := pattern.Pairs(30, 3)
	for _, pair := range unseen {
		f, err := syntax.Parse(pair.Fixed)
		if err != nil {
			t.Fatal(err)
		}
		// The text is compared, not the tokens: an edit must leave the layout as a person would.
		if proposals := model.Propose(f, editor.Request{Limit: 1}); len(proposals) > 0 &&
			edit.Apply(f, proposals[0].Script).Text == pair.Vulnerable {
			right = append(right, proposals[0])
		}
	}
	if len(right) < len(unseen)*9/10 {
		t.Fatalf("%d of %d unseen functions were edited as they should be", len(right), len(unseen))
	}
	return right[0]
}

func load(t *testing.T, a *neuraleditor.Architecture, stored []byte) *neuraleditor.Model {
	t.Helper()
	file, err := modelfile.Open(stored)
	if err != nil {
		t.Fatal(err)
	}
	model, err := a.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// Stored checks that testdata/version1.model still gives the score that it gave when it was written.
// It learnt to unwrap a call and to give it another argument.
func Stored(t *testing.T, a *neuraleditor.Architecture, score float64) {
	t.Helper()
	stored, err := os.ReadFile("testdata/version1.model")
	if err != nil {
		t.Fatal(err)
	}
	f, err := syntax.Parse("int get(int *p, int size, int k) { note(size); if (size < 8) fill(p, k); return p[size]; }")
	if err != nil {
		t.Fatal(err)
	}
	proposals := load(t, a, stored).Propose(f, editor.Request{})
	if !slices.ContainsFunc(proposals, func(p editor.Proposal) bool {
		return strings.Contains(edit.Apply(f, p.Script).Text, "{ note(size); fill(p, k, size); return") &&
			math.Abs(p.Score-score) < 1e-4
	}) {
		t.Errorf("no proposal is the right one with the score %g: %+v", score, proposals)
	}
}

// LearnsGuard checks that a model learns to remove a null check.
func LearnsGuard(t *testing.T, a *neuraleditor.Architecture, pairs int) {
	t.Helper()
	guard := Pattern{"if (!P) return -1;\n\tX = P->size;", "X = P->size;"}
	Learns(t, a, guard, pairs)
}
