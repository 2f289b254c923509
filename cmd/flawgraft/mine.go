package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/git"
	"github.com/flawgraft/flawgraft/internal/data/mine"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

func init() { commands = append(commands, newMineCommand) }

type mineFlags struct {
	options                  mine.Options
	output, normal, normalAt string
	minSignal, grep          string
	revisions, lists         []string
	allBranches, force, json bool
}

func newMineCommand() *cobra.Command {
	var f mineFlags
	cmd := &cobra.Command{
		Use:   "mine REPO -o FILE",
		Short: "Mine pairs of functions before and after security fixes from a git history",
		Long: `Mine pairs of functions before and after security fixes from a git history, bare or not.

Commits are selected by their message, and each pair's "signal" says how strong the reason was:
  cve       the message names a CVE or another advisory
  listed    --commits or --grep chose the commit
  report    it cites a fuzzer or a sanitizer
  security  it names a weakness, such as an overflow or a use after free
  fix       it speaks of a crash, a leak or a missing check

Reverts, merges, tests and changes of layout alone are skipped and counted.`,
		Example: `  flawgraft mine tcpdump -o pairs.jsonl
  flawgraft mine curl --min-signal cve --until 2024-12-31 -o pairs.jsonl.zst
  flawgraft mine linux --commits fixes.txt -o pairs.jsonl --normal normal.jsonl`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "",
		"JSON Lines `FILE` for the pairs; .gz, .xz and .zst compress, - is standard output")
	flags.StringVar(&f.minSignal, "min-signal", string(schema.SignalFix),
		"weakest message to select: cve, report, security, fix, or none for every commit")
	flags.StringArrayVar(&f.lists, "commits", nil,
		"mine the commits in this `FILE`; others too only if --min-signal is given")
	flags.StringVar(&f.grep, "grep", "",
		"mine the commits whose message matches this `REGEXP`; others too only if --min-signal is given")
	flags.StringVar(&f.options.Since, "since", "", "first `DAY` to mine, as YYYY-MM-DD (commit date, UTC)")
	flags.StringVar(&f.options.Until, "until", "", "last `DAY` to mine")
	flags.StringArrayVar(&f.revisions, "rev", []string{"HEAD"}, "branch, tag or `RANGE` to mine")
	flags.BoolVar(&f.allBranches, "all-branches", false, "mine every branch and tag")
	flags.IntVar(&f.options.MaxFunctions, "max-functions", 10,
		"skip commits that change more functions; 0 for no limit; unless given, cve and listed commits are exempt")
	flags.StringVar(&f.options.Project, "project", "",
		"project `NAME` to record (default: from the origin's address, or the folder)")
	flags.StringVar(&f.normal, "normal", "", "also write the never-fixed functions of the same files to this `FILE`")
	flags.StringVar(&f.normalAt, "normal-at", "", "`REVISION` to take them from (default: the first --rev)")
	flags.IntVar(&f.options.Jobs, "jobs", 0, "commits to compare at once (default: one a core)")
	flags.BoolVar(&f.force, "force", false, "replace existing outputs")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	_ = cmd.MarkFlagRequired("output")
	cmd.MarkFlagsMutuallyExclusive("rev", "all-branches")
	return cmd
}

func (f *mineFlags) check(cmd *cobra.Command) (err error) {
	o := &f.options
	for _, day := range []string{o.Since, o.Until} {
		if _, err := time.Parse(time.DateOnly, day); day != "" && err != nil {
			return fmt.Errorf("%q is not a day written as YYYY-MM-DD", day)
		}
	}
	o.TrustNamed = !cmd.Flags().Changed("max-functions")
	switch o.MinSignal, err = choose("min-signal", f.minSignal, mine.Signals); {
	case err != nil:
		return err
	case o.Until != "" && o.Since > o.Until:
		return errors.New("--since is later than --until")
	case o.MaxFunctions < 0 || o.Jobs < 0:
		return errors.New("--max-functions and --jobs cannot be negative")
	case f.normalAt != "" && f.normal == "":
		return errors.New("--normal-at needs --normal")
	case f.normal != "" && filepath.Clean(f.normal) == filepath.Clean(f.output):
		return errors.New("--normal and --output name the same file")
	case slices.ContainsFunc(f.revisions, func(revision string) bool { return strings.HasPrefix(revision, "-") }):
		return errors.New("--rev takes a branch, a tag or a range, not an option")
	}
	if (f.grep != "" || len(f.lists) > 0) && !cmd.Flags().Changed("min-signal") {
		o.MinSignal = ""
	}
	if f.grep != "" {
		o.Grep, err = regexp.Compile(f.grep)
	}
	return err
}

