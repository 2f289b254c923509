// Command flawgraft turns real C code into labelled datasets for vulnerability detectors.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"
)

// The exit codes.
const (
	exitDone = iota
	exitFailed
	exitUsage
	exitRegression
)

// commands holds the constructor of each subcommand. Each file adds its own.
var commands []func() *cobra.Command

func main() { os.Exit(run()) }

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "flawgraft",
		Short: "Turn real C code into labelled datasets for vulnerability detectors",
		Example: `  flawgraft generate src/parser.c
  flawgraft generate src -o samples
  flawgraft verify samples --project src --build make --test 'make check'
  flawgraft convert samples --to linevul -o train.csv
  source <(flawgraft completion bash)`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	for _, command := range commands {
		root.AddCommand(command())
	}
	registerVersion(root)
	registerCompletions(root)
	return root
}

// ballastBytes are never touched, so they take no memory. The collector counts them as live, and so does not run all
// the time in a command that streams its records and keeps few.
const ballastBytes = 16 << 20

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the program at once.
	context.AfterFunc(ctx, stop)

	root, started := newRootCommand(), false
	var ballast []byte
	defer runtime.KeepAlive(&ballast)
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), checkGivenValues(cmd))
		if err != nil {
			return err
		}
		if started = true; cmd.Name() != "generate" { // which paces the collector itself
			ballast = make([]byte, ballastBytes)
		}
		return checkNoStrayShards(cmd, args)
	}
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitDone
	case !started || errors.As(err, new(usageError)):
		fmt.Fprintf(os.Stderr, "flawgraft: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
		return exitUsage
	case errors.As(err, new(regressionError)):
		fmt.Fprintln(os.Stderr, "flawgraft:", err)
		return exitRegression
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "flawgraft: interrupted")
	default:
		fmt.Fprintln(os.Stderr, "flawgraft:", err)
	}
	return exitFailed
}

// usageError is a mistake in the command line that the flag parser cannot see.
type usageError struct{ error }

// regressionError is a result that is worse than the one that it was compared with.
type regressionError struct{ error }
