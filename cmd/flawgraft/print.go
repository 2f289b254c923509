package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/report/codeview"
)

// printCounts lists a tally, largest first. An empty one prints nothing.
func printCounts(out io.Writer, title string, counts schema.Tally) {
	if len(counts) == 0 {
		return
	}
	fmt.Fprintf(out, "%s:\n", title)
	for _, reason := range counts.CommonestFirst() {
		fmt.Fprintf(out, "%8d  %s\n", counts[reason], reason)
	}
}

// reportStream is standard output, unless the data went there.
func reportStream(cmd *cobra.Command, dataOnStdout bool) io.Writer {
	if dataOnStdout {
		return cmd.ErrOrStderr()
	}
	return cmd.OutOrStdout()
}

func printJSON[T any](w io.Writer, value T) error {
	encoder := schema.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func printWarnings(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", printable(warning))
	}
}

// titled adds each weakness's name to its number.
func titled(byCWE schema.Tally) schema.Tally {
	named := schema.Tally{}
	for name, count := range byCWE {
		named[fmt.Sprintf("%-7s  %s", name, cmp.Or(cwe.Title(name), "no harm shown"))] = count
	}
	return named
}

// printable keeps users' text on one line, and from acting on the terminal.
func printable(text string) string { return codeview.Visible(strings.ReplaceAll(text, "\n", "\ufffd")) }
