package lines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
)

// Training says what to learn from, and how. What its Recipe leaves at 0 gets a default.
type Training struct {
	Recipe
	// A folder of samples brings its decoys. The validation functions choose the best epoch and the threshold;
	// without any, a tenth of the inputs' fixes does.
	detector.Data
	// From, if set, is a model whose network goes on learning.
	From *detector.Model
}

// item is an entry with what the hold-out and the report need of it.
type item struct {
	Entry
	fix fixgroup.Keys
	// flawed and safe say which sides it has.
	flawed, safe bool
}

// baselineRecords is the most records that the baselines learn from, as they are held in memory.
const baselineRecords = 20_000

// reading gathers what is kept in memory of the training data.
type reading struct {
	items  []item
	census detector.Census
	// hashes has those of the functions, exactly and under any names.
	hashes map[uint64]bool
	seen   []uint64
	// forBaselines is a reservoir sample of the records.
	forBaselines [][]detection.Example
	random       *rand.Rand
}

// read stores the records that have no function among the held hashes.
func (t *Training) read(ctx context.Context, spool *Spool, paths []string, held map[uint64]bool) (*reading, error) {
	r := &reading{hashes: map[uint64]bool{}, random: rand.New(rand.NewPCG(t.Seed, 0))}
	keep := func(record *dataset.Record, functions []detector.Function) bool {
		if slices.ContainsFunc(functions, func(f detector.Function) bool { return held[f.Hash] }) {
			t.Loader.Skipped[detector.AlsoInValidation]++
			return false
		}
		r.add(record, functions, held == nil)
		return true
	}
	t.Loader.AnyCode = true
	source := Source{Loader: t.Loader, Exclusions: t.Exclusions, Twins: true, Keep: keep}
	entries, err := spool.Add(ctx, t.Loader.Records(ctx, withDecoys(paths)), source)
	if err := cmp.Or(err, t.Loader.Err(ctx)); err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s: no usable pairs or labelled functions", strings.Join(paths, ", "))
	}
	for i, entry := range entries {
		r.items[i].Entry = entry
	}
	return r, nil
}

func withDecoys(paths []string) (all []string) {
	for _, path := range paths {
		all = append(all, path)
		if decoys, found := schema.DecoysIn(path); found && !slices.Contains(paths, decoys) {
			all = append(all, decoys)
		}
	}
	return all
}

func (r *reading) add(record *dataset.Record, functions []detector.Function, keepHashes bool) {
	fix := record.FixKeys()
	if record.File != "" && record.Function != "" && record.Commit == "" {
		// A decoy has no text in common with its sample, but must stay on its side.
		fix = append(fix, "host "+record.File+" "+record.Function)
	}
	r.items = append(r.items, item{
		fix: fix, flawed: functions[0].Vulnerable(), safe: !functions[len(functions)-1].Vulnerable(),
	})
	r.census.Add(functions...)
	for _, f := range functions {
		r.seen = append(r.seen, f.Renamed)
		if keepHashes {
			r.hashes[f.Hash] = true
		}
	}
	if len(r.forBaselines) < baselineRecords {
		r.forBaselines = append(r.forBaselines, detector.Examples(functions))
	} else if place := r.random.IntN(len(r.items)); place < baselineRecords {
		r.forBaselines[place] = detector.Examples(functions)
	}
}

func censusOf(items []item) (c detector.Census) {
	for _, it := range items {
		if it.flawed {
			c.Functions, c.Vulnerable = c.Functions+1, c.Vulnerable+1
		}
		if it.safe {
			c.Functions++
		}
	}
	return c
}

func entriesOf(items []item) []Entry {
	entries := make([]Entry, len(items))
	for i, it := range items {
		entries[i] = it.Entry
	}
	return entries
}

func holdOut(items []item) (train, valid []item) {
	keys := make([]fixgroup.Keys, len(items))
	for i, it := range items {
		keys[i] = it.fix
	}
	fixes := fixgroup.Join(keys)
	return fixgroup.HoldOut(items, func(i int) fixgroup.ID { return fixes[i] },
		func(part []item) bool { return censusOf(part).HasBoth() })
}

