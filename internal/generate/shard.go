package generate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
	"github.com/flawgraft/flawgraft/internal/run/shard"
)

// share is the stretch of a file's functions that falls to a shard. The zero value is all of them.
type share struct {
	// to counts only if the file goes on in a later shard. The shard in which it ends accounts for the file itself.
	from, to int
	goesOn   bool
}

func (s share) of(hosts []host) []host {
	if s.goesOn {
		hosts = hosts[:min(s.to, len(hosts))]
	}
	return hosts[min(s.from, len(hosts)):]
}

// Divide narrows the plan to one shard, and returns a digest of the whole input. The shards are stretches that
// follow one another, so their outputs need only be joined. Each project's index stays whole.
func (p *Plan) Divide(ctx context.Context, part shard.Shard, o Options) (digest string, err error) {
	whole, hash := NewSummary(), xxhash.New()
	var sizes [][]int32
	read := func(s source) measure { return s.measure(ctx, o.Reader) }
	for m := range parallel.Map(slices.Values(p.sources), o.Jobs, read) {
		if err := cmp.Or(ctx.Err(), m.err); err != nil {
			return "", err
		}
		whole.Add(&m.Batch)
		fmt.Fprintln(hash, m.digest)
		sizes = append(sizes, m.sizes)
	}
	for sum := range parallel.Map(slices.Values(p.headers()), o.Jobs, func(s source) string {
		text, _ := s.read()
		return s.digest(text)
	}) {
		fmt.Fprintln(hash, sum)
	}
	var kept []source
	for i, owners := range ownersOf(sizes, part.Count) {
		from, isHere := slices.BinarySearch(owners, int32(part.Index))
		to, _ := slices.BinarySearch(owners, int32(part.Index+1))
		if isHere {
			s := p.sources[i]
			s.share = share{from, to, to < len(owners)}
			kept = append(kept, s)
		}
	}
	p.sources = kept
	return fmt.Sprintf("%016x", hash.Sum64()), whole.Err()
}

// ownersOf turns the size of each function of each file into its shard, and adds the shard in which the file
// ends. A function weighs its size and the mean size, so that shards are alike both in bytes and in functions.
func ownersOf(sizes [][]int32, shards int) [][]int32 {
	var bytes, functions, passed float64
	for _, file := range sizes {
		for _, size := range file {
			bytes, functions = bytes+float64(size), functions+1
		}
	}
	mean := float64(int64(bytes/max(functions, 1)) + 1)
	// The conversion forbids a fused multiply-add, with which machines could disagree on where a shard ends.
	total, owner := bytes+float64(mean*functions), int32(0)
	for i, file := range sizes {
		for at, size := range file {
			weight := float64(size) + mean
			owner = int32((passed + weight/2) / total * float64(shards))
			file[at], passed = owner, passed+weight
		}
		sizes[i] = append(file, owner)
	}
	return sizes
}

// measure is what a first reading tells of a file.
type measure struct {
	// Batch tells whether it could be read.
	Batch
	sizes  []int32
	digest string
	err    error
}

func (s source) measure(ctx context.Context, reader dataset.Reader) (m measure) {
	if ctx.Err() != nil {
		return m
	}
	if s.err == nil && dataset.IsStream(s.path) {
		return measure{err: pipeError(s.path)}
	}
	if s.isInBenchmark && s.err == nil {
		s.refuse(&m.Batch)
		m.digest = s.digest("")
		return m
	}
	if s.isDataset && s.err == nil {
		return s.measureDataset(ctx, reader)
	}
	text, err := s.read()
	if err != nil {
		s.hosts(&m.Batch)
		m.digest = s.digest("")
		return m
	}
	for _, definition := range syntax.Split(text).Functions {
		m.sizes = append(m.sizes, int32(len(definition.Text)))
	}
	m.Files, m.digest = 1, s.digest(text)
	return m
}

func pipeError(path string) error {
	return fmt.Errorf("%s: shards must agree on their input, so each needs a file and not a pipe", path)
}

func (s source) measureDataset(ctx context.Context, reader dataset.Reader) (m measure) {
	var hasRecords bool
	var last error
	for record, err := range reader.Read(s.path) {
		if ctx.Err() != nil {
			return m
		}
		if hasRecords, last = hasRecords || err == nil, err; err != nil && m.Skipped == nil {
			m.skip(Skip{File: s.name, IsFault: true}, err)
		}
		m.sizes = append(m.sizes, int32(len(cmp.Or(record.Func, record.Fixed))))
	}
	if hasRecords {
		m.EndDataset(last)
	}
	content, _ := shard.Digest(s.path) // a file that cannot be read is skipped by the run
	m.digest = s.digest(content)
	return m
}

// digest covers all of a file that its records show.
func (s source) digest(content string) string {
	return fmt.Sprintf("%d %q %q %x", s.input, s.project, s.name, xxhash.Sum64String(content))
}

// headers lists the files that the projects' indexes read and the plan does not.
func (p *Plan) headers() (headers []source) {
	var last *tree
	for _, s := range p.sources {
		if s.tree != nil && s.tree != last {
			last = s.tree
			headers = append(headers, slices.DeleteFunc(slices.Clone(last.files), func(s source) bool {
				return s.tree != nil
			})...)
		}
	}
	return headers
}
