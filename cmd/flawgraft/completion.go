package main

import (
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/export"
	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/mine"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/split"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/neural/detector/kinds"
	"github.com/flawgraft/flawgraft/internal/neural/editors"
	"github.com/flawgraft/flawgraft/internal/neural/study"
)

// choicesOf returns the values that a shell offers for a flag.
func choicesOf(cmd *cobra.Command, flag string) (choices []string) {
	switch flag {
	case "to":
		for _, format := range export.Formats {
			choices = append(choices, cobra.CompletionWithDesc(format.Name, format.Summary))
		}
	case "cwe":
		for _, id := range slices.Sorted(maps.Keys(cwe.Titles)) {
			choices = append(choices, cobra.CompletionWithDesc(strconv.Itoa(id), cwe.Titles[id]))
		}
	case "min-evidence":
		choices = namesOf(schema.Levels)
		if cmd.Name() == generate.Command {
			choices = namesOf([]schema.Level{schema.LevelNone, schema.LevelFlow})
		}
	default:
		return map[string][]string{
			"by": namesOf(split.Methods), "editors": study.Editors(), "labels": namesOf(label.Keeps),
			"min-signal":  namesOf(mine.Signals),
			shardFlagName: {"auto", "off"}, "treat": namesOf(perturb.Treatments),
		}[flag]
	}
	return choices
}

// registerCompletions lets a shell complete the values of flags, for a command and those below it.
func registerCompletions(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		placeholder, _ := pflag.UnquoteUsage(flag)
		if choices := choicesOf(cmd, flag.Name); len(choices) > 0 {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name,
				cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
		} else if slices.Contains([]string{"DIR", "FOLDER", "OUT", "SRC"}, placeholder) {
			_ = cmd.MarkFlagDirname(flag.Name)
		}
	})
	if cmd.Name() == "train" {
		cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return slices.Concat(editors.Kinds(), kinds.Names()), cobra.ShellCompDirectiveNoFileComp
		}
	}
	for _, below := range cmd.Commands() {
		registerCompletions(below)
	}
}
