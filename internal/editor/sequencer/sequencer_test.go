package sequencer

import (
	"slices"
	"testing"

	"github.com/flawgraft/flawgraft/internal/editor/neuraleditor/editortest"
)

func TestGradients(t *testing.T) { editortest.Gradients(t, Architecture) }

func TestLearnsToRemoveAGuard(t *testing.T) {
	if p := editortest.Learns(t, Architecture, editortest.Guard, 240); p.Finding == nil || !slices.Contains(p.Finding.CWE, 476) {
		t.Errorf("the finding is %+v, not a null dereference", p.Finding)
	}
}
