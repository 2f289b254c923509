package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/shard"
)

// Finish stores the receipt of a shard of a command, with its options and a digest of its datasets. The receipts
// that it supersedes go: after a whole run, all.
func (r Runner) Finish(part shard.Shard, command string, options shard.Facts, datasets []string) error {
	earlier, _ := shard.ReceiptsIn(r.Folder) // a folder without any is the usual case
	for _, receipt := range earlier {
		if !part.IsPart() || receipt.Index == part.Index {
			if err := os.Remove(receipt.Path()); err != nil {
				return err
			}
		}
	}
	if !part.IsPart() {
		_ = os.Remove(r.Path(shard.Folder)) // if there is one
		return nil
	}
	digest, err := shard.Digest(slices.DeleteFunc(datasets, func(path string) bool { return path == "" })...)
	if err != nil {
		return err
	}
	options["digest of the datasets"] = digest
	return shard.Store(r.Folder, part.Receipt(command, options))
}

// Unite copies every file of a study's shards. What several have, such as a split, must be the same in each.
func Unite(ctx context.Context, shards []shard.Receipt, folder *output.Folder) error {
	from, done := map[string]string{}, map[string]bool{}
	for _, r := range shards {
		if done[r.In] {
			continue
		}
		done[r.In] = true
		err := fs.WalkDir(os.DirFS(r.In), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || ctx.Err() != nil:
				return errors.Join(err, ctx.Err())
			case entry.IsDir() && (name == shard.Folder || output.IsTemporary(entry.Name())):
				return fs.SkipDir
			case entry.IsDir() || output.IsTemporary(entry.Name()):
				return nil
			}
			data, err := os.ReadFile(filepath.Join(r.In, name))
			if err != nil {
				return err
			}
			if from[name] == "" {
				from[name] = r.In
				return errors.Join(os.MkdirAll(filepath.Dir(folder.Path(name)), 0o777), folder.WriteFile(name, data))
			}
			earlier, err := os.ReadFile(folder.Path(name))
			if err != nil || bytes.Equal(earlier, data) {
				return err
			}
			return fmt.Errorf("mismatched: %s of shard %s in %s differs from that in %s", name, r.Shard, r.In,
				from[name])
		})
		if err != nil {
			return err
		}
	}
	return nil
}
