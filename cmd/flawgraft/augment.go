package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/augment"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/split"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

func init() { commands = append(commands, newAugmentCommand) }

type augmentFlags struct {
	datasetFlags
	options     augment.Options
	output      string
	force, json bool
}

func newAugmentCommand() *cobra.Command {
	var f augmentFlags
	cmd := &cobra.Command{
		Use:   "augment BASE DIR -o FILE",
		Short: "Add samples to a detector's training set, in its format and with its class ratio",
		Long: `Add the samples in DIR to BASE, a training set in one file of JSON, CSV or Parquet. The output is BASE
as it is, and then new rows with the same keys or columns and fresh integer ids.

So that a detector learns the flaw and not the generator, the normal functions that keep the class ratio
are first the samples' own twins and harmless decoys (from generate --decoys), then those of
--normal, then those of the samples that were not added, and only then repeats. Both sides of a sample
get harmless edits that even out their lengths, and a sample is passed over if a token alone would come
to tell the labels. It prints how well length, layout or origin alone predicts them.

If BASE is a part of a split, such as data/train.jsonl, the other parts beside it are excluded unasked.`,
		Example: `  flawgraft augment train.jsonl samples --count 5000 --exclude test.jsonl -o bigger.jsonl
  flawgraft augment train.csv samples --twins=false --normal other.jsonl -o bigger.csv`,
		Args: cobra.ExactArgs(2),
		RunE: f.run,
	}
	flags, o := cmd.Flags(), &f.options
	flags.StringVarP(&f.output, "output", "o", "", "`FILE` to write; .gz, .xz and .zst compress, - is standard output")
	flags.IntVarP(&o.Count, "count", "n", 0, "add `N` samples, drawn by chance (default: all)")
	flags.StringArrayVar(&o.Exclude, "exclude", nil,
		"add nothing of this `DATASET` nor a near copy, and none of the ids in this list; may be repeated")
	flags.BoolVar(&o.Twins, "twins", true, "add the samples' originals as normal")
	flags.BoolVar(&o.Decoys, "decoys", true, "add decoys as normal, if DIR has any")
	flags.BoolVar(&o.Even, "even", true,
		"keep length and single tokens from telling samples from twins; --even=false adds every sample as it is")
	flags.StringArrayVar(&o.Normal, "normal", nil, "`DATASET` with more normal functions; may be repeated")
	flags.Uint64Var(&o.Seed, "seed", 1, "seed for the draw and the order")
	flags.BoolVar(&f.force, "force", false, "replace an existing file")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	f.register(cmd)
	_ = cmd.MarkFlagRequired("output")
	return cmd
}

func (f *augmentFlags) run(cmd *cobra.Command, args []string) error {
	o := &f.options
	o.Base, o.Samples = args[0], args[1]
	if !dataset.NamedAlike(o.Base, f.output) {
		return usageError{fmt.Errorf("the output has the format of %s, which the name %s belies; convert changes a "+
			"format", o.Base, f.output)}
	}
	loader, release, err := f.loader(cmd)
	if err != nil {
		return err
	}
	defer release()
	file, err := output.CreateFile(f.output, output.Options{
		Force: f.force, Inputs: dataset.WithTables(slices.Concat(args, o.Exclude, o.Normal, split.OtherParts(o.Base))),
	})
	if err != nil {
		return err
	}
	defer file.Abort()
	report, err := augment.Run(cmd.Context(), loader, file, *o)
	if err != nil {
		printCounts(cmd.ErrOrStderr(), "Skipped", report.Skipped)
		return err
	}
	if err := file.Commit(); err != nil {
		return err
	}
	printWarnings(cmd, report.Warnings)
	out := reportStream(cmd, output.IsStdout(f.output))
	if f.json {
		return printJSON(out, report)
	}
	base, added := report.Base, report.Added
	fmt.Fprintf(out, "%d samples and %d normal functions added to %d vulnerable and %d normal, with ids from %d\n",
		added.Samples, added.Normal(), base.Vulnerable, base.Normal, report.FirstID)
	fmt.Fprintf(out, "The normal ones are %d twins, %d decoys, %d others and %d repeats\n", added.Twins, added.Decoys,
		added.Others, added.Repeats)
	if excluded := slices.Concat(o.Exclude, report.OtherParts); len(excluded) > 0 {
		fmt.Fprintf(out, "Excluded %s: %d matched\n", strings.Join(excluded, ", "), report.Excluded)
	}
	if report.Leak != nil && report.AddedLeak != nil {
		fmt.Fprintf(out, "All rows: %s\nAdded rows: %s\n", report.Leak, report.AddedLeak)
	}
	printCounts(out, "Skipped", report.Skipped)
	printCounts(out, "Copied from the base without being understood", report.Unread)
	return nil
}
