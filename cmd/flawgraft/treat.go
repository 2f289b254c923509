package main

import (
	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/perturb"
)

const treatmentsHelp = `--treat changes both sides of each pair alike:
  rename       the function and its variables get unrelated names
  restructure  branches are swapped, for becomes while, and unrelated code is added
  cut-context  statements far from the edit go; this gives the edit's place away`

// treatmentFlag is the value of --treat.
type treatmentFlag struct{ *perturb.Treatment }

func registerTreatment(cmd *cobra.Command, treatment *perturb.Treatment) {
	cmd.Flags().Var(treatmentFlag{treatment}, "treat",
		"change the pairs by this `TREATMENT`: rename, restructure or cut-context")
}

func (f treatmentFlag) String() string { return string(*f.Treatment) }

func (treatmentFlag) Type() string { return "treatment" }

func (f treatmentFlag) Set(name string) (err error) {
	*f.Treatment, err = perturb.Named(name)
	return err
}
