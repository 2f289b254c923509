package sequencer

import (
	"testing"

	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor/editortest"
)

func TestGradients(t *testing.T) { editortest.Gradients(t, Architecture) }

func TestLearnsToRemoveAGuard(t *testing.T) { editortest.LearnsGuard(t, Architecture, 240) }

func TestAStoredModelMeansTheSame(t *testing.T) { editortest.Stored(t, Architecture, 0.949882) }
