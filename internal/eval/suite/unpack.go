package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/release"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
)

// Manifest describes a folder of the suite's samples.
type Manifest struct {
	Format  int    `json:"format"`
	Program string `json:"program"`
	// Suite is the recipe's version, and Flaws counts those that were asked for.
	Suite   string `json:"suite"`
	Flaws   int    `json:"flaws"`
	Options struct {
		// Inputs has the folder of each project that was found.
		Inputs []string `json:"inputs"`
	} `json:"options"`
	*generate.Summary
	// Missing names the projects that were not found, and Changed has the flaws that the others could not give.
	Missing []string  `json:"missing"`
	Changed []Changed `json:"changed"`
	// Warnings name the files that have changed around what the recipe needs of them.
	Warnings []string `json:"warnings"`
}

// Changed is a flaw that the sources no longer give.
type Changed struct {
	ID       string `json:"id"`
	Project  string `json:"project"`
	File     string `json:"file"`
	Function string `json:"function"`
	Reason   string `json:"reason"`
}

// The reasons for which a flaw gives no sample.
var (
	errMissing         = errors.New("its package is not among the sources")
	errFunctionChanged = errors.New("its function has changed")
	errProofChanged    = errors.New("a file that it takes bytes from has changed")
)

// Write fills a folder with the samples that the packages in sources give. The caller commits it.
func (r *Recipe) Write(ctx context.Context, folder *output.Folder, sources string) (*Manifest, error) {
	if _, err := os.ReadDir(sources); err != nil {
		return nil, err
	}
	sinks, err := generate.SinksIn(folder, false)
	if err != nil {
		return nil, err
	}
	m := &Manifest{
		Format: generate.FolderFormat, Program: release.Program, Suite: r.Version, Summary: generate.NewSummary(),
		Missing: []string{}, Changed: []Changed{}, Warnings: []string{},
	}
	for _, p := range r.Projects {
		m.Flaws += len(p.Flaws)
		root := p.findIn(sources)
		if root == "" {
			m.Missing = append(m.Missing, p.Name)
			m.Skipped[errMissing.Error()] += len(p.Flaws)
			continue
		}
		m.Options.Inputs = append(m.Options.Inputs, root)
		s := newSources(root, p.Files)
		batch := p.unpack(s, m)
		m.Add(batch)
		if err := cmp.Or(ctx.Err(), sinks.Write(sinks.Render(batch)), p.writeBuild(s, folder, m)); err != nil {
			return nil, err
		}
	}
	if m.Samples == 0 {
		return m, fmt.Errorf("%s gives no flaw of the suite; it must hold the unpacked packages that --list names",
			sources)
	}
	return m, generate.Complete(folder, m)
}

// findIn returns the package's folder, which may be of another version, or nothing.
func (p *Project) findIn(sources string) (root string) {
	sources, _ = filepath.Abs(sources)
	anyVersion := regexp.MustCompile(`^` + regexp.QuoteMeta(p.Package.Package) + `(-\d.*)?$`)
	if name := filepath.Base(sources); name == p.Name {
		return sources
	}
	entries, _ := os.ReadDir(sources)
	for _, entry := range entries {
		path := filepath.Join(sources, entry.Name())
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			continue
		} else if entry.Name() == p.Name {
			return path
		} else if anyVersion.MatchString(entry.Name()) {
			root = path
		}
	}
	return root
}

