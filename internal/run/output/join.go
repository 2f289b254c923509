package output

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Join writes the file that is those of this name in some outputs, end to end, and returns the number of
// lines in each. One that an output lacks counts as empty. A file that is the user's own there stays so here.
func (f *Folder) Join(ctx context.Context, name string, sources ...string) (lines []int, err error) {
	file, err := f.Create(name)
	if err != nil {
		return nil, err
	}
	for i, source := range sources {
		counter := &lineCounter{ctx: ctx}
		if err := copyFile(io.MultiWriter(counter, file), filepath.Join(source, name)); errors.Is(err, fs.ErrNotExist) {
			lines = append(lines, 0)
			continue
		} else if err != nil {
			return nil, err
		}
		if counter.isOpen && i < len(sources)-1 {
			return nil, fmt.Errorf("%s ends in the middle of a line", filepath.Join(source, name))
		}
		if listed, err := listedIn(source); err == nil && !slices.Contains(listed, name) {
			f.foreign = append(f.foreign, name)
		}
		lines = append(lines, counter.lines)
	}
	return lines, file.Commit()
}

func copyFile(to io.Writer, path string) error {
	from, err := os.Open(path)
	if err != nil {
		return err
	}
	defer from.Close()
	_, err = io.Copy(to, from)
	return err
}

type lineCounter struct {
	ctx   context.Context
	lines int
	// isOpen is set while the last line has not ended.
	isOpen bool
}

func (c *lineCounter) Write(data []byte) (int, error) {
	c.lines, c.isOpen = c.lines+bytes.Count(data, []byte("\n")), !bytes.HasSuffix(data, []byte("\n"))
	return len(data), c.ctx.Err()
}
