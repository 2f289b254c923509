package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/eval/review"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

func newFiguresCommand() *cobra.Command {
	var f reviewFlags
	var page string
	var asJSON, force bool
	cmd := &cobra.Command{
		Use:   "figures DIR",
		Short: "Print the success rate, the raters' agreement and the tests of realism",
		Long: `Print the success rate, the raters' agreement and the tests of realism, and bring what DIR/report.html
says of the review up to date.`,
		Example: `  flawgraft review figures samples --html figures.html`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := f.open(cmd, args[0])
			if err != nil {
				return err
			}
			defer r.Close()
			printWarnings(cmd, r.Warnings())
			figures, err := r.Figures()
			if err != nil {
				return err
			}
			updateReport(cmd, r)
			if page != "" {
				file, err := output.CreateFile(page, output.Options{Force: force, Inputs: r.Files()})
				if err != nil {
					return err
				}
				_, _ = file.Write(figures.Page().HTML()) // Commit reports a failed write
				if err := file.Commit(); err != nil {
					return err
				}
			}
			out := reportStream(cmd, output.IsStdout(page))
			if asJSON {
				return printJSON(out, figures)
			}
			return figures.Page().WriteText(out)
		},
	}
	f.registerDraw(cmd)
	cmd.Flags().StringVar(&page, "html", "", "also write the figures, with plots, to this `FILE`")
	cmd.Flags().BoolVar(&force, "force", false, "replace an existing --html file")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the figures as JSON")
	return cmd
}

func newCompareCommand() *cobra.Command {
	var datasets datasetFlags
	var draw label.Draw
	var path string
	var options output.Options
	cmd := &cobra.Command{
		Use:   "compare PAIRS [NAME=]EDITOR... -o DIR",
		Short: "Gather several editors' variants of the same random functions, to be labelled blind",
		Long: `Draw random pairs, and gather the first choice of each editor for their fixed functions in a new folder.
Its review is blind, and its figures give each editor's success rate: the share of all the functions for
which its variant is the real vulnerable version or is labelled vulnerable.

An EDITOR is a model file, which is run; or a folder that generate wrote from PAIRS, or a table of
predictions as for eval. If a NAME is repeated, the later EDITOR answers where the earlier did not.`,
		Example: `  flawgraft generate test.jsonl -o graft
  flawgraft review compare test.jsonl graft graph2edit.model hoppity.model theirs=predictions.csv -o success`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if draw.Size < 1 {
				return usageError{errors.New("--sample must be at least 1")}
			}
			contenders, err := contendersOf(args[1:])
			if err != nil {
				return usageError{err}
			}
			options.Inputs = []string{args[0]}
			for _, c := range contenders {
				options.Inputs = append(options.Inputs, c.Path)
			}
			folder, err := output.CreateFolder(path, options)
			if err != nil {
				return err
			}
			defer folder.Abort()
			loader, release, err := datasets.loader(cmd)
			if err != nil {
				return err
			}
			defer release()
			pairs, err := loader.Pairs(cmd.Context(), args[:1])
			if err != nil {
				return err
			}
			printCounts(cmd.ErrOrStderr(), "Skipped", loader.Skipped)
			log := func(line string) { fmt.Fprintln(cmd.ErrOrStderr(), printable(line)) }
			if err := review.Compare(cmd.Context(), pairs, contenders, draw, folder, log); err != nil {
				return err
			}
			return folder.Commit()
		},
	}
	datasets.register(cmd)
	cmd.Flags().StringVarP(&path, "output", "o", "", "new `DIR` for the variants")
	cmd.Flags().IntVar(&draw.Size, "sample", review.DefaultDraw.Size, "number `N` of functions")
	cmd.Flags().Uint64Var(&draw.Seed, "seed", review.DefaultDraw.Seed, "seed of the draw")
	cmd.Flags().BoolVar(&options.Force, "force", false, "replace an earlier output that has no labels")
	_ = cmd.MarkFlagRequired("output")
	return cmd
}

// contendersOf names an editor after its file where it has no name of its own.
func contendersOf(arguments []string) ([]review.Contender, error) {
	var contenders []review.Contender
	taken := map[string]bool{}
	for _, argument := range arguments {
		name, path, named := strings.Cut(argument, "=")
		if !named {
			path, name = argument, cmp.Or(strings.Split(filepath.Base(argument), ".")[0], argument)
		}
		if name == "" || !named && taken[name] {
			return nil, fmt.Errorf("%s needs a name of its own, as in NAME=%s", argument, path)
		}
		contenders, taken[name] = append(contenders, review.Contender{Name: name, Path: path}), true
	}
	return contenders, nil
}