func (p *Project) unpack(s *sources, m *Manifest) *generate.Batch {
	b, hosts := &generate.Batch{Files: len(p.Hashes)}, map[string]bool{}
	for i := range p.Flaws {
		flaw := &p.Flaws[i]
		sample, err := p.restore(s, copyOf(flaw))
		if err == nil {
			b.Samples, hosts[sample.Origin] = append(b.Samples, *sample), true
			continue
		}
		m.Changed = append(m.Changed, Changed{flaw.ID, p.Name, flaw.File, flaw.Function, err.Error()})
		b.Skipped = append(b.Skipped, generate.Skip{
			File: filepath.Join(p.Name, flaw.File), Function: flaw.Function, Origin: flaw.Origin, Reason: err.Error(),
			Cause: cmp.Or(errors.Unwrap(err), err).Error(),
		})
	}
	b.Functions, b.Hosts = len(hosts), len(hosts)
	for _, file := range slices.Sorted(maps.Keys(p.Hashes)) {
		isThere := func(sample schema.Sample) bool { return sample.File == file }
		if p.hasChanged(s, file) && slices.ContainsFunc(b.Samples, isThere) {
			m.Warnings = append(m.Warnings, filepath.Join(p.Name, file)+
				" has changed elsewhere, so its flaws' proofs may not hold; replay tells")
		}
	}
	return b
}

func (p *Project) hasChanged(s *sources, file string) bool {
	return fmt.Sprintf("%x", hashOf(s.text(file))) != p.Hashes[file]
}

// restore makes a flaw into its sample, in place.
func (p *Project) restore(s *sources, flaw *schema.Sample) (*schema.Sample, error) {
	function, at := s.follow(flaw.Fixed, "")
	if at < 0 || at+len(function) > len(s.text(flaw.File)) {
		return nil, errFunctionChanged
	}
	t, changed := textsOf(flaw), ""
	expand := func(text string) string {
		expanded, file := s.expand(text, function)
		changed = cmp.Or(changed, file)
		return expanded
	}
	for _, text := range slices.Concat(t.code, t.words) {
		*text = expand(*text)
	}
	for _, input := range t.inputs {
		input.Data = []byte(expand(string(input.Data)))
	}
	if changed != "" {
		return nil, fmt.Errorf("%w: %s", errProofChanged, changed)
	}
	for _, text := range slices.Concat(t.sentences, t.transcripts) {
		*text = expand(*text)
	}
	flaw.Fixed, flaw.Offset, flaw.Project = function, at, filepath.Base(s.root)
	moveTo(flaw, 1+strings.Count(s.text(flaw.File)[:at], "\n"))
	flaw.KeepBytes()
	return flaw, nil
}

// moveTo gives a sample's function a line. The other places in its file are taken to have moved as far.
func moveTo(s *schema.Sample, line int) {
	move := func(file string, at *int) {
		if file == s.File && *at > 0 {
			*at = max(*at+line-s.Line, 1)
		}
	}
	for i := range s.Evidence.Trace {
		move(s.Evidence.Trace[i].File, &s.Evidence.Trace[i].Line)
	}
	f := s.Evidence.Finding
	for _, frames := range [][]schema.Frame{f.Frames, cmp.Or(f.Proof.FailedCall, new(schema.FailedCall)).Stack} {
		for i := range frames {
			move(frames[i].File, &frames[i].Line)
		}
	}
	if f.Fault != nil {
		move(f.Fault.File, &f.Fault.Line)
	}
	if line != s.Line {
		s.Line, s.Origin = line, fmt.Sprintf("%s:%d", s.File, line)
	}
}

// writeBuild leaves out a generated header whose template has changed.
func (p *Project) writeBuild(s *sources, folder *output.Folder, m *Manifest) error {
	if p.Build == nil {
		return nil
	}
	b := compdb.Build{Entries: p.Build.Entries, Generated: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(p.Build.Generated)) {
		if text, changed := s.expand(p.Build.Generated[name], ""); changed == "" {
			b.Generated[name] = text
		} else {
			m.Warnings = append(m.Warnings, fmt.Sprintf("%s has changed, so analysers will lack the generated %s",
				filepath.Join(p.Name, changed), name))
		}
	}
	file, err := folder.Create(compdb.FileOf(filepath.Base(s.root)))
	if err != nil {
		return err
	}
	return schema.NewEncoder(file).Encode(b)
}
