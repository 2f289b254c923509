package benchmark

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/disguise"
	"github.com/flawgraft/flawgraft/internal/data/excerpt"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/shortcut"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// Options say what goes into a benchmark.
type Options struct {
	Samples string
	// Projects has the folders that the samples were made from, or those that hold them.
	Projects []string
	// Keep has globs, from each project's root, of what the trees take although it is ignored or private.
	Keep []string
	// Output is where the folder will be once it is committed.
	Output string
	// PerTree is the most samples in one copy of a project, PerFunction the most of one function, and PerCWE the most
	// of one weakness. 0 sets no limit.
	PerTree, PerFunction, PerCWE int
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
	Projects  int          `json:"projects"`
	Functions int          `json:"function_records"`
	ByCWE     schema.Tally `json:"by_cwe"`
	ByLevel   schema.Tally `json:"by_level"`
	// Decoys counts the pairs whose negative is a decoy, and Unedited those that do not parse well enough to be edited.
	Decoys   int `json:"decoys"`
	Unedited int `json:"unedited"`
	// Shortcuts and Memory say how far the labels of the records can be told without looking for a flaw.
	Shortcuts *shortcut.Figures `json:"shortcuts"`
	Memory    MemoryFigures     `json:"memory"`
	// HasBuild is set if each project has a compilation database.
	HasBuild bool `json:"compile_commands"`
	// Withheld names the project's files that the trees lack, as they hold datasets.
	Withheld []string `json:"withheld,omitempty"`
	Omissions
	// Untried counts the items that have not been through verify, and so were never compiled.
	Untried int          `json:"untried"`
	Skipped schema.Tally `json:"skipped"`
}

// whole is the benchmark as far as it has been made.
type whole struct {
	Options
	folder  *output.Folder
	decoys  map[string]string
	answers Key
	summary Summary
	// flaws counts the samples of all projects.
	flaws    int
	records  map[string]functionRecord
	balancer disguise.Balancer
	probe    shortcut.Probe
	// patches has the files that each tree changes, and databases the units of all its projects.
	patches   map[string]map[string]change
	databases map[string][]compileCommand
}

// writer adds one project. All its names are from the project's root.
type writer struct {
	*whole
	*project
	index    *index
	excerpts *excerpt.Project
	files    FileIndex
	items    []Item
	// sites has the sample of each item.
	sites []srctree.Site
}

// Write fills a folder with the benchmark. The caller commits it.
func Write(ctx context.Context, folder *output.Folder, loader *dataset.Loader, o Options) (*Summary, error) {
	chosen, err := o.choose(ctx, loader)
	if err != nil {
		return nil, err
	}
	hosts, sites := byProject(chosen)
	b := &whole{
		Options: o, folder: folder, answers: Key{Format: keyFormat, Patches: o.Patches}, flaws: len(chosen),
		records: map[string]functionRecord{}, patches: map[string]map[string]change{},
		databases: map[string][]compileCommand{},
		summary: Summary{
			Items: len(chosen), Projects: len(hosts), HasBuild: true, ByCWE: schema.Tally{}, ByLevel: schema.Tally{},
			Skipped: loader.Skipped, Omissions: Omissions{Outside: map[string]string{}},
		},
	}
	if b.decoys, err = dataset.DecoysOf(samplesFolder(o.Samples)); err != nil {
		return nil, err
	}
	for _, host := range hosts {
		if err := (&writer{whole: b, project: host}).add(ctx, sites[host]); err != nil {
			return nil, err
		}
	}
	b.summary.Trees, b.summary.Functions, b.summary.Shortcuts = len(b.answers.Trees), len(b.records), b.probe.Figures()
	if err := cmp.Or(b.finishTrees(), b.encodeRecords()); err != nil {
		return nil, err
	}
	key, err := folder.Create(KeyFile)
	if err != nil {
		return nil, err
	}
	return &b.summary, cmp.Or(schema.NewEncoder(key).Encode(b.answers), b.mark("", flawedNotice))
}

func (w *writer) add(ctx context.Context, sites []srctree.Site) (err error) {
	w.summary.Withheld = append(w.summary.Withheld, w.inTree(withholdDatasets(w.source, sites))...)
	files := cFilesOf(w.source)
	w.files = IndexFiles(files)
	if w.index, err = indexProject(ctx, w.source.Root, files, w.build); err != nil {
		return err
	}
	if w.excerpts, err = openExcerpts(ctx, w.source, w.build); err != nil {
		return err
	}
	if err := w.writeTrees(ctx, pack(sites, w.index, w.files, w.PerTree)); err != nil {
		return err
	}
	if err := w.addRecords(ctx); err != nil {
		return err
	}
	w.count()
	if w.name == "" {
		w.answers.Project = filepath.Base(w.source.Root)
	} else {
		w.answers.Projects = append(w.answers.Projects, w.name)
	}
	for i := range w.items {
		w.items[i].moveInto(w.name)
	}
	w.answers.Files, w.answers.Items = append(w.answers.Files, w.inTree(files)...), append(w.answers.Items, w.items...)
	return nil
}

// inTree gives names from the root of a tree.
func (p *project) inTree(names []string) (moved []string) {
	for _, name := range names {
		moved = append(moved, path.Join(p.name, name))
	}
	return moved
}

// samplesFolder is the folder of samples that were given as a folder or as a file.
func samplesFolder(samples string) string {
	if info, err := os.Stat(samples); err == nil && !info.IsDir() {
		return filepath.Dir(samples)
	}
	return samples
}

func (w *writer) count() {
	s, own := &w.summary, w.screen.Omissions
	s.HasBuild = s.HasBuild && w.build != nil
	s.Ignored, s.Private = append(s.Ignored, w.inTree(own.Ignored)...), append(s.Private, w.inTree(own.Private)...)
	s.Generated, s.Needed = append(s.Generated, w.inTree(own.Generated)...), append(s.Needed, w.inTree(own.Needed)...)
	for link, target := range own.Outside {
		s.Outside[path.Join(w.name, link)] = target
	}
	for i, item := range w.items {
		s.ByCWE[item.FirstCWE()]++
		s.ByLevel[string(item.Level)]++
		if w.sites[i].Evidence.Outcome == "" {
			s.Untried++
		}
	}
}
