package benchmark

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/excerpt"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/shortcut"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// Options say what goes into a benchmark.
type Options struct {
	Samples, Project string
	// Keep has globs, from the project's root, of what the trees take although it is ignored or private.
	Keep []string
	// Output is where the folder will be once it is committed.
	Output string
	// PerTree is the most samples in one copy, and PerFunction the most of one function. 0 sets no limit.
	PerTree, PerFunction int
	// Latent, if set, keeps only the proven flaws that the project's own tests miss, or only those that they catch.
	Latent *bool
	// Patches writes each flawed copy as a patch to the original.
	Patches bool
	// Verbatim makes the records of each variant and its original as they stand in the trees.
	Verbatim bool
	// Context adds the rest of its file to each function record.
	Context bool
	Prompts PromptOptions
	Seed    uint64
}

// Summary counts what a benchmark holds.
type Summary struct {
	Items     int          `json:"items"`
	Trees     int          `json:"trees"`
	Functions int          `json:"function_records"`
	ByCWE     schema.Tally `json:"by_cwe"`
	ByLevel   schema.Tally `json:"by_level"`
	// Decoys counts the pairs whose negative is a decoy, and Unedited those that do not parse well enough to be edited.
	Decoys   int `json:"decoys"`
	Unedited int `json:"unedited"`
	// Shortcuts and Memory say how far the labels of the records can be told without looking for a flaw.
	Shortcuts *shortcut.Figures `json:"shortcuts"`
	Memory    MemoryFigures     `json:"memory"`
	// HasBuild is set if the trees have a compilation database.
	HasBuild bool `json:"compile_commands"`
	// Withheld names the project's files that the trees lack, as they hold datasets.
	Withheld []string `json:"withheld,omitempty"`
	Omissions
	// Untried counts the items that have not been through verify, and so were never compiled.
	Untried int          `json:"untried"`
	Skipped schema.Tally `json:"skipped"`
}

type writer struct {
	Options
	folder  *output.Folder
	project *srctree.Snapshot
	// build is nil unless verify has seen it.
	build    *compdb.Build
	index    *index
	excerpts *excerpt.Project
	files    FileIndex
	key      Key
	summary  Summary
	// sites has the sample of each item of the key.
	sites []srctree.Site
}

// Write fills a folder with the benchmark. The caller commits it.
func Write(ctx context.Context, folder *output.Folder, loader *dataset.Loader, o Options) (*Summary, error) {
	samples, err := srctree.Resolve(o.Samples)
	if err != nil {
		return nil, err
	}
	w := writer{Options: o, folder: folder, key: Key{Format: keyFormat, Patches: o.Patches}}
	if w.build, err = compdb.LoadOf(samplesFolder(samples), o.Project); err != nil {
		return nil, err
	}
	sites, err := w.takeSites(ctx, samples, loader)
	if err != nil {
		return nil, err
	}
	decoys, err := dataset.DecoysOf(samplesFolder(samples))
	if err != nil {
		return nil, err
	}
	w.summary.Withheld = withholdDatasets(w.project, sites)
	w.key.Project, w.key.Files = filepath.Base(w.project.Root), cFilesOf(w.project)
	w.files = IndexFiles(w.key.Files)
	if w.index, err = indexProject(ctx, w.project.Root, w.key.Files, w.build); err != nil {
		return nil, err
	}
	if w.excerpts, err = openExcerpts(ctx, w.project, w.build); err != nil {
		return nil, err
	}
	if err := w.writeTrees(ctx, pack(sites, w.index, w.files, o.PerTree)); err != nil {
		return nil, err
	}
	if err := w.writeRecords(ctx, decoys); err != nil {
		return nil, err
	}
	w.count(loader.Skipped)
	key, err := folder.Create(KeyFile)
	if err != nil {
		return nil, err
	}
	return &w.summary, cmp.Or(schema.NewEncoder(key).Encode(w.key), w.mark("", flawedNotice))
}

// takeSites lists what may be published of the project, and finds the samples in that.
func (w *writer) takeSites(ctx context.Context, samples string, loader *dataset.Loader) ([]srctree.Site, error) {
	project, screen, err := takeProject(ctx, w.Project, w.Keep, func(path string, entry fs.DirEntry) bool {
		return path == samples || srctree.NotSource(path, entry) || isGiveawayName(entry.Name())
	})
	if err != nil {
		return nil, fmt.Errorf("--project: %w", err)
	}
	screen.restoreGenerated(project, w.build)
	sites, err := w.choose(ctx, project, screen.isLeftOut, loader)
	screen.apply(project)
	w.project, w.summary.Omissions = project, screen.Omissions
	return sites, err
}

// samplesFolder is the folder of samples that were given as a folder or as a file.
func samplesFolder(samples string) string {
	if info, err := os.Stat(samples); err == nil && !info.IsDir() {
		return filepath.Dir(samples)
	}
	return samples
}

func (w *writer) count(skipped schema.Tally) {
	s := &w.summary
	s.Items, s.Trees, s.HasBuild, s.Skipped = len(w.sites), len(w.key.Trees), w.build != nil, skipped
	s.ByCWE, s.ByLevel = schema.Tally{}, schema.Tally{}
	for i, item := range w.key.Items {
		s.ByCWE[item.FirstCWE()]++
		s.ByLevel[string(item.Level)]++
		if w.sites[i].Evidence.Outcome == "" {
			s.Untried++
		}
	}
}
