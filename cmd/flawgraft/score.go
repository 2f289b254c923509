package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/eval/benchmark"
	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/eval/score"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

func init() { commands = append(commands, newScoreCommand) }

type scoreFlags struct {
	score.Rules
	columns           dataset.ColumnMap
	ruleCWE, baseline []string
	flaws, page       string
	force, json       bool
}

func newScoreCommand() *cobra.Command {
	var f scoreFlags
	cmd := &cobra.Command{
		Use:   "score OUT FINDINGS...",
		Short: "Score an analyser's findings or a model's answers on a benchmark",
		Long: `Score analysers and models on the benchmark in OUT, beside rules that look for no flaw.
The flaws of several projects are pooled, with intervals over projects.

FINDINGS are any of these:
  an analyser's SARIF, cppcheck's XML or gcc's JSON, or folders of them
  the output of a batch that ran OUT/prompts.jsonl, and its file of errors
  predictions: a table with "id", and "prediction" (0 or 1) or "probability"; "lines" and "cwe" are optional

The command analyse runs an analyser on every tree. If you do so yourself, include the original, and if the
paths do not show the tree, name each log or its folder after it, as in tree-001.sarif.

A flaw is found if a finding is at its edit or its fault, or has a path that passes the edit; matches its
weakness; and is absent from the original. A finding counts for one flaw. A partial run is scored on the
flaws that it got to. With --baseline, a lost flaw or a new false alarm gives exit code 3.`,
		Example: `  for tree in out/trees/*; do flawfinder --sarif $tree > findings/${tree##*/}.sarif; done
  flawgraft score out findings --flaws flaws.jsonl --report missed.html
  flawgraft score out findings --baseline last-release
  flawgraft score out batch-output.jsonl predictions.csv --json`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0], args[1:]) },
	}
	flags := cmd.Flags()
	flags.IntVar(&f.Tolerance, "tolerance", 2, "how many `LINES` from the flaw a finding may be, when scored by line")
	flags.Float64Var(&f.Threshold, "threshold", detection.DefaultThreshold,
		"least probability that counts as a finding")
	flags.BoolVar(&f.AnyCWE, "any-cwe", false, "count findings of any weakness, or of none")
	flags.StringArrayVar(&f.ruleCWE, "rule-cwe", nil, "give a tool's rule a weakness, as `RULE=CWE`; may be repeated")
	registerMap(cmd, &f.columns)
	flags.StringArrayVar(&f.baseline, "baseline", nil,
		"list the flaws gained and lost, and the new false alarms, since these earlier `FINDINGS`; may be repeated")
	flags.StringVar(&f.flaws, "flaws", "",
		"write a line of JSON for each flaw to `FILE`: found or not, by what, why not")
	flags.StringVar(&f.page, "report", "", "write the scores, and the missed flaws with their diffs, to an HTML `FILE`")
	flags.BoolVar(&f.force, "force", false, "replace an earlier --flaws or --report")
	flags.BoolVar(&f.json, "json", false, "print the scores as JSON")
	return cmd
}

func (f *scoreFlags) check() error {
	if valid := f.Tolerance >= 0 && f.Threshold >= 0 && f.Threshold <= 1; !valid {
		return errors.New("--tolerance cannot be negative, and --threshold must be between 0 and 1")
	}
	f.RuleCWE = map[string][]int{}
	for _, setting := range f.ruleCWE {
		at := strings.LastIndex(setting, "=")
		id := cwe.Number(setting[at+1:])
		if at < 1 || id < 1 {
			return fmt.Errorf("--rule-cwe %q is not like nullPointer=476", setting)
		}
		f.RuleCWE[setting[:at]] = append(f.RuleCWE[setting[:at]], id)
	}
	return nil
}

func (f *scoreFlags) run(cmd *cobra.Command, folder string, inputs []string) error {
	if err := f.check(); err != nil {
		return usageError{err}
	}
	options := score.Options{Rules: f.Rules, Folder: folder, Columns: &f.columns, Warnings: cmd.ErrOrStderr()}
	report, err := score.Run(cmd.Context(), options, inputs, f.baseline)
	if err != nil {
		return err
	}
	read := slices.Concat(inputs, f.baseline,
		[]string{filepath.Join(folder, benchmark.KeyFile), filepath.Join(folder, benchmark.FunctionsFile)})
	if err := f.write(f.flaws, read, report.WriteFlaws); err != nil {
		return err
	}
	if err := f.write(f.page, read, report.WriteHTML); err != nil {
		return err
	}
	out := reportStream(cmd, output.IsStdout(f.flaws) || output.IsStdout(f.page))
	if f.json {
		err = printJSON(out, report)
	} else {
		err = report.WriteText(out)
	}
	var worse []string
	lost, falseAlarms := report.Regressions()
	if lost > 0 {
		worse = append(worse, counted(lost, "flaw")+" lost")
	}
	if falseAlarms > 0 {
		worse = append(worse, counted(falseAlarms, "new false alarm"))
	}
	if err == nil && worse != nil {
		return regressionError{fmt.Errorf("%s since --baseline", strings.Join(worse, " and "))}
	}
	return err
}

// write does nothing without a path.
func (f *scoreFlags) write(path string, inputs []string, content func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	file, err := output.CreateFile(path, output.Options{Force: f.force, Inputs: inputs})
	if err != nil {
		return err
	}
	defer file.Abort()
	if err := content(file); err != nil {
		return err
	}
	return file.Commit()
}
