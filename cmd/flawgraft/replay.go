package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/verify"
	"github.com/flawgraft/flawgraft/internal/verify/prove"
)

func init() { commands = append(commands, newReplayCommand) }

type replayFlags struct {
	prove.Options
	limitFlags
	projects []string
	json     bool
}

func newReplayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay DIR ID --project SRC",
		Short: "Run one sample's proof again",
		Long: `Build the project as it is and with the sample ID of DIR, and repeat the run that verify found, with
its failed call or its input. The exit status is 0 if the original is clean and the variant draws
the same kind of report, which is printed. The proof's commands run in the sandbox.`,
		Example: `  flawgraft replay samples 3f9c2a71d0b4e658 --project cjson`,
		Args:    cobra.ExactArgs(2),
		RunE:    func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0], args[1]) },
	}
	flags := cmd.Flags()
	f.register(flags, &f.Options)
	flags.StringArrayVar(&f.projects, "project", nil, projectsHelp)
	flags.StringVar(&f.Compiler, "cc", "", "the `COMPILER` (default: the proof's)")
	flags.IntVar(&f.Jobs, "jobs", 0, jobsHelp)
	flags.BoolVar(&f.json, "json", false, "print the result as JSON")
	_ = cmd.MarkFlagRequired("project")
	return cmd
}

func (f *replayFlags) run(cmd *cobra.Command, folder, id string) error {
	if err := f.apply(&f.Options); err != nil {
		return err
	}
	f.Progress = newVerifyProgress(cmd)
	replayed, err := verify.Replay(cmd.Context(), folder, id, f.projects, &f.Options)
	if err != nil {
		return err
	}
	if out := cmd.OutOrStdout(); f.json {
		err = printJSON(out, replayed)
	} else {
		for line := range strings.Lines(replayed.Report) {
			fmt.Fprintln(out, printable(strings.TrimSuffix(line, "\n")))
		}
		fmt.Fprintf(out, "the original %s; the variant %s\n", replayed.Original, replayed.Variant)
	}
	if err == nil && !replayed.Holds {
		return errors.New("the proof does not hold here")
	}
	return err
}
