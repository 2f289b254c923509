package dataset

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/flawgraft/flawgraft/internal/run/output"
)

const peekSize = 64 << 10

// textFile is a file's content, decompressed, without a byte-order mark.
type textFile struct {
	*bufio.Reader
	path string
	// onDisk is set when the file at path is the content itself.
	onDisk  bool
	cleanUp []func() error
}

func (f treeFile) openText() (*textFile, error) {
	file, err := f.open()
	if err != nil {
		return nil, err
	}
	t := &textFile{path: f.path, cleanUp: []func() error{file.Close}}
	var content io.Reader = bufio.NewReaderSize(file, peekSize)
	switch strings.ToLower(filepath.Ext(f.path)) {
	case ".gz":
		content, err = gzip.NewReader(content)
	case ".xz":
		content, err = xz.NewReader(content)
	case ".zst":
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(content, zstd.WithDecoderMaxWindow(1<<31)); err == nil {
			content, t.cleanUp = decoder, append(t.cleanUp, decoder.IOReadCloser().Close)
		}
	default:
		if disk, ok := file.(*os.File); ok {
			info, err := disk.Stat()
			t.onDisk = err == nil && info.Mode().IsRegular()
		}
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	t.Reader = bufio.NewReaderSize(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), peekSize)
	return t, nil
}

// head returns the start of what is still unread.
func (t *textFile) head() ([]byte, error) {
	head, err := t.Peek(peekSize)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head, err
}

// seekable returns the path of a plain file with the content, for formats that cannot be streamed.
func (t *textFile) seekable() (string, error) {
	if t.onDisk {
		return t.path, nil
	}
	file, remove, err := output.CreateScratch()
	if err != nil {
		return "", err
	}
	t.cleanUp = append(t.cleanUp, func() error { remove(); return nil })
	_, err = io.Copy(file, t)
	return file.Name(), errors.Join(err, file.Close())
}

func (t *textFile) Close() {
	for _, step := range t.cleanUp {
		_ = step()
	}
}

// readWhole returns the content of a file that is one record.
func readWhole(file io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(file, MaxRecordBytes+1))
	if err == nil && len(text) > MaxRecordBytes {
		err = ErrTooLarge
	}
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	return string(text), err
}

// ReadText returns a file's text, decompressed and without a byte-order mark.
func ReadText(path string) ([]byte, error) {
	in, err := diskFile(path).openText()
	if err != nil {
		return nil, inFile(path, err)
	}
	defer in.Close()
	text, err := io.ReadAll(in)
	if err != nil {
		return nil, inFile(path, err)
	}
	return text, nil
}
