package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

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
	form, prompt        string
	latent, force, json bool
}

// The forms of the flawed copies.
const formTrees, formPatches = "trees", "patches"

const projectsHelp = "the `SRC` folder that samples were made from, or the folder that holds those; may be repeated"

func newBenchmarkCommand() *cobra.Command {
	var f benchmarkFlags
	cmd := &cobra.Command{
		Use:   "benchmark DIR --project SRC -o OUT",
		Short: "Write samples as buildable trees, function records and prompts, with a separate answer key",
		Long: `Write the samples in DIR as a benchmark, in three forms:

  OUT/trees/            for analysers: the original, and copies of SRC with several flaws each
  OUT/functions.jsonl   for learned detectors: a flawed and a safe version for each sample, shuffled
  OUT/prompts.jsonl     for language models: the same with context, in the OpenAI batch format

Both versions get new names, one layout and harmless edits, so that neither memory of SRC nor length
tells them apart. The answers are in OUT/answers.json alone; keep that from the tool under test, and pass
its findings to score. Run verify first: it proves labels, removes variants that do not compile, and
gives each tree a compile_commands.json. The trees leave out what git ignores, and private files such as .env.
With samples of several projects, each is a folder of the trees.`,
		Example: `  flawgraft benchmark samples --project zlib -o zlib-benchmark
  flawgraft benchmark samples --project zlib --latent --as patches -o proven
  flawgraft benchmark samples --project sources --per-cwe 50 --as patches -o balanced
  flawgraft benchmark samples --project zlib --model Qwen/Qwen3-8B --prompt mine.txt -o asked`,
		Args: cobra.ExactArgs(1),
		RunE: f.withLoader(f.check, f.run),
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.Projects, "project", nil, projectsHelp)
	flags.StringVarP(&f.Output, "output", "o", "", "new folder `OUT` for the benchmark")
	flags.StringArrayVar(&f.Keep, "keep", nil,
		"put what this `GLOB` names within SRC in the trees, even if ignored or private; may be repeated")
	flags.StringVar(&f.minEvidence, "min-evidence", string(schema.LevelFlow),
		"least evidence for a sample to be used: none, flow or sanitizer")
	flags.BoolVar(&f.latent, "latent", false,
		"use only proven flaws that the project's own tests miss; with =false, only those that they catch")
	flags.StringVar(&f.form, "as", formTrees, "write the flawed copies as trees, or as patches to the original")
	flags.IntVar(&f.PerTree, "per-tree", 0,
		"most samples of a project in one tree (default: all that cannot interact)")
	flags.IntVar(&f.PerFunction, "per-function", 0,
		"most samples of one function, strongest evidence first (default: all)")
	flags.IntVar(&f.PerCWE, "per-cwe", 0, "most samples of one weakness, drawn at random (default: all)")
	flags.BoolVar(&f.Verbatim, "verbatim", false, "leave each variant and its original in the records as they are")
	flags.BoolVar(&f.Context, "context", false, "give each function record the rest of its file")
	flags.StringVar(&f.Prompts.Model, "model", benchmark.DefaultModel, "the language model's `NAME` in the prompts")
	flags.StringVar(&f.prompt, "prompt", "", "`FILE` with a prompt, in which {function} and {context} are filled in")
	flags.IntVar(&f.Prompts.Budget, "prompt-budget", benchmark.DefaultBudget, "most `BYTES` of context in a prompt")
	flags.Uint64Var(&f.Seed, "seed", 0,
		"decides the ids, the harmless edits, and which samples are drawn and share a tree")
	flags.BoolVar(&f.force, "force", false, "replace an earlier output")
	flags.BoolVar(&f.json, "json", false, "print the summary as JSON")
	_, _ = cmd.MarkFlagRequired("project"), cmd.MarkFlagRequired("output")
	return cmd
}

func (f *benchmarkFlags) check() error {
	if f.Prompts.Budget < 0 {
		return errors.New("--prompt-budget cannot be negative")
	}
	if err := benchmark.CheckKeep(f.Keep); err != nil {
		return err
	}
	form, err := choose("as", f.form, []string{formTrees, formPatches})
	f.Patches = form == formPatches
	return err
}

func (f *benchmarkFlags) run(cmd *cobra.Command, loader *dataset.Loader, args []string) error {
	f.Samples = args[0]
	if cmd.Flags().Changed("latent") {
		f.Latent = &f.latent
	}
	if f.prompt != "" {
		if err := f.Prompts.ReadTemplate(f.prompt); err != nil {
			return err
		}
	}
	inputs := append([]string{f.Samples}, f.Projects...)
	folder, err := output.CreateFolder(f.Output, output.Options{Force: f.force, Inputs: inputs})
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
	printWarnings(cmd, benchmarkWarnings(summary))
	if f.json {
		return printJSON(cmd.OutOrStdout(), summary)
	}
	f.print(cmd.OutOrStdout(), summary)
	return nil
}

func benchmarkWarnings(s *benchmark.Summary) (warnings []string) {
	for _, link := range slices.Sorted(maps.Keys(s.Outside)) {
		warnings = append(warnings, fmt.Sprintf("in the trees, %s comes from outside the project: %s", link,
			s.Outside[link]))
	}
	for _, name := range s.Needed {
		warnings = append(warnings, name+" is left out, and the code needs it; if it may be published, pass --keep")
	}
	if s.Untried > 0 {
		warnings = append(warnings, fmt.Sprintf(
			"%d samples have not been through verify, so nothing has checked that they compile", s.Untried))
	}
	return warnings
}

// printNames gives the first names a line each. A project that was built in place has thousands that git ignores.
func printNames(out io.Writer, what string, names []string) {
	const most = 10
	for _, name := range names[:min(len(names), most)] {
		fmt.Fprintf(out, "%s: %s\n", what, printable(name))
	}
	if len(names) > most {
		fmt.Fprintf(out, "  and %d more, which --json lists\n", len(names)-most)
	}
}

func (f *benchmarkFlags) print(out io.Writer, s *benchmark.Summary) {
	fmt.Fprintf(out, "%s in %s and %d function records\n", counted(s.Items, "sample"), counted(s.Trees, "tree"),
		s.Functions)
	if s.Projects > 1 {
		fmt.Fprintf(out, "Projects, each a folder of the trees: %d\n", s.Projects)
	}
	if !f.Verbatim {
		fmt.Fprintf(out, "Pairs whose safe side is a decoy: %d\n", s.Decoys)
	}
	if s.Unedited > 0 {
		fmt.Fprintf(out, "Pairs that parse only in part, and get only a new layout: %d\n", s.Unedited)
	}
	if !s.HasBuild {
		fmt.Fprintln(out, "The trees have no compile_commands.json, as verify has not seen the build")
	}
	printNames(out, "Left out of the trees, as it holds samples", s.Withheld)
	printNames(out, "Left out of the trees, as it may be private", s.Private)
	printNames(out, "Left out of the trees, as git ignores it", s.Ignored)
	printNames(out, "Kept although git ignores it, as generated code", s.Generated)
	printCounts(out, "By weakness", titled(s.ByCWE))
	printCounts(out, "By evidence", s.ByLevel)
	printCounts(out, "Skipped", s.Skipped)
	fmt.Fprintln(out, s.Shortcuts)
	fmt.Fprintf(out, "Equality with the source orders %.0f%% of them, and the distance from it %.0f%%\n",
		100*s.Memory.Changed, 100*s.Memory.Further)
}
