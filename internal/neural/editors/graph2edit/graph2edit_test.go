package graph2edit

import (
	"testing"

	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor/editortest"
)

func TestGradients(t *testing.T) { editortest.Gradients(t, Architecture) }

func TestLearnsToRemoveAGuard(t *testing.T) { editortest.LearnsGuard(t, Architecture, 160) }

// The edit deletes, adds a production and a known word, and copies a subtree and an unknown name.
func TestLearnsToAddAndCopy(t *testing.T) {
	editortest.Learns(t, Architecture, editortest.Pattern{
		Fixed: "safe_fill(P->to[N + 1]);", Vulnerable: "fill(P->to[N + 1], &X);",
	}, 160)
}

func TestAStoredModelMeansTheSame(t *testing.T) { editortest.Stored(t, Architecture, 0.151826) }
