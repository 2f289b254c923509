package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// SampleFile is an open samples.jsonl, or another file of a folder that generate wrote. Lines reads it record by
// record, Skim reads its headings faster, and ReadAt fetches a line again. The file is held open, so nothing shifts
// if verify replaces it.
type SampleFile struct {
	*io.SectionReader
	file   *os.File
	opened os.FileInfo
}

var errNotLines = errors.New("not JSON Lines, with one sample a line; convert --to pairs makes it so")

// OpenSamples opens the samples of a folder.
func OpenSamples(folder string) (*SampleFile, error) {
	return OpenSampleFile(filepath.Join(folder, schema.SamplesFile))
}

// OpenSampleFile opens a file of samples.
func OpenSampleFile(path string) (*SampleFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &SampleFile{file: file}
	if err := f.start(); err != nil {
		file.Close()
		return nil, inFile(path, err)
	}
	return f, nil
}

func (f *SampleFile) start() (err error) {
	if f.opened, err = f.file.Stat(); err != nil {
		return err
	}
	f.SectionReader = io.NewSectionReader(f.file, 0, f.opened.Size())
	if head := f.head(); bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")) {
		// UTF-16, as PowerShell saves text. Offsets are then those of the text in UTF-8.
		text, err := io.ReadAll(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(f.Content()))
		if err != nil {
			return err
		}
		f.SectionReader = io.NewSectionReader(bytes.NewReader(text), 0, int64(len(text)))
	}
	if !isLineFramed(bytes.TrimPrefix(f.head(), byteOrderMark)) {
		return errNotLines
	}
	return nil
}

var byteOrderMark = []byte("\ufeff")

// head returns the start of the content. A fault in reading it shows again when the records are read.
func (f *SampleFile) head() []byte {
	head := make([]byte, peekSize)
	n, _ := f.ReadAt(head, 0)
	return head[:n]
}

// Name is the file's path.
func (f *SampleFile) Name() string { return f.file.Name() }

// Close releases the file.
func (f *SampleFile) Close() error { return f.file.Close() }

// Content reads the whole file, independently of any other reading.
func (f *SampleFile) Content() io.Reader { return io.NewSectionReader(f, 0, f.Size()) }

// IsCurrent reports whether the file's path still leads to what was opened, unchanged.
func (f *SampleFile) IsCurrent() bool {
	now, err := os.Stat(f.Name())
	return err == nil && os.SameFile(now, f.opened) && now.Size() == f.opened.Size() &&
		now.ModTime().Equal(f.opened.ModTime())
}

// SampleLine is a line of a SampleFile.
type SampleLine struct {
	// Text is the line with its line break, for writing back what is not changed.
	Text []byte
	// Record is nil for a blank line, and for one that cannot be read.
	Record *Record
}

// Lines yields every line, with its proof as it is stored.
// A *RecordError comes with a line that cannot be read; any other error ends the file.
func (f *SampleFile) Lines() iter.Seq2[SampleLine, error] {
	return func(yield func(SampleLine, error) bool) {
		at := Place{Path: f.Name()}
		for s := range stretchesOf(f.Content()) {
			if s.err != nil {
				yield(SampleLine{}, fmt.Errorf("%s: %w", f.Name(), s.err))
				return
			}
			for text := range bytes.Lines(s.text.Bytes()) {
				at.Line++
				line := SampleLine{Text: bytes.TrimPrefix(text, byteOrderMark)}
				var err error
				if len(bytes.TrimSpace(line.Text)) > 0 {
					line.Record, err = Reader{asStored: true}.decodeLine(line.Text, at)
				}
				if !yield(line, err) {
					return
				}
			}
		}
	}
}

// decodeLine reads a line of JSON by the same rules as Read.
func (reader Reader) decodeLine(text []byte, at Place) (*Record, error) {
	r := &row{at: at}
	if err := new(jsonParser).parse(text, r); err != nil {
		return nil, &RecordError{at, err}
	}
	record, err := r.record(reader)
	if err != nil {
		return nil, &RecordError{at, err}
	}
	return &record, nil
}

// DecodeSample reads a whole line that Skim has taken for a sample. With an error, the sample is empty.
func DecodeSample(line []byte) (*schema.Sample, error) {
	record, err := Reader{}.decodeLine(line, Place{})
	if err != nil {
		return new(schema.Sample), errors.Unwrap(err)
	}
	return &record.Sample, nil
}
