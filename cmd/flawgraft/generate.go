package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/generate"
	chooser "github.com/flawgraft/flawgraft/internal/generate/choose"
	"github.com/flawgraft/flawgraft/internal/report"
)

func init() { commands = append(commands, newGenerateCommand) }

type generateFlags struct {
	generate.Settings
	output, model string
	minConfidence float64
	jobs          int
	force, json   bool
	prove         proveFlags
}

const mapHelp = "read a dataset's column as one of our keys: `OURS=THEIRS`, as in func=source_code; may be repeated"

func newGenerateCommand() *cobra.Command {
	var f generateFlags
	cmd := &cobra.Command{
		Use:   "generate INPUT... [-o DIR]",
		Short: "Make labelled vulnerable variants of the functions in C files, folders or datasets",
		Long: `Make labelled vulnerable variants of the functions in C files, the .c files under folders, or
datasets of functions; - is standard input. The input is never changed, and needs no build. Give a
project's whole folder where you can: what its other functions and its headers say makes the labels
truer. Its tests, examples, benchmarks and fuzz harnesses give no samples unless you pass --tests.

A variant is written only if a safety obligation that holds in the original can be violated in it, and
by default only if that takes unusual input or state, a failed call or a race.
With -o, DIR gets samples.jsonl, skipped.jsonl, manifest.json and report.html.
Without it, each sample is printed as a diff with its reason.
With --prove, each input is built, and only the flaws that a sanitizer shows are written.`,
		Example: `  flawgraft generate src/parser.c
  flawgraft generate linux-6.1 -o samples
  flawgraft generate libexif libyaml --prove 5m -o proven
  flawgraft generate functions.jsonl.zst --cwe 416,787 --per-function 3 --exclude test.jsonl -o samples`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.Inputs, f.MinConfidence = args, ifGiven(cmd, "min-confidence", f.minConfidence)
			return f.run(cmd)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "new `DIR` for the samples")
	flags.IntVar(&f.PerFunction, "per-function", 1, "most samples to make of one function")
	flags.StringVar(&f.MinEvidence, "min-evidence", "flow", "flow, or none to rank every edit, harmful or not")
	flags.StringSliceVar(&f.CWE, "cwe", nil, "make only these `WEAKNESSES`, such as 476,CWE-787")
	flags.Float64Var(&f.minConfidence, "min-confidence", chooser.DefaultConfidence,
		"make only flaws of at least this `PROBABILITY`")
	flags.StringVar(&f.Mix, "mix", chooser.MixReal,
		"real thins the kinds of flaw that are far commoner here than in real fixes; all keeps every flaw")
	flags.StringSliceVar(&f.Trigger, "trigger", nil,
		"make only flaws with these `TRIGGERS`: input, state, failure, race, ordinary, always, or all "+
			"(default: all but always)")
	flags.StringArrayVar(&f.Exclude, "exclude", nil,
		"skip the functions of this `DATASET` and near copies of them, or the ids in this list; may be repeated")
	flags.BoolVar(&f.Tests, "tests", false, "also make samples in tests, examples, benchmarks and fuzz harnesses")
	flags.StringArrayVar(&f.Skip, "skip", nil,
		"make no samples in the files or folders that this `GLOB` names, as in .gitignore; may be repeated")
	flags.StringArrayVar(&f.Map, "map", nil, mapHelp)
	flags.BoolVar(&f.Decoys, "decoys", false,
		"also write decoys.jsonl: for each sample a harmless edit of the same function, as near as can be in kind "+
			"and size")
	flags.StringVar(&f.model, "model", "", "model `FILE` from train (default: the embedded one)")
	flags.IntVar(&f.jobs, "jobs", 0, "number of workers, which does not change the output (default: one a core)")
	flags.BoolVar(&f.force, "force", false, "replace an earlier output")
	flags.BoolVar(&f.json, "json", false, "print the summary as JSON; without -o, print the samples as JSON Lines")
	f.prove.register(cmd)
	registerShard(cmd)
	return cmd
}

func (f *generateFlags) check() error {
	switch {
	case f.jobs < 0:
		return errors.New("--jobs cannot be negative")
	case f.Decoys && f.output == "":
		return errors.New("--decoys needs -o: decoys go to a file of their own")
	}
	return cmp.Or(f.prove.check(f.output), f.Check())
}

