package benchmark

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// project is one folder of sources, with the samples that were found in it.
type project struct {
	// name is its folder in each tree. It is empty if the benchmark has no other project.
	name   string
	source *srctree.Snapshot
	screen *screen
	// build is nil unless verify has seen it.
	build   *compdb.Build
	locator *srctree.Locator
}

// projects opens the user's folders as samples ask for them.
type projects struct {
	*Options
	// samples is free of links.
	samples string
	// candidates has the folders to search, by the name that samples give their project.
	candidates map[string][]string
	opened     map[string]*project
}

// newProjects takes a sample's project to be the folder of that name, be it given or within one that is given. Without
// one, it may be any given folder that does not hold projects.
func newProjects(o *Options, records []*dataset.Record) (*projects, error) {
	samples, err := srctree.Resolve(o.Samples)
	if err != nil {
		return nil, err
	}
	p := &projects{Options: o, samples: samples, candidates: map[string][]string{}, opened: map[string]*project{}}
	for _, record := range records {
		p.candidates[record.Project] = nil
	}
	var others []string
	for _, given := range o.Projects {
		if _, err := os.ReadDir(given); err != nil {
			return nil, fmt.Errorf("--project: %w", err)
		}
		isHolder, mayHold := false, !p.isOneProject(given)
		for name := range p.candidates {
			folder := srctree.Likeliest([]string{given}, name)[0]
			if resolved, _ := srctree.Resolve(given); filepath.Base(resolved) == name {
				p.candidates[name] = append(p.candidates[name], given)
			} else if mayHold && name != "" && folder != given {
				p.candidates[name], isHolder = append(p.candidates[name], folder), true
			}
		}
		if !isHolder {
			others = append(others, given)
		}
	}
	for name, named := range p.candidates {
		if named == nil {
			p.candidates[name] = others
		}
	}
	return p, nil
}

// isOneProject tells a project, of whose subfolders the samples were made, from a folder of projects.
func (p *projects) isOneProject(folder string) bool {
	entries, _ := os.ReadDir(folder)
	build, _ := compdb.LoadOf(samplesFolder(p.samples), folder) // a damaged one is reported when it is needed
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return slices.Contains([]string{".git", ".c", ".h"}, filepath.Ext(entry.Name()))
	}) || build != nil && slices.ContainsFunc(build.At(folder), func(entry compdb.Entry) bool {
		_, err := os.Stat(entry.File)
		return err == nil
	})
}

// open lists what may be published of a project.
func (p *projects) open(ctx context.Context, folder string) (*project, error) {
	root, err := srctree.Resolve(folder)
	if known := p.opened[root]; known != nil || err != nil {
		return known, err
	}
	build, err := compdb.LoadOf(samplesFolder(p.samples), root)
	if err != nil {
		return nil, err
	}
	source, screen, err := takeProject(ctx, root, p.Keep, func(path string, entry fs.DirEntry) bool {
		return path == p.samples || srctree.NotSource(path, entry) || isGiveawayName(entry.Name())
	})
	if err != nil {
		return nil, fmt.Errorf("--project: %w", err)
	}
	build = build.OfC()
	screen.restoreGenerated(source, build)
	p.opened[root] = &project{source: source, screen: screen, build: build, locator: srctree.NewLocator(source)}
	screen.apply(source)
	return p.opened[root], nil
}

// hosted is a sample at its place in one of the projects.
type hosted struct {
	srctree.Site
	host *project
}

// locate gives the reason why a sample is in no project, apart from the errors that end the run.
func (p *projects) locate(ctx context.Context, record *dataset.Record) (_ hosted, whyNot, err error) {
	for _, folder := range p.candidates[record.Project] {
		host, err := p.open(ctx, folder)
		if err != nil {
			return hosted{}, nil, err
		}
		site, err := host.locator.Locate(record)
		if err == nil {
			return hosted{site, host}, nil, nil
		}
		whyNot = cmp.Or(whyNot, err)
	}
	return hosted{}, cmp.Or(whyNot, fmt.Errorf("%s: %w", record.Project, errNoProject)), nil
}

// byProject divides the samples, in their order. Several projects are each given a name of their own.
func byProject(chosen []hosted) (hosts []*project, sites map[*project][]srctree.Site) {
	sites = map[*project][]srctree.Site{}
	for _, h := range chosen {
		if sites[h.host] == nil {
			hosts = append(hosts, h.host)
		}
		sites[h.host] = append(sites[h.host], h.Site)
	}
	if len(hosts) == 1 {
		return hosts, sites
	}
	slices.SortFunc(hosts, func(a, b *project) int {
		return cmp.Or(cmp.Compare(filepath.Base(a.source.Root), filepath.Base(b.source.Root)),
			cmp.Compare(a.source.Root, b.source.Root))
	})
	taken := map[string]bool{}
	for _, host := range hosts {
		host.name = filepath.Base(host.source.Root)
		for n := 2; taken[host.name]; n++ {
			host.name = fmt.Sprintf("%s-%d", filepath.Base(host.source.Root), n)
		}
		taken[host.name] = true
	}
	return hosts, sites
}
