package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/split"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/prove"
	"github.com/flawgraft/flawgraft/internal/verify/sanitizer"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// Maker makes a recipe.
type Maker struct {
	Version string
	// Sources holds the unpacked packages, and Proven a folder of samples for each, under the same name.
	Sources, Proven string
	// MostShare is the largest part of the flaws that one project may have.
	MostShare float64
	// Warn is told of each package that is passed over.
	Warn func(message string)
	// Skipped counts the samples that are left out, by reason.
	Skipped schema.Tally
}

// The reasons for which a sample is left out.
var (
	errUnproven    = errors.New("it has no proof")
	errPrivate     = errors.New("its proof needs a path or a variable of this machine")
	errSameSite    = errors.New("another flaw has its site")
	errSharedCode  = errors.New("its function has a flaw in another project")
	errNotClean    = errors.New("its proof ignores a kind of report, and so tells of a fault of the original")
	errBeyondShare = errors.New("beyond its project's share")
)

// ReadPackages reads lines that start with a package and its version. A # starts a comment.
func ReadPackages(path string) (packages []Package, err error) {
	text, err := dataset.ReadText(path)
	for line := range strings.FieldsFuncSeq(string(text), func(c rune) bool { return c == '\n' || c == '\r' }) {
		line, _, _ = strings.Cut(line, "#")
		switch words := strings.Fields(line); len(words) {
		case 0:
		case 1:
			return nil, fmt.Errorf("%s: %s has no version", path, words[0])
		default:
			packages = append(packages, Package{words[0], words[1]})
		}
	}
	if err == nil && packages == nil {
		err = fmt.Errorf("%s names no package", path)
	}
	return packages, err
}

// gathered is a project with the samples that it may have.
type gathered struct {
	*Project
	source *srctree.Snapshot
	sites  []srctree.Site
}

// Make passes over a package that has no folder of samples, and warns of it.
func (m *Maker) Make(ctx context.Context, packages []Package) (*Recipe, error) {
	m.Skipped = schema.Tally{}
	var all []gathered
	owners := map[uint64]*Project{}
	for _, pkg := range packages {
		g, err := m.gather(&Project{Package: pkg, Split: splitOf(pkg.Package)}, owners)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, os.ErrNotExist):
			m.Warn(err.Error())
		case err != nil:
			return nil, fmt.Errorf("%s: %w", pkg.Package, err)
		case len(g.sites) > 0:
			all = append(all, g)
		}
	}
	r, most := &Recipe{Format: recipeFormat, Version: m.Version}, mostOfOne(all, m.MostShare)
	if most == 0 {
		return nil, fmt.Errorf("%d projects have flaws, which is too few for a share of %g", len(all), m.MostShare)
	}
	for _, g := range all {
		build, err := compdb.LoadOf(filepath.Join(m.Proven, g.Name), g.Name)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		g.pack(g.source, m.atMost(most, g.sites), build, m.Skipped)
		r.Projects = append(r.Projects, g.Project)
	}
	return r, nil
}

// splitOf goes by the name alone, so that a package stays in its part from version to version.
func splitOf(name string) string {
	const shift, tenths = 32, 10
	return split.PartNames[[tenths]int{7: 1, 8: 2, 9: 2}[hashOf(name)>>shift%tenths]]
}

// gather notes in owners which project has flaws in each function, so that no code is in two parts of the split.
func (m *Maker) gather(p *Project, owners map[uint64]*Project) (g gathered, err error) {
	root := p.findIn(m.Sources)
	if root == "" {
		return g, fmt.Errorf("%s in %s: %w", p.Package.Package, m.Sources, os.ErrNotExist)
	}
	p.Name, g.Project = filepath.Base(root), p
	if g.source, err = srctree.Take(root, srctree.NotSource); err != nil {
		return g, err
	}
	sites, err := m.readProven(g.source, filepath.Join(m.Proven, p.Name, schema.SamplesFile))
	if err != nil {
		return g, err
	}
	taken := map[prove.Place]bool{}
	for i, place := range prove.PlacesOf(sites) {
		function := syntax.Fingerprint(syntax.Tokenize(sites[i].Fixed))
		switch {
		case taken[place]:
			m.Skipped[errSameSite.Error()]++
		case cmp.Or(owners[function], p) != p:
			m.Skipped[errSharedCode.Error()]++
		default:
			taken[place], owners[function], g.sites = true, p, append(g.sites, sites[i])
		}
	}
	return g, nil
}

func (m *Maker) readProven(source *srctree.Snapshot, samples string) (sites []srctree.Site, err error) {
	if _, err := os.Stat(samples); err != nil {
		return nil, err
	}
	locator := srctree.NewLocator(source)
	private := regexp.MustCompile(`\$HOME|\$ENV\{|` + regexp.QuoteMeta(source.Root))
	for record, err := range dataset.Read(samples) {
		if err != nil {
			return nil, err
		}
		site, err := locator.Locate(&record)
		switch {
		case err != nil:
			return nil, err
		case !isProven(site.Sample):
			m.Skipped[errUnproven.Error()]++
		case ignoresFault(site.Evidence.Finding.Proof):
			m.Skipped[errNotClean.Error()]++
		case len(site.Evidence.Finding.Proof.Opened) > 0,
			private.Match(jsonOf(&schema.Sample{Evidence: site.Evidence})):
			m.Skipped[errPrivate.Error()]++
		default:
			site.Project, site.File = filepath.Base(source.Root), site.In.Name
			site.KeepBytes()
			sites = append(sites, site)
		}
	}
	return sites, nil
}

// ignoresFault reports whether the original draws some report in a proof's test. A leak under a driver says nothing of
// it, as a driver ends a run with memory in use.
func ignoresFault(p *schema.Proof) bool {
	isFault := func(kind string) bool { return p.Driver == nil || kind != sanitizer.KindLeak }
	return slices.ContainsFunc(p.Ignores, isFault)
}

// mostOfOne is the most flaws that each project may keep, for none to have more than a share of all that are kept.
func mostOfOne(all []gathered, share float64) (most int) {
	for _, g := range all {
		most = max(most, len(g.sites))
	}
	for ; most > 0; most-- {
		total := 0
		for _, g := range all {
			total += min(most, len(g.sites))
		}
		if float64(most) <= share*float64(total) {
			break
		}
	}
	return most
}

// atMost keeps first what crafted input proves, and the others as their ids fall.
func (m *Maker) atMost(most int, sites []srctree.Site) []srctree.Site {
	if len(sites) <= most {
		return sites
	}
	m.Skipped[errBeyondShare.Error()] += len(sites) - most
	return slices.SortedFunc(slices.Values(sites), func(a, b srctree.Site) int {
		// "crafted" sorts before the other means.
		return cmp.Or(cmp.Compare(a.Evidence.Finding.Proof.FoundBy(), b.Evidence.Finding.Proof.FoundBy()),
			cmp.Compare(a.ID, b.ID))
	})[:most]
}
