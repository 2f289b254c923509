package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/eval/benchmark"
)

func init() { commands = append(commands, newScoreCommand) }

type scoreFlags struct {
	benchmark.Rules
	ruleCWE []string
	json    bool
}

// scoreReport is what score prints.
type scoreReport struct {
	benchmark.Rules
	Tools  []benchmark.Result `json:"tools"`
	Failed []string           `json:"failed_inputs"`
}

func newScoreCommand() *cobra.Command {
	var f scoreFlags
	cmd := &cobra.Command{
		Use:   "score OUT FINDINGS...",
		Short: "Score an analyser's SARIF or a model's predictions on a benchmark",
		Long: `Score analysers and models on the benchmark in OUT, by function and by line.

FINDINGS are SARIF files, folders of them, or predictions. Run an analyser on every tree, the original
included; if its paths do not show the tree, name each file after it, as in tree-001.sarif. Predictions
are JSON Lines or CSV with "id", and "prediction" (0 or 1) or "probability"; "lines" and "cwe" are optional.

A flaw is found if a finding is at it, is of its CWE family, and is absent from the original. A false
alarm is such a finding at the same place in the original.`,
		Example: `  for tree in out/trees/*; do flawfinder --sarif $tree > findings/${tree##*/}.sarif; done
  flawgraft score out findings
  flawgraft score out predictions.jsonl --threshold 0.7 --json`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0], args[1:]) },
	}
	flags := cmd.Flags()
	flags.IntVar(&f.Tolerance, "tolerance", 2, "how many `LINES` from the flaw a finding may be, when scored by line")
	flags.Float64Var(&f.Threshold, "threshold", 0.5, "least probability that counts as a finding")
	flags.BoolVar(&f.AnyCWE, "any-cwe", false, "count findings of any weakness, or of none")
	flags.StringArrayVar(&f.ruleCWE, "rule-cwe", nil, "give a tool's rule a weakness, as `RULE=CWE`; may be repeated")
	flags.BoolVar(&f.json, "json", false, "print the scores as JSON")
	return cmd
}

func (f *scoreFlags) run(cmd *cobra.Command, folder string, inputs []string) error {
	if valid := f.Tolerance >= 0 && f.Threshold >= 0 && f.Threshold <= 1; !valid {
		return usageError{errors.New("--tolerance cannot be negative, and --threshold must be between 0 and 1")}
	}
	f.RuleCWE = map[string][]int{}
	for _, setting := range f.ruleCWE {
		at := strings.LastIndex(setting, "=")
		id := cwe.Number(setting[at+1:])
		if at < 1 || id < 1 {
			return usageError{fmt.Errorf("--rule-cwe %q is not like nullPointer=476", setting)}
		}
		f.RuleCWE[setting[:at]] = append(f.RuleCWE[setting[:at]], id)
	}
	key, err := benchmark.ReadKey(folder)
	if err != nil {
		return err
	}
	scorer := benchmark.NewScorer(key, f.Rules, cmd.ErrOrStderr())
	for _, input := range inputs {
		scorer.Add(input)
		if cmd.Context().Err() != nil {
			return cmd.Context().Err()
		}
	}
	report := scoreReport{Rules: f.Rules, Tools: scorer.Results(), Failed: scorer.Failed}
	if len(report.Tools) == 0 {
		return errors.New("no findings could be read")
	} else if f.json {
		return printJSON(cmd.OutOrStdout(), report)
	}
	return report.print(cmd.OutOrStdout())
}

func (r *scoreReport) print(out io.Writer) error {
	for _, tool := range r.Tools {
		all := tool.All
		fmt.Fprintf(out, "%s: %d findings; by function it found %d of %d flaws, with %d false alarms\n",
			printable(tool.Tool), tool.Findings, all.ByFunction.Found, all.Items, all.ByFunction.FalseAlarms)
		table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "\titems\tfound by function\tfalse alarms\tfound by line\tfalse alarms")
		for _, group := range slices.Concat([]benchmark.Group{all}, tool.ByCWE, tool.ByLevel) {
			fmt.Fprintf(table, "  %s\t%d", group.Name, group.Items)
			for _, score := range []benchmark.Score{group.ByFunction, group.ByLine} {
				fmt.Fprintf(table, "\t%d  %v\t%d  %v", score.Found, score.Recall, score.FalseAlarms,
					score.FalseAlarmRate)
			}
			fmt.Fprintln(table)
		}
		if err := table.Flush(); err != nil {
			return err
		}
		if both := all.ByFunction.Flagged - all.ByFunction.Found; both > 0 {
			fmt.Fprintf(out, "Flagged, but not found, because the original is flagged too: %d\n", both)
		}
		printCounts(out, "Findings not used", tool.Unused)
		fmt.Fprintln(out)
	}
	if len(r.Failed) > 0 {
		fmt.Fprintf(out, "%d inputs could not be read.\n", len(r.Failed))
	}
	_, err := fmt.Fprintf(out,
		"Line tolerance: %d. A leak counts where it is lost, at the edit, or at its allocation if a sanitizer "+
			"showed that.\nIntervals are 95%%, by Wilson's method.\n", r.Tolerance)
	return err
}
