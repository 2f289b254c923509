package choose

import "testing"

func TestABarKeepsMoreOfTheLikelierSpots(t *testing.T) {
	for _, c := range []struct {
		bar        Bar
		lift, want float64
	}{{0, 0.01, 1}, {1, 1, 1}, {1, 0.5, 1.0 / 16}, {2 * bestLift, bestLift, 1.0 / 16}, {2 * bestLift, 100, 1.0 / 16}} {
		if got := c.bar.Share(c.lift); got != c.want {
			t.Errorf("the bar %v keeps %v at a lift of %v, not %v", c.bar, got, c.lift, c.want)
		}
	}
}
