package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flawgraft/flawgraft/internal/generate"
)

// proveFlags are generate's --prove, with the flags of verify that it takes.
type proveFlags struct {
	searchFlags
	ofVerify *pflag.FlagSet
}

func (f *proveFlags) register(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&f.Budget, "prove", 0,
		"build each input, try edits of any confidence for this `DURATION`, and write only those that are proven")
	f.ofVerify = pflag.NewFlagSet("verify", pflag.ContinueOnError)
	f.searchFlags.register(f.ofVerify)
	f.ofVerify.VisitAll(func(flag *pflag.Flag) { flag.Usage = "with --prove: " + flag.Usage })
	cmd.Flags().AddFlagSet(f.ofVerify)
}

func (f *proveFlags) check(output string) (err error) {
	if f.Budget != 0 && output == "" {
		return errors.New("--prove needs -o")
	}
	f.ofVerify.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && f.Budget == 0 {
			err = fmt.Errorf("--%s needs --prove", flag.Name)
		}
	})
	return err
}

func (f *generateFlags) runProving(cmd *cobra.Command, job *generate.Job) error {
	if err := f.CheckProvable(); err != nil {
		return usageError{err}
	}
	if cmd.Flags().Changed("per-function") {
		job.Settings.MostProven = f.PerFunction
	}
	f.prove.Jobs = f.jobs
	progress, err := f.prove.start(cmd)
	if err != nil {
		return err
	}
	manifest, err := job.WriteProven(cmd.Context(), f.output, f.force, f.prove.Options)
	progress.stop()
	if err != nil {
		return err
	}
	return f.printManifest(cmd, job, manifest)
}

func printProjects(out io.Writer, projects []generate.Proving) {
	for _, p := range projects {
		if p.Failure != "" {
			fmt.Fprintf(out, "%s failed: %s\n", printable(p.Project), printable(p.Failure))
		} else if s := p.Candidates; s != nil {
			fmt.Fprintf(out, "%s: %d proven of %s in %.0f s, %d of them latent; %s used, %d left out\n",
				printable(p.Project), p.Proven, counted(s.Samples, "candidate"), p.Seconds, s.Latent,
				counted(s.Tests, "test"), len(s.LeftOut))
			printCounts(out, "Proven, by means", s.ByMeans)
		}
	}
}
