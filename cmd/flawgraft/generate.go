package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/editor/registry"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/report"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/shard"
)

func init() { commands = append(commands, newGenerateCommand) }

type generateFlags struct {
	generateOptions
	output, model string
	jobs          int
	force, json   bool
	shard         shard.Shard
	inputDigest   string
}

func newGenerateCommand() *cobra.Command {
	var f generateFlags
	cmd := &cobra.Command{
		Use:   "generate INPUT... [-o DIR]",
		Short: "Make labelled vulnerable variants of the functions in C files, folders or datasets",
		Long: `Make labelled vulnerable variants of the functions in C files, the .c files under folders, or
datasets of functions. The input is never changed, and needs no build. Give a project's whole
folder where you can: what its other functions and its headers say makes the labels truer.

A variant is written only if its edit takes away a safety fact that some operation relied on and
nothing else still ensures. With -o, DIR gets samples.jsonl, skipped.jsonl, manifest.json and report.html.
Without it, each sample is printed as a diff with its reason.`,
		Example: `  flawgraft generate src/parser.c
  flawgraft generate linux-6.1 -o samples
  flawgraft generate functions.jsonl.zst --cwe 416,787 --per-function 3 --exclude test.jsonl -o samples`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.Inputs = args
			return f.run(cmd)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "new `DIR` for the samples")
	flags.IntVar(&f.PerFunction, "per-function", 1, "most samples to make of one function")
	flags.StringVar(&f.MinEvidence, "min-evidence", "flow", "flow, or none to rank every edit, harmful or not")
	flags.StringSliceVar(&f.CWE, "cwe", nil, "make only these `WEAKNESSES`, such as 476,CWE-787")
	flags.StringArrayVar(&f.Exclude, "exclude", nil,
		"skip the functions of this `DATASET` and near copies of them, or the ids in this list; may be repeated")
	flags.BoolVar(&f.Decoys, "decoys", false,
		"also write decoys.jsonl: for each sample a harmless edit of the same function, as near as can be in kind "+
			"and size")
	flags.StringVar(&f.model, "model", "", "model `FILE` from train (default: the embedded one)")
	flags.IntVar(&f.jobs, "jobs", 0, "number of workers, which does not change the output (default: one a core)")
	flags.BoolVar(&f.force, "force", false, "replace an earlier output")
	flags.BoolVar(&f.json, "json", false, "print the summary as JSON; without -o, print the samples as JSON Lines")
	registerShard(cmd)
	return cmd
}

func (f *generateFlags) options(cmd *cobra.Command) (o generate.Options, err error) {
	if o.Request, err = editor.NewRequest(f.PerFunction, f.MinEvidence, f.CWE); err != nil {
		return o, usageError{err}
	}
	o.Jobs = f.jobs
	if f.jobs < 0 {
		return o, usageError{errors.New("--jobs cannot be negative")}
	}
	o.Decoys = f.Decoys
	if f.Decoys && f.output == "" {
		return o, usageError{errors.New("--decoys needs -o: decoys go to a file of their own")}
	}
	if o.Editor, err = registry.Open(f.model); err != nil {
		return o, err
	}
	if o.Exclude, err = dataset.LoadExclusions(f.Exclude); err != nil {
		return o, err
	}
	printWarnings(cmd, o.Exclude.Warnings())
	return o, nil
}

