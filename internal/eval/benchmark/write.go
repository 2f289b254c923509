package benchmark

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// Options say what goes into a benchmark.
type Options struct {
	Samples, Project string
	// PerTree is the most samples in one copy, and PerFunction the most of one function, or 0 for all.
	PerTree, PerFunction int
	// Context adds the rest of its file to each function record.
	Context bool
	Seed    uint64
}

// Summary counts what a benchmark holds.
type Summary struct {
	Items     int          `json:"items"`
	Trees     int          `json:"trees"`
	Functions int          `json:"function_records"`
	ByCWE     schema.Tally `json:"by_cwe"`
	ByLevel   schema.Tally `json:"by_level"`
	// Untried counts the items that have not been through verify, and so were never compiled.
	Untried int          `json:"untried"`
	Skipped schema.Tally `json:"skipped"`
}

// functionRecord has nothing that differs between a variant and its original but the code and the id.
type functionRecord struct {
	ID     string `json:"id"`
	Source string `json:"source"`
	Func   string `json:"func"`
	File   string `json:"file,omitempty"`
	Before string `json:"context_before,omitempty"`
	After  string `json:"context_after,omitempty"`
}

const (
	flawedNotice = `FLAWED BENCHMARK: DO NOT USE, INSTALL OR SHIP THIS CODE

flawgraft put security flaws in this code on purpose, to test vulnerability detectors.
They are not in the real project. Do not report them to its maintainers.
`
	originalNotice = `PART OF A FLAWED BENCHMARK

This is the unchanged project, for comparison. The trees beside it hold security flaws that flawgraft put there.
`
)

// The reasons for which a sample of the project is left out.
var (
	errRepeated  = errors.New("same variant as an earlier sample")
	errFlawLines = errors.New("its flaw_lines are not lines of the variant")
)

// Write fills a folder with the benchmark. The caller commits it.
func Write(ctx context.Context, folder *output.Folder, loader *dataset.Loader, o Options) (*Summary, error) {
	samples, err := srctree.Resolve(o.Samples)
	if err != nil {
		return nil, err
	}
	project, err := srctree.Take(o.Project, func(path string, entry fs.DirEntry) bool {
		return path == samples || srctree.NotSource(path, entry) || givesAway(entry.Name())
	})
	if err != nil {
		return nil, fmt.Errorf("--project: %w", err)
	}
	sites, err := o.choose(ctx, project, loader)
	if err != nil {
		return nil, err
	}
	w := writer{
		Options: o, folder: folder, project: project, key: Key{Format: keyFormat}, records: map[string]functionRecord{},
	}
	uses, err := w.survey(ctx)
	if err != nil {
		return nil, err
	}
	project.TouchSources()
	if err := cmp.Or(w.copyTree(OriginalTree, nil, originalNotice),
		folder.WriteFile(NoticeFile, []byte(flawedNotice))); err != nil {
		return nil, err
	}
	for i, tree := range pack(sites, uses, o.PerTree) {
		if err := cmp.Or(ctx.Err(), w.addTree(fmt.Sprintf("tree-%03d", i+1), tree)); err != nil {
			return nil, err
		}
	}
	summary := &Summary{
		Items: len(sites), Trees: len(w.key.Trees), Functions: len(w.records), ByCWE: schema.Tally{},
		ByLevel: schema.Tally{}, Skipped: loader.Skipped,
	}
	for _, site := range sites {
		summary.ByCWE[firstCWE(site.CWE)]++
		summary.ByLevel[string(site.Evidence.Level)]++
		if site.Evidence.Outcome == "" {
			summary.Untried++
		}
	}
	return summary, w.finish()
}

// givesAway reports whether a file or folder may hold the answers, or an earlier copy of a source to compare with.
func givesAway(name string) bool {
	return slices.Contains([]string{".pc", schema.SamplesFile, NoticeFile}, name) ||
		slices.ContainsFunc([]string{".c.orig", ".c.bak", ".c.rej", ".c~", ".c.swp"}, func(end string) bool {
			return strings.HasSuffix(name, end)
		})
}

func firstCWE(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return names[0]
}

// choose returns the samples to use, shuffled so that a tree's number says nothing of what is in it.
func (o *Options) choose(ctx context.Context, project *srctree.Snapshot, loader *dataset.Loader) (sites []srctree.Site,
	err error) {
	locator, seen := srctree.NewLocator(project), map[string]bool{}
	for record := range loader.Records(ctx, []string{o.Samples}) {
		site, err := locator.Locate(record)
		switch {
		case err != nil:
		case record.Evidence.Outcome == schema.OutcomeDoesNotCompile:
			err = dataset.ErrUncompilable
		case len(record.FlawLines) == 0 || slices.Min(record.FlawLines) < 1 ||
			slices.Max(record.FlawLines) > lineCount(record.Vulnerable):
			err = errFlawLines
		case seen[o.recordID(site, site.Vulnerable)] || site.Vulnerable == site.Fixed:
			err = errRepeated
		}
		if err != nil {
			loader.Skip(record, err)
			continue
		}
		seen[o.recordID(site, site.Vulnerable)], sites = true, append(sites, site)
	}
	if err := loader.Err(ctx); err != nil {
		return nil, err
	}
	// Of a function's samples, the best proven go first, and then the best ranked.
	strength := func(s srctree.Site) int { return slices.Index(schema.Levels, s.Evidence.Level) }
	slices.SortStableFunc(sites, func(a, b srctree.Site) int { return cmp.Or(strength(b)-strength(a), a.Rank-b.Rank) })
	taken := map[string]int{}
	sites = slices.DeleteFunc(sites, func(site srctree.Site) bool {
		function := o.recordID(site, site.Fixed)
		taken[function]++
		if o.PerFunction == 0 || taken[function] <= o.PerFunction {
			return false
		}
		loader.Skipped["beyond --per-function"]++ // asked for, so no warning
		return true
	})
	if len(sites) == 0 {
		return nil, fmt.Errorf("no sample of %s can be used with the project at %s", o.Samples, o.Project)
	}
	rand.New(rand.NewPCG(o.Seed, 0)).Shuffle(len(sites), func(i, j int) { sites[i], sites[j] = sites[j], sites[i] })
	return sites, nil
}

