package dataset

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"os"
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
	onDisk bool
	rules  columnRules
	// findsNested looks for records within the objects and arrays of JSON.
	findsNested bool
	cleanUp     []func() error
}

func (f treeFile) openText() (*textFile, error) {
	file, err := f.open()
	if err != nil {
		return nil, err
	}
	t := &textFile{path: f.path, cleanUp: []func() error{file.Close}}
	_, t.onDisk = file.(*os.File)
	content, err := t.decompress(bufio.NewReaderSize(file, peekSize))
	if err != nil {
		t.Close()
		return nil, err
	}
	if plain, isPlain := content.(*bufio.Reader); isPlain && t.onDisk {
		// Few files have a mark, and the others need not be copied twice more.
		if first, err := plain.Peek(1); err == nil && first[0] < byteOrderMark[0] {
			t.Reader = plain
			return t, nil
		}
	}
	t.Reader = bufio.NewReaderSize(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), peekSize)
	return t, nil
}

// decompress goes by the first bytes, because a pipe has no name.
func (t *textFile) decompress(in *bufio.Reader) (io.Reader, error) {
	const longestMagic = 10
	magic, _ := in.Peek(longestMagic) // a fault shows again when the content is read
	wasOnDisk := t.onDisk
	t.onDisk = false
	switch start := string(magic); {
	case strings.HasPrefix(start, "\x1f\x8b"):
		return gzip.NewReader(in)
	case strings.HasPrefix(start, "\xfd7zXZ\x00"):
		return xz.NewReader(&wholeXZ{Reader: in})
	case strings.HasPrefix(start, "BZh") && strings.HasSuffix(start, "1AY&SY"):
		return bzip2.NewReader(in), nil
	case strings.HasPrefix(start, "\x28\xb5\x2f\xfd"), strings.HasPrefix(start, "\x50\x2a\x4d\x18"):
		const largestWindow = 1 << 31 // that of zstd --long=31
		decoder, err := zstd.NewReader(in, zstd.WithDecoderMaxWindow(largestWindow))
		if err == nil {
			t.cleanUp = append(t.cleanUp, decoder.IOReadCloser().Close)
		}
		return decoder, err
	}
	t.onDisk = wasOnDisk
	return in, nil
}

// wholeXZ fails at the end of a file that lacks xz's footer. The decoder takes a cut between blocks for the end.
type wholeXZ struct {
	io.Reader
	// tail is the last two bytes, padding aside.
	tail [2]byte
}

func (w *wholeXZ) Read(buffer []byte) (int, error) {
	n, err := w.Reader.Read(buffer)
	read := bytes.TrimRight(buffer[:n], "\x00")
	for _, b := range read[max(len(read)-len(w.tail), 0):] {
		w.tail = [2]byte{w.tail[1], b}
	}
	if errors.Is(err, io.EOF) && string(w.tail[:]) != "YZ" {
		err = io.ErrUnexpectedEOF
	}
	return n, err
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
