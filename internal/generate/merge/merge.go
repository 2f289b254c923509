// Package merge joins the shards of generate and of verify into the folder that one whole run gives.
//
// The shards of generate are consecutive stretches of the input, so their records are only put end to end. The caller
// has checked, with [shard.Gather], that the shards are those of one run, and commits the folder.
package merge

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/report"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/shard"
	"github.com/flawgraft/flawgraft/internal/verify"
)

// Generated fills a folder from the shards of generate, each of which may have been verified.
func Generated(ctx context.Context, shards []shard.Receipt, folder *output.Folder) (*generate.Manifest, error) {
	var sources []string
	for _, r := range shards {
		sources = append(sources, r.In)
	}
	lines, err := joinRecords(ctx, sources, folder)
	if err != nil {
		return nil, err
	}
	if err := copyDocuments(ctx, sources, folder, schema.ManifestFile); err != nil {
		return nil, err
	}
	var whole generate.Manifest
	for i, r := range shards {
		part, err := shard.Load[generate.Manifest](filepath.Join(r.In, schema.ManifestFile))
		if err != nil {
			return nil, err
		}
		if !lines.agreeWith(part.Summary, i) {
			return nil, fmt.Errorf("shard %s in %s does not hold the records that its manifest counts; "+
				"copy it or run it again", r.Shard, r.In)
		}
		if i == 0 { // the paths in the options may differ between machines, and are taken from the first
			whole = part
			whole.Shard, whole.Summary = "", generate.NewSummary()
		}
		whole.Join(part.Summary)
	}
	if lines[verify.JournalFile] != nil {
		folder.Adopt(schema.RejectedFile)
		if err := verify.SortJournal(folder.Path("")); err != nil {
			return nil, err
		}
	}
	return &whole, generate.Complete(folder, &whole)
}

// Verified fills a folder with the samples that the shards of verify worked on, and with all their verdicts.
func Verified(ctx context.Context, shards []shard.Receipt, folder *output.Folder) (*verify.Summary, error) {
	source := shards[0].In
	if _, err := os.Stat(filepath.Join(source, schema.SamplesFile)); err != nil {
		return nil, err
	}
	if _, err := joinRecords(ctx, []string{source}, folder); err != nil {
		return nil, err
	}
	if err := copyDocuments(ctx, []string{source}, folder); err != nil {
		return nil, err
	}
	folder.Adopt(schema.RejectedFile)
	summary, err := verify.Merge(ctx, folder.Path(""), shards)
	if err != nil {
		return nil, err
	}
	return summary, report.WriteSamples(folder.Path(""))
}

// lineCounts has, by the name of a file, its number of lines in each source.
type lineCounts map[string][]int

func (l lineCounts) agreeWith(s *generate.Summary, source int) bool {
	count := func(name string) int {
		if l[name] == nil {
			return 0
		}
		return l[name][source]
	}
	return s != nil && s.Samples == count(schema.SamplesFile)+count(schema.RejectedFile) &&
		s.Skipped.Total() == count(schema.SkippedFile) && s.Decoys == count(schema.DecoysFile)
}

// joinRecords joins each JSON Lines file that any of the sources has.
func joinRecords(ctx context.Context, sources []string, folder *output.Folder) (lineCounts, error) {
	lines := lineCounts{}
	return lines, eachName(sources, ".jsonl", func(name, _ string) (err error) {
		lines[name], err = folder.Join(ctx, name, sources...)
		return err
	})
}

// copyDocuments takes each JSON file from the first source that has it. Verdicts and labels mean little without the
// files that say how the project was built and what raters were asked.
func copyDocuments(ctx context.Context, sources []string, folder *output.Folder, except ...string) error {
	return eachName(sources, ".json", func(name, source string) error {
		if slices.Contains(except, name) {
			return nil
		}
		_, err := folder.Join(ctx, name, source)
		return err
	})
}

// eachName visits each name with an extension once, with the first source that has it.
func eachName(sources []string, extension string, visit func(name, source string) error) error {
	seen := map[string]bool{}
	for _, source := range sources {
		names, err := output.Names(source)
		if err != nil {
			return err
		}
		for _, name := range names {
			if filepath.Ext(name) != extension || seen[name] {
				continue
			}
			seen[name] = true
			if err := visit(name, source); err != nil {
				return err
			}
		}
	}
	return nil
}
