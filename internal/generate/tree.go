package generate

import (
	"context"
	"fmt"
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

// survey reads and analyses the folder, unless that is done. A file that cannot be read tells nothing; the run says
// why. It returns nil for no folder, and if ctx ends.
func (t *tree) survey(ctx context.Context, jobs int) *analysis.Project {
	if t == nil {
		return nil
	} else if t.project != nil {
		return t.project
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
			return nil
		}
	}
	index := project.Link(units, func(file int32) (string, error) { return t.files[file].read() })
	index.ReadPart = func(d *project.Definition) string { return t.files[d.File].readPart(d.Start, d.End) }
	if whole := analysis.SurveyProject(ctx, index, jobs); ctx.Err() == nil {
		t.project = whole
	}
	return t.project
}

// inProject tells a file's functions of the project that it belongs to. A file that was given by itself is its own.
func (s source) inProject(b *Batch, hosts []host) []host {
	whole := s.whole
	if whole == nil && len(hosts) > 0 {
		whole = analysis.SurveyFile(s.name, hosts[0].place.FileText)
	}
	if whole != nil && s.share.from == 0 && (s.tree == nil || s.name == s.tree.firstSource()) {
		b.skipFaults(whole)
	}
	if len(hosts) == 0 {
		return nil
	}
	number, _ := whole.Index.File(s.name)
	view := whole.Index.From(number)
	for i := range hosts {
		h := &hosts[i]
		h.isUnbuilt, h.place.IsConditional = view.Built(h.place.Offset)
		h.place.Project, h.holds, h.isOfFew = whole, view.Holds, whole.Index.IsTiny()
	}
	return hosts
}

// firstSource names the file that accounts for what is wrong with the whole folder, so that only one shard does.
func (t *tree) firstSource() string {
	return t.files[slices.IndexFunc(t.files, func(s source) bool { return s.tree != nil })].name
}

func (b *Batch) skipFaults(whole *analysis.Project) {
	for _, fault := range whole.Faults {
		d := whole.Index.Definition(fault.Definition)
		b.skip(Skip{File: whole.Index.Path(d.File)},
			fmt.Errorf("%w: in the survey of the definition at byte %d: %v", errInternal, d.Start, fault.Panic))
	}
}
