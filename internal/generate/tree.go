package generate

import (
	"context"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// tree is an input folder. What is made of any of its files depends on all of them.
type tree struct {
	// files lists its C files, headers and build files, in the order of their names.
	files   []source
	project *analysis.Project
}

// index reads the folder, unless that is done. A file that cannot be read tells nothing; the run says why.
func (t *tree) index(ctx context.Context, jobs int) {
	if t == nil || t.project != nil {
		return
	}
	const filesPerTask = 16
	readUnits := func(files []source) (read []*project.Unit) {
		for _, s := range files {
			text, _ := s.read()
			read = append(read, project.Read(s.name, text))
		}
		return read
	}
	units := make([]*project.Unit, 0, len(t.files))
	for read := range parallel.Map(slices.Chunk(t.files, filesPerTask), jobs, readUnits) {
		units = append(units, read...)
		if ctx.Err() != nil {
			return
		}
	}
	t.project = analysis.NewProject(project.Link(units, func(file int32) (string, error) {
		return t.files[file].read()
	}))
}

// projectOf returns the project that a file belongs to. One that was given by itself is its own.
func (s source) projectOf(text string) *analysis.Project {
	if s.tree == nil {
		return analysis.NewProject(project.OfFile(s.name, text))
	}
	return s.tree.project
}
