package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// takesNothing lists the flags for which 0 or an empty value asks for just what leaving them out does.
var takesNothing = []string{"jobs", "fuzz", "cflags"}

// checkGivenValues refuses a value that could only be taken for a flag left out: a count or a time of 0, and the
// empty text that an unset variable of the shell gives.
func checkGivenValues(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(takesNothing, flag.Name) {
			err = cmp.Or(err, checkGivenValue(flag))
		}
	})
	return err
}

func checkGivenValue(flag *pflag.Flag) error {
	values := []string{flag.Value.String()}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		values = list.GetSlice()
	}
	kind := flag.Value.Type()
	switch {
	case strings.HasPrefix(kind, "string") && (len(values) == 0 || slices.Contains(values, "")):
		return fmt.Errorf("--%s is empty", flag.Name)
	case kind == "int" && flag.DefValue == "0" && (values[0] == "0" || values[0][0] == '-'):
		return fmt.Errorf("--%s must be at least 1", flag.Name)
	case kind == "duration" && flag.DefValue == "0s" && values[0] == "0s":
		return fmt.Errorf("--%s must be more than 0", flag.Name)
	}
	return nil
}
