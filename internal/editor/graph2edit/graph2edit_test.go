package graph2edit

import (
	"slices"
	"testing"

	"github.com/flawgraft/flawgraft/internal/editor/neuraleditor/editortest"
)

func TestGradients(t *testing.T) { editortest.Gradients(t, Architecture) }

func TestLearnsToRemoveAGuard(t *testing.T) {
	if p := editortest.Learns(t, Architecture, editortest.Guard, 160); p.Finding == nil || !slices.Contains(p.Finding.CWE, 476) {
		t.Errorf("the finding is %+v, not a null dereference", p.Finding)
	}
}

// The edit deletes, adds a production and a known word, and copies a subtree and an unknown name.
func TestLearnsToAddAndCopy(t *testing.T) {
	editortest.Learns(t, Architecture, editortest.Pattern{Fixed: "safe_fill(P->to[N + 1]);", Vulnerable: "fill(P->to[N + 1], &X);"}, 160)
}