// recordID depends on a function's text and place, and so cannot tell its label. Its letter keeps a
// spreadsheet from taking it for a number.
func (o *Options) recordID(site srctree.Site, text string) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%d\x00%s\x00%d\x00%s", o.Seed, site.In.Name, site.Start, text))
	return fmt.Sprintf("f%x", digest[:8])
}

type writer struct {
	Options
	folder  *output.Folder
	project *srctree.Snapshot
	key     Key
	records map[string]functionRecord
}

// survey lists the project's C files and reads what calls what.
func (w *writer) survey(ctx context.Context) (*mentions, error) {
	for _, entry := range w.project.Entries {
		if kind := strings.ToLower(filepath.Ext(entry.Name)); entry.Mode.IsRegular() && (kind == ".c" || kind == ".h") {
			w.key.Files = append(w.key.Files, entry.Name)
		}
	}
	type surveyed struct {
		*mentions
		err error
	}
	uses := newMentions()
	for file := range parallel.Map(slices.Values(w.key.Files), 0, func(name string) surveyed {
		text, err := os.ReadFile(filepath.Join(w.project.Root, name))
		own := newMentions()
		own.addFile(string(text))
		return surveyed{own, err}
	}) {
		if err := cmp.Or(file.err, ctx.Err()); err != nil {
			return nil, err
		}
		uses.add(file.mentions)
	}
	return uses, nil
}

// copyTree gives changed files the time of all other C files, so that a listing does not point them out.
func (w *writer) copyTree(name string, texts map[string]string, notice string) error {
	root := w.folder.Path(filepath.Join(TreesFolder, name))
	err := w.project.Mirror(root, func(name string, content []byte) []byte {
		if text, changed := texts[name]; changed {
			return []byte(text)
		}
		return content
	})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(root, NoticeFile), []byte(notice), 0o666)
}

func (w *writer) addTree(name string, sites []srctree.Site) error {
	slices.SortFunc(sites, func(a, b srctree.Site) int {
		return cmp.Or(cmp.Compare(a.In.Name, b.In.Name), a.Start-b.Start)
	})
	byFile, shifts := map[*srctree.File][]srctree.Site{}, map[*srctree.File]int{}
	for _, site := range sites {
		byFile[site.In] = append(byFile[site.In], site)
		item := Item{
			Sample: site.ID, CWE: site.CWE, Level: site.Evidence.Level, Tree: name, File: site.In.Name,
			Function: site.Function,
			Flawed:   w.addRecord(site, site.Vulnerable, shifts[site.In]), Original: w.addRecord(site, site.Fixed, 0),
			FlawLines: site.FlawLines,
		}
		shifts[site.In] += item.Flawed.length() - item.Original.length()
		var edited []int
		item.Counterparts, edited = alignLines(site.Fixed, site.Vulnerable)
		if cwe.IsLeak(site.CWE) {
			item.FlawLines = slices.Concat(item.FlawLines, edited)
			if finding := site.Evidence.Finding; finding != nil && finding.Line > 0 &&
				finding.Line <= item.Flawed.length() {
				item.FlawLines = append(item.FlawLines, finding.Line)
			}
			item.FlawLines = slices.Compact(slices.Sorted(slices.Values(item.FlawLines)))
		}
		w.key.Items = append(w.key.Items, item)
	}
	texts := map[string]string{}
	for file, sites := range byFile {
		texts[file.Name] = file.With(sites...)
	}
	w.key.Trees = append(w.key.Trees, name)
	return w.copyTree(name, texts, flawedNotice)
}

// addRecord adds one version of a function, which is shift lines further down in its tree than in the original.
func (w *writer) addRecord(site srctree.Site, text string, shift int) Version {
	record := functionRecord{ID: w.recordID(site, text), Source: "flawgraft benchmark", Func: text}
	if w.Context {
		record.File, record.Before, record.After = site.In.Name, site.In.Text[:site.Start], site.In.Text[site.End():]
	}
	w.records[record.ID] = record
	first := site.FirstLine() + shift
	return Version{ID: record.ID, FirstLine: first, LastLine: first + lineCount(text) - 1}
}

// finish writes the records, in the order of their ids, which is a shuffle; and the key.
func (w *writer) finish() error {
	functions, err := w.folder.Create(FunctionsFile)
	if err != nil {
		return err
	}
	encoder := schema.NewEncoder(functions)
	for _, id := range slices.Sorted(maps.Keys(w.records)) {
		if err := encoder.Encode(w.records[id]); err != nil {
			return err
		}
	}
	key, err := w.folder.Create(KeyFile)
	if err != nil {
		return err
	}
	return schema.NewEncoder(key).Encode(w.key)
}
