// Package check judges anyone's pairs of functions as generate judges its own, and makes samples of them.
//
// A run is an ordered parallel map over the pairs. The analysis is incomplete: that it shows no flaw in a pair says
// nothing of whether there is one. So every readable pair becomes a sample, and only its evidence differs.
//
// A function is looked for in its pair's file, whose leading folders may differ, and then by name: in the whole
// project, or in the files that the pair's commit changed.
package check

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/git"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
	"github.com/flawgraft/flawgraft/internal/run/release"
)

// Command names check in its manifests.
const Command = "check"

// Settings say how to read the pairs, and where their functions are from. The manifest records them.
type Settings struct {
	// Project is a folder of sources.
	Project string `json:"project,omitempty"`
	// Repositories are searched, in order, for each pair's commit. They also make patches readable.
	Repositories []string `json:"repo,omitempty"`
	// Map gives the inputs' columns our meanings, each as OURS=THEIRS.
	Map []string `json:"map,omitempty"`
}

// Check finds the mistakes that need no file to be read.
func (s Settings) Check() error {
	if s.Project != "" && len(s.Repositories) > 0 {
		return errors.New("the pairs' context is a project's folder or its repository, not both")
	}
	_, err := generate.ColumnsOf(s.Map)
	return err
}

// Checker turns pairs into samples. It is safe for concurrent use.
type Checker struct {
	// Judge compares the two sides of a pair. It is called from several goroutines at once. An error says why this
	// pair could not be analysed; the innermost one is counted, so it should have no particulars.
	Judge func(context Context, fixed, vulnerable string) (Verdict, error)

	settings Settings
	jobs     int
	reader   dataset.Reader
	locator  locator
}

// Open returns a checker with so many workers, or one a core for 0. It serves until Close, or until ctx ends.
func Open(ctx context.Context, settings Settings, jobs int) (c *Checker, err error) {
	if err := settings.Check(); err != nil {
		return nil, err
	}
	c = &Checker{
		Judge: (&judge{jobs: jobs}).judge, settings: settings, jobs: jobs, reader: dataset.Reader{KeepCPlusPlus: true},
	}
	if c.reader.Map, err = generate.ColumnsOf(settings.Map); err != nil {
		return nil, err
	}
	if settings.Project != "" {
		if c.locator.folder, err = openFolder(ctx, settings.Project, jobs); err != nil {
			return nil, err
		}
	}
	for _, dir := range settings.Repositories {
		repository, err := git.Open(ctx, dir)
		if err != nil {
			c.Close()
			return nil, err
		}
		c.reader.Repositories = append(c.reader.Repositories, repository)
		c.locator.histories = append(c.locator.histories, git.NewTrees(repository))
	}
	return c, nil
}

// Close ends the git processes.
func (c *Checker) Close() {
	for _, repository := range c.reader.Repositories {
		repository.Close()
	}
}

var (
	errNotPair   = errors.New("a single function, not a pair")
	errNoRecords = errors.New("holds no records")
)

// pairsPerTask is small, since a pair whose project has yet to be indexed takes long.
const pairsPerTask = 8

// task is a stretch of one input.
type task struct {
	// input is the place among the inputs, and first that of the first record in it.
	input, first int
	records      []dataset.Record
	// unread has the records that are no pairs, and the input itself if it cannot be read.
	unread generate.Batch
}

func (t *task) skip(skip generate.Skip, reason error) {
	t.unread.Skipped = append(t.unread.Skipped, skip.Because(reason))
}

