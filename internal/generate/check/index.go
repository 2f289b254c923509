package check

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/analysis"
	cproject "github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// maxProjects is enough for the pairs that the workers have in hand, as the pairs of a commit are neighbours.
const maxProjects = 4

func (j *judge) project(context Context) *analysis.Project {
	j.lock.Lock()
	index := j.projects[context.Key]
	if index == nil {
		if j.projects == nil || len(j.projects) == maxProjects {
			j.projects = map[string]func() *analysis.Project{}
		}
		index = sync.OnceValue(func() *analysis.Project { return j.index(context.Files) })
		j.projects[context.Key] = index
	}
	j.lock.Unlock()
	return index()
}

// listed is a file of a project, with its blob id if it is in a repository.
type listed struct{ name, blob string }

func (j *judge) index(files fs.FS) *analysis.Project {
	var list []listed
	// A folder that cannot be listed, or a file that cannot be read, defines nothing.
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, _ error) error {
		if entry == nil || entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && entry.Type().IsRegular() &&
			(isSource(name) || cproject.Tells(name)) {
			blob, _ := info.Sys().(string)
			list = append(list, listed{name, blob})
		}
		return nil
	})
	read := func(name string) (string, error) {
		content, err := fs.ReadFile(files, name)
		if len(content) > generate.MaxFileBytes || !isSource(name) && int64(len(content)) > cproject.MaxBytes(name) {
			content = nil
		}
		return string(content), err
	}
	units := slices.Collect(parallel.Map(slices.Values(list), j.jobs, func(file listed) *cproject.Unit {
		if unit, found := j.units.Load(file); found {
			return unit.(*cproject.Unit)
		}
		text, _ := read(file.name)
		unit := cproject.Read(file.name, text)
		if file.blob != "" {
			j.keep(file, unit)
		}
		return unit
	}))
	return analysis.NewProject(cproject.Link(units, func(file int32) (string, error) { return read(list[file].name) }))
}

// maxUnits bounds the files whose definitions are kept from one commit to the next.
const maxUnits = 200_000

func (j *judge) keep(file listed, unit *cproject.Unit) {
	if j.unitCount.Add(1)%maxUnits == 0 {
		j.units.Clear()
	}
	j.units.Store(file, unit)
}

func isSource(name string) bool { return strings.EqualFold(path.Ext(name), ".c") }
