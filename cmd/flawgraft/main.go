// Command flawgraft turns real C code into labelled datasets for vulnerability detectors.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// The exit codes.
const (
	exitDone = iota
	exitFailed
	exitUsage
)

// version is the program's release.
const version = "0.1.0"

// commands holds the constructor of each subcommand. Each file adds its own.
var commands []func() *cobra.Command

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the program at once.
	context.AfterFunc(ctx, stop)

	started := false
	root := &cobra.Command{
		Use:           "flawgraft",
		Short:         "Turn real C code into labelled datasets for vulnerability detectors",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			started = err == nil
			return err
		},
	}
	for _, command := range commands {
		root.AddCommand(command())
	}
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitDone
	case !started || errors.As(err, new(usageError)):
		fmt.Fprintf(os.Stderr, "flawgraft: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
		return exitUsage
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "flawgraft: interrupted")
	default:
		fmt.Fprintln(os.Stderr, "flawgraft:", err)
	}
	return exitFailed
}

// usageError is a mistake in the command line that the flag parser cannot see.
type usageError struct{ error }

func printJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
