package review

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
	"github.com/flawgraft/flawgraft/internal/report"
)

// Realism compares the mean confidence that each generated flaw got with that of its real partner.
type Realism struct {
	Raters []string `json:"raters"`
	// Source names the dataset of the real flaws, and Seed drew the items.
	Source string `json:"source"`
	Seed   uint64 `json:"seed"`
	// Generated and Real have a mean for each couple of which both were rated, out of Couples.
	Couples   int              `json:"couples"`
	Generated []float64        `json:"generated"`
	Real      []float64        `json:"real"`
	Wilcoxon  stats.SignedRank `json:"wilcoxon"`
	// Delta is Cliff's. It is above 0 if real flaws are rated higher.
	Delta float64 `json:"cliffs_delta"`
	// Agreement is on an ordinal scale.
	Agreement
	// Known counts those of the Ratings that a rater gave to a function that they had labelled before.
	Ratings int `json:"ratings"`
	Known   int `json:"ratings_of_known_functions"`
}

// familiarity has, for each function in the uniform layout, where in the labels each rater first labelled a variant
// of it. From then on that rater can tell that it is one of the folder's.
type familiarity map[string]map[label.Rater]int

func (r *Review) familiarityOf(labels *label.Set) (familiarity, error) {
	known, functions := familiarity{}, map[label.Key]string{}
	for _, seen := range labels.Sightings(label.TaskVerdict) {
		at, present := r.index.byKey[seen.Item]
		if !present {
			continue
		}
		if _, read := functions[seen.Item]; !read {
			s, err := r.index.sample(int(at))
			if err != nil {
				return nil, err
			}
			functions[seen.Item] = uniform(s.Fixed)
		}
		function := functions[seen.Item]
		if known[function] == nil {
			known[function] = map[label.Rater]int{}
		}
		if first, again := known[function][seen.Rater]; !again || seen.Order < first {
			known[function][seen.Rater] = seen.Order
		}
	}
	return known, nil
}

// figures is nil unless both flaws of some couple were rated.
func (s *realismSet) figures(ratingsOf func(label.Key) []label.Label, known familiarity) *Realism {
	f := &Realism{Source: s.Source, Seed: s.Draw.Seed, Couples: len(s.Couples)}
	var units []map[string]int
	mean := func(rated flaw) float64 {
		unit, sum := map[string]int{}, 0
		for _, l := range ratingsOf(rated.key()) {
			unit[l.Name] = l.Realism
			sum += l.Realism
			f.Raters = append(f.Raters, l.Name)
			f.Ratings++
			if since, met := known[rated.Fixed][l.Rater]; met && since < l.Order {
				f.Known++
			}
		}
		units = append(units, unit)
		return float64(sum) / float64(len(unit))
	}
	for _, c := range s.Couples {
		if len(ratingsOf(c.Generated.key())) > 0 && len(ratingsOf(c.Real.key())) > 0 {
			f.Generated, f.Real = append(f.Generated, mean(c.Generated)), append(f.Real, mean(c.Real))
		}
	}
	if len(f.Real) == 0 {
		return nil
	}
	f.Raters = slices.Compact(slices.Sorted(slices.Values(f.Raters)))
	f.Wilcoxon, f.Delta = stats.Wilcoxon(f.Real, f.Generated), stats.CliffsDelta(f.Real, f.Generated)
	f.Agreement = agreementOf(units, stats.Ordinal)
	return f
}

// finding says in one sentence what the ratings show.
func (r *Realism) finding() string {
	const significance = 0.05
	switch {
	case r.Wilcoxon.P >= significance:
		return fmt.Sprintf("These ratings of %s show no difference between real and generated flaws, which does not "+
			"prove that there is none.", report.Counted(len(r.Real), "couple"))
	case stats.Mean(r.Real) > stats.Mean(r.Generated):
		return "Raters could tell them apart: real flaws seemed more like a developer's than generated ones."
	}
	return "Raters could tell them apart: generated flaws seemed more like a developer's than real ones."
}

func (r *Realism) design() string {
	return fmt.Sprintf("The study of realism has %d generated flaws and %d real ones from %s, drawn with seed %d; "+
		"%s lists them.", r.Couples, r.Couples, r.Source, r.Seed, RealismFile)
}

// RealismSection is the paper's Figure 7, with its tests. The panel must have rated realism.
func (p *Panel) RealismSection() report.Section {
	r := p.Realism
	plot := report.Columns{
		X: "flaws, in the order of their ratings", Y: "mean confidence",
		Series: []report.ColumnSeries{
			{Name: "real", Values: slices.Sorted(slices.Values(r.Real))},
			{Name: "generated", Values: slices.Sorted(slices.Values(r.Generated)), Series: 1},
		},
	}
	for i := range r.Real {
		plot.Groups = append(plot.Groups, strconv.Itoa(i+1))
	}
	table := report.NewTable("Couples rated", "Real", "Generated", "Wilcoxon's p", "Cliff's delta")
	table.Add(fmt.Sprintf("%d of %d", len(r.Real), r.Couples), report.Cellf("%.2f", stats.Mean(r.Real)),
		report.Cellf("%.2f", stats.Mean(r.Generated)), report.Cellf("%.3g", r.Wilcoxon.P),
		report.Cellf("%.3f", r.Delta))
	raters := report.Counted(len(r.Raters), "rater") + " (" + strings.Join(r.Raters, ", ") + ")"
	manner := "It was rated blind by " + raters + "."
	if r.Known > 0 {
		manner = fmt.Sprintf("It was not blind: %d of the %d ratings, by %s, are of a function that the same rater "+
			"had labelled before and may have recognised.", r.Known, r.Ratings, raters)
	}
	note := r.finding() + " A rating is the confidence, from 1 to 4, that a developer made the flaw. " + manner +
		" Delta is above 0 if real flaws are rated higher."
	if len(r.Raters) > 1 {
		note += " " + r.alphaInWords()
	}
	return report.Section{
		Title: "Realism, " + p.Credit(), Note: note, Table: table, Plots: []report.Plot{plot}, Half: true,
	}
}
