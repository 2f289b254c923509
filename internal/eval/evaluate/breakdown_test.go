package evaluate

import (
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func TestChangesIgnoreLayout(t *testing.T) {
	const fixed = "void f() { if (p) a(1); for (;;) { b(); } }"
	for vulnerable, want := range map[string]Change{
		"void f()\n{\n if (p)\n a(\n1); for (;;) { b(); } }": NoChange,
		"void f() { a(1); for (;;) { b(); } }":               Deletes,
		"void f() { if (p) a(1); for (;;) { b(); c(); } }":   Adds,
		"void f() { if (p) a(); for (;;) { b(); } }":         Replaces,
	} {
		if got := changeOf(syntax.Tokenize(fixed), syntax.Tokenize(vulnerable)); got != want {
			t.Errorf("%s: change %d, want %d", vulnerable, got, want)
		}
	}
}

func TestBinsMeetAtTheirLimits(t *testing.T) {
	var outcomes []Outcome
	for _, actions := range []int{0, 3, 4, 10, 11, 100, 101} {
		outcomes = append(outcomes, Outcome{Rank: 1 + actions%2, Traits: Traits{Actions: actions}})
	}
	b := BreakDown(outcomes, nil)
	got := ""
	for _, bin := range b.ByEditLength {
		got += bin.Range + ": " + bin.String() + "; "
	}
	const want = "1-3: 0.0% of 1; 4-10: 100.0% of 2; 11-40: 0.0% of 1; 41-100: 100.0% of 1; >100: 0.0% of 1; "
	if got != want || b.ShortEdits.String() != "60.0% of 5" {
		t.Errorf("%s short edits: %s", got, b.ShortEdits)
	}
}
