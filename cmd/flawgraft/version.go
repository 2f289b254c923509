package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/editor/registry"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/run/release"
)

// programVersion adds the commit, if the build knows it.
func programVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				return fmt.Sprintf("%s (commit %.12s)", release.Version, setting.Value)
			}
		}
	}
	return release.Version
}

// registerVersion stands in for cobra's own flag, for which every command would have to open the model.
func registerVersion(root *cobra.Command) {
	isAsked := root.Flags().BoolP("version", "v", false, "print the versions of the program and of its model")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if !*isAsked {
			return cmd.Help()
		}
		model, err := registry.Open("")
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "flawgraft %s\nmodel %s\nsamples format %d\n%s %s/%s\n",
			programVersion(), model.Info().Version(), generate.FolderFormat,
			runtime.Version(), runtime.GOOS, runtime.GOARCH)
		return err
	}
}
