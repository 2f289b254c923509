package reveal

import (
	"math/rand/v2"
	"testing"

	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/detectortest"
)

func TestGradients(t *testing.T) {
	encoder, random := detectortest.Encoder(t), rand.New(rand.NewPCG(1, 1))
	detectortest.HasGradients(t, encoder.Device(), encoder.TrainingSet(sumLogits, detectortest.Planted(2, 1)))
	var c classes
	for i := range 6 {
		vector := make([]float32, detector.Width)
		for j := range vector {
			vector[j] = random.Float32() - 0.5
		}
		c[i%2] = append(c[i%2], vector)
	}
	detectortest.HasGradients(t, encoder.Device(), c.triplets(1))
}

func TestLearns(t *testing.T) { detectortest.Learns(t, Architecture) }

func TestBalanceStaysAmongNearNeighbours(t *testing.T) {
	c := classes{make([][]float32, 100)}
	for i := range 12 { // two far clusters of six
		c[1] = append(c[1], []float32{float32(i%2*100 + i), 1})
	}
	c.balance(rand.New(rand.NewPCG(1, 1)))
	distinct := map[float32]bool{}
	for _, point := range c[1] {
		distinct[point[0]] = true
		if point[0] > 10 && point[0] < 101 || point[1] != 1 {
			t.Errorf("%v lies between the clusters", point)
		}
	}
	if len(c[0]) != 100 || len(distinct) != 100 {
		t.Errorf("%d normal and %d distinct vulnerable vectors", len(c[0]), len(distinct))
	}
}
