package generate

import (
	"context"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/program"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// maxHeaderBytes bounds the headers and build files that are read. Larger ones are generated lists.
const maxHeaderBytes = 512 << 10

// tree is an input folder. What is made of any of its files depends on all of them.
type tree struct {
	// files lists its C files, headers and build files, in the order of their names.
	files   []source
	program *program.Program
}

// survey summarises the tree, unless that is done. A file that cannot be read tells nothing; the run says why.
func (t *tree) survey(ctx context.Context, jobs int) {
	if t == nil || t.program != nil {
		return
	}
	const filesPerTask = 16
	units := make([]*program.Unit, 0, len(t.files))
	for read := range parallel.Map(slices.Chunk(t.files, filesPerTask), jobs,
		func(files []source) (read []*program.Unit) {
			for _, s := range files {
				text, _ := s.read()
				read = append(read, program.Read(s.name, text))
			}
			return read
		}) {
		units = append(units, read...)
		if ctx.Err() != nil {
			return
		}
	}
	t.program = program.Link(units)
}

// program returns what the tree tells one of its files. A file that was given by itself is its own tree.
func (s source) program(text string) syntax.Program {
	if s.tree == nil {
		return program.OfFile(text)
	}
	return s.tree.program.From(s.name)
}