func (f *generateFlags) run(cmd *cobra.Command) error {
	// With a small tree little memory is live, so by default the collector would run all the time. With a large one it
	// would let the summaries' room double. The array is never touched, and so takes none.
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		defer debug.SetGCPercent(debug.SetGCPercent(50))
		defer runtime.KeepAlive(make([]byte, 128<<20))
	}
	if err := f.chooseShard(cmd); err != nil {
		return err
	}
	options, err := f.options(cmd)
	if err != nil {
		return err
	}
	if f.output == "" {
		summary, err := f.stream(cmd, options, cmd.OutOrStdout(), io.Discard, io.Discard)
		if err == nil {
			printSummary(cmd.ErrOrStderr(), summary)
		}
		return err
	}
	folder, err := output.CreateFolder(f.output, output.Options{
		Force: f.force, Inputs: slices.Concat(f.Inputs, dataset.WithTables(f.Exclude)),
	})
	if err != nil {
		return err
	}
	defer folder.Abort()
	samples, err := folder.Create(schema.SamplesFile)
	if err != nil {
		return err
	}
	skipped, err := folder.Create(schema.SkippedFile)
	if err != nil {
		return err
	}
	decoys := io.Discard
	if f.Decoys {
		if decoys, err = folder.Create(schema.DecoysFile); err != nil {
			return err
		}
	}
	m := manifest{
		Format: samplesFormat, Program: "flawgraft " + version, Model: options.Editor.Info().Version(),
		Options: f.generateOptions,
	}
	if f.shard.IsPart() {
		m.Shard = f.shard.String()
	}
	if m.Summary, err = f.stream(cmd, options, samples, skipped, decoys); err != nil {
		return err
	}
	if err := cmp.Or(m.write(folder), f.storeReceipt(folder, m)); err != nil {
		return err
	}
	if err := folder.Commit(); err != nil {
		return err
	}
	if f.json {
		return printJSON(cmd.OutOrStdout(), m)
	}
	printShard(cmd, f.shard)
	printSummary(cmd.OutOrStdout(), m.Summary)
	if !f.shard.IsPart() {
		fmt.Fprintf(cmd.OutOrStdout(), "Written to %s; open %s for plots and examples\n", f.output,
			filepath.Join(f.output, report.File))
	}
	return nil
}

// rendered is a batch with its text, which the workers make so that writing is all that is left.
type rendered struct {
	*generate.Batch
	samples, skipped, decoys bytes.Buffer
	err                      error
}

func (f *generateFlags) render(b *generate.Batch) *rendered {
	r := &rendered{Batch: b}
	samples, skipped := schema.NewEncoder(&r.samples), schema.NewEncoder(&r.skipped)
	for i := range b.Samples {
		if f.output == "" && !f.json {
			printDiff(&r.samples, &b.Samples[i])
		} else {
			r.err = cmp.Or(r.err, samples.Encode(&b.Samples[i]))
		}
	}
	for i := range b.Decoys {
		r.err = cmp.Or(r.err, schema.NewEncoder(&r.decoys).Encode(&b.Decoys[i]))
	}
	for i := range b.Skipped {
		r.err = cmp.Or(r.err, skipped.Encode(&b.Skipped[i]))
	}
	return r
}

// maxWarnings keeps a damaged input from flooding the terminal; the summary counts the rest.
const maxWarnings = 10

func (f *generateFlags) stream(cmd *cobra.Command, options generate.Options, samples, skipped,
	decoys io.Writer) (*generate.Summary, error) {
	plan, err := f.plan(cmd)
	if err != nil {
		return nil, err
	}
	summary := generate.NewSummary()
	// Samples that scroll past are their own sign of progress.
	bar := newProgressBar(plan.Bytes(), isTerminal(os.Stderr) && (f.output != "" || !isTerminal(os.Stdout)))
	defer func() { _, _ = bar.Clear(), bar.Exit() }()
	warnings := 0
	for r := range generate.Run(cmd.Context(), plan, options, f.render) {
		summary.Add(r.Batch)
		for _, skip := range r.Skipped {
			if skip.IsFault && warnings < maxWarnings {
				warnings++
				_ = bar.Clear()
				fmt.Fprintln(cmd.ErrOrStderr(), "skipped", printable(skip.String()))
			}
		}
		_, samplesErr := r.samples.WriteTo(samples)
		_, skippedErr := r.skipped.WriteTo(skipped)
		_, decoysErr := r.decoys.WriteTo(decoys)
		if err := cmp.Or(r.err, samplesErr, skippedErr, decoysErr); err != nil {
			return nil, err
		}
		bar.Describe(fmt.Sprintf("%d samples from %d functions", summary.Samples, summary.Functions))
		_ = bar.Add64(r.Bytes)
	}
	if f.shard.IsPart() { // it may be empty, and the plan has checked the whole input
		return summary, cmd.Context().Err()
	}
	return summary, cmp.Or(cmd.Context().Err(), summary.Err())
}

func printSummary(out io.Writer, s *generate.Summary) {
	fmt.Fprintf(out, "%s from %d of %s in %s\n", counted(s.Samples, "sample"), s.Hosts,
		counted(s.Functions, "function"), counted(s.Files, "file"))
	if s.Decoys > 0 {
		fmt.Fprintf(out, "%d decoys\n", s.Decoys)
	}
	printCounts(out, "By weakness", titled(s.ByCWE))
	printCounts(out, "Skipped", s.Skipped)
}
