package main

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/shard"
)

const generateCommand = "generate"

// chooseShard heeds a Slurm array only for a folder, since what is printed cannot be merged.
func (f *generateFlags) chooseShard(cmd *cobra.Command) (err error) {
	if f.output == "" && !cmd.Flags().Changed(shardFlagName) {
		return nil
	}
	if f.shard, err = shardOf(cmd); err != nil || !f.shard.IsPart() || f.output == "" {
		return err
	}
	earlier, _ := shard.ReceiptsIn(f.output)
	for _, r := range earlier {
		if r.Command == generateCommand && r.Index != f.shard.Index {
			return fmt.Errorf("%s holds shard %s; give each shard a folder of its own", f.output, r.Shard)
		}
	}
	return nil
}

// plan lists what the run, or its shard, will read.
func (f *generateFlags) plan(cmd *cobra.Command) (plan *generate.Plan, err error) {
	plan = generate.NewPlan(f.Inputs)
	if f.shard.IsPart() {
		f.inputDigest, err = plan.Divide(cmd.Context(), f.shard, f.jobs)
	}
	return plan, err
}

// storeReceipt knows files by their content, as each machine may have them at another path.
func (f *generateFlags) storeReceipt(folder *output.Folder, m manifest) error {
	if !f.shard.IsPart() {
		return nil
	}
	m.Options.Inputs, m.Options.Exclude = nil, nil
	options, optionsErr := json.Marshal(m.Options)
	excluded, err := shard.Digest(f.Exclude...)
	if err := cmp.Or(optionsErr, err); err != nil {
		return err
	}
	return shard.Store(folder.Path(""), f.shard.Receipt(generateCommand, shard.Facts{
		"program": programVersion(), "model": m.Model, "options": string(options), "digest of the input": f.inputDigest,
		"digest of --exclude": excluded,
	}))
}
