package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/split"
)

// splitNames are Hugging Face's names for split.PartNames.
var splitNames = [...]string{"train", "validation", "test"}

var errSomeParts = errors.New("some inputs are named as the train, valid or test part of a split and some are not; " +
	"split them together, or add samples to a training set with augment")

// partSink writes records in parts.
type partSink interface {
	// encode appends a record's lines to a buffer. add takes them back once their part is known, and holds no code.
	encode(j *job, buffer []byte) (lines []byte, add func(part int, lines []byte) error)
	finish(context.Context, *Report) error
}

// divider gives each record a part. Inputs that are the parts of a split stay so. Any others are divided by project,
// or by group if the projects are too few or not known.
type divider struct {
	seed     uint64
	to       partSink
	hasParts bool
	lines    []byte
	// The lines of the records that are in no part as yet are in the spool.
	spool    *spool
	waiting  []waiting
	projects map[string]bool
}

type waiting struct {
	split.Entry
	isPair bool
	// The record's lines are the bytes [start, end) of the spool.
	start, end int64
	add        func(part int, lines []byte) error
}

func newDivider(to partSink, o *Options, scratch func() (*os.File, error)) (sink, error) {
	lines, err := newSpool(scratch())
	return &divider{seed: o.Seed, to: to, spool: lines, projects: map[string]bool{}}, err
}

func (d *divider) write(j *job) error {
	r := j.record
	part, isPart := split.PartOf(r.At.Path)
	if isPart && d.waiting != nil || !isPart && d.hasParts {
		return errSomeParts
	}
	lines, add := d.to.encode(j, d.lines[:0])
	if d.lines, d.hasParts = lines, isPart; isPart {
		return add(part, lines)
	}
	d.projects[r.Project] = true
	d.waiting = append(d.waiting, waiting{j.entry, r.IsPair(), d.spool.size, d.spool.size + int64(len(lines)), add})
	return d.spool.addEncoded(lines)
}

func (d *divider) finish(ctx context.Context, report *Report) error {
	if d.waiting != nil {
		if err := d.divide(ctx, report); err != nil {
			return err
		}
	}
	return d.to.finish(ctx, report)
}

func (d *divider) divide(ctx context.Context, report *Report) error {
	report.SplitBy = split.ByGroup
	if len(d.projects) >= len(splitNames) && !d.projects[""] {
		report.SplitBy = split.ByProject
	}
	entries := make([]split.Entry, len(d.waiting))
	for i, w := range d.waiting {
		entries[i] = w.Entry
	}
	divided, err := split.Divide(ctx, entries, report.SplitBy, d.seed)
	report.Skipped.Add(divided.Skipped)
	if err := cmp.Or(err, d.spool.writer.Flush()); err != nil {
		return fmt.Errorf("dividing the records into splits: %w", err)
	}
	report.Cautions, report.Pairs, report.Functions = append(report.Cautions, divided.Cautions...), 0, 0
	for part := range splitNames {
		for _, w := range d.waiting {
			if own, isKept := w.Part(); own != part || !isKept {
				continue
			}
			lines := slices.Grow(d.lines[:0], int(w.end-w.start))[:w.end-w.start]
			if _, err := d.spool.file.ReadAt(lines, w.start); err != nil {
				return err
			}
			if err := w.add(part, lines); err != nil {
				return err
			}
			report.count(w.isPair)
		}
	}
	return nil
}
