package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flawgraft/flawgraft/internal/neural/study"
	"github.com/flawgraft/flawgraft/internal/neural/study/augmentation"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/shard"
)

const studyCommand, detectorsCommand = "study", "detectors"

// finishStudy stores a shard's receipt. Those that it supersedes go: after a whole run, all.
func finishStudy(cmd *cobra.Command, part shard.Shard, folder string, inputs ...string) error {
	earlier, _ := shard.ReceiptsIn(folder)
	for _, r := range earlier {
		if !part.IsPart() || r.Index == part.Index {
			if err := os.Remove(r.Path()); err != nil {
				return err
			}
		}
	}
	if !part.IsPart() {
		_ = os.Remove(filepath.Join(folder, shard.Folder)) // if there is one
		return nil
	}
	digest, err := shard.Digest(slices.DeleteFunc(inputs, func(path string) bool { return path == "" })...)
	if err != nil {
		return err
	}
	facts := shard.Facts{"program": programVersion(), "digest of the datasets": digest}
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
	if err := shard.Store(folder, part.Receipt(cmd.Name(), facts)); err != nil {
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
	if part.IsPart() && o.MaxTime > 0 && time.Since(began) >= o.MaxTime {
		return true, fmt.Errorf("shard %s ran out of --max-time; the same command goes on with it", part)
	}
	inputs := slices.Concat(o.Pairs[:], []string{o.Juliet}, o.Normal, o.Hosts, o.Samples)
	for _, e := range o.Experiments {
		inputs = slices.Concat(inputs, []string{e.Train, e.Valid}, e.Tests)
	}
	return part.IsPart(), finishStudy(cmd, part, o.Folder, inputs...)
}

// uniteStudies copies every file of the shards. What several have, such as a split, must be the same in each.
func uniteStudies(ctx context.Context, shards []shard.Receipt, folder *output.Folder) error {
	from, done := map[string]string{}, map[string]bool{}
	for _, r := range shards {
		if done[r.In] {
			continue
		}
		done[r.In] = true
		if err := fs.WalkDir(os.DirFS(r.In), ".", func(name string, entry fs.DirEntry, err error) error {
			if err = errors.Join(err, ctx.Err()); err == nil &&
				(name == shard.Folder || output.IsTemporary(entry.Name())) {
				return fs.SkipDir
			} else if err != nil || entry.IsDir() {
				return err
			}
			data, err := os.ReadFile(filepath.Join(r.In, name))
			if err != nil {
				return err
			}
			if from[name] == "" {
				from[name] = r.In
				return errors.Join(os.MkdirAll(filepath.Dir(folder.Path(name)), 0o777), folder.WriteFile(name, data))
			}
			if earlier, err := os.ReadFile(folder.Path(name)); err != nil || bytes.Equal(earlier, data) {
				return err
			}
			return fmt.Errorf("mismatched: %s of shard %s in %s differs from that in %s", name, r.Shard, r.In,
				from[name])
		}); err != nil {
			return err
		}
	}
	return nil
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
	if err := uniteStudies(ctx, shards, folder); err != nil {
		return nil, err
	}
	facts := shards[0].Facts
	list := func(flag string) []string {
		return strings.FieldsFunc(facts[flag], func(r rune) bool { return r == ',' })
	}
	report, err := study.Merge(ctx, study.Options{
		Folder: folder.Path(""), Juliet: facts["--juliet"], Pairs: facts["--pairs"], Editors: list("--editors"),
		Reviews: list("--review"),
	})
	return printStudy(report, f.json), err
}

func (f *mergeFlags) mergeDetectorStudy(ctx context.Context, shards []shard.Receipt,
	folder *output.Folder) (func(io.Writer) error, error) {
	if err := uniteStudies(ctx, shards, folder); err != nil {
		return nil, err
	}
	report, err := augmentation.WriteReport(folder.Path(""))
	return printStudy(report, f.json), err
}
