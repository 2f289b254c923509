package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/benchmark"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

func init() { commands = append(commands, newBenchmarkCommand) }

type benchmarkFlags struct {
	benchmark.Options
	datasetFlags
	output      string
	force, json bool
}

func newBenchmarkCommand() *cobra.Command {
	var f benchmarkFlags
	cmd := &cobra.Command{
		Use:   "benchmark DIR --project SRC -o OUT",
		Short: "Write samples as buildable trees and as function records, with a separate answer key",
		Long: `Write the samples in DIR as a benchmark, in two forms:

  OUT/trees/            for analysers: the original, and copies of SRC with several flaws each
  OUT/functions.jsonl   for learned detectors: each variant and its original, shuffled, with opaque ids

The answers are in OUT/answers.json alone; keep that from the tool under test, and pass its findings
to score. Run verify first: it proves labels, and removes variants that do not compile.`,
		Example: `  flawgraft benchmark samples --project zlib -o zlib-benchmark
  flawgraft benchmark samples --project zlib --min-evidence sanitizer --per-function 1 --context -o proven`,
		Args: cobra.ExactArgs(1),
		RunE: f.withLoader(f.check, f.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Project, "project", "", "the `SRC` folder that the samples were made from")
	flags.StringVarP(&f.output, "output", "o", "", "new folder `OUT` for the benchmark")
	flags.StringVar(&f.minEvidence, "min-evidence", string(schema.LevelFlow),
		"least evidence for a sample to be used: none, flow or sanitizer")
	flags.IntVar(&f.PerTree, "per-tree", 50, "most samples in one tree")
	flags.IntVar(&f.PerFunction, "per-function", 0, "most samples of one function (default: all)")
	flags.BoolVar(&f.Context, "context", false, "give each function record the rest of its file")
	flags.Uint64Var(&f.Seed, "seed", 0, "decides the ids, their order, and which samples share a tree")
	flags.BoolVar(&f.force, "force", false, "replace an earlier output")
	flags.BoolVar(&f.json, "json", false, "print the summary as JSON")
	_, _ = cmd.MarkFlagRequired("project"), cmd.MarkFlagRequired("output")
	return cmd
}

func (f *benchmarkFlags) check() error {
	if f.PerTree < 1 || f.PerFunction < 0 || f.Project == "" {
		return errors.New("--per-tree must be at least 1, --per-function cannot be negative, and --project cannot " +
			"be empty")
	}
	return nil
}

func (f *benchmarkFlags) run(cmd *cobra.Command, loader *dataset.Loader, args []string) error {
	f.Samples = args[0]
	folder, err := output.CreateFolder(f.output, output.Options{Force: f.force, Inputs: []string{f.Samples, f.Project}})
	if err != nil {
		return err
	}
	defer folder.Abort()
	summary, err := benchmark.Write(cmd.Context(), folder, loader, f.Options)
	if err != nil {
		printCounts(cmd.ErrOrStderr(), "Skipped", loader.Skipped)
		return err
	}
	if err := folder.Commit(); err != nil {
		return err
	}
	if summary.Untried > 0 {
		printWarnings(cmd,
			[]string{fmt.Sprintf("%d samples have not been through verify, so nothing has checked that they compile",
				summary.Untried)})
	}
	out := cmd.OutOrStdout()
	if f.json {
		return printJSON(out, summary)
	}
	fmt.Fprintf(out, "%s in %s and %d function records\n", counted(summary.Items, "sample"),
		counted(summary.Trees, "tree"), summary.Functions)
	printCounts(out, "By weakness", titled(summary.ByCWE))
	printCounts(out, "By evidence", summary.ByLevel)
	printCounts(out, "Skipped", summary.Skipped)
	return nil
}
