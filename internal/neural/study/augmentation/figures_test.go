package augmentation

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// armsOf measures made-up detectors, each of which raises the scores of vulnerable functions by its skill.
func armsOf(functions int, skills map[string]float64) map[string]Arm {
	random, tested := rand.New(rand.NewPCG(1, 2)), test{Labels: strings.Repeat("0001", functions/4)}
	for i := range int32(functions) {
		tested.Groups = append(tested.Groups, i)
	}
	f := facts{Tests: []test{tested}}
	var base []trial
	var arms []Arm
	for _, name := range []string{baseline, "oversampling-815", "graft-815", "graft-5000"} {
		var results []*result
		for range 5 {
			scores := make([]float64, functions)
			for i := range scores {
				scores[i] = 0.01 + random.Float64()/2 + skills[name]*float64(tested.Labels[i]-'0')
			}
			results = append(results, &result{Arm: name, Logits: [][]byte{packed(scores)}})
		}
		trials := f.trials(results, 0, 1)
		if name == baseline {
			base = trials
		}
		arms = append(arms, newArm(trials, base))
	}
	judge(arms)
	named := map[string]Arm{}
	for _, a := range arms {
		named[a.Name] = a
	}
	return named
}

func TestOnlyAClearGainMeetsTheAim(t *testing.T) {
	arms := armsOf(2000, map[string]float64{"oversampling-815": 0.03, "graft-815": 0.04, "graft-5000": 0.3})
	if small := arms["graft-815"]; small.Gain.Low <= 0 || small.MeetsAim || arms["oversampling-815"].MeetsAim ||
		!arms["graft-5000"].MeetsAim {
		t.Errorf("%+v", arms)
	}
	if none := armsOf(2000, nil)["graft-5000"]; none.Gain.Low >= 0 || none.Gain.High <= 0 || none.MeetsAim {
		t.Errorf("no skill gives %+v", none.Gain)
	}
}

func TestIntervalsAllowForTheTestSet(t *testing.T) {
	small, large := armsOf(40, map[string]float64{"graft-815": 0.48})["graft-815"].Gain,
		armsOf(4000, map[string]float64{"graft-815": 0.48})["graft-815"].Gain
	if small.High-small.Low < 5*(large.High-large.Low) {
		t.Errorf("40 functions give %+v, and 4,000 give %+v", small, large)
	}
}
