package choose

import (
	"testing"

	"github.com/flawgraft/flawgraft/internal/analysis"
)

func TestLeastConfidenceOfZeroAdmitsAnyFlaw(t *testing.T) {
	doubtful := new(analysis.Finding)
	doubtful.CWE, doubtful.Confidence = []int{787}, 0.01
	if (Request{}).isSure(doubtful) {
		t.Error("the default admits a doubtful flaw")
	}
	if !(Request{MinConfidence: new(0.0)}).isSure(doubtful) {
		t.Error("0 is taken for the default")
	}
}