func (f *generateFlags) job(cmd *cobra.Command) (job *generate.Job, err error) {
	if err := f.check(); err != nil {
		return nil, usageError{err}
	}
	job = &generate.Job{Settings: f.Settings, Build: programVersion()}
	// A Slurm array is heeded only for a folder, since what is printed cannot be merged.
	if f.output != "" || cmd.Flags().Changed(shardFlagName) {
		if job.Shard, err = shardOf(cmd); err != nil {
			return nil, err
		}
	}
	if job.Options, err = f.Load(f.model, f.jobs); err != nil {
		return nil, err
	}
	printWarnings(cmd, job.Options.Exclude.Warnings())
	return job, nil
}

func (f *generateFlags) run(cmd *cobra.Command) error {
	defer paceCollector()()
	job, err := f.job(cmd)
	if err != nil {
		return err
	}
	if f.prove.Budget != 0 {
		return f.runProving(cmd, job)
	}
	progress := &batchProgress{stderr: cmd.ErrOrStderr(), isPrinting: f.output == ""}
	job.OnStart = progress.start
	job.OnBatch = func(b *generate.Batch, s *generate.Summary) {
		progress.add(b, fmt.Sprintf("%d samples from %d functions", s.Samples, s.Functions))
	}
	if f.output == "" {
		summary, err := job.Print(cmd.Context(), cmd.OutOrStdout(), sampleFormat(f.json, printDiff))
		progress.stop()
		if err == nil {
			printSummary(cmd.ErrOrStderr(), summary)
			printMatches(cmd, job, summary)
		}
		return err
	}
	manifest, err := job.WriteFolder(cmd.Context(), f.output, f.force)
	progress.stop()
	if err != nil {
		return err
	}
	return f.printManifest(cmd, job, manifest)
}

func (f *generateFlags) printManifest(cmd *cobra.Command, job *generate.Job, manifest *generate.Manifest) error {
	printMatches(cmd, job, manifest.Summary)
	if f.json {
		return printJSON(cmd.OutOrStdout(), manifest)
	}
	printShard(cmd, job.Shard)
	printSummary(cmd.OutOrStdout(), manifest.Summary)
	if !job.Shard.IsPart() {
		printWritten(cmd.OutOrStdout(), f.output)
	}
	return nil
}

// sampleFormat is how samples go to standard output.
func sampleFormat(isJSON bool, printText func(io.Writer, *schema.Sample)) generate.Format {
	if isJSON {
		return generate.JSONLines
	}
	return func(out io.Writer, s *schema.Sample) error {
		printText(out, s)
		return nil
	}
}

// printMatches lets the user see whether --exclude and --skip did anything.
func printMatches(cmd *cobra.Command, job *generate.Job, s *generate.Summary) {
	if job.Options.Exclude != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), job.Options.Exclude.Summary())
	}
	if job.Shard.IsPart() {
		return
	}
	for _, glob := range s.Idle(job.Settings.Skip) {
		printWarnings(cmd,
			[]string{fmt.Sprintf("--skip %q left out nothing; it names paths within an input folder", glob)})
	}
}

func printWritten(out io.Writer, folder string) {
	fmt.Fprintf(out, "Written to %s; open %s for plots and examples\n", folder, filepath.Join(folder, report.File))
}

func printSummary(out io.Writer, s *generate.Summary) {
	fmt.Fprintf(out, "%s from %d of %s in %s\n", counted(s.Samples, "sample"), s.Hosts,
		counted(s.Functions, "function"), counted(s.Files, "file"))
	if s.Decoys > 0 {
		fmt.Fprintf(out, "%d decoys\n", s.Decoys)
	}
	printCounts(out, "By weakness", titled(s.ByCWE))
	printCounts(out, "Functions whose flaws --mix real thinned", s.Thinned)
	printCounts(out, "Skipped", s.Skipped)
	printProjects(out, s.Projects)
	printFailedInputs(out, s)
}

func printFailedInputs(out io.Writer, s *generate.Summary) {
	for _, fault := range s.Failed {
		fmt.Fprintln(out, "Not read to its end:", printable(fault))
	}
}
