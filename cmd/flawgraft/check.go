package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/generate/check"
)

func init() { commands = append(commands, newCheckCommand) }

type checkFlags struct {
	check.Settings
	output      string
	jobs        int
	force, json bool
}

func newCheckCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check PAIRS... [-o DIR]",
		Short: "Say which of anyone's pairs show a flaw, of what kind and on what line",
		Long: `Judge pairs of a vulnerable and a fixed function, such as a published dataset, mined fixes or flaws
that a model wrote, by the analysis that labels generate's samples. It misses many real flaws, so
"no flaw shown" does not mean that a pair's label is wrong.

Many flaws show only with the function's project: give its folder with --project, or its repository
with --repo, which is read at each pair's commit. Neither is written to.

With -o, every readable pair becomes a sample in DIR, whose evidence is flow or none; verify, review,
benchmark and convert take that folder. Without it, each pair is printed as a diff with its reason.

` + datasetsHelp,
		Example: `  flawgraft check pairs.jsonl
  flawgraft check fixes.jsonl --repo libexif -o checked
  flawgraft check written.jsonl --project zlib -o checked`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "new `DIR` for the samples")
	flags.StringVar(&f.Project, "project", "", "the `SRC` folder that holds the pairs' functions")
	flags.StringArrayVar(&f.Repositories, "repo", nil,
		"`GIT` repository that holds the pairs' commits; may be repeated")
	flags.StringArrayVar(&f.Map, "map", nil, mapHelp)
	flags.IntVar(&f.jobs, "jobs", 0, "number of workers, which does not change the output (default: one a core)")
	flags.BoolVar(&f.force, "force", false, "replace an earlier output")
	flags.BoolVar(&f.json, "json", false, "print the summary as JSON; without -o, print the samples as JSON Lines")
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command, inputs []string) error {
	if f.jobs < 0 {
		return usageError{errors.New("--jobs cannot be negative")}
	}
	if err := f.Check(); err != nil {
		return usageError{err}
	}
	checker, err := check.Open(cmd.Context(), f.Settings, f.jobs)
	if err != nil {
		return err
	}
	defer checker.Close()
	progress := &batchProgress{stderr: cmd.ErrOrStderr(), isPrinting: f.output == ""}
	progress.start(-1)
	onBatch := func(b *generate.Batch, s *check.Summary) {
		progress.add(b, fmt.Sprintf("a flaw shown in %d of %d pairs", s.FlawShown, s.Samples))
	}
	if f.output == "" {
		summary, err := checker.Print(cmd.Context(), inputs, cmd.OutOrStdout(), sampleFormat(f.json, printChecked),
			onBatch)
		progress.stop()
		if err == nil {
			printCheckSummary(cmd.ErrOrStderr(), summary)
		}
		return err
	}
	manifest, err := checker.WriteFolder(cmd.Context(), inputs, f.output, f.force, onBatch)
	progress.stop()
	if err != nil {
		return err
	}
	if f.json {
		return printJSON(cmd.OutOrStdout(), manifest)
	}
	printCheckSummary(cmd.OutOrStdout(), manifest.Summary)
	printWritten(cmd.OutOrStdout(), f.output)
	return nil
}

// printChecked shows a pair: what was shown and what was published of it, the reason, and its diff.
func printChecked(out io.Writer, s *schema.Sample) {
	fmt.Fprintf(out, "%s  %s", headingColour.Sprint(printable(s.Origin+" "+s.Function)),
		flawColour.Sprint(cmp.Or(strings.Join(s.CWE, " "), "no flaw shown")))
	if published := s.Evidence.PublishedCWE; len(published) > 0 {
		fmt.Fprint(out, faintColour.Sprint("  published as "+printable(strings.Join(published, " "))))
	}
	fmt.Fprintf(out, "\n%s\n", printable(s.Evidence.Why))
	shown := *s
	if s.Evidence.Level == schema.LevelNone {
		shown.FlawLines = nil
	}
	printChange(out, &shown)
}

func printCheckSummary(out io.Writer, s *check.Summary) {
	fmt.Fprintf(out, "A flaw is shown in %d of %s\n", s.FlawShown, counted(s.Samples, "pair"))
	if s.NoFlawShown > 0 {
		fmt.Fprintf(out, "No flaw shown in %d, which does not rule one out: the analysis misses many\n", s.NoFlawShown)
	}
	shown := maps.Clone(s.ByCWE)
	delete(shown, generate.NoEvidence)
	printCounts(out, "By weakness", titled(shown))
	printCounts(out, "Not analysed", s.NotAnalysed)
	printCounts(out, "Context", s.ByContext)
	printCounts(out, "Skipped", s.Skipped)
	printFailedInputs(out, s.Summary)
}
