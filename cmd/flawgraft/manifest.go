package main

import (
	"cmp"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/report"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// samplesFormat is the version of the folder's layout and of its records.
const samplesFormat = 1

// generateOptions are the flags that decide what is made. The manifest records them.
type generateOptions struct {
	Inputs      []string `json:"inputs"`
	PerFunction int      `json:"per_function"`
	MinEvidence string   `json:"min_evidence"`
	CWE         []string `json:"cwe,omitempty"`
	Exclude     []string `json:"exclude,omitempty"`
	Decoys      bool     `json:"decoys,omitempty"`
}

// manifest describes a folder of samples.
type manifest struct {
	Format  int             `json:"format"`
	Program string          `json:"program"`
	Model   string          `json:"model"`
	Options generateOptions `json:"options"`
	// Shard is I/N if the folder holds only a part.
	Shard string `json:"shard,omitempty"`
	*generate.Summary
}

// write completes a folder that has its records with the manifest and the report.
func (m manifest) write(folder *output.Folder) error {
	file, err := folder.Create(schema.ManifestFile)
	if err != nil {
		return err
	}
	if err := cmp.Or(printJSON(file, m), folder.Finish()); err != nil {
		return err
	}
	return report.WriteSamples(folder.Path(""))
}
