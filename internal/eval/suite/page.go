package suite

import (
	"fmt"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/report"
)

// Page shows the projects, and the mix beside that of real fixes.
func (r *Recipe) Page() report.Page {
	projects := report.NewTable("package", "version", "split", "flaws", "crafted", "latent")
	byFamily, byMeans := schema.Tally{}, schema.Tally{}
	for _, p := range r.Projects {
		crafted, latent := 0, 0
		for _, flaw := range p.List() {
			byFamily[string(flaw.Family)]++
			if byMeans[string(flaw.Means)]++; flaw.Means == schema.MeansCrafted {
				crafted++
			}
			if flaw.Latent {
				latent++
			}
		}
		projects.Add(p.Package.Package, report.Cell{Text: p.Version}, report.Cell{Text: p.Split},
			report.Count(len(p.Flaws)), report.Count(crafted), report.Count(latent))
	}
	total := byFamily.Total()
	families, means := report.NewTable("", "flaws", "share", "of real fixes"), report.NewTable("", "flaws")
	for _, family := range byFamily.CommonestFirst() {
		families.Add(family, report.Count(byFamily[family]), report.Percent(float64(byFamily[family])/float64(total)),
			report.Percent(cwe.RealFamilies.Of(cwe.Family(family))))
	}
	for _, name := range byMeans.CommonestFirst() {
		means.Add(name, report.Count(byMeans[name]))
	}
	return report.Page{
		Title: "Suite " + r.Version,
		Summary: []string{fmt.Sprintf("%s in %s", report.Counted(total, "proven flaw"),
			report.Counted(len(r.Projects), "project"))},
		Sections: []report.Section{
			{Title: "By project", Table: projects}, {Title: "By family", Table: families},
			{Title: "By means of proof", Table: means},
		},
	}
}
