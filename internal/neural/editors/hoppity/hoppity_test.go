package hoppity

import (
	"testing"

	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor/editortest"
)

func TestGradients(t *testing.T) { editortest.Gradients(t, Architecture) }

func TestLearnsToRemoveAGuard(t *testing.T) { editortest.LearnsGuard(t, Architecture, 160) }

// The edit replaces a type, takes one value from the global table, and adds one from the local table.
func TestLearnsToReplaceAndAdd(t *testing.T) {
	editortest.Learns(t, Architecture, editortest.Pattern{
		Fixed: "safe_fill(P, N < 8);", Vulnerable: "fill(P, N <= 8, X);",
	}, 160)
}

func TestAStoredModelMeansTheSame(t *testing.T) { editortest.Stored(t, Architecture, 0.979496) }
