// Package flawgraft turns real C code into labelled samples for training and testing vulnerability detectors.
//
// A [Generator] undoes, in ordinary functions, the kind of change that security fixes make. Each
// [Sample] pairs the untouched function with one vulnerable variant, and gives the weakness, the flawed
// line and the reason. The input is never changed. A [Checker] gives the same verdict on anyone's pairs.
//
// This package does not link GoMLX. To load a neural model, also import
// [github.com/flawgraft/flawgraft/neural].
package flawgraft

import (
	"cmp"
	"context"
	"iter"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/generate/choose"
)

// The records. They marshal to the same JSON as the command writes; docs/generate.md lists their fields.
type (
	// Sample is an untouched function (Fixed) with one variant of it (Vulnerable), and the variant's label.
	Sample = schema.Sample
	// Pair is the part of a Sample that pairs from real fixes have too.
	Pair = schema.Pair
	// Evidence is why a sample counts as vulnerable.
	Evidence = schema.Evidence
	// Level is how well a label is supported.
	Level = schema.Level
	// Edit is what turned Fixed into Vulnerable.
	Edit = schema.Edit
	// Range is one replaced stretch of bytes of an Edit.
	Range = schema.Range
	// Trigger is what it takes to reach a fault.
	Trigger = schema.Trigger
	// Step is one place on the path to a fault.
	Step = schema.Step
	// Manifest describes a folder of samples: the options and the model that made it, and its [Summary].
	Manifest = generate.Manifest
	// Summary counts what a run has read and made.
	Summary = generate.Summary
	// Skip is a file or a function that gave no sample, with the reason.
	Skip = generate.Skip
)

// The levels of evidence that a Generator gives.
const (
	LevelNone = schema.LevelNone
	LevelFlow = schema.LevelFlow
)

// Options mirror the flags of "flawgraft generate". The zero value gives the defaults.
type Options struct {
	// PerFunction is the most samples to make of one function; 0 means 1.
	PerFunction int
	// MinEvidence is LevelFlow unless set. LevelNone admits edits whose harm is not shown.
	MinEvidence Level
	// CWE, if not empty, admits only these weaknesses, written as "CWE-476" or "476".
	CWE []string
	// Trigger, if not empty, admits only flaws with these triggers, or "all". The default leaves out "always".
	Trigger []string
	// MinConfidence, if set, is the least confidence of a flaw, in place of the default: new(0.0) admits any.
	MinConfidence *float64
	// Mix is "real" unless set, which thins the kinds of flaw that are far commoner here than in real fixes. "all"
	// keeps every flaw.
	Mix string
	// Exclude names datasets and lists of ids whose functions, and near copies of them, give no sample.
	Exclude []string
	// Tests admits the tests, examples, benchmarks and fuzz harnesses of folders and datasets.
	Tests bool
	// Skip holds globs, as in .gitignore, of the files and folders that give no sample.
	Skip []string
	// Map reads a dataset's columns as our keys, each written as in "func=source_code".
	Map []string
	// Model is the path of a model file; empty for the embedded one.
	Model string
	// Jobs is the number of workers; 0 for one a core. It does not change the result.
	Jobs int
	// OnSkip, if set, is told of each file or function that gives no sample.
	OnSkip func(Skip)
}

// Generator makes samples. It is safe for concurrent use if its OnSkip is.
type Generator struct {
	settings generate.Settings
	options  generate.Options
	onSkip   skipHandler
	// perFunction is 0 unless the user set it.
	perFunction int
}

// New checks the options and loads the model.
func New(o Options) (*Generator, error) {
	settings := generate.Settings{
		PerFunction:   cmp.Or(o.PerFunction, 1),
		MinEvidence:   string(cmp.Or(o.MinEvidence, LevelFlow)),
		CWE:           o.CWE,
		Trigger:       o.Trigger,
		MinConfidence: o.MinConfidence,
		Mix:           cmp.Or(o.Mix, choose.MixReal),
		Exclude:       o.Exclude,
		Tests:         o.Tests,
		Skip:          o.Skip,
		Map:           o.Map,
	}
	options, err := settings.Load(o.Model, o.Jobs)
	if err != nil {
		return nil, err
	}
	return &Generator{settings, options, o.OnSkip, o.PerFunction}, nil
}

// Folder says where to write a dataset.
type Folder struct {
	// Path must be new or empty, unless Force is set.
	Path string
	// Force replaces an earlier output, but never an input or a folder that holds anything else, nor samples with none.
	Force bool
	// Decoys adds decoys.jsonl, which has a harmless edit of the same function beside each sample.
	Decoys bool
}

// WriteFolder writes what "flawgraft generate INPUT... -o DIR" does: the samples, the skips, the manifest and the
// report. The folder appears whole or not at all.
func (g *Generator) WriteFolder(ctx context.Context, folder Folder, inputs ...string) (*Manifest, error) {
	job := generate.Job{
		Settings: g.settings, Options: g.options,
		OnBatch: func(batch *generate.Batch, _ *generate.Summary) { g.onSkip.report(batch) },
	}
	job.Settings.Inputs = inputs
	job.Settings.Decoys, job.Options.Decoys = folder.Decoys, folder.Decoys
	return job.WriteFolder(ctx, folder.Path, folder.Force)
}

// Generate streams the samples of C files, the .c files under folders, and datasets of functions, in input order.
// A folder is indexed as a whole before its first sample. An input that cannot be read is skipped.
// An error comes last, and only if ctx ends, no input could be read to its end, or no input has a column that was
// mapped.
func (g *Generator) Generate(ctx context.Context, inputs ...string) iter.Seq2[Sample, error] {
	return func(yield func(Sample, error) bool) {
		summary := generate.NewSummary()
		for batch := range generate.Run(ctx, generate.NewPlan(inputs), g.options,
			func(b *generate.Batch) *generate.Batch { return b }) {
			summary.Add(batch)
			g.onSkip.report(batch)
			for _, sample := range batch.Samples {
				if !yield(sample, nil) {
					return
				}
			}
		}
		if err := cmp.Or(ctx.Err(), g.options.Reader.Map.CheckUsed(), summary.Err()); err != nil {
			yield(Sample{}, err)
		}
	}
}

// FromSource returns the samples of C text, which may be a whole file or one function. name becomes their File.
func (g *Generator) FromSource(name, text string) []Sample {
	batch := generate.Source(name, text, g.options)
	g.onSkip.report(batch)
	return batch.Samples
}

// skipHandler is a user's OnSkip, which may be nil.
type skipHandler func(Skip)

func (handle skipHandler) report(batch *generate.Batch) {
	if handle != nil {
		for _, skip := range batch.Skipped {
			handle(skip)
		}
	}
}
