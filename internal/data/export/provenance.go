package export

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/excerpt"
	"github.com/flawgraft/flawgraft/internal/data/git"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/private"
)

// locator finds the revision, the licence and the project of a sample in the source that it was made from. It trusts a
// file only if that still holds the sample's function.
type locator struct {
	ctx   context.Context
	roots []string
	// onlyCode is set if the output has no place for revisions and licences.
	onlyCode bool
	// lastRoots has, by project, the one that held its last sample. folders has what is known of each folder's licence.
	lastRoots map[string][]string
	folders   map[string]folderLicense
	// byOrigin serves decoys, whose text is in no file.
	byOrigin     map[[2]string]provenance
	repositories map[string]*git.Repository
	// isInner has the folders that were found to be the top of nothing.
	isInner map[string]bool
	// file is the last one read, since samples come in the order of their files.
	file sourceFile
	// projects has those that are indexed, by folder. It is nil if none is needed.
	projects map[string]func() (*excerpt.Project, error)
	// workFolder is the current one, if that is known.
	workFolder string
}

// source is the place of a sample's function in its project, or why that is not known.
type source struct {
	project *excerpt.Project
	file    string
	err     error
	// index gives the project, which the first call indexes. It is nil if there is none.
	index func() (*excerpt.Project, error)
}

// open is left to the workers, so that the reading goes on and several projects are indexed at once.
func (s *source) open() {
	if s.index == nil {
		return
	}
	if s.project, s.err = s.index(); s.err == nil && !s.project.Has(s.file) {
		*s = source{err: errIgnored}
	}
}

// The reasons for which samples have no context.
var (
	errNoSource = errors.New("their source was not found, or has changed; name it with --project")
	errIgnored  = errors.New("their files are links, or git ignores them")
)

// provenance has the path of a sample's file, and root is the folder or file that generate was given.
type provenance struct{ revision, license, root, path string }

type folderLicense struct {
	license    string
	isLicensed bool
}

type sourceFile struct {
	path, text, license string
	// revision is the project's, and committed is the file's text at that revision.
	revision, committed string
}

// newLocator looks in the folders that the user named, or for a format that wants them, in generate's own inputs.
func (o *Options) newLocator(ctx context.Context, inputs []string) (*locator, error) {
	l := &locator{
		ctx: ctx, roots: o.Projects, byOrigin: map[[2]string]provenance{}, repositories: map[string]*git.Repository{},
		lastRoots: map[string][]string{}, folders: map[string]folderLicense{}, isInner: map[string]bool{},
		onlyCode: o.Format.onlyCode,
	}
	l.workFolder, _ = os.Getwd()
	for _, root := range o.Projects {
		if _, err := os.Stat(root); err != nil {
			return nil, fmt.Errorf("--project: %w", err)
		}
	}
	if o.Format.explains && o.ContextBudget > 0 {
		l.projects = map[string]func() (*excerpt.Project, error){}
	}
	if l.onlyCode && l.projects == nil {
		l.roots = nil
		return l, nil
	} else if len(o.Projects) > 0 || !o.Format.explains {
		return l, nil
	}
	for _, input := range inputs {
		var manifest struct{ Options struct{ Inputs []string } }
		text, err := os.ReadFile(filepath.Join(input, schema.ManifestFile))
		if err != nil || json.Unmarshal(text, &manifest) != nil {
			continue
		}
		for _, root := range manifest.Options.Inputs {
			// The path is as generate was given it, from the current folder or from the one beside its output.
			for _, place := range []string{private.Reveal(root), filepath.Join(input, "..", root)} {
				if _, err := os.Stat(place); err == nil {
					l.roots = append(l.roots, place)
				}
			}
		}
	}
	return l, nil
}

func (l *locator) close() {
	for _, repository := range l.repositories {
		if repository != nil {
			repository.Close()
		}
	}
}

// locate fills in what a record lacks, and returns a sample's source if that is needed.
func (l *locator) locate(r *dataset.Record) (found source) {
	origin := [2]string{r.Project, r.Origin}
	if r.IsSample() && r.Line > 0 {
		if len(l.roots) > 0 {
			l.byOrigin[origin] = l.find(r)
		}
		if l.projects != nil {
			found = l.sourceAt(l.byOrigin[origin])
		}
	}
	r.Revision, r.License = cmp.Or(r.Revision, l.byOrigin[origin].revision),
		cmp.Or(r.License, l.byOrigin[origin].license)
	return found
}

