package stats

import (
	"math/rand/v2"
	"testing"
)

func TestOneClusterIsWilsons(t *testing.T) {
	if got, want := Pooled([]Cluster{{3, 10}, {}}), Wilson(3, 10); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Each cluster has a rate of its own, and the rates have a mean of 0.3.
func TestPooledCoversWhereWilsonDoesNot(t *testing.T) {
	const studies, mean = 1000, 0.3
	random, byPooled, byWilson := rand.New(rand.NewPCG(1, 1)), 0, 0
	for range studies {
		clusters, successes := make([]Cluster, 20), 0
		for i := range clusters {
			rate := 2 * mean * random.Float64()
			for clusters[i].Trials < 50 {
				if clusters[i].Trials++; random.Float64() < rate {
					clusters[i].Successes, successes = clusters[i].Successes+1, successes+1
				}
			}
		}
		if e := Pooled(clusters); e.Low <= mean && mean <= e.High {
			byPooled++
		}
		if e := Wilson(successes, 20*50); e.Low <= mean && mean <= e.High {
			byWilson++
		}
	}
	if byPooled < 930 || byPooled > 975 || byWilson > 700 {
		t.Errorf("of %d intervals, %d pooled ones hold the mean, and %d of Wilson's", studies, byPooled, byWilson)
	}
}
