package main

import (
	"errors"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// TestExamplesCanBePasted has a shell split each example, and the command check its words.
func TestExamplesCanBePasted(t *testing.T) {
	call := regexp.MustCompile(`(?m)^\s*flawgraft ((?:'[^']*'|[^|>#\n])*)`)
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		examples := call.FindAllStringSubmatch(strings.ReplaceAll(cmd.Example, "\\\n", ""), -1)
		if len(examples) == 0 {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for _, example := range examples {
			words, err := exec.Command("sh", "-fc", `printf '%s\0' `+example[1]).Output()
			if err == nil {
				err = checkUsage(strings.Split(strings.TrimSuffix(string(words), "\x00"), "\x00"))
			}
			if err != nil {
				t.Errorf("%s: %v", example[0], err)
			}
		}
		for _, below := range cmd.Commands() {
			visit(below)
		}
	}
	visit(newRootCommand())
}

func checkUsage(words []string) error {
	cmd, rest, err := newRootCommand().Find(words)
	if err != nil {
		return err
	}
	return errors.Join(cmd.ParseFlags(rest), cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(),
		cmd.ValidateFlagGroups())
}
