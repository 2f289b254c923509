package choose

import (
	"testing"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func TestAGlanceTellsACleanUpFromArithmetic(t *testing.T) {
	chanceOf := func(text string) float64 { return glance().Probability(AppendGlance(nil, syntax.Tokenize(text))) }
	cleanUp := chanceOf(`int take(FILE *in) { int err = 0; char *chunk = malloc(64); if (!chunk) return -1;
		if (fread(chunk, 1, 64, in) < 64) { err = -1; goto out; } use(chunk); out: free(chunk); return err; }`)
	if sum := chanceOf(`int mean(int a, int b) { return (a + b) / 2; }`); cleanUp < 10*sum {
		t.Errorf("the chances are %g and %g", cleanUp, sum)
	}
}

func TestNoFunctionWithoutAHugeProjectIsPassedOver(t *testing.T) {
	if err := (Request{Limit: 1}).Glance(syntax.Tokenize(`void nothing(void) {}`), analysis.Place{}); err != nil {
		t.Error(err)
	}
}
