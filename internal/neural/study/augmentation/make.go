package augmentation

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/augment"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/editor/graft"
	"github.com/flawgraft/flawgraft/internal/editor/registry"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/generate/choose"
	"github.com/flawgraft/flawgraft/internal/neural/editors"
	"github.com/flawgraft/flawgraft/internal/neural/study/runner"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

const (
	syntheticFile = "synthetic.jsonl"
	// heldFile has the real pairs that no editor learns from: the paper's arms are made of them.
	heldFile = "held.jsonl"
)

func writeLines[T any](path string, values []T) error {
	var text bytes.Buffer
	encoder := schema.NewEncoder(&text)
	for i := range values {
		if err := encoder.Encode(&values[i]); err != nil {
			return err
		}
	}
	return output.Replace(path, text.Bytes())
}

// spare is how many samples are kept for arms of a size, so that seeds draw different ones.
func spare(size int) int { return max(size+size/8, 5000) }

func (s *setting) makeSynthetic(ctx context.Context) error {
	if runner.Exists(s.path(syntheticFile)) {
		return nil
	}
	s.log("reading %s", s.Juliet)
	pairs, err := s.NewLoader().Pairs(ctx, []string{s.Juliet})
	if err != nil {
		return err
	}
	augment.Shuffle(pairs, func(schema.Pair) int { return 0 }, rand.New(rand.NewPCG(s.Seed, 9)))
	return writeLines(s.path(syntheticFile), pairs[:min(len(pairs), spare(s.largest(synthetic)))])
}

// realPairs returns those that the editors learn from and are validated on, and stores a third of the fixes as held.
func (s *setting) realPairs(ctx context.Context) (train, valid []schema.Pair, err error) {
	loader := s.NewLoader()
	if valid, err = loader.TrainingPairs(ctx, []string{s.Pairs.Valid}, s.exclusions); err != nil {
		return nil, nil, err
	}
	all, err := loader.TrainingPairs(ctx, []string{s.Pairs.Train}, s.exclusions)
	if err != nil {
		return nil, nil, err
	}
	s.logSkipped("pairs", loader.Skipped)
	ids := dataset.IDs{}
	for i := range all {
		all[i].ID = ids.Unique(all[i].ID)
	}
	const oneIn = 3
	fixes := fixgroup.Of(all)
	train, held := fixgroup.Divide(all, func(i int) fixgroup.ID { return fixes[i] }, oneIn)
	return train, valid, writeLines(s.path(heldFile), held)
}

// editor returns an editor that has seen no test function, and trains it if need be. Without pairs it is the embedded
// one.
func (s *setting) editor(ctx context.Context, kind string) (editor.Editor, error) {
	path := s.path(kind + ".model")
	if s.Pairs.Train == "" {
		s.log("without --pairs the embedded editor makes the samples, and it may have learnt from fixes of test " +
			"functions")
		path = ""
	}
	if path == "" || runner.Exists(path) && runner.Exists(s.path(heldFile)) {
		return registry.Open(path)
	}
	train, valid, err := s.realPairs(ctx)
	if err != nil {
		return nil, err
	}
	t := editors.ForRealFixes(kind)
	t.Pairs, t.Valid, t.Seed = train, valid, s.Seed
	t.Log = func(line string) { s.log("%s: %s", kind, line) }
	if _, err := editors.TrainInto(ctx, path, kind, t); err != nil {
		return nil, err
	}
	return registry.Open(path)
}

// makeGenerated follows the paper: the editor's first choice for each fixed function that it has not seen.
func (s *setting) makeGenerated(ctx context.Context) error {
	if runner.Exists(s.path(generated, schema.SamplesFile)) {
		return nil
	}
	e, err := s.editor(ctx, s.Editor)
	if err != nil {
		return err
	}
	options := generate.Options{Editor: e, Request: choose.Request{Limit: 1, AnyEdit: true}}
	return s.generate(ctx, generated, []string{s.path(heldFile)}, options,
		spare(s.largest(generated, groundTruth, allGenerated)))
}

// perHost is the most samples of one function. A second is drawn only when every function's first is.
const perHost = 3

func (s *setting) makeGrafted(ctx context.Context) error {
	if runner.Exists(s.path(grafted, schema.SamplesFile)) {
		return nil
	}
	e, err := s.editor(ctx, graft.Kind)
	if err != nil {
		return err
	}
	hosts := s.Hosts
	if len(hosts) == 0 {
		hosts = []string{cmp.Or(s.Pairs.Train, s.Train)}
	}
	options := generate.Options{
		Editor: e, Request: choose.Request{Limit: perHost}, Decoys: true, Exclude: s.exclusions,
	}
	return s.generate(ctx, grafted, hosts, options, spare(s.largest(grafted, deletion)))
}

// generate stores at most so many samples with their decoys, in a folder that review can open.
func (s *setting) generate(ctx context.Context, name string, hosts []string, options generate.Options, most int) error {
	s.log("%s: editing the hosts", name)
	var samples []schema.Sample
	var decoys []schema.Decoy
	summary := generate.NewSummary()
	for b := range generate.Run(ctx, generate.NewPlan(hosts), options, func(b *generate.Batch) *generate.Batch {
		return b
	}) {
		summary.Add(b)
		samples, decoys = append(samples, b.Samples...), append(decoys, b.Decoys...)
	}
	if err := cmp.Or(ctx.Err(), summary.Err()); err != nil {
		return err
	} else if len(samples) == 0 {
		return fmt.Errorf("%s: none of the %d hosts gives a sample", name, summary.Functions)
	}
	s.log("%s: %d samples from %d of %d hosts", name, summary.Samples, summary.Hosts, summary.Functions)
	augment.Shuffle(samples, func(sample schema.Sample) int { return sample.Rank }, rand.New(rand.NewPCG(s.Seed, 10)))
	samples = samples[:min(len(samples), most)]
	kept := map[string]bool{}
	for i := range samples {
		kept[samples[i].ID] = true
	}
	// The samples come last, since they mark the folder as done.
	if err := writeLines(s.path(name, schema.DecoysFile), slices.DeleteFunc(decoys, func(d schema.Decoy) bool {
		return !kept[d.Sample]
	})); err != nil {
		return err
	}
	return writeLines(s.path(name, schema.SamplesFile), samples)
}