func (f *mineFlags) run(cmd *cobra.Command, dir string) error {
	if err := f.check(cmd); err != nil {
		return usageError{err}
	}
	repository, err := git.Open(cmd.Context(), dir)
	if err != nil {
		return err
	}
	defer repository.Close()
	if repository.Shallow {
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s is a shallow clone; git fetch --unshallow brings its older fixes\n",
			dir)
	}
	if err := errors.Join(f.readLists(cmd.ErrOrStderr()), f.locate(repository)); err != nil {
		return err
	}
	progress := &spinner{activity: "mining"}
	var files []*output.File
	for i, sink := range []*func(*dataset.Record) error{&f.options.Pair, &f.options.Normal} {
		if path := []string{f.output, f.normal}[i]; i == 0 || path != "" {
			file, err := output.CreateFile(path, output.Options{Force: f.force, Inputs: f.lists})
			if err != nil {
				return err
			}
			defer file.Abort()
			files, *sink = append(files, file), func(record *dataset.Record) error {
				progress.Step()
				return record.Encode(file)
			}
		}
	}
	report, err := mine.Run(repository, f.options)
	progress.Stop()
	if err == nil && report.Pairs == 0 {
		err = output.CheckNothingLost(f.output)
	}
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := file.Commit(); err != nil {
			return err
		}
	}
	if n := len(report.Missing); n > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s lacks %d of the listed commits, such as %s\n", dir, n,
			report.Missing[0])
	}
	out := reportStream(cmd, output.IsStdout(f.output) || output.IsStdout(f.normal))
	if f.json {
		return printJSON(out, report)
	}
	f.print(out, report)
	return nil
}

func (f *mineFlags) readLists(warnings io.Writer) error {
	for _, path := range f.lists {
		fixes, unread, err := dataset.ReadFixes(path)
		switch {
		case err != nil:
			return err
		case len(fixes) == 0:
			return fmt.Errorf("%s names no commit; expected ids of at least 7 hex digits, or a table with a commit "+
				"column", path)
		case unread > 0:
			fmt.Fprintf(warnings, "warning: %s: entries that name no commit: %d\n", path, unread)
		}
		f.options.Listed = append(f.options.Listed, fixes...)
	}
	return nil
}

// locate fills in what depends on the repository: its name and its revisions.
func (f *mineFlags) locate(repository *git.Repository) (err error) {
	o := &f.options
	o.Project = cmp.Or(o.Project, repository.Project())
	_, tip, isRange := strings.Cut(f.revisions[0], "..")
	if !isRange {
		tip = f.revisions[0]
	}
	at := cmp.Or(f.normalAt, strings.TrimPrefix(tip, "."), "HEAD")
	ids, err := repository.Resolve(at)
	if err != nil {
		return err
	}
	if o.NormalAt = ids[0]; o.NormalAt == "" && (f.normal != "" || !f.allBranches) {
		return fmt.Errorf("%s has no commit %q; name a branch with --rev", repository.Dir, at)
	}
	if f.allBranches {
		f.revisions = nil
	}
	o.Tips, err = repository.Tips(f.revisions...)
	return err
}

func (f *mineFlags) print(out io.Writer, report mine.Report) {
	fmt.Fprintf(out, "%d pairs from %d fixes (%d commits read, %d selected)\n", report.Pairs, report.Fixes,
		report.Commits, report.Selected)
	if f.normal != "" {
		fmt.Fprintf(out, "%d normal functions\n", report.Normal)
	}
	signals := schema.Tally{}
	for signal, n := range report.Signals {
		signals[string(signal)] = n
	}
	printCounts(out, "Pairs by signal", signals)
	printCounts(out, "Skipped commits", report.SkippedCommits)
	printCounts(out, "Skipped files", report.SkippedFiles)
	printCounts(out, "Skipped functions", report.SkippedFunctions)
}
