package study

import (
	"testing"

	"github.com/flawgraft/flawgraft/internal/editor/graft"
	"github.com/flawgraft/flawgraft/internal/run/shard"
)

func TestShardsShareTheSlowTrialsEvenly(t *testing.T) {
	o := Options{Juliet: "juliet", Pairs: "pairs", Editors: Editors()}
	trials := o.trials(o.sets())
	for count := 2; count <= 6; count++ {
		taken, least, most := map[trial]int{}, len(trials), 0
		for index := range count {
			slow := 0
			for _, trial := range shareOf(trials, shard.Shard{Index: index, Count: count}) {
				taken[trial]++
				if trial.kind != graft.Kind {
					slow++
				}
			}
			least, most = min(least, slow), max(most, slow)
		}
		for _, trial := range trials {
			if taken[trial] != 1 {
				t.Errorf("%d shards do %s on %s %d times", count, trial.name, trial.set.name, taken[trial])
			}
		}
		if most-least > 1 {
			t.Errorf("%d shards have from %d to %d networks to train", count, least, most)
		}
	}
}

func TestVariationsAreNotSplitByFamily(t *testing.T) {
	o := Options{Juliet: "juliet", Editors: []string{"hoppity-naive"}}
	if trials := o.trials(o.sets()); len(trials) != 1 || trials[0].set.name != julietAtRandom {
		t.Errorf("the trials are %+v", trials)
	}
}
