package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/eval/analyse"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

func init() { commands = append(commands, newAnalyseCommand) }

type analyseFlags struct {
	analyse.Options
	output      string
	force, json bool
}

func newAnalyseCommand() *cobra.Command {
	var f analyseFlags
	cmd := &cobra.Command{
		Use:     "analyse OUT TOOL -o FINDINGS [-- FLAG...]",
		Aliases: []string{"analyze"},
		Short:   "Run gcc, Clang, cppcheck or another analyser over all trees of a benchmark",
		Long: `Run TOOL over the original and the flawed trees or patches of the benchmark in OUT, and write logs for
score. They say which files were analysed, and on which the tool failed.

TOOL is any version of gcc, clang or cppcheck, which get the build's flags. Any other is run as
"TOOL FLAG... FILE", and must print SARIF. It is given each source that has a flaw's edit or its fault,
in a copy of the tree.`,
		Example: `  flawgraft analyse out gcc -o findings/gcc
  flawgraft analyse out clang -o findings/clang -- -Xclang -analyzer-checker=alpha.security.ArrayBoundV2
  flawgraft analyse out flawfinder -o findings/flawfinder -- --sarif`,
		Args: cobra.MinimumNArgs(2),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "new folder `FINDINGS` for the logs")
	flags.DurationVar(&f.Timeout, "timeout", 5*time.Minute, "most time for one source")
	flags.IntVar(&f.Jobs, "jobs", 0, "number of sources to analyse at once (default: one a core)")
	flags.BoolVar(&f.force, "force", false, "replace an earlier output")
	flags.BoolVar(&f.json, "json", false, "print the summary as JSON")
	_ = cmd.MarkFlagRequired("output")
	return cmd
}

func (f *analyseFlags) run(cmd *cobra.Command, args []string) error {
	if f.Timeout <= 0 || f.Jobs < 0 {
		return usageError{errors.New("--timeout must be above 0, and --jobs cannot be negative")}
	}
	progress := &spinner{activity: "analysing", stderr: cmd.ErrOrStderr()}
	f.Folder, f.Command, f.Step = args[0], args[1:], progress.Step
	folder, err := output.CreateFolder(f.output, output.Options{Force: f.force, Inputs: []string{f.Folder}})
	if err != nil {
		return err
	}
	defer folder.Abort()
	summary, err := analyse.Run(cmd.Context(), folder, f.Options)
	if progress.Stop(); err != nil {
		return err
	}
	if err := folder.Commit(); err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if f.json {
		return printJSON(out, summary)
	}
	fmt.Fprintf(out, "%s %s analysed %s in %s, and has %s\n", summary.Tool, summary.Version,
		counted(summary.Analysed, "file"), counted(summary.Trees, "tree"), counted(summary.Findings, "finding"))
	printNames(out, "Failed", summary.Failed)
	return nil
}
