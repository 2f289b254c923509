package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/split"
	"github.com/flawgraft/flawgraft/internal/eval/evaluate"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

func init() { commands = append(commands, newSplitCommand) }

type splitFlags struct {
	datasetFlags
	options                         split.Options
	output, method, ratio           string
	exclude                         []string
	paper, force, json, dropColumns bool
}

func newSplitCommand() *cobra.Command {
	var f splitFlags
	cmd := &cobra.Command{
		Use:   "split INPUT... -o DIR",
		Short: "Clean, deduplicate and split datasets without leaks",
		Long: `Clean, deduplicate and split datasets into train.jsonl, valid.jsonl and test.jsonl.
dropped.jsonl names each record that was left out and why, and report.json holds the figures.

--by is one of:
  group    records that share a commit, CVE, near copy or Juliet family stay together
  time     oldest in train, newest in test; what an earlier part gives away is dropped
  project  a project stays in one part; what an earlier part gives away is dropped
  random   record by record, as most papers do; it leaks, and says how much

` + datasetsHelp,
		Example: `  flawgraft split pairs.jsonl -o data
  flawgraft split curl.jsonl CVEfixes.db --by time --ratio 70:15:15 --exclude primevul_test.jsonl -o data
  flawgraft split juliet/C --by random --keep-near-copies --paper-filters -o paper`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.withLoader(f.check, f.run),
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "`DIR` to write")
	flags.StringVar(&f.method, "by", string(split.ByGroup), "how to divide: group, time, project or random")
	flags.StringVar(&f.ratio, "ratio", "80:10:10", "shares of train, valid and test")
	flags.Uint64Var(&f.options.Seed, "seed", 1, "seed of the shuffle")
	flags.StringArrayVar(&f.exclude, "exclude", nil,
		"dataset, or list of ids, commits and CVEs, to keep out, near copies included; may be repeated")
	flags.IntVar(&f.options.MaxEdits, "max-edits", 0, "drop pairs that need more than `N` tree edits")
	flags.BoolVar(&f.paper, "paper-filters", false,
		fmt.Sprintf("the filter of Nong et al.: --max-edits %d", evaluate.PaperMaxEdits))
	flags.IntVar(&f.options.MaxFunctions, "max-functions", 0,
		"drop pairs from fixes that changed more than `N` functions")
	flags.BoolVar(&f.options.KeepNearCopies, "keep-near-copies", false,
		"drop exact duplicates only; near copies still stay together")
	flags.IntVar(&f.options.EditSample, "edit-sample", 10000,
		"measure the edits of at most about `N` pairs for the statistics; 0 for all")
	registerDropColumns(cmd, &f.dropColumns)
	flags.BoolVar(&f.force, "force", false, "replace an existing output")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	f.register(cmd)
	_ = cmd.MarkFlagRequired("output")
	cmd.MarkFlagsMutuallyExclusive("max-edits", "paper-filters")
	return cmd
}

func (f *splitFlags) check() (err error) {
	o := &f.options
	if f.paper {
		o.MaxEdits = evaluate.PaperMaxEdits
	}
	switch o.Method, err = choose("by", f.method, split.Methods); {
	case err != nil:
		return err
	case o.EditSample < 0:
		return errors.New("--edit-sample cannot be negative")
	}
	o.Ratio, err = split.ParseRatio(f.ratio)
	return err
}

func (f *splitFlags) run(cmd *cobra.Command, loader *dataset.Loader, inputs []string) error {
	folder, err := output.CreateFolder(f.output, output.Options{
		Force: f.force, Inputs: dataset.WithTables(slices.Concat(inputs, f.exclude)),
	})
	if err != nil {
		return err
	}
	defer folder.Abort()
	if f.options.Exclude, err = loader.LoadExclusions(f.exclude); err != nil {
		return err
	}
	printWarnings(cmd, f.options.Exclude.Warnings())
	loader.KeepColumns = !f.dropColumns
	report, err := split.Run(cmd.Context(), loader, inputs, folder, f.options)
	if errors.Is(err, split.ErrNothing) {
		printCounts(cmd.ErrOrStderr(), "Dropped", report.Skipped)
	}
	if err != nil {
		return err
	}
	if err := loader.Map.CheckUsed(); err != nil {
		return err
	}
	if err := folder.Commit(); err != nil {
		return err
	}
	printWarnings(cmd, report.Cautions)
	printMatched(cmd, f.options.Exclude)
	if f.json {
		return printJSON(cmd.OutOrStdout(), report)
	}
	printSplit(cmd.OutOrStdout(), &report)
	return nil
}

func printSplit(out io.Writer, report *split.Report) {
	fmt.Fprintf(out, "%d records read, %d kept, split by %s (%d groups, the largest of %d)\n", report.Found,
		report.Kept, report.Method, report.Groups, report.LargestGroup)
	for _, part := range report.Parts {
		fmt.Fprintf(out, "%8d  %s", part.Records, part.Name)
		if part.Pairs < part.Records {
			fmt.Fprintf(out, " (%d pairs, %d vulnerable and %d normal functions)", part.Pairs, part.Vulnerable,
				part.Normal)
		}
		fmt.Fprintln(out)
	}
	if report.Leaks > 0 {
		fmt.Fprintf(out,
			"Leaks: %d records of valid and test share a commit, CVE, family or near copy with an earlier part\n",
			report.Leaks)
	}
	if report.Leak != nil {
		fmt.Fprintln(out, report.Leak)
	}
	printCounts(out, "Dropped", report.Skipped)
	stats := &report.Statistics
	fmt.Fprintf(out, "Vocabulary: %d tokens\n%-18s %8s %8s %8s %8s %8s\n", stats.Vocabulary, "", "count", "mean",
		"median", "90%", "max")
	for i, spread := range []split.Spread{stats.ProgramLength, stats.EditLength, stats.PatternFrequency} {
		if name := []string{"Program length", "Edit length", "Pattern frequency"}[i]; spread.Count > 0 {
			fmt.Fprintf(out, "%-18s %8d %8.1f %8d %8d %8d\n", name, spread.Count, spread.Mean, spread.Median,
				spread.P90, spread.Max)
		}
	}
	if stats.PatternFrequency.Count > 0 {
		fmt.Fprintf(out, "%d of %d test pairs have an edit pattern that no training pair has\n", stats.UnseenPatterns,
			stats.PatternFrequency.Count)
	}
	if stats.Unparsed > 0 {
		fmt.Fprintf(out, "%d pairs do not parse, so their edits were not measured\n", stats.Unparsed)
	}
	if stats.Sampled {
		fmt.Fprintln(out,
			"Edits were measured on a sample, which lowers pattern frequency; --edit-sample 0 measures all")
	}
}
