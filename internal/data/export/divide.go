package export

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/split"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// splitNames are Hugging Face's names for split.PartNames.
var splitNames = [...]string{"train", "validation", "test"}

var errSomeParts = errors.New("some inputs are named as the train, valid or test part of a split and some are not; " +
	"split them together, or add samples to a training set with augment")

// partSink takes records with their parts, and with a conversation for each side or none.
type partSink interface {
	add(r *dataset.Record, conversations [][]message, part int) error
	finish(context.Context, *Report) error
}

// divider gives each record a part. Inputs that are the parts of a split stay so. Any others are divided by project,
// or by group if the projects are too few or not known.
type divider struct {
	scratchOf interface {
		Scratch() (*os.File, error)
		ScratchFolder() (*output.Folder, error)
	}
	seed     uint64
	to       partSink
	hasParts bool
	// undivided holds the records that are in no part as yet, in a scratch folder.
	scratch   *output.Folder
	undivided *output.File
	projects  map[string]bool
	// Their conversations wait in a file, by id.
	waiting *os.File
	places  map[string]*io.SectionReader
	end     int64
}

const undividedFile = "records.jsonl"

func (d *divider) write(j *job) error {
	r := j.record
	part, isPart := split.PartOf(r.At.Path)
	switch {
	case isPart && d.scratch != nil, !isPart && d.hasParts:
		return errSomeParts
	case isPart:
		d.hasParts = true
		return d.to.add(r, j.conversations(), part)
	case d.scratch == nil:
		if err := d.start(); err != nil {
			return err
		}
	}
	d.projects[r.Project] = true
	if j.answers != nil {
		text, _ := json.Marshal(j.conversations()) // strings always encode
		if _, err := d.waiting.Write(text); err != nil {
			return err
		}
		d.places[r.ID], d.end = io.NewSectionReader(d.waiting, d.end, int64(len(text))), d.end+int64(len(text))
	}
	return r.Encode(d.undivided)
}

func (d *divider) start() (err error) {
	d.projects, d.places = map[string]bool{}, map[string]*io.SectionReader{}
	if d.scratch, err = d.scratchOf.ScratchFolder(); err != nil {
		return err
	}
	if d.waiting, err = d.scratchOf.Scratch(); err != nil {
		return err
	}
	d.undivided, err = d.scratch.Create(undividedFile)
	return err
}

func (d *divider) finish(ctx context.Context, report *Report) error {
	if d.scratch != nil {
		if err := d.divide(ctx, report); err != nil {
			return err
		}
	}
	return d.to.finish(ctx, report)
}

// divide drops only what would leak or contradict: duplicates, functions with both labels, and near copies of what
// an earlier part has.
func (d *divider) divide(ctx context.Context, report *Report) error {
	loader := dataset.Loader{
		Reader: dataset.Reader{KeepColumns: true}, MinEvidence: schema.LevelNone, Warnings: io.Discard,
	}
	if err := d.scratch.Finish(); err != nil {
		return err
	}
	report.SplitBy = split.ByGroup
	if len(d.projects) >= len(splitNames) && !d.projects[""] {
		report.SplitBy = split.ByProject
	}
	divided, err := split.Run(ctx, &loader, []string{d.scratch.Path(undividedFile)}, d.scratch, split.Options{
		Method: report.SplitBy, Ratio: split.DefaultRatio, Seed: d.seed, KeepNearCopies: true, EditSample: 1,
	})
	report.Skipped.Add(loader.Skipped)
	if err := cmp.Or(err, d.scratch.Finish()); err != nil {
		return fmt.Errorf("dividing the records into splits: %w", err)
	}
	report.Cautions, report.Pairs, report.Functions = append(report.Cautions, divided.Cautions...), 0, 0
	for part, name := range split.PartNames {
		for record, err := range loader.Read(d.scratch.Path(name + ".jsonl")) {
			var conversations [][]message
			if place := d.places[record.ID]; err == nil && place != nil {
				err = json.NewDecoder(place).Decode(&conversations)
			}
			if err == nil {
				err = d.to.add(&record, conversations, part)
			}
			if err != nil {
				return err
			}
			report.count(&job{record: &record})
		}
	}
	return nil
}
