package devign

import (
	"slices"
	"testing"

	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/detectortest"
)

func TestGradients(t *testing.T) {
	encoder := detectortest.Encoder(t)
	// With eight nodes a window holds only zeros, which puts an untrained ReLU exactly at its bend.
	functions := slices.DeleteFunc(detectortest.Planted(9, 1), func(f detector.Function) bool {
		return len(f.Nodes) == 8
	})
	detectortest.HasGradients(t, encoder.Device(), encoder.TrainingSet(readout, functions[:2]))
}

func TestLearns(t *testing.T) {
	if report := detectortest.Learns(t, Architecture); report.Parameters != 1_148_553 {
		t.Errorf("%d parameters are not the published number", report.Parameters)
	}
}

func TestOutputsSeeEveryNodeAndNoOtherFunction(t *testing.T) {
	for nodes := 1; nodes < 40; nodes++ {
		if seen := stride*(outputs(nodes)-1) + span; seen < nodes || seen > rows(nodes) ||
			outputs(nodes) > 1 && seen-stride >= nodes {
			t.Errorf("%d nodes: %d outputs see %d of %d rows", nodes, outputs(nodes), seen, rows(nodes))
		}
	}
}
