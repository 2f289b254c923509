// Package export writes records in the formats that the field's trainers read.
package export

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/shortcut"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// Format is one way to write a dataset.
type Format struct {
	Name, Summary string
	// KeepsLayout is set when the code must stay as it is in its file.
	KeepsLayout bool

	onlyPairs, onlyLabelled, marksLines, keepsBytes bool
	// A format is a file or a folder.
	file   func(*output.File) sink
	folder func(*output.Folder) sink
}

// sink takes records one by one.
type sink interface {
	write(*dataset.Record) error
	// finish may return a warning about the whole output.
	finish() (warning string, err error)
}

// Formats lists what can be written.
var Formats = []Format{
	{Name: "pairs", Summary: "our own JSON Lines: a pair or sample a line", file: newPairSink, onlyPairs: true},
	{
		Name: "codexglue", Summary: "JSON Lines with idx, func and target: a function a line",
		file: newFunctionSink(false),
	},
	{Name: "primevul", Summary: "the same as codexglue", file: newFunctionSink(false)},
	{
		Name: "primevul-paired", Summary: "the same in adjacent pairs, vulnerable first, with pair_id",
		file: newFunctionSink(true), onlyPairs: true,
	},
	{
		Name: "linevul", Summary: "CSV with processed_func, target and the flawed lines", file: newLineVulSink,
		onlyLabelled: true, marksLines: true,
	},
	{Name: "bigvul", Summary: "CSV with func_before, func_after and vul", file: newBigVulSink, onlyLabelled: true},
	{Name: "parquet", Summary: "a table with our own keys: a record a row", file: newParquetSink},
	{
		Name: "files", Summary: "a folder of NAME_1.c (vulnerable) and NAME_0.c, as ReVeal reads", folder: newFilesSink,
		onlyLabelled: true, keepsBytes: true,
	},
	{
		Name: "patches", Summary: "a folder of patches that put each flaw into the fixed code", folder: newPatchSink,
		onlyPairs: true, keepsBytes: true, KeepsLayout: true,
	},
}

// OnlyPairs reports whether the format cannot hold a single function.
func (f Format) OnlyPairs() bool { return f.onlyPairs }

// FormatNamed finds a format.
func FormatNamed(name string) (Format, bool) {
	at := slices.IndexFunc(Formats, func(f Format) bool { return f.Name == name })
	return Formats[max(at, 0)], at >= 0
}

// Options say what to write, and where.
type Options struct {
	Format Format
	Path   string
	Output output.Options
	// Tokenize gives all code one layout.
	Tokenize bool
	// MaxTokens drops what a model that reads only so many C tokens could not learn from. 0 is no limit.
	MaxTokens int
	// WithoutFixed writes only the vulnerable side of each pair, as a single function.
	WithoutFixed bool
	// Treatment changes each pair, by chance that Seed decides.
	Treatment perturb.Treatment
	Seed      uint64
}

// Report says what was read, written and left out.
type Report struct {
	*dataset.Loader
	Pairs     int `json:"pairs"`
	Functions int `json:"functions"`
	// Recoded counts the records in which a byte that is not UTF-8 became U+FFFD.
	Recoded  int      `json:"recoded"`
	Cautions []string `json:"warnings,omitempty"`
	// Leak is nil unless functions of both classes were written.
	Leak *shortcut.Figures `json:"leak,omitempty"`
}

// ErrNothing is returned, with a report that says why, when no record could be written.
var ErrNothing = errors.New("no record could be written")

// destination is a file or a folder.
type destination interface {
	Commit() error
	Abort()
}

func (o *Options) create() (destination, sink, error) {
	if o.Format.folder != nil {
		folder, err := output.CreateFolder(o.Path, o.Output)
		if err != nil {
			return nil, nil, err
		}
		return folder, o.Format.folder(folder), nil
	}
	file, err := output.CreateFile(o.Path, o.Output)
	if err != nil {
		return nil, nil, err
	}
	return file, o.Format.file(file), nil
}

// Run converts the inputs, in order, in constant memory.
func Run(ctx context.Context, loader *dataset.Loader, inputs []string, options Options) (Report, error) {
	report := Report{Loader: loader}
	target, out, err := options.create()
	if err != nil {
		return report, err
	}
	defer target.Abort()
	ids := dataset.IDs{}
	var probe shortcut.Probe
	for ready := range parallel.Map(loader.Records(ctx, options.withDecoys(inputs)), 0, options.prepare) {
		if ready.err != nil {
			loader.Skip(ready.record, ready.err)
			continue
		}
		ready.record.ID = ids.Unique(ready.record.ID)
		if err := out.write(ready.record); err != nil {
			return report, err
		}
		report.count(ready)
		probe.Add(ready.traits...)
	}
	if err := loader.Err(ctx); err != nil {
		return report, err
	}
	if report.Pairs+report.Functions == 0 {
		return report, ErrNothing
	}
	warning, err := out.finish()
	if err != nil {
		return report, err
	}
	report.Leak = probe.Figures()
	if warning != "" {
		report.Cautions = append(report.Cautions, warning)
	}
	return report, target.Commit()
}

// withDecoys adds those of each folder of samples, if the format can hold them and they are not named too.
func (o *Options) withDecoys(inputs []string) (all []string) {
	for _, input := range inputs {
		all = append(all, input)
		decoys, found := schema.DecoysIn(input)
		if found && !o.Format.onlyPairs && o.Treatment == "" && !slices.ContainsFunc(inputs, func(other string) bool {
			return filepath.Clean(other) == decoys
		}) {
			all = append(all, decoys)
		}
	}
	return all
}

func (r *Report) count(written prepared) {
	if written.record.IsPair() {
		r.Pairs++
	} else {
		r.Functions++
	}
	if written.recoded {
		r.Recoded++
	}
}
