package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/review"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/report"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/shard"
	"github.com/flawgraft/flawgraft/internal/verify"
)

func init() { commands = append(commands, newMergeCommand) }

type mergeFlags struct {
	output      string
	force, json bool
}

func newMergeCommand() *cobra.Command {
	var f mergeFlags
	cmd := &cobra.Command{
		Use:   "merge DIR... -o DIR",
		Short: "Join the shards of a generate, verify or study run",
		Long: `Join the shards that generate, verify or study wrote with --shard into what one whole run gives.
The folders may be in any order, and are not changed. If a shard is missing or repeated, or differs
from the others in its input, options, model or program, merge names it and writes nothing.

Each shard of generate and of study has a folder of its own. Those of verify lie in the folder of
the samples, or each in a copy of it.`,
		Example: `  flawgraft merge parts/* -o samples
  flawgraft merge samples -o verified`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "new `DIR` for the whole")
	flags.BoolVar(&f.force, "force", false, "replace an earlier output")
	flags.BoolVar(&f.json, "json", false, "print the summary as JSON")
	_ = cmd.MarkFlagRequired("output")
	return cmd
}

// merger fills a folder from the shards of one command. It returns what prints the summary.
type merger func(f *mergeFlags, ctx context.Context, shards []shard.Receipt,
	folder *output.Folder) (func(io.Writer) error, error)

var mergers = map[string]merger{
	generateCommand: (*mergeFlags).mergeGenerated, verify.Command: (*mergeFlags).mergeVerified,
	studyCommand: (*mergeFlags).mergeEditorStudy, detectorsCommand: (*mergeFlags).mergeDetectorStudy,
}

func (f *mergeFlags) run(cmd *cobra.Command, args []string) error {
	shards, err := shard.Gather(args)
	if err != nil {
		return err
	}
	merge := mergers[shards[0].Command]
	if merge == nil {
		return fmt.Errorf("%s: this flawgraft cannot merge shards of %q", args[0], shards[0].Command)
	}
	folder, err := output.CreateFolder(f.output, output.Options{Force: f.force, Inputs: args})
	if err != nil {
		return err
	}
	defer folder.Abort()
	printMerged, err := merge(f, cmd.Context(), shards, folder)
	if err != nil {
		return err
	}
	if err := folder.Commit(); err != nil {
		return err
	}
	return printMerged(cmd.OutOrStdout())
}

// joinRecords joins each JSON Lines file that any of the sources has, and returns each source's lines in it.
func joinRecords(ctx context.Context, sources []string, folder *output.Folder) (lines map[string][]int, err error) {
	lines = map[string][]int{}
	for _, source := range sources {
		names, err := output.Names(source)
		for _, name := range names {
			if filepath.Ext(name) == ".jsonl" && lines[name] == nil && err == nil {
				lines[name], err = folder.Join(ctx, name, sources...)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return lines, nil
}

func (f *mergeFlags) mergeGenerated(ctx context.Context, shards []shard.Receipt,
	folder *output.Folder) (func(io.Writer) error, error) {
	var sources []string
	for _, r := range shards {
		sources = append(sources, r.In)
	}
	lines, err := joinRecords(ctx, sources, folder)
	if err != nil {
		return nil, err
	}
	whole, summary := manifest{}, generate.NewSummary()
	// Backwards, so that the paths in the manifest are the first shard's.
	for i, r := range slices.Backward(shards) {
		if whole, err = shard.Load[manifest](filepath.Join(r.In, schema.ManifestFile)); err != nil {
			return nil, err
		}
		count := func(name string) int {
			if lines[name] == nil {
				return 0
			}
			return lines[name][i]
		}
		if s := whole.Summary; s == nil || s.Samples != count(schema.SamplesFile)+count(schema.RejectedFile) ||
			s.Skipped.Total() != count(schema.SkippedFile) ||
			s.Decoys != count(schema.DecoysFile) {
			return nil, fmt.Errorf("shard %s in %s does not hold the records that its manifest counts; copy it or "+
				"run it again", r.Shard, r.In)
		}
		summary.Join(whole.Summary)
	}
	if lines[verify.JournalFile] != nil {
		folder.Adopt(schema.RejectedFile)
		err = verify.SortJournal(folder.Path(""))
	}
	whole.Shard, whole.Summary = "", summary
	return func(out io.Writer) error {
		if f.json {
			return printJSON(out, whole)
		}
		printSummary(out, summary)
		return nil
	}, cmp.Or(err, whole.write(folder))
}

func (f *mergeFlags) mergeVerified(ctx context.Context, shards []shard.Receipt,
	folder *output.Folder) (func(io.Writer) error, error) {
	source := shards[0].In
	if _, err := os.Stat(filepath.Join(source, schema.SamplesFile)); err != nil {
		return nil, err
	}
	_, err := joinRecords(ctx, []string{source}, folder)
	// The labels mean nothing without the files that say what was asked.
	for _, name := range []string{schema.ManifestFile, review.ComparisonFile, review.RealismFile} {
		if _, statErr := os.Stat(filepath.Join(source, name)); statErr == nil && err == nil {
			_, err = folder.Join(ctx, name, source)
		}
	}
	if err != nil {
		return nil, err
	}
	folder.Adopt(schema.RejectedFile)
	summary, err := verify.Merge(ctx, folder.Path(""), shards)
	if err != nil {
		return nil, err
	}
	return func(out io.Writer) error {
		if f.json {
			return printJSON(out, summary)
		}
		printVerified(out, summary)
		return nil
	}, report.WriteSamples(folder.Path(""))
}
