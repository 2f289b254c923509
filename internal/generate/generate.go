// Package generate turns C files and datasets of functions into labelled samples, and writes them as a folder.
//
// A run is an ordered parallel map over the input. What is made of a function depends on that function and its project
// alone, so the output is the same for any number of workers or shards. Only a project's index, summaries and facts are
// held in memory.
package generate

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/generate/choose"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// Options say which samples to make.
type Options struct {
	Editor  editor.Editor
	Request choose.Request
	// Reader reads the datasets among the inputs.
	Reader dataset.Reader
	// Exclude, which may be nil, holds functions that must give no sample.
	Exclude *dataset.Exclusions
	// Decoys asks for a harmless variant beside each sample.
	Decoys bool
	// IsUnthinned prefers the kinds of real fixes without thinning the others, as is needed to fit the mix.
	IsUnthinned bool
	// forProof asks for the candidates of a search for proofs, in place of samples.
	forProof bool
	// Tests admits the code of tests, examples, benchmarks and fuzz harnesses.
	Tests bool
	// Skip holds globs of the files and folders, within an input folder, that must give no sample.
	Skip []string
	// Jobs is the number of workers; 0 for one a core.
	Jobs int
}

var errNoFunctions = errors.New("no function definitions")

// A file larger than splitAbove is shared out among the workers, batchSize functions at a time.
const (
	splitAbove = 512 << 10
	batchSize  = 32
)

// task makes one batch.
type task = func(*Batch)

// Run yields finish(batch) for each stretch of the input, in order, until ctx ends. finish runs on the workers.
func Run[T any](ctx context.Context, plan *Plan, options Options, finish func(*Batch) T) iter.Seq[T] {
	// Neighbouring files share their headers, so a worker gets as many in a row as still leaves enough turns.
	const leastTurns = 256
	turns := inTurns(ctx, options.tasks(ctx, plan), min(plan.Bytes()/leastTurns, splitAbove))
	work := func(turn []task) (made []T) {
		for _, do := range turn {
			var b Batch
			do(&b)
			made = append(made, finish(&b))
		}
		return made
	}
	return func(yield func(T) bool) {
		for made := range parallel.Map(turns, options.Jobs, work) {
			for _, one := range made {
				if !yield(one) {
					return
				}
			}
		}
	}
}

// inTurns joins tasks until their sizes add up to least, and stops when ctx ends.
func inTurns(ctx context.Context, tasks iter.Seq2[task, int64], least int64) iter.Seq[[]task] {
	return func(yield func([]task) bool) {
		var turn []task
		var total int64
		for own, size := range tasks {
			if turn, total = append(turn, own), total+size; total < least {
				continue
			} else if ctx.Err() != nil || !yield(turn) {
				return
			}
			turn, total = nil, 0
		}
		if len(turn) > 0 && ctx.Err() == nil {
			yield(turn)
		}
	}
}

// tasks yields those of a plan, each with the size of its file.
func (o *Options) tasks(ctx context.Context, plan *Plan) iter.Seq2[task, int64] {
	return func(yield func(task, int64) bool) {
		last := &tree{}
		for _, s := range plan.sources {
			// An entry that cannot be read has no tree, and lies among the files of one.
			if s.tree != nil && s.tree != last {
				last.project, last = nil, s.tree // its tasks keep it for as long as they need it
			}
			if s.whole = s.tree.survey(ctx, o.Jobs); ctx.Err() != nil {
				return
			}
			s = s.sniffed()
			more := func(own task) bool { return yield(own, s.size) }
			var ok bool
			switch {
			case s.isInBenchmark && s.err == nil:
				ok = more(s.refuse)
			case s.isDataset && s.err == nil:
				ok = o.datasetTasks(s, more)
			case s.size > splitAbove:
				ok = o.largeFileTasks(s, more)
			default:
				ok = more(func(b *Batch) { o.addAll(b, s, s.inProject(b, s.hosts(b))) })
			}
			if !ok {
				return
			}
		}
	}
}

// Source makes the samples of one C file that is already in memory.
func Source(name, text string, options Options) *Batch {
	b := &Batch{Files: 1, Bytes: int64(len(text))}
	s := source{name: name}
	options.addAll(b, s, s.inProject(b, s.markFlawed(s.split(b, text), text)))
	return b
}

// hosts reads a C file and returns its functions.
func (s source) hosts(b *Batch) []host {
	b.Bytes += s.size
	text, err := s.read()
	if err != nil {
		if pathError, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathError.Err
		}
		b.skip(Skip{File: s.name, IsFault: !slices.Contains([]error{errHidden, errRepeated, errLinkedDir}, err)}, err)
		return nil
	}
	if !s.share.goesOn {
		b.Files++
	}
	return s.share.of(s.markFlawed(s.split(b, text), text))
}

func (s source) split(b *Batch, text string) []host {
	file := syntax.Split(text)
	if len(file.Functions) == 0 {
		b.skip(Skip{File: s.name}, errNoFunctions)
		return nil
	}
	hosts := make([]host, len(file.Functions))
	for i, d := range file.Functions {
		hosts[i] = host{definition: d, place: analysis.Place{
			File: s.name, Name: d.Name, Offset: d.Start + len(d.Text) - 1, Line: d.Line, FileText: text,
		}}
	}
	return hosts
}

func (o *Options) largeFileTasks(s source, yield func(task) bool) bool {
	var opening Batch
	for hosts := range slices.Chunk(s.inProject(&opening, s.hosts(&opening)), batchSize) {
		if !yield(func(b *Batch) { o.addAll(b, s, hosts) }) {
			return false
		}
	}
	return yield(func(b *Batch) { *b = opening })
}

func (o *Options) datasetTasks(s source, yield func(task) bool) bool {
	var hosts []host
	hasRecords, found := false, 0
	flush := func() bool {
		batch := hosts
		hosts = nil
		for i := range batch {
			batch[i].isOfFew = found < batchSize
		}
		return yield(func(b *Batch) { o.addAll(b, s, batch) })
	}
	var last error
	for record, err := range o.Reader.Read(s.path) {
		found++
		hasRecords, last = hasRecords || err == nil, err
		// A shard reads on until it knows whether the dataset is tiny.
		if isPast := s.share.goesOn && found > s.share.to; isPast && found >= batchSize {
			return flush()
		} else if isPast || found <= s.share.from {
			continue
		}
		hosts = append(hosts, host{record: &record, unread: err})
		if len(hosts) == batchSize && !flush() {
			return false
		}
	}
	if s.share.goesOn {
		return flush()
	}
	return flush() && yield(func(b *Batch) {
		if hasRecords {
			b.EndDataset(last)
		} else if found == 0 {
			b.skip(Skip{File: s.name, IsFault: true}, errors.New("holds no records"))
		}
	})
}