func (l *locator) sourceAt(p provenance) source {
	if p.root == "" {
		return source{err: errNoSource}
	}
	file, _ := filepath.Rel(p.root, p.path)
	open := func() (*excerpt.Project, error) { return excerpt.OpenPublic(l.ctx, p.root) }
	if p.root == p.path {
		file = filepath.Base(p.path)
		open = func() (*excerpt.Project, error) {
			return excerpt.Open(l.ctx, filepath.Dir(p.path), []string{file}, nil)
		}
	}
	if l.projects[p.root] == nil {
		l.projects[p.root] = sync.OnceValues(open)
	}
	return source{file: file, index: l.projects[p.root]}
}

func (l *locator) find(r *dataset.Record) provenance {
	for _, root := range slices.Concat(l.lastRoots[r.Project], l.roots) {
		within := filepath.Join(root, r.Project) // root may hold several projects
		places := []provenance{
			{root: root, path: filepath.Join(root, r.File)}, {root: within, path: filepath.Join(within, r.File)},
		}
		if filepath.Base(root) == filepath.Base(r.File) { // generate was given the file itself
			places = append(places, provenance{root: root, path: root})
		}
		for _, found := range places {
			if !l.read(found.path) || !strings.Contains(l.file.text, r.Fixed) {
				continue
			}
			if strings.Contains(l.file.committed, r.Fixed) {
				found.revision = l.file.revision
			}
			found.license, l.lastRoots[r.Project] = l.file.license, []string{root}
			return found
		}
	}
	return provenance{}
}

// read reports whether there is such a file, and makes it the current one.
func (l *locator) read(path string) bool {
	if !filepath.IsAbs(path) {
		path = filepath.Join(l.workFolder, path)
	}
	if path = filepath.Clean(path); path == l.file.path {
		return true
	}
	text := readSmallFile(path)
	if text == "" {
		return false
	}
	if l.file = (sourceFile{path: path, text: text}); !l.onlyCode {
		l.describe()
	}
	return true
}

// describe finds the current file's licence and revision.
func (l *locator) describe() {
	l.file.license = licenseOfFile(l.file.text)
	isLicensed := l.file.license != ""
	for folder := filepath.Dir(l.file.path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if !isLicensed {
			own, isKnown := l.folders[folder]
			if !isKnown {
				own.license, own.isLicensed = licenseOfFolder(folder)
				l.folders[folder] = own
			}
			l.file.license, isLicensed = own.license, own.isLicensed
		}
		if !l.isInner[folder] && l.readRevision(folder) {
			break
		}
		l.isInner[folder] = true
	}
}

var debianVersion = regexp.MustCompile(`^\S+ \(([^)\s]+)\)`)

// readRevision reports whether a folder is the top of a git repository or of a Debian source package.
func (l *locator) readRevision(folder string) bool {
	if _, err := os.Stat(filepath.Join(folder, ".git")); err != nil {
		match := debianVersion.FindStringSubmatch(readSmallFile(filepath.Join(folder, "debian", "changelog")))
		if match != nil {
			l.file.revision, l.file.committed = match[1], l.file.text
		}
		return match != nil
	}
	// Whatever fails here leaves the revision unknown.
	if _, opened := l.repositories[folder]; !opened {
		l.repositories[folder], _ = git.Open(l.ctx, folder)
	}
	if repository := l.repositories[folder]; repository != nil {
		name, _ := filepath.Rel(folder, l.file.path)
		heads, _ := repository.Resolve("HEAD")
		l.file.revision = cmp.Or(heads...)
		l.file.committed, _ = repository.Blob("HEAD:" + filepath.ToSlash(name))
	}
	return true
}

// readSmallFile returns "" for what is missing, unreadable or no plain file.
func readSmallFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > dataset.MaxRecordBytes {
		return ""
	}
	text, _ := os.ReadFile(path)
	return string(text)
}
