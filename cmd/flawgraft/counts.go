package main

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/dataset"
)

// printCounts lists a tally, largest first. An empty one prints nothing.
func printCounts(out io.Writer, title string, counts dataset.Tally) {
	if len(counts) == 0 {
		return
	}
	fmt.Fprintf(out, "%s:\n", title)
	for _, reason := range slices.SortedFunc(maps.Keys(counts), counts.CommonerFirst) {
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
