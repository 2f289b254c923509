package git

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
)

const maxFileBytes = 64 << 20

// The reasons for which one file cannot be read, though others can.
var (
	ErrMissing      = errors.New("file missing from the repository")
	ErrFileTooLarge = fmt.Errorf("file larger than %d MiB", maxFileBytes>>20)
)

// IsFileFault reports whether err concerns one file only.
func IsFileFault(err error) bool {
	return errors.Is(err, ErrMissing) || errors.Is(err, ErrFileTooLarge)
}

// objectReader is one running "git cat-file --batch".
type objectReader struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// Blob returns a file's content, by blob id or as "commit:path".
func (r *Repository) Blob(name string) (string, error) { return r.object("blob", name) }

// object returns the content of an object, which is missing if it is of another kind.
func (r *Repository) object(kind, name string) (string, error) {
	if name == "" || strings.Contains(name, "\n") {
		return "", ErrMissing
	}
	reader, err := r.takeReader()
	if err != nil {
		return "", err
	}
	text, err := reader.read(kind, name)
	if err != nil && !IsFileFault(err) {
		reader.close()
		return "", r.failure(reader.cmd, err)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.idle = append(r.idle, reader)
	// A whole id is one that git itself has named, so the object should be there.
	const wholeID = 40
	if r.Partial && errors.Is(err, ErrMissing) && len(name) >= wholeID && !strings.Contains(name, ":") {
		return "", r.lacksObjects()
	}
	return text, err
}

func (r *Repository) takeReader() (*objectReader, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if last := len(r.idle) - 1; last >= 0 {
		reader := r.idle[last]
		r.idle = r.idle[:last]
		return reader, nil
	}
	cmd := r.command("cat-file", "--batch=%(objecttype) %(objectsize)")
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, r.failure(cmd, err)
	}
	return &objectReader{cmd, in, bufio.NewReaderSize(out, 64<<10)}, nil
}

func (o *objectReader) read(wanted, name string) (string, error) {
	if _, err := io.WriteString(o.in, name+"\n"); err != nil {
		return "", err
	}
	header, err := o.out.ReadString('\n')
	if err != nil {
		return "", err
	}
	kind, digits, _ := strings.Cut(strings.TrimSpace(header), " ")
	size, err := strconv.Atoi(digits)
	if err != nil {
		return "", ErrMissing
	}
	if kind != wanted || size > maxFileBytes {
		if _, err := o.out.Discard(size + 1); err != nil {
			return "", err
		}
		if kind != wanted {
			return "", ErrMissing
		}
		return "", ErrFileTooLarge
	}
	var text strings.Builder
	text.Grow(size)
	for text.Len() < size {
		chunk, err := o.out.Peek(min(size-text.Len(), o.out.Size()))
		if err != nil {
			return "", err
		}
		text.Write(chunk)
		_, _ = o.out.Discard(len(chunk))
	}
	_, err = o.out.Discard(1)
	return text.String(), err
}

func (o *objectReader) close() {
	o.in.Close()
	_ = o.cmd.Wait()
}