// load returns what was read of the inputs, and the items to train and to validate on.
func (t *Training) load(ctx context.Context, spool *Spool) (r *reading, train, valid []item, err error) {
	held := &reading{hashes: map[uint64]bool{}}
	if t.Valid != "" {
		if held, err = t.read(ctx, spool, []string{t.Valid}, nil); err != nil {
			return nil, nil, nil, err
		}
		t.OnValid(t.Loader.Skipped)
	}
	if r, err = t.read(ctx, spool, t.Inputs, held.hashes); err != nil {
		return nil, nil, nil, err
	}
	train, valid = r.items, held.items
	if t.Valid == "" {
		train, valid = holdOut(r.items)
	}
	return r, train, valid, cmp.Or(censusOf(train).NeedBoth("training"), censusOf(valid).NeedBoth("validation"))
}

// Train learns the network, its threshold and the baselines. The examples are streamed from a temporary file.
func Train(ctx context.Context, t Training) (*detector.Model, detector.Report, error) {
	report, info := detector.Report{Kind: Kind}, modelfile.Info{Kind: Kind}
	if t.From != nil {
		from, isLines := t.From.Detector.(Network)
		if !isLines {
			return nil, report, errors.New("the model to start from is " + t.From.Info().Kind + ", not " + Kind)
		}
		t.Settings, t.Init, info.Seen = from.Settings, from.Weights, slices.Clone(t.From.Info().Seen)
	}
	spool, err := NewSpool()
	if err != nil {
		return nil, report, err
	}
	defer spool.Close()
	r, train, valid, err := t.load(ctx, spool)
	if err != nil {
		return nil, report, err
	}
	report.Train, report.Valid = censusOf(train), censusOf(valid)
	report.Train.Readings, report.Train.Cut = r.census.Readings, r.census.Cut
	t.Log(fmt.Sprintf("learning from %d functions; %d more are for validation", report.Train.Functions,
		report.Valid.Functions))
	if err := t.complete(len(train)); err != nil {
		return nil, report, err
	}
	t.Identity = xxhash.Sum64String(fmt.Sprint(Kind, t.Settings, t.Objective))
	if t.From != nil {
		t.Identity += xxhash.Sum64String(t.From.Info().Version())
	}
	for _, it := range slices.Concat(train, valid) {
		t.Identity = syntax.Mix(t.Identity, it.hash)
	}
	network, result, err := t.Fit(ctx, entriesOf(train), entriesOf(valid))
	if err != nil {
		return nil, report, err
	}
	examples, probabilities, err := network.validate(ctx, valid)
	if err != nil {
		return nil, report, err
	}
	fitted, tuned := detection.HoldOut(slices.Concat(r.forBaselines...), func(e detection.Example) detection.Example {
		return e
	})
	calibration := detector.Calibrate(examples, probabilities, detection.FitBaselines(fitted, tuned, t.Seed))
	report.Finish([]neural.Result{result}, examples, probabilities, calibration)
	info.Pairs, info.Seen = len(train), append(info.Seen, r.seen...)
	return (&parameters{networkVersion, network, calibration}).model(info), report, nil
}

// validate returns each side of some items as an example, with the network's probability for it.
func (n Network) validate(ctx context.Context, items []item) (examples []detection.Example, probabilities []float64,
	err error) {
	const inMemory = 8192
	for chunk := range slices.Chunk(items, inMemory) {
		var functions []encoded
		for _, it := range chunk {
			e, err := it.read()
			if err != nil {
				return nil, nil, err
			}
			if it.flawed {
				functions = append(functions, e.flawed)
				examples = append(examples, detection.Example{Label: schema.LabelVulnerable, Paired: it.safe})
			}
			if it.safe {
				functions = append(functions, e.safe)
				examples = append(examples, detection.Example{Label: schema.LabelNormal})
			}
		}
		answers, err := n.answer(ctx, functions)
		if err != nil {
			return nil, nil, err
		}
		for _, a := range answers {
			probabilities = append(probabilities, a.probability)
		}
	}
	return examples, probabilities, nil
}
