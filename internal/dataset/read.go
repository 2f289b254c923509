package dataset

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Records yields a dataset's records. A *RecordError is one bad record; any other error ends the file.
type Records = iter.Seq2[Record, error]

// Read streams the dataset at path, whatever its format. It does not judge the code.
func Read(path string) Records {
	return func(yield func(Record, error) bool) {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			path = filepath.Join(path, "samples.jsonl")
		}
		in, err := openText(path)
		if err != nil {
			yield(Record{}, err)
			return
		}
		defer in.Close()
		for r, err := range jsonRows(in.Reader, path) {
			var record Record
			if err == nil {
				if record, err = r.record(); err != nil && !isWrongFile(err) {
					err = &RecordError{r.at, err}
				}
			}
			if err != nil && !errors.As(err, new(*RecordError)) {
				yield(Record{}, fmt.Errorf("%s: %w", path, err))
				return
			}
			if !yield(record, err) {
				return
			}
		}
	}
}

// IsDataset reports whether a file's name is that of a dataset.
func IsDataset(path string) bool {
	switch extension(path) {
	case ".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet", ".db", ".sqlite", ".sqlite3", ".sql", ".patch", ".diff":
		return true
	}
	return false
}

// extension is the one that tells the format, in lower case.
func extension(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".zst"))
}

const peekSize = 256 << 10

// textFile is a file's content, decompressed, without a byte-order mark.
type textFile struct {
	*bufio.Reader
	file         *os.File
	decompressor io.ReadCloser
}

func openText(path string) (*textFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	content := io.NopCloser(bufio.NewReaderSize(file, peekSize))
	switch strings.ToLower(filepath.Ext(path)) {
	case ".gz":
		content, err = gzip.NewReader(file)
	case ".zst":
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(file, zstd.WithDecoderMaxWindow(1<<31)); err == nil {
			content = decoder.IOReadCloser()
		}
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	text := transform.NewReader(content, unicode.BOMOverride(transform.Nop))
	return &textFile{bufio.NewReaderSize(text, peekSize), file, content}, nil
}

func (t *textFile) Close() {
	t.decompressor.Close()
	t.file.Close()
}

func tableRows(path string) rows {
	return func(yield func(*row, error) bool) {
		in, err := openText(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer in.Close()
		jsonRows(in.Reader, path)(yield)
	}
}
