package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/split"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// hubSplits are Hugging Face's names for split.PartNames.
var hubSplits = [...]string{"train", "validation", "test"}

var errSomeParts = errors.New("some inputs are named as the train, valid or test part of a split and some are not; " +
	"split them together, or add samples to a training set with augment")

// hubSink writes a folder that datasets.load_dataset opens: a Parquet file for each split, and a card. Inputs that are
// the parts of a split stay so, and any others are divided as split does by default.
type hubSink struct {
	folder *output.Folder
	seed   uint64
	header header
	splits [len(hubSplits)]*spool
	card   card
	// undivided holds the records that are in no part as yet, in a scratch folder.
	scratch   *output.Folder
	undivided *output.File
}

const undividedFile = "records.jsonl"

func newHubSink(folder *output.Folder, o *Options) (sink, error) {
	s := &hubSink{folder: folder, seed: o.Seed, card: newCard(filepath.Base(o.Path))}
	s.header.declare(typeText, "id", "func")
	s.header.declare(typeInt, "target")
	s.header.declare(typeText, "pair_id")
	s.header.declare(typeTextList, "cwe")
	s.header.declare(typeIntList, "flaw_lines")
	s.header.declare(typeText, "project", "revision", "license", "file", "function")
	for i := range s.splits {
		var err error
		if s.splits[i], err = newSpool(folder.Scratch()); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *hubSink) write(j *job) (err error) {
	part, isPart := split.PartOf(j.record.At.Path)
	switch {
	case isPart && s.scratch != nil, !isPart && s.card.rows() > 0:
		return errSomeParts
	case isPart:
		return s.add(j.record, part)
	case s.scratch == nil:
		if s.scratch, err = s.folder.ScratchFolder(); err != nil {
			return err
		}
		if s.undivided, err = s.scratch.Create(undividedFile); err != nil {
			return err
		}
	}
	return j.record.Encode(s.undivided)
}

func (s *hubSink) add(r *dataset.Record, part int) error {
	r.Revision = cmp.Or(r.Revision, r.Commit)
	s.card.count(r, part)
	for i, side := range r.Sides() {
		own := dataset.Columns{
			dataset.TextColumn("id", side.ID), dataset.TextColumn("func", side.Code),
			dataset.LabelColumn("target", side.Label),
		}
		if r.IsPair() {
			own = append(own, dataset.TextColumn("pair_id", r.ID))
		}
		row := r.SideRow(i, append(own, r.KnownColumns(i)...)...)
		s.header.note(row)
		if err := s.splits[part].add(row); err != nil {
			return err
		}
	}
	return nil
}

func (s *hubSink) finish(ctx context.Context, report *Report) error {
	if s.scratch != nil {
		if err := s.divide(ctx, report); err != nil {
			return err
		}
	}
	for part, rows := range s.splits {
		if rows.rows == 0 { // datasets refuses an empty split
			continue
		}
		file, err := s.folder.Create(hubFile(part))
		if err != nil {
			return err
		}
		if err := writeParquet(file, &s.header, rows); err != nil {
			return err
		}
	}
	file, err := s.folder.Create("README.md")
	if err == nil {
		s.card.write(file.Writer, report.Leak)
	}
	return err
}

func hubFile(part int) string { return "data/" + hubSplits[part] + ".parquet" }

// divide drops only what would leak or contradict: duplicates, and functions with both labels.
func (s *hubSink) divide(ctx context.Context, report *Report) error {
	defer s.scratch.Abort()
	loader := dataset.Loader{
		Reader: dataset.Reader{KeepColumns: true}, MinEvidence: schema.LevelNone, Warnings: io.Discard,
	}
	if err := s.scratch.Finish(); err != nil {
		return err
	}
	divided, err := split.Run(ctx, &loader, []string{s.scratch.Path(undividedFile)}, s.scratch, split.Options{
		Method: split.ByGroup, Ratio: split.DefaultRatio, Seed: s.seed, KeepNearCopies: true, EditSample: 1,
	})
	report.Skipped.Add(loader.Skipped)
	if err != nil {
		return fmt.Errorf("dividing the records into splits: %w", err)
	}
	if err := s.scratch.Finish(); err != nil {
		return err
	}
	report.Cautions, report.Pairs, report.Functions = append(report.Cautions, divided.Cautions...), 0, 0
	for part, name := range split.PartNames {
		for record, err := range loader.Read(s.scratch.Path(name + ".jsonl")) {
			if err == nil {
				err = s.add(&record, part)
			}
			if err != nil {
				return err
			}
			report.count(&job{record: &record})
		}
	}
	return nil
}
