package export

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// hubSink writes a folder that datasets.load_dataset opens: a Parquet file for each split, and a card.
type hubSink struct {
	folder *output.Folder
	header header
	splits [len(splitNames)]*spool
	card   card
}

func newHubSink(folder *output.Folder, o *Options) (sink, error) {
	s := &hubSink{folder: folder, card: newCard(filepath.Base(o.Path))}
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
	return newDivider(s, o, folder.Scratch)
}

func (s *hubSink) encode(j *job, lines []byte) ([]byte, func(int, []byte) error) {
	r := j.record
	r.Revision = cmp.Or(r.Revision, r.Commit)
	for i, side := range r.Sides() {
		own := dataset.Columns{
			dataset.TextColumn("id", side.ID), dataset.TextColumn("func", side.Code),
			dataset.LabelColumn("target", side.Label),
		}
		if r.IsPair() {
			own = append(own, dataset.TextColumn("pair_id", r.ID))
		}
		if j.conversations != nil {
			own = append(own, dataset.JSONColumn(messagesColumn, j.conversations[i]))
		}
		row := r.SideRow(i, append(own, r.KnownColumns(i)...)...)
		for _, c := range row {
			if c.Name == messagesColumn && j.conversations != nil { // which saves decoding them
				s.header.widen(c.Name, typeMessages)
			} else {
				s.header.note(c)
			}
		}
		lines = appendRow(lines, row)
	}
	entry := cardEntryOf(r)
	return lines, func(part int, lines []byte) error {
		s.card.count(entry, part)
		return s.splits[part].addEncoded(lines)
	}
}

func (s *hubSink) finish(_ context.Context, report *Report) error {
	for part, rows := range s.splits {
		if rows.size == 0 { // datasets refuses an empty split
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
		s.card.write(file.Writer, report)
	}
	return err
}

func hubFile(part int) string { return "data/" + splitNames[part] + ".parquet" }
