package study

import (
	"fmt"
	"slices"

	"github.com/flawgraft/flawgraft/internal/eval/evaluate"
	"github.com/flawgraft/flawgraft/internal/eval/review"
)

// reviewed is what one panel of raters made of one folder.
type reviewed struct {
	*review.Panel
	// suffix tells its tables from those of other panels.
	suffix string
}

func readReviews(folders []string) (reviews []reviewed, err error) {
	for i, folder := range folders {
		figures, err := review.FiguresOf(folder)
		if err != nil {
			return nil, err
		}
		panels := slices.DeleteFunc(figures.Panels(), func(p *review.Panel) bool {
			return p.Editors == nil && p.Realism == nil
		})
		if len(panels) == 0 {
			return nil, fmt.Errorf("%s has neither labels of a comparison nor ratings of realism; see review "+
				"compare and review --real", folder)
		}
		for _, p := range panels {
			reviews = append(reviews, reviewed{p, "-" + p.LabelledBy})
			if i > 0 {
				reviews[len(reviews)-1].suffix += fmt.Sprint("-", i+1)
			}
		}
	}
	return reviews, nil
}

// The paper's percentages that rest on reading samples.
var (
	paperSuccess = map[string][]float64{graph2edit: {34.93}}
	paperChanges = map[string][]float64{
		graph2edit: {0, 100, 0, 0, 100, 0}, hoppity: {3.03, 57.58, 39.39, 4.47, 59.78, 35.75},
	}
)

// reviewTables are the parts of Tables 5 and 6 that need raters.
func reviewTables(reviews []reviewed) (tables []Table) {
	for _, r := range reviews {
		if r.Editors == nil {
			continue
		}
		success := Table{
			Name: "table5-success" + r.suffix, Title: "Table 5: success on real functions, " + r.Credit(),
			Note:    r.SuccessNote(),
			Columns: []string{"Success", "Exact match", "Answered", "Success of answered"},
		}
		lines := Table{Name: "table6-success" + r.suffix, Title: "Table 6: what successes do to lines, " + r.Credit(),
			Columns: []string{
				"Matches: add only", "Matches: delete only", "Matches: replace", "Others: add only",
				"Others: delete only",
				"Others: replace",
			}}
		for _, e := range r.Editors {
			success.add(Row{Name: e.Name}, []evaluate.Share{e.Success, e.Exact, e.Answered, e.Precision},
				paperSuccess[e.Name])
			lines.add(Row{Name: e.Name}, slices.Concat(changes(e.ExactChanges), changes(e.InexactChanges)),
				paperChanges[e.Name])
		}
		tables = append(tables, success, lines)
	}
	return tables
}
