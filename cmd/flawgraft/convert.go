package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/export"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

func init() { commands = append(commands, newConvertCommand) }

type convertFlags struct {
	datasetFlags
	options      export.Options
	format       string
	json, latent bool
}

func newConvertCommand() *cobra.Command {
	var f convertFlags
	var formats strings.Builder
	for _, format := range export.Formats {
		fmt.Fprintf(&formats, "\n  %-16s %s", format.Name, format.Summary)
	}
	cmd := &cobra.Command{
		Use:   "convert INPUT... --to FORMAT -o PATH",
		Short: "Convert datasets from any of the field's formats to any other",
		Long: "Convert datasets from any of the field's formats to any other.\nDamaged records are counted with " +
			"their reason, and the rest go on.\nIt prints how well length, layout or origin alone predicts the " +
			"labels.\n\n" +
			datasetsHelp + "\n\n" + treatmentsHelp + "\n\nFORMAT is one of:" + formats.String(),
		Example: `  flawgraft convert MSR_data_cleaned.csv --to pairs -o bigvul.jsonl.zst
  flawgraft convert samples --to linevul --tokenize --max-tokens 512 -o train.csv
  flawgraft convert samples --to huggingface --latent --per-cwe 500 -o dataset
  flawgraft convert other.csv --map func=source_code,target=is_bad --to parquet -o other.parquet
  flawgraft convert juliet/C --to primevul-paired -o juliet.jsonl
  flawgraft convert test.jsonl --to pairs --treat rename -o renamed.jsonl
  flawgraft convert fixes/*.patch --repo curl --to pairs -o curl.jsonl`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.withLoader(f.check, f.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&f.format, "to", "", "`FORMAT` to write")
	flags.StringVarP(&f.options.Path, "output", "o", "",
		"file or folder to write; .gz, .xz and .zst compress, - is standard output")
	flags.BoolVar(&f.options.Even, "even", false,
		"edit both sides of each sample harmlessly, so that length does not tell them apart (the default, but for "+
			"pairs, parquet, patches and --without-fixed); --even=false leaves the code as it is")
	flags.BoolVar(&f.options.Tokenize, "tokenize", false,
		"give all code one layout, without comments, so that layout cannot give a label away")
	flags.BoolVar(&f.options.WithoutFixed, "without-fixed", false, "write only the vulnerable side of each pair")
	flags.IntVar(&f.options.MaxTokens, "max-tokens", 0,
		"drop pairs whose edit or flaw lies past the first `N` C tokens")
	registerTreatment(cmd, &f.options.Treatment)
	flags.Uint64Var(&f.options.Seed, "seed", 1, "seed for --even, --treat, --per-cwe and splits")
	flags.IntVar(&f.options.PerCWE, "per-cwe", 0,
		"keep at most `N` vulnerable records of each CWE, drawn by chance, and the same share of normal ones")
	flags.BoolVar(&f.latent, "latent", false,
		"keep only the confirmed samples that the project's tests miss; --latent=false keeps those that they catch")
	flags.StringArrayVar(&f.options.Projects, "project", nil,
		"`SRC` that the samples were made from, for their revision, licence and context; may be repeated")
	flags.IntVar(&f.options.ContextBudget, "prompt-budget", export.DefaultContextBudget,
		"most `BYTES` of the project's other code in a question of chat and huggingface")
	registerDropColumns(cmd, &f.options.DropColumns)
	flags.BoolVar(&f.options.Output.Force, "force", false, "replace an existing output")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	f.register(cmd)
	_ = errors.Join(cmd.MarkFlagRequired("to"), cmd.MarkFlagRequired("output"))
	return cmd
}

func (f *convertFlags) check() error {
	o := &f.options
	var known bool
	switch o.Format, known = export.FormatNamed(strings.ToLower(f.format)); {
	case !known:
		names := make([]string, len(export.Formats))
		for i, format := range export.Formats {
			names[i] = format.Name
		}
		return fmt.Errorf("--to %q is not one of %s", f.format, strings.Join(names, ", "))
	case o.ContextBudget < 0:
		return errors.New("--prompt-budget cannot be negative")
	case o.WithoutFixed && o.Format.OnlyPairs():
		return fmt.Errorf("--without-fixed leaves single functions, which %s cannot hold", o.Format.Name)
	case (o.Tokenize || o.Even) && o.Format.KeepsLayout:
		return fmt.Errorf("--even and --tokenize would stop the %s from applying", o.Format.Name)
	}
	return nil
}

func (f *convertFlags) run(cmd *cobra.Command, loader *dataset.Loader, inputs []string) error {
	if cmd.Flags().Changed("latent") {
		f.options.Latent = &f.latent
	}
	if !cmd.Flags().Changed("even") {
		f.options.Even = !f.options.Format.IsExact && !f.options.WithoutFixed
	}
	f.options.Output.Inputs = dataset.WithTables(inputs)
	report, err := export.Run(cmd.Context(), loader, inputs, f.options)
	if errors.Is(err, export.ErrNothing) {
		printCounts(cmd.ErrOrStderr(), "Skipped", report.Skipped)
	}
	if err != nil {
		return err
	}
	printWarnings(cmd, report.Cautions)
	out := reportStream(cmd, output.IsStdout(f.options.Path))
	if f.json {
		return printJSON(out, report)
	}
	fmt.Fprintf(out, "%d records read; %d pairs and %d single functions written\n", report.Found, report.Pairs,
		report.Functions)
	if report.Recoded > 0 {
		fmt.Fprintf(out, "%d had bytes that are not UTF-8, which became U+FFFD\n", report.Recoded)
	}
	if report.SplitBy != "" {
		fmt.Fprintf(out, "The splits are by %s\n", report.SplitBy)
	}
	if report.DecoysInPairs > 0 {
		fmt.Fprintf(out, "%d pairs have their decoy as their safe side\n", report.DecoysInPairs)
	}
	if report.UnwrittenDecoys > 0 {
		fmt.Fprintf(out, "%d decoys are not written, as this format holds only pairs\n", report.UnwrittenDecoys)
	}
	if report.Leak != nil {
		fmt.Fprintln(out, report.Leak)
	}
	printCounts(out, "Skipped", report.Skipped)
	return nil
}
