package lines

import (
	"bufio"
	"cmp"
	"context"
	"iter"
	"os"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// Spool keeps encoded examples in a temporary file, so that memory holds only their places and sizes.
type Spool struct {
	file   *os.File
	length int64
}

// NewSpool returns an empty spool. Its file has no name, and so goes with the process however that ends.
func NewSpool() (*Spool, error) {
	file, err := os.CreateTemp("", "flawgraft-lines-")
	if err != nil {
		return nil, err
	}
	return &Spool{file: file}, os.Remove(file.Name())
}

// Close frees the file. No entry of it may be used afterwards.
func (s *Spool) Close() error { return s.file.Close() }

// Entry is an example in a spool.
type Entry struct {
	spool  *Spool
	offset int64
	length int
	load   []int
	hash   uint64
}

// Source says how to read records.
type Source struct {
	// Loader counts what is skipped.
	Loader     *dataset.Loader
	Exclusions *dataset.Exclusions
	// Twins keeps the fixed side of each pair, as a safe function.
	Twins bool
	// Keep, if set, sees each usable record with its functions, in order, and says whether to store it.
	Keep func(r *dataset.Record, functions []detector.Function) bool
}

// prepared is a record that is ready to be stored, or else has an error.
type prepared struct {
	record    *dataset.Record
	functions []detector.Function
	data      []byte
	load      []int
	err       error
}

func (s Source) prepare(r *dataset.Record) prepared {
	sides, err := detector.SidesOf(r, s.Exclusions)
	if err != nil {
		return prepared{record: r, err: err}
	}
	e, graphs, err := exampleOf(sides, s.Twins)
	if err != nil {
		return prepared{record: r, err: err}
	}
	return prepared{record: r, functions: sides.Functions(graphs...), data: e.marshal(), load: e.load()}
}

// Add encodes and stores the records that are not excluded. It serves one goroutine at a time.
func (s *Spool) Add(ctx context.Context, records iter.Seq[*dataset.Record], source Source) ([]Entry, error) {
	var entries []Entry
	out := bufio.NewWriter(s.file)
	for p := range parallel.Map(records, 0, source.prepare) {
		switch {
		case p.err != nil:
			detector.Skip(source.Loader, p.record, p.err)
		case source.Keep == nil || source.Keep(p.record, p.functions):
			if _, err := out.Write(p.data); err != nil {
				return nil, err
			}
			entries = append(entries, Entry{s, s.length, len(p.data), p.load, xxhash.Sum64(p.data)})
			s.length += int64(len(p.data))
		}
	}
	return entries, cmp.Or(ctx.Err(), out.Flush())
}

func (e Entry) read() (example, error) {
	data := make([]byte, e.length)
	if _, err := e.spool.file.ReadAt(data, e.offset); err != nil {
		return example{}, err
	}
	return unmarshal(data), nil
}

// Bags returns the hashed features of each statement of a pair's vulnerable side, and the first that its fix touches.
func (e Entry) Bags() (bags [][]uint16, touched int, err error) {
	pair, err := e.read()
	if err != nil {
		return nil, 0, err
	}
	return pair.flawed.bags(), int(pair.touched[0]), nil
}