func (c *Checker) tasks(ctx context.Context, inputs []string) iter.Seq[*task] {
	return func(yield func(*task) bool) {
		for input, path := range inputs {
			t, found, hasPairs := &task{input: input}, 0, false
			var last error
			for record, err := range c.reader.Read(path) {
				found, last = found+1, err
				switch {
				case ctx.Err() != nil:
					return
				case err != nil:
					t.skip(generate.Skip{File: path, IsFault: true}, err)
				case !record.IsPair():
					t.skip(generate.Skip{
						File: cmp.Or(record.File, path), Function: record.Function, Origin: record.ID,
					}, errNotPair)
				default:
					t.records, hasPairs = append(t.records, record), true
				}
				if found%pairsPerTask == 0 {
					if !yield(t) {
						return
					}
					t = &task{input: input, first: found}
				}
			}
			if hasPairs {
				t.unread.EndDataset(last)
			} else if found == 0 {
				t.skip(generate.Skip{File: path, IsFault: true}, errNoRecords)
			}
			if !yield(t) {
				return
			}
		}
	}
}

// Progress is told of each batch in order, with the counts so far.
type Progress func(*generate.Batch, *Summary)

// run passes finish(batch) to use for each stretch of the input, in order. finish runs on the workers.
func run[T any](
	ctx context.Context, c *Checker, inputs []string, finish func(*generate.Batch) T, use func(T, *Summary) error,
) (*Summary, error) {
	type result struct {
		*batch
		finished T
	}
	summary := newSummary()
	for r := range parallel.Map(c.tasks(ctx, inputs), c.jobs, func(t *task) result {
		b := c.judgeAll(t)
		return result{b, finish(&b.Batch)}
	}) {
		if err := cmp.Or(ctx.Err(), r.err); err != nil {
			return nil, err
		}
		summary.add(r.batch)
		if err := use(r.finished, summary); err != nil {
			return nil, err
		}
	}
	return summary, cmp.Or(ctx.Err(), c.reader.Map.CheckUsed(), summary.err())
}

// Each passes the batches to use, in order, until that fails.
func (c *Checker) Each(ctx context.Context, inputs []string, use func(*generate.Batch, *Summary) error) error {
	_, err := run(ctx, c, inputs, func(b *generate.Batch) *generate.Batch { return b }, use)
	return err
}

func (c *Checker) write(
	ctx context.Context, inputs []string, sinks generate.Sinks, progress Progress,
) (*Summary, error) {
	return run(ctx, c, inputs, sinks.Render, func(r *generate.Rendered, summary *Summary) error {
		progress(r.Batch, summary)
		return sinks.Write(r)
	})
}

// Print writes the samples to out as they are made.
func (c *Checker) Print(
	ctx context.Context, inputs []string, out io.Writer, format generate.Format, progress Progress,
) (*Summary, error) {
	return c.write(ctx, inputs, generate.Printing(out, format), progress)
}

// Manifest describes a folder that check wrote.
type Manifest struct {
	Format  int     `json:"format"`
	Program string  `json:"program"`
	Command string  `json:"command"`
	Options Options `json:"options"`
	*Summary
}

// Options are all that decided a folder's content.
type Options struct {
	Inputs []string `json:"inputs"`
	Settings
}

// WriteFolder writes a folder of samples as generate does. With force it replaces an earlier output.
func (c *Checker) WriteFolder(
	ctx context.Context, inputs []string, path string, force bool, progress Progress,
) (*Manifest, error) {
	spared := append(dataset.WithTables(inputs), c.settings.Repositories...)
	if c.settings.Project != "" {
		spared = append(spared, c.settings.Project)
	}
	folder, err := output.CreateFolder(path, output.Options{Force: force, Inputs: spared})
	if err != nil {
		return nil, err
	}
	defer folder.Abort()
	sinks, err := generate.SinksIn(folder, false)
	if err != nil {
		return nil, err
	}
	m := &Manifest{
		Format: generate.FolderFormat, Program: release.Program, Command: Command, Options: Options{inputs, c.settings},
	}
	if m.Summary, err = c.write(ctx, inputs, sinks, progress); err != nil {
		return nil, err
	}
	if err := generate.Complete(folder, m); err != nil {
		return nil, err
	}
	return m, folder.Commit()
}
