package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/disguise"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/shortcut"
	"github.com/flawgraft/flawgraft/internal/data/split"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// Report says what was read, written and left out.
type Report struct {
	*dataset.Loader
	Pairs     int `json:"pairs"`
	Functions int `json:"functions"`
	// Recoded counts the records in which a byte that is not UTF-8 became U+FFFD.
	Recoded int `json:"recoded"`
	// DecoysInPairs counts the samples whose safe side was made from their decoy.
	DecoysInPairs int `json:"decoys_in_pairs,omitempty"`
	// UnwrittenDecoys counts the decoys beside the samples that a format of pairs has no place for.
	UnwrittenDecoys int      `json:"unwritten_decoys,omitempty"`
	Cautions        []string `json:"warnings,omitempty"`
	// SplitBy is how the records were divided, if they were.
	SplitBy split.Method `json:"split_by,omitempty"`
	// Leak is the shortcut probe's result. It is nil unless functions of both classes were written.
	Leak *shortcut.Figures `json:"leak,omitempty"`
	// leak waits for the probe, which runs while the output is finished.
	leak func() *shortcut.Figures
}

// ErrNothing is returned, with a report that says why, when no record could be written.
var ErrNothing = errors.New("no record could be written")

// job is a record on its way to the output.
type job struct {
	record *dataset.Record
	// number counts the records that were read.
	number int
	// sample is a decoy's, as it was read, if that is needed and came first.
	sample *schema.Sample

	// pair is set while a sample waits to be evened out.
	pair *disguise.Pair
	// tokens are those of the record's texts, once they are known.
	tokens [][]syntax.Token

	usesDecoy, isCPlusPlus, recoded bool
	traits                          []shortcut.Traits
	// source is where a sample's function is, and context what a reader needs of that.
	source  source
	context string
	// answers explain the verdict on the flawed and the safe side, for a format that has conversations.
	answers       []string
	conversations [][]message
	// entry is set for a format that is divided.
	entry split.Entry
	err   error
}

// Run converts the inputs, in order. The code stays on disk, but for that of samples whose decoys need it.
func Run(ctx context.Context, loader *dataset.Loader, inputs []string, o Options) (Report, error) {
	report := Report{Loader: loader}
	loader.KeepCPlusPlus, loader.KeepColumns = true, !o.DropColumns && !o.Format.onlyCode
	o.areGenerated = !slices.ContainsFunc(inputs, func(input string) bool { return !isGenerated(input) })
	target, out, err := o.create()
	if err != nil {
		return report, err
	}
	defer target.Abort()
	if o.locator, err = o.newLocator(ctx, inputs); err != nil {
		return report, err
	}
	defer o.locator.close()
	o.readDecoys(inputs)
	if !o.Format.holdsDecoys() {
		report.UnwrittenDecoys = countDecoys(inputs)
	} else {
		inputs = dataset.WithDecoys(inputs)
	}
	if err := o.writeAll(ctx, inputs, out, &report); err != nil {
		return report, err
	}
	if err := cmp.Or(loader.Err(ctx), loader.Map.CheckUsed()); err != nil {
		return report, err
	}
	if report.Pairs+report.Functions == 0 {
		return report, ErrNothing
	}
	var probing sync.WaitGroup
	probing.Go(func() { report.leak() })
	if err = cmp.Or(out.finish(ctx, &report), ctx.Err()); err == nil {
		err = target.Commit()
	}
	probing.Wait()
	report.Leak = report.leak()
	return report, err
}

func (o *Options) writeAll(ctx context.Context, inputs []string, out sink, report *Report) error {
	var drawn map[int]bool
	if o.PerCWE > 0 {
		silent, plain := *report.Loader, *o
		plain.Even = false
		silent.Warnings, silent.OnSkip = io.Discard, nil
		drawn = drawPerCWE(plain.jobs(ctx, &silent, inputs, nil), o.PerCWE, o.Seed)
	}
	selects := o.PerCWE > 0 || o.Latent != nil
	ids, inPair := dataset.IDs{}, map[decoyKey]bool{}
	var probe shortcut.Probe
	withoutSource, cause := 0, error(nil)
	for j := range o.jobs(ctx, report.Loader, inputs, drawn) {
		r := j.record
		switch {
		case j.err != nil:
		case r.IsDecoy() && selects && ids[r.SampleID] == 0:
			j.err = errSampleGone
		case r.IsDecoy() && inPair[decoyKeyOf(r, r.SampleID)]:
			j.err = errDecoyInPair
		case j.usesDecoy:
			inPair[decoyKeyOf(r, r.ID)] = true
			report.DecoysInPairs++
		}
		switch {
		case j.err == nil:
			r.ID = ids.Unique(r.ID)
			if err := out.write(j); err != nil {
				return err
			}
			report.count(r.IsPair())
			if j.recoded {
				report.Recoded++
			}
			probe.AddRecord(j.traits)
			if j.answers != nil && j.source.err != nil {
				withoutSource, cause = withoutSource+1, j.source.err
			}
		case isByChoice(j.err):
			report.Skipped[j.err.Error()]++
		default:
			report.Skip(r, j.err)
		}
	}
	if !o.Format.holdsDecoys() {
		report.UnwrittenDecoys -= report.DecoysInPairs
	}
	if withoutSource > 0 {
		report.Cautions = append(report.Cautions, fmt.Sprintf("%d pairs have no context: %v", withoutSource, cause))
	}
	report.leak = sync.OnceValue(probe.Figures)
	return nil
}

// jobs yields each record of the inputs, prepared or with the reason why not. drawn, unless it is nil, has the numbers
// of those to write.
func (o *Options) jobs(ctx context.Context, loader *dataset.Loader, inputs []string,
	drawn map[int]bool) iter.Seq[*job] {
	needsSamples := o.Format.holdsDecoys() && o.Treatment != ""
	read := func(yield func(*job) bool) {
		samples, number := map[string]*schema.Sample{}, 0
		for r := range loader.Records(ctx, inputs) {
			number++
			found := o.locator.locate(r)
			if needsSamples && r.IsSample() {
				samples[r.ID] = &schema.Sample{Pair: r.Pair, FlawLines: r.FlawLines}
			}
			if !yield(&job{record: r, number: number, sample: samples[r.SampleID], source: found}) {
				return
			}
		}
	}
	prepared := parallel.Map(read, 0, func(j *job) *job {
		if j.err = o.prepare(j); j.err == nil && drawn != nil && !drawn[j.number] && !j.record.IsDecoy() {
			j.err = errOverQuota
		}
		return j
	})
	if !o.Even {
		return prepared
	}
	return o.balanced(prepared)
}

func isGenerated(input string) bool {
	_, noManifest := os.Stat(filepath.Join(input, schema.ManifestFile))
	_, noSamples := os.Stat(filepath.Join(input, schema.SamplesFile))
	return noManifest == nil && noSamples == nil
}

func countDecoys(inputs []string) (count int) {
	for _, input := range inputs {
		if decoys, found := schema.DecoysIn(input); found {
			for _, err := range dataset.Read(decoys) {
				if err == nil {
					count++
				}
			}
		}
	}
	return count
}

func (r *Report) count(isPair bool) {
	if isPair {
		r.Pairs++
	} else {
		r.Functions++
	}
}
