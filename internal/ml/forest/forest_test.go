package forest_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/flawgraft/flawgraft/internal/ml/forest"
)

// An example is positive if it has just one of two traits, which no sum of weights can say.
func examples() (all []forest.Example) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 800 {
		var e forest.Example
		for trait := range 6 {
			if random.IntN(3) == 0 {
				e.Traits = append(e.Traits, fmt.Sprint(trait))
			}
		}
		e.Positive = slices.Contains(e.Traits, "0") != slices.Contains(e.Traits, "1")
		all = append(all, e)
	}
	return all
}

var settings = forest.Settings{Trees: 20, Leaf: 3, Tried: 0.8}

func TestLearnsHowTraitsWorkTogether(t *testing.T) {
	data, err := forest.Fit(examples(), settings).Bytes()
	if err != nil {
		t.Fatal(err)
	}
	f := forest.Lazy(data)()
	for _, c := range []forest.Example{
		{}, {Traits: []string{"0", "1", "4"}}, {Traits: []string{"0", "unseen"}, Positive: true},
		{Traits: []string{"1", "5"}, Positive: true},
	} {
		if p := f.Probability(c.Traits); c.Positive && p < 0.75 || !c.Positive && p > 0.25 {
			t.Errorf("%v has the probability %.2f", c, p)
		}
	}
}

func TestTheSameExamplesGiveTheSameBytes(t *testing.T) {
	first, _ := forest.Fit(examples(), settings).Bytes()
	second, _ := forest.Fit(examples(), settings).Bytes()
	if len(first) == 0 || !bytes.Equal(first, second) {
		t.Error("two fits differ")
	}
}
