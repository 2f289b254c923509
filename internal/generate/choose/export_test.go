package choose

import (
	"testing"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Analysed prepares a function that comes without a project.
func Analysed(t *testing.T, text string) (*syntax.Function, Function) {
	t.Helper()
	tree, err := syntax.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	host, err := analysis.Analyse(tree.Tokens, analysis.Place{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(host.Close)
	return tree, Function{Host: host, Parse: func() (*syntax.Function, error) { return tree, nil }}
}
