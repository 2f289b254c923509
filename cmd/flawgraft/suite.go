package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/split"
	"github.com/flawgraft/flawgraft/internal/eval/suite"
	"github.com/flawgraft/flawgraft/internal/run/output"
	builtin "github.com/flawgraft/flawgraft/suite"
)

func init() { commands = append(commands, newSuiteCommand) }

type suiteFlags struct {
	recipe, split, output string
	list, force, json     bool
}

func newSuiteCommand() *cobra.Command {
	var f suiteFlags
	cmd := &cobra.Command{
		Use:   "suite {--list | SOURCES -o DIR}",
		Short: "List the ready-made suite of proven flaws, or make its samples from Debian's sources",
		Long: `Write the suite as a folder of samples. SOURCES holds the unpacked Debian source packages that --list
names; "make suite" in flawgraft's repository fetches them. Nothing is built or downloaded.

The suite has none of the packages' text. A function is found by its hash, and each flaw whose function has
changed is named and left out.`,
		Example: `  flawgraft suite --list
  flawgraft suite sources -o samples
  flawgraft suite sources --split test -o unseen
  flawgraft benchmark samples --project sources --as patches -o out`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.list, "list", false, "show the projects and the mix; with --json, a line for each flaw")
	flags.StringVarP(&f.output, "output", "o", "", "new folder `DIR` for the samples")
	flags.StringVar(&f.split, "split", "", "take only the projects of one `PART`: train, valid or test")
	flags.StringVar(&f.recipe, "recipe", "", "a `FILE` that \"suite pack\" wrote (default: the built-in suite)")
	flags.BoolVar(&f.force, "force", false, "replace an earlier output")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("list", "output")
	cmd.AddCommand(newPackCommand())
	return cmd
}

func (f *suiteFlags) read() (r *suite.Recipe, err error) {
	if f.split != "" {
		if _, err := choose("split", f.split, split.PartNames[:]); err != nil {
			return nil, usageError{err}
		}
	}
	packed := builtin.Recipe
	if f.recipe != "" {
		if packed, err = dataset.ReadText(f.recipe); err != nil {
			return nil, err
		}
	}
	if r, err = suite.Read(packed); err != nil {
		return nil, fmt.Errorf("%s: %w", f.recipe, err)
	}
	r.Projects = slices.DeleteFunc(r.Projects, func(p *suite.Project) bool {
		return f.split != "" && p.Split != f.split
	})
	return r, nil
}

func (f *suiteFlags) run(cmd *cobra.Command, args []string) error {
	if f.list == (len(args) == 1) || !f.list && f.output == "" {
		return usageError{errors.New("give either --list, or SOURCES and -o")}
	}
	r, err := f.read()
	if err != nil {
		return err
	} else if f.list {
		return listSuite(cmd.OutOrStdout(), r, f.json)
	}
	folder, err := output.CreateFolder(f.output, output.Options{Force: f.force, Inputs: args})
	if err != nil {
		return err
	}
	defer folder.Abort()
	m, err := r.Write(cmd.Context(), folder, args[0])
	if m != nil {
		printWarnings(cmd, m.Warnings)
		for _, c := range m.Changed {
			fmt.Fprintln(cmd.ErrOrStderr(), printable(fmt.Sprintf("skipped %s, in %s of %s/%s: %s", c.ID, c.Function,
				c.Project, c.File, c.Reason)))
		}
	}
	if err != nil {
		return err
	} else if err := folder.Commit(); err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if f.json {
		return printJSON(out, m)
	}
	fmt.Fprintf(out, "%d of the %s of suite %s, in %s\n", m.Samples, counted(m.Flaws, "flaw"), printable(m.Suite),
		counted(len(m.Options.Inputs), "project"))
	printNames(out, "Not among the sources", m.Missing)
	printCounts(out, "Skipped", m.Skipped)
	return nil
}

func listSuite(out io.Writer, r *suite.Recipe, asJSON bool) error {
	if !asJSON {
		return r.Page().WriteText(out)
	}
	encoder := schema.NewEncoder(out)
	for _, p := range r.Projects {
		for _, flaw := range p.List() {
			if err := encoder.Encode(flaw); err != nil {
				return err
			}
		}
	}
	return nil
}

type packFlags struct {
	suite.Maker
	packages, output string
	force            bool
}

func newPackCommand() *cobra.Command {
	var f packFlags
	cmd := &cobra.Command{
		Use:   "pack SOURCES PROVEN --packages LIST --version NAME -o FILE",
		Short: "Make a suite's recipe of the proven samples of several packages",
		Long: `Make a recipe. For each folder of SOURCES, PROVEN has one of its name from "generate --prove".

A proof is left out if the original draws any report in its test, be it only a leak.`,
		Example: `  flawgraft suite pack sources proven --packages packages.txt --version 1 -o recipe.json.zst`,
		Args:    cobra.ExactArgs(2),
		RunE:    f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.packages, "packages", "", "a `LIST` with a package and its version on each line")
	flags.StringVar(&f.Version, "version", "", "the `NAME` of this version of the suite")
	flags.StringVarP(&f.output, "output", "o", "", "new `FILE` for the recipe")
	flags.Float64Var(&f.MostShare, "share", 0.1, "the largest part of the flaws that one project may have")
	flags.BoolVar(&f.force, "force", false, "replace an earlier output")
	for _, name := range []string{"packages", "version", "output"} {
		_ = cmd.MarkFlagRequired(name)
	}
	return cmd
}

func (f *packFlags) run(cmd *cobra.Command, args []string) error {
	if isValid := f.MostShare > 0 && f.MostShare <= 1; !isValid {
		return usageError{errors.New("--share must be above 0, and at most 1")}
	}
	packages, err := suite.ReadPackages(f.packages)
	if err != nil {
		return err
	}
	file, err := output.CreateFile(f.output, output.Options{Force: f.force, Inputs: []string{f.packages}})
	if err != nil {
		return err
	}
	defer file.Abort()
	f.Sources, f.Proven = args[0], args[1]
	f.Warn = func(message string) { printWarnings(cmd, []string{message}) }
	r, err := f.Make(cmd.Context(), packages)
	if printCounts(cmd.ErrOrStderr(), "Skipped", f.Skipped); err != nil {
		return err
	}
	if err := schema.NewEncoder(file).Encode(r); err != nil {
		return err
	}
	return file.Commit()
}
