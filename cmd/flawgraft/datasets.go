package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/dataset"
	"github.com/flawgraft/flawgraft/internal/history"
	"github.com/flawgraft/flawgraft/internal/label"
)

const datasetsHelp = `An INPUT is any of these, plain or as .gz or .zst; its keys tell which:
  our pairs, or a folder that generate wrote    BigVul or LineVul CSV
  PrimeVul, paired or not                       Devign, CodeXGLUE, ReVeal, DiverseVul
  MegaVul, SVEN, Parquet                        the CVEfixes database
  Juliet, as a folder or an archive             a folder of NAME_LABEL.c
  PatchDB and plain patches, with --repo`

// datasetFlags are those of a command that reads datasets.
type datasetFlags struct {
	repositories []string
	minEvidence  string
	labels       string
}

func (f *datasetFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.repositories, "repo", nil, "git repository that the patches among the inputs belong to; may be repeated")
	cmd.Flags().StringVar(&f.minEvidence, "min-evidence", string(dataset.LevelFlow), "least evidence for a generated sample to count as vulnerable: none, flow or sanitizer")
	cmd.Flags().StringVar(&f.labels, "labels", string(label.KeepUnrefuted), "samples to keep, by their labels from review: not-refuted, vulnerable (whatever their evidence) or any")
}

// loader returns a loader and the function that releases it.
func (f *datasetFlags) loader(cmd *cobra.Command) (*dataset.Loader, func(), error) {
	progress := &spinner{activity: "reading", stderr: cmd.ErrOrStderr()}
	loader := &dataset.Loader{MinEvidence: dataset.Level(strings.ToLower(f.minEvidence)), Warnings: progress, Progress: progress}
	if !slices.Contains(dataset.Levels, loader.MinEvidence) {
		return nil, nil, usageError{fmt.Errorf("--min-evidence %q is not one of %v", f.minEvidence, dataset.Levels)}
	}
	keep := cmp.Or(label.Keep(strings.ToLower(f.labels)), label.KeepUnrefuted)
	if !slices.Contains(label.Keeps, keep) {
		return nil, nil, usageError{fmt.Errorf("--labels %q is not one of %v", f.labels, label.Keeps)}
	}
	if loader.Screen = label.Screen(keep, progress); keep == label.KeepVulnerable && !cmd.Flags().Changed("min-evidence") {
		loader.MinEvidence = dataset.LevelNone
	}
	for _, dir := range f.repositories {
		repository, err := history.Open(cmd.Context(), dir)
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

func printWarnings(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
	}
}
