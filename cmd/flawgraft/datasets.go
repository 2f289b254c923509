package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/git"
	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

const datasetsHelp = `An INPUT is a file, a pipe or - (standard input), compressed or not. Its keys tell the format:
  our pairs, or a folder that generate wrote    BigVul or LineVul CSV
  PrimeVul, paired or not                       Devign, CodeXGLUE, ReVeal, DiverseVul
  MegaVul, SVEN, SecVulEval, Vul-RAG, CASTLE    the CVEfixes database
  Juliet, as a folder or an archive             a folder of NAME_LABEL.c
  PatchDB and plain patches, with --repo        any other JSON, CSV or Parquet, with --map`

// datasetFlags are those of a command that reads datasets.
type datasetFlags struct {
	repositories []string
	minEvidence  string
	labels       string
	columns      dataset.ColumnMap
}

// registerMap adds --map to a command that reads tables.
func registerMap(cmd *cobra.Command, columns *dataset.ColumnMap) {
	cmd.Flags().Var(columns, "map", "read the column THEIRS as our key OURS, as in func=source_code; may be repeated")
}

func registerDropColumns(cmd *cobra.Command, drop *bool) {
	cmd.Flags().BoolVar(drop, "drop-columns", false, "leave out the input's columns that flawgraft does not know")
}

// printMatched says how much --exclude has kept out, if it was given.
func printMatched(cmd *cobra.Command, exclusions *dataset.Exclusions) {
	if exclusions != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), exclusions.Summary())
	}
}

func (f *datasetFlags) register(cmd *cobra.Command) {
	registerMap(cmd, &f.columns)
	cmd.Flags().StringArrayVar(&f.repositories, "repo", nil,
		"git repository that the patches among the inputs belong to; may be repeated")
	cmd.Flags().StringVar(&f.minEvidence, "min-evidence", string(schema.LevelFlow),
		"least evidence for a generated sample to count as vulnerable: none, flow or sanitizer")
	cmd.Flags().StringVar(&f.labels, "labels", string(label.KeepUnrefuted),
		"samples to keep, by their labels from review: not-refuted, vulnerable (whatever their evidence) or any")
}

// loader returns a loader and the function that releases it.
func (f *datasetFlags) loader(cmd *cobra.Command) (*dataset.Loader, func(), error) {
	least, err := choose("min-evidence", f.minEvidence, schema.Levels)
	if err != nil {
		return nil, nil, err
	}
	keep, err := choose("labels", cmp.Or(f.labels, string(label.KeepUnrefuted)), label.Keeps)
	if err != nil {
		return nil, nil, err
	}
	progress := &spinner{activity: "reading", stderr: cmd.ErrOrStderr()}
	loader := &dataset.Loader{MinEvidence: least, Warnings: progress, Progress: progress}
	loader.Screen, loader.Map = label.Screen(keep, progress), &f.columns
	if keep == label.KeepVulnerable && !cmd.Flags().Changed("min-evidence") {
		loader.MinEvidence = schema.LevelNone
	}
	for _, dir := range f.repositories {
		repository, err := git.Open(cmd.Context(), dir)
		if err != nil {
			return nil, nil, err
		}
		loader.Repositories = append(loader.Repositories, repository)
	}
	return loader, func() {
		for _, repository := range loader.Repositories {
			repository.Close()
		}
	}, nil
}

// withLoader is the RunE of a command that checks its flags and then reads datasets.
func (f *datasetFlags) withLoader(check func() error,
	run func(*cobra.Command, *dataset.Loader, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := check(); err != nil {
			return usageError{err}
		}
		loader, release, err := f.loader(cmd)
		if err != nil {
			return err
		}
		defer release()
		return run(cmd, loader, args)
	}
}
