package stats

import (
	"math"
	"testing"
)

// The bounds are the roots of (share - p)^2 = z^2 p(1-p)/n, to four places.
func TestWilson(t *testing.T) {
	for _, c := range []struct {
		successes, trials int
		low, high         float64
	}{{81, 263, 0.2553, 0.3662}, {15, 148, 0.0624, 0.1605}, {0, 20, 0, 0.1611}, {1, 29, 0.0061, 0.1718}} {
		if got := Wilson(c.successes, c.trials); math.Abs(got.Low-c.low) > 5e-5 || math.Abs(got.High-c.high) > 5e-5 {
			t.Errorf("%d of %d: got %+v", c.successes, c.trials, got)
		}
	}
}

func TestF1(t *testing.T) {
	// Precision 3/4 and recall 3/12.
	if got := F1(3, 1, 9); math.Abs(got.Value-0.375) > 1e-12 || got.Low >= got.Value || got.High <= got.Value {
		t.Errorf("got %+v", got)
	}
}
