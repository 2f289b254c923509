package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/generate/merge"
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
	generate.Command: (*mergeFlags).mergeGenerated, verify.Command: (*mergeFlags).mergeVerified,
	studyCommand: (*mergeFlags).mergeEditorStudy, detectorsCommand: (*mergeFlags).mergeDetectorStudy,
}

func (f *mergeFlags) run(cmd *cobra.Command, args []string) error {
	shards, err := shard.Gather(args)
	if err != nil {
		return err
	}
	join := mergers[shards[0].Command]
	if join == nil {
		return fmt.Errorf("%s: this flawgraft cannot merge shards of %q", args[0], shards[0].Command)
	}
	folder, err := output.CreateFolder(f.output, output.Options{Force: f.force, Inputs: args})
	if err != nil {
		return err
	}
	defer folder.Abort()
	printMerged, err := join(f, cmd.Context(), shards, folder)
	if err != nil {
		return err
	}
	if err := folder.Commit(); err != nil {
		return err
	}
	return printMerged(cmd.OutOrStdout())
}

func (f *mergeFlags) mergeGenerated(
	ctx context.Context, shards []shard.Receipt, folder *output.Folder,
) (func(io.Writer) error, error) {
	manifest, err := merge.Generated(ctx, shards, folder)
	if err == nil {
		err = manifest.CheckReplaces(f.output)
	}
	return func(out io.Writer) error {
		if f.json {
			return printJSON(out, manifest)
		}
		printSummary(out, manifest.Summary)
		return nil
	}, err
}

func (f *mergeFlags) mergeVerified(
	ctx context.Context, shards []shard.Receipt, folder *output.Folder,
) (func(io.Writer) error, error) {
	summary, err := merge.Verified(ctx, shards, folder)
	return func(out io.Writer) error {
		if f.json {
			return printJSON(out, summary)
		}
		printVerified(out, summary)
		return nil
	}, err
}
