package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flawgraft/flawgraft/internal/neural/study"
	"github.com/flawgraft/flawgraft/internal/neural/study/augmentation"
	"github.com/flawgraft/flawgraft/internal/neural/study/runner"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/shard"
)

const studyCommand, detectorsCommand = "study", "detectors"

// finishStudy stores a shard's receipt, and says so.
func finishStudy(cmd *cobra.Command, part shard.Shard, r runner.Runner, inputs ...string) error {
	facts := shard.Facts{"program": programVersion()}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		// For detectors, the time only says when to stop for now.
		if !slices.Contains([]string{"help", "jobs", "json", "output", shardFlagName}, flag.Name) &&
			(flag.Name != "max-time" || cmd.Name() == studyCommand) {
			facts["--"+flag.Name] = flag.Value.String()
			if list, ok := flag.Value.(pflag.SliceValue); ok {
				facts["--"+flag.Name] = strings.Join(list.GetSlice(), ",")
			}
		}
	})
	if err := r.Finish(part, cmd.Name(), facts, inputs); err != nil || !part.IsPart() {
		return err
	}
	if cmd.Flag("json").Value.String() == "true" {
		return printJSON(cmd.OutOrStdout(), part)
	}
	printShard(cmd, part)
	return nil
}

// runShard does the trainings that fall to this process, and says whether they are only a part.
func (f *detectorStudyFlags) runShard(cmd *cobra.Command) (isPart bool, err error) {
	o := &f.options
	part, err := shardOf(cmd)
	if err != nil {
		return false, err
	}
	o.Mine = part.Takes
	began := time.Now()
	if err := augmentation.Run(cmd.Context(), *o); err != nil {
		return false, err
	}
	if part.IsPart() && o.StartWithin > 0 && time.Since(began) >= o.StartWithin {
		return true, fmt.Errorf("shard %s ran out of --max-time; the same command goes on with it", part)
	}
	inputs := slices.Concat([]string{o.Pairs.Train, o.Pairs.Valid, o.Pairs.Test, o.Juliet}, o.Normal, o.Hosts,
		o.Samples)
	for _, e := range o.Experiments {
		inputs = slices.Concat(inputs, []string{e.Train, e.Valid}, e.Tests)
	}
	return part.IsPart(), finishStudy(cmd, part, o.Runner, inputs...)
}

func printStudy[Report interface{ Markdown() string }](report Report, asJSON bool) func(io.Writer) error {
	return func(out io.Writer) error {
		if asJSON {
			return printJSON(out, report)
		}
		_, err := fmt.Fprint(out, report.Markdown())
		return err
	}
}

func (f *mergeFlags) mergeEditorStudy(ctx context.Context, shards []shard.Receipt,
	folder *output.Folder) (func(io.Writer) error, error) {
	if err := runner.Unite(ctx, shards, folder); err != nil {
		return nil, err
	}
	facts := shards[0].Facts
	list := func(flag string) []string {
		return strings.FieldsFunc(facts[flag], func(r rune) bool { return r == ',' })
	}
	report, err := study.Merge(ctx, study.Options{
		Runner: runner.Runner{Folder: folder.Path("")}, Juliet: facts["--juliet"], Pairs: facts["--pairs"],
		Editors: list("--editors"),
		Reviews: list("--review"),
	})
	return printStudy(report, f.json), err
}

func (f *mergeFlags) mergeDetectorStudy(ctx context.Context, shards []shard.Receipt,
	folder *output.Folder) (func(io.Writer) error, error) {
	if err := runner.Unite(ctx, shards, folder); err != nil {
		return nil, err
	}
	report, err := augmentation.WriteReport(folder.Path(""))
	return printStudy(report, f.json), err
}
