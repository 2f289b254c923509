package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/run/shard"
	"github.com/flawgraft/flawgraft/internal/verify"
)

const shardFlagName = "shard"

func registerShard(cmd *cobra.Command) {
	cmd.Flags().String(shardFlagName, "",
		"do only part `I/N` of the work, with I from 0, for merge to join; auto or auto/N takes it from Slurm or "+
			"Kubernetes (default: auto in a Slurm array, else off)")
}

// shardOf returns the part of its work that a command is to do.
func shardOf(cmd *cobra.Command) (shard.Shard, error) {
	flag := cmd.Flag(shardFlagName).Value.String()
	part, err := shard.Resolve(flag, os.Getenv)
	switch {
	case err != nil:
		return part, usageError{err}
	case part.Implied:
		fmt.Fprintf(cmd.ErrOrStderr(),
			"This is a task of a Slurm array, so it does ONLY SHARD %s of the work; --shard off does all of it.\n",
			part)
	case flag == "" && os.Getenv(shard.KubernetesTask) != "":
		fmt.Fprintln(cmd.ErrOrStderr(),
			"This task of an indexed job does all of the work; --shard auto/N shares it among N tasks.")
	}
	return part, nil
}

// shardOfSamples does not divide again what generate has divided.
func shardOfSamples(cmd *cobra.Command, folder string) (shard.Shard, error) {
	receipts, err := shard.ReceiptsIn(folder)
	at := slices.IndexFunc(receipts, func(r shard.Receipt) bool { return r.Command == generate.Command })
	if at < 0 {
		// A damaged receipt of verify's is written anew.
		return shardOf(cmd)
	}
	if flag := cmd.Flag(shardFlagName).Value.String(); flag != "" {
		if asked, err := shardOf(cmd); err != nil {
			return asked, err
		} else if asked.IsPart() && !asked.Is(receipts[at].Shard) {
			return asked, fmt.Errorf("%s is shard %s of generate, so it cannot be divided again; verify all of it, "+
				"or merge first", folder, receipts[at].Shard)
		}
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%s holds only shard %s of the samples; merge joins it with the others.\n", folder,
		receipts[at].Shard)
	return shard.Shard{}, err
}

// printShard heads the summary of a shard.
func printShard(cmd *cobra.Command, part shard.Shard) {
	if part.IsPart() {
		fmt.Fprintf(cmd.OutOrStdout(), "Shard %s is done; merge joins it with the others.\n", part)
	}
}

// checkNoStrayShards keeps a part that nobody asked for from being taken for the whole.
func checkNoStrayShards(cmd *cobra.Command, args []string) error {
	if name := cmd.Name(); name == verify.Command || name == "merge" || cmd.Hidden {
		return nil
	}
	paths := slices.Clone(args)
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			paths = append(paths, list.GetSlice()...)
		} else if flag.Name != "output" {
			paths = append(paths, flag.Value.String())
		}
	})
	var receipts []shard.Receipt
	for _, path := range paths {
		if filepath.Ext(path) == ".jsonl" {
			path = filepath.Dir(path)
		}
		if !slices.ContainsFunc(receipts, func(r shard.Receipt) bool { return r.In == path }) {
			found, _ := shard.ReceiptsIn(path) // the command does not need them
			receipts = append(receipts, found...)
		}
	}
	if at := slices.IndexFunc(receipts, func(r shard.Receipt) bool { return r.Implied }); at >= 0 {
		if r := receipts[at]; r.Command == verify.Command || !shard.AreWhole(receipts) {
			return fmt.Errorf("%s ran in a Slurm array, so %s holds only its shard %s; merge all the shards, or run "+
				"%[1]s again with --shard off", r.Command, r.In, r.Shard)
		}
	}
	if at := slices.IndexFunc(receipts, func(r shard.Receipt) bool { return r.Command == verify.Command }); at >= 0 {
		printWarnings(cmd,
			[]string{receipts[at].In +
				" holds shards of verify, whose verdicts count only in the folder that merge writes"})
	}
	return nil
}
