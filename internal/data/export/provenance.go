package export

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/git"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/private"
)

// locator finds the revision and the licence of a sample in the source that it was made from. It trusts a file only
// if that still holds the sample's function.
type locator struct {
	ctx   context.Context
	roots []string
	// byOrigin serves decoys, whose text is in no file.
	byOrigin     map[[2]string]provenance
	repositories map[string]*git.Repository
	// file is the last one read, since samples come in the order of their files.
	file sourceFile
}

type provenance struct{ revision, license string }

type sourceFile struct {
	path, text, license string
	// revision is the project's, and committed is the file's text at that revision.
	revision, committed string
}

// newLocator looks in the folders that the user named, or for a format that wants them, in generate's own inputs.
func (o *Options) newLocator(ctx context.Context, inputs []string) (*locator, error) {
	l := &locator{
		ctx: ctx, roots: o.Projects, byOrigin: map[[2]string]provenance{}, repositories: map[string]*git.Repository{},
	}
	for _, root := range o.Projects {
		if _, err := os.Stat(root); err != nil {
			return nil, fmt.Errorf("--project: %w", err)
		}
	}
	if len(o.Projects) > 0 || !o.Format.namesSources {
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
			l.roots = append(l.roots, private.Reveal(root), filepath.Join(input, "..", root))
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

// locate fills in what a record lacks.
func (l *locator) locate(r *dataset.Record) {
	if len(l.roots) == 0 {
		return
	}
	origin := [2]string{r.Project, r.Origin}
	if r.IsSample() && r.Line > 0 {
		l.byOrigin[origin] = l.find(r)
	}
	r.Revision, r.License = cmp.Or(r.Revision, l.byOrigin[origin].revision),
		cmp.Or(r.License, l.byOrigin[origin].license)
}

func (l *locator) find(r *dataset.Record) (found provenance) {
	for _, root := range l.roots {
		paths := []string{filepath.Join(root, r.File)}
		if filepath.Base(root) == filepath.Base(r.File) { // generate was given the file itself
			paths = append(paths, root)
		}
		for _, path := range paths {
			if !l.read(path) || !strings.Contains(l.file.text, r.Fixed) {
				continue
			}
			if strings.Contains(l.file.committed, r.Fixed) {
				found.revision = l.file.revision
			}
			found.license = l.file.license
			return found
		}
	}
	return found
}

// read reports whether there is such a file, and makes it the current one.
func (l *locator) read(path string) bool {
	path, err := filepath.Abs(path)
	if err != nil || path == l.file.path {
		return err == nil
	}
	text := readSmallFile(path)
	if text == "" {
		return false
	}
	l.file = sourceFile{path: path, text: text, license: licenseOfFile(text)}
	isLicensed := l.file.license != ""
	for folder := filepath.Dir(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if !isLicensed {
			l.file.license, isLicensed = licenseOfFolder(folder)
		}
		if l.readRevision(folder) {
			break
		}
	}
	return true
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
