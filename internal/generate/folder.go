package generate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/report"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/private"
	"github.com/flawgraft/flawgraft/internal/run/release"
	"github.com/flawgraft/flawgraft/internal/run/shard"
)

// Command names generate in the receipts of its shards.
const Command = "generate"

// FolderFormat is the version of a folder's layout and of its records.
const FolderFormat = 1

// Manifest describes a folder of samples.
type Manifest struct {
	Format  int      `json:"format"`
	Program string   `json:"program"`
	Model   string   `json:"model"`
	Options Settings `json:"options"`
	// Shard is I/N if the folder holds only a part.
	Shard string `json:"shard,omitempty"`
	*Summary
}

// WriteFolder writes the job's records, manifest and report to a new folder, which appears whole or not at all.
// With force it replaces an earlier output.
func (j *Job) WriteFolder(ctx context.Context, path string, force bool) (*Manifest, error) {
	if err := j.checkShard(path); err != nil {
		return nil, err
	}
	inputs := slices.Concat(j.Settings.Inputs, dataset.WithTables(j.Settings.Exclude))
	folder, err := output.CreateFolder(path, output.Options{Force: force, Inputs: inputs})
	if err != nil {
		return nil, err
	}
	defer folder.Abort()
	sinks, err := SinksIn(folder, j.Options.Decoys)
	if err != nil {
		return nil, err
	}
	plan, digest, err := j.plan(ctx)
	if err != nil {
		return nil, err
	}
	m := &Manifest{
		Format: FolderFormat, Program: release.Program, Model: j.Options.Editor.Info().Version(), Options: j.Settings,
	}
	if m.Summary, err = j.run(ctx, plan, sinks); err != nil {
		return nil, err
	}
	if j.Shard.IsPart() {
		m.Shard = j.Shard.String()
		if err := j.storeReceipt(folder, m.Model, digest); err != nil {
			return nil, err
		}
	} else if err := m.CheckReplaces(path); err != nil {
		return nil, err
	}
	if err := Complete(folder, m); err != nil {
		return nil, err
	}
	return m, folder.Commit()
}

// CheckReplaces keeps a run that made no sample from replacing a folder that has some.
func (s *Summary) CheckReplaces(folder string) error {
	if s.Samples > 0 {
		return nil
	}
	return output.CheckNothingLost(filepath.Join(folder, schema.SamplesFile))
}

// SinksIn starts the files of records in a folder.
func SinksIn(folder *output.Folder, hasDecoys bool) (sinks Sinks, err error) {
	sinks = Sinks{Format: JSONLines, Decoys: io.Discard}
	if sinks.Samples, err = folder.Create(schema.SamplesFile); err != nil {
		return sinks, err
	}
	if sinks.Skipped, err = folder.Create(schema.SkippedFile); err != nil || !hasDecoys {
		return sinks, err
	}
	sinks.Decoys, err = folder.Create(schema.DecoysFile)
	return sinks, err
}

// Complete adds the manifest and the report to a folder that has its records. The caller commits it.
func Complete[M any](folder *output.Folder, manifest *M) error {
	file, err := folder.Create(schema.ManifestFile)
	if err != nil {
		return err
	}
	var text strings.Builder
	encoder := schema.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(manifest); err != nil {
		return err
	}
	_, err = io.WriteString(file, private.Hide(text.String()))
	if err := cmp.Or(err, folder.Finish()); err != nil {
		return err
	}
	return report.WriteSamples(folder.Path(""))
}

// checkShard keeps a shard from replacing another, and from depending on what its receipt cannot vouch for.
func (j *Job) checkShard(folder string) error {
	if !j.Shard.IsPart() {
		return nil
	}
	if at := slices.IndexFunc(j.Settings.Exclude, dataset.IsStream); at >= 0 {
		return pipeError(j.Settings.Exclude[at])
	}
	earlier, _ := shard.ReceiptsIn(folder) // a damaged receipt is replaced with its folder
	for _, r := range earlier {
		if r.Command == Command && r.Index != j.Shard.Index {
			return fmt.Errorf("%s holds shard %s; give each shard a folder of its own", folder, r.Shard)
		}
	}
	return nil
}

// storeReceipt knows files by their content, as each machine may have them at another path.
func (j *Job) storeReceipt(folder *output.Folder, model, inputDigest string) error {
	settings := j.Settings
	settings.Inputs, settings.Exclude = nil, nil
	options, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	excluded, err := shard.Digest(j.Settings.Exclude...)
	if err != nil {
		return err
	}
	return shard.Store(folder.Path(""), j.Shard.Receipt(Command, shard.Facts{
		"program": j.Build, "model": model, "options": string(options),
		"digest of the input": inputDigest, "digest of --exclude": excluded,
	}))
}
