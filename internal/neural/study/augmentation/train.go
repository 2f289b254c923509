package augmentation

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/augment"
	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/kinds"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// Detectors lists what can be trained: the neural detectors, and the linear model over tokens, which takes seconds.
func Detectors() []string { return append(kinds.Names(), detection.NameTokens) }

// result is what one training said of every test function.
type result struct {
	Detector string          `json:"detector"`
	Arm      string          `json:"arm"`
	Seed     int             `json:"seed"`
	Added    augment.Counts  `json:"added"`
	Stages   []neural.Result `json:"stages"`
	Seconds  float64         `json:"seconds"`
	// Logits has, for each test, two bytes for each function.
	Logits [][]byte `json:"logits"`
}

// logitStep is what one unit of a stored logit stands for.
const logitStep = 1.0 / 2048

func packed(probabilities []float64) (logits []byte) {
	for _, p := range probabilities {
		units := min(max(math.Floor(math.Log(p/(1-p))/logitStep), math.MinInt16), math.MaxInt16)
		logits = binary.LittleEndian.AppendUint16(logits, uint16(int16(units)))
	}
	return logits
}

func (r *result) probabilities(test int) (probabilities []float64) {
	for logit := range slices.Chunk(r.Logits[test], 2) {
		probabilities = append(probabilities,
			1/(1+math.Exp(-logitStep*float64(int16(binary.LittleEndian.Uint16(logit))))))
	}
	return probabilities
}

const resultsFolder = "results"

func (s *setting) resultPath(t training) string {
	return s.path(resultsFolder, fmt.Sprintf("%s-%s-%d.json", t.detector, t.arm, t.seed))
}

func (s *setting) train(ctx context.Context, t training) error {
	began, seed := time.Now(), syntax.Mix(s.Seed, uint64(t.seed)<<32)
	added, counts, err := s.draw(t.arm, seed)
	if err != nil {
		return err
	}
	r := result{Detector: t.detector, Arm: t.arm.String(), Seed: t.seed, Added: counts}
	functions := slices.Concat(s.base, added)
	var d detector.Detector
	if a := kinds.Named(t.detector); a == nil {
		d = detector.FitTokens(functions, seed)
	} else {
		schedule := neural.Schedule{
			MaxUpdates: s.Updates, Batch: s.Batch, Rate: s.Rate, Seed: seed, Log: func(string) {},
		}
		task := detector.Task{
			Encoder: s.encoder, Train: functions, Valid: s.tested[0],
			Schedule: detector.Complete(schedule, len(functions)),
		}
		if d, r.Stages, err = a.Learn(ctx, task); err != nil {
			return err
		}
	}
	probabilities, err := d.Probabilities(ctx, slices.Concat(s.tested...))
	if err != nil {
		return err
	}
	for _, functions := range s.tested {
		r.Logits, probabilities = append(r.Logits, packed(probabilities[:len(functions)])),
			probabilities[len(functions):]
	}
	r.Seconds = time.Since(began).Seconds()
	s.log("%s, %s, seed %d: %d samples and %d normal functions added; done in %.0f s", t.detector, t.arm, t.seed,
		counts.Samples, counts.Normal(), r.Seconds)
	return output.ReplaceJSON(s.resultPath(t), r)
}
