package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/realism"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
)

// TooFewCouples says why a study of realism is too small to test.
func TooFewCouples(couples int) string {
	return fmt.Sprintf("With %s, the study is too small to test: however far apart the ratings, a test needs at "+
		"least %d to rule out chance.", Counted(couples, "couple"), realism.FewestToTest)
}

// sizeOfDelta has the usual words for Cliff's delta.
func sizeOfDelta(delta float64) string {
	switch size := math.Abs(delta); {
	case size < 0.147:
		return "negligible"
	case size < 0.33:
		return "small"
	case size < 0.474:
		return "medium"
	}
	return "large"
}

// realismFinding gives the direction and the size of the difference, and then what the test makes of it.
func realismFinding(r *realism.Result) string {
	const shownAlike = 0.005 // means are shown to two places
	ofReal, ofGenerated := stats.Mean(r.Real), stats.Mean(r.Generated)
	direction := "Real and generated flaws were rated alike"
	if ofReal-ofGenerated >= shownAlike {
		direction = "Real flaws were rated higher than generated ones"
	} else if ofGenerated-ofReal >= shownAlike {
		direction = "Real flaws were rated lower than generated ones"
	}
	test := fmt.Sprintf("Raters could tell them apart (p = %.2g).", r.Wilcoxon.P)
	if r.TooSmall {
		test = TooFewCouples(len(r.Real))
	} else if r.Wilcoxon.P >= realism.Significance {
		test = fmt.Sprintf("With %s, the test does not rule out chance (p = %.2g), which does not prove that there "+
			"is no difference.", Counted(len(r.Real), "couple"), r.Wilcoxon.P)
	}
	if left := r.Couples - len(r.Real); left > 0 {
		test += " It is not finished, with " + Counted(left, "couple") + " still to rate."
	}
	return fmt.Sprintf("%s: %.2f against %.2f, and Cliff's delta is %.2f, which is %s. %s", direction, ofReal,
		ofGenerated, r.Delta, sizeOfDelta(r.Delta), test)
}

func realismManner(r *realism.Result) string {
	raters := Counted(len(r.Raters), "rater") + " (" + strings.Join(r.Raters, ", ") + ")"
	if r.Known == 0 {
		return "It was rated blind by " + raters + "."
	}
	return fmt.Sprintf("It was not blind: %d of the %d ratings, by %s, were given after the rater had met that "+
		"function, or the folder's samples, outside the study.", r.Known, r.Ratings, raters)
}

// RealismSection is the paper's Figure 7, with its tests, for the ratings of people or of models.
func RealismSection(r *realism.Result, models bool) Section {
	plot := Columns{
		X: "flaws, in the order of their ratings", Y: "mean confidence",
		Series: []ColumnSeries{
			{Name: "real", Values: slices.Sorted(slices.Values(r.Real))},
			{Name: "generated", Values: slices.Sorted(slices.Values(r.Generated)), Series: 1},
		},
	}
	for i := range r.Real {
		plot.Groups = append(plot.Groups, strconv.Itoa(i+1))
	}
	table := NewTable("Couples rated", "Real", "Generated", "Wilcoxon's p", "Cliff's delta")
	table.Add(fmt.Sprintf("%d of %d", len(r.Real), r.Couples), Cellf("%.2f", stats.Mean(r.Real)),
		Cellf("%.2f", stats.Mean(r.Generated)), Cellf("%.3g", r.Wilcoxon.P), Cellf("%.3f", r.Delta))
	note := realismFinding(r) + " " + realismManner(r) + " A rating is the confidence, from 1 to 4, that a developer " +
		"made the flaw, and a couple is a real and a generated flaw of like length. Delta runs from -1 to 1, and is " +
		"above 0 if real flaws are rated higher."
	if len(r.Raters) > 1 {
		note += " " + agreementInWords(r.Agreement)
	}
	return Section{Title: "Realism, " + Credit(models), Note: note, Table: table, Plots: []Plot{plot}, Half: true}
}
