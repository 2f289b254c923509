package linear

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Table is a logistic regression on a few named features, stored as text so that it can be read.
type Table map[string]float64

// Intercept is the feature that every example has.
const Intercept = "intercept"

// Feature is a named number. Most are 1, for a trait that is present.
type Feature struct {
	Name  string
	Value float64
}

// ParseTable reads lines of "NAME WEIGHT", and skips those that start with "#".
func ParseTable(text string) (Table, error) {
	t := Table{}
	for line := range strings.Lines(text) {
		if line[0] == '#' {
			continue
		}
		name, number, _ := strings.Cut(strings.TrimSpace(line), " ")
		weight, err := strconv.ParseFloat(number, 64)
		if err != nil {
			return nil, fmt.Errorf("the weight of %q: %w", name, err)
		}
		t[name] = weight
	}
	return t, nil
}

// LazyTable parses an embedded table when it is first needed, and panics if it is damaged.
func LazyTable(text string) func() Table {
	return sync.OnceValue(func() Table {
		table, err := ParseTable(text)
		if err != nil {
			panic(err)
		}
		return table
	})
}

func (t Table) String() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(t)) {
		fmt.Fprintf(&text, "%s %.2f\n", name, t[name])
	}
	return text.String()
}

// LogOdds sums the weights of an example's features. One that the table lacks counts for nothing.
func (t Table) LogOdds(features []Feature) float64 {
	sum := t[Intercept]
	for _, f := range features {
		sum += float64(t[f.Name] * f.Value) // the conversion forbids fusing, in which processors differ
	}
	return sum
}

// Probability is the chance that an example is positive.
func (t Table) Probability(features []Feature) float64 { return Logistic(t.LogOdds(features)) }

// Logistic turns log odds into a probability.
func Logistic(logOdds float64) float64 { return 1 / (1 + math.Exp(-logOdds)) }

// Row is one example for [FitTable].
type Row struct {
	Features []Feature
	Positive bool
}

// FitTable fits a table by cyclic Newton steps, with a penalty on the square of each weight but the intercept.
func FitTable(rows []Row, penalty float64) Table {
	type use struct {
		row   int
		value float64
	}
	uses := map[string][]use{}
	for i, row := range rows {
		uses[Intercept] = append(uses[Intercept], use{i, 1})
		for _, f := range row.Features {
			uses[f.Name] = append(uses[f.Name], use{i, f.Value})
		}
	}
	const passes, maxStep = 300, 1
	t, logOdds, names := Table{}, make([]float64, len(rows)), slices.Sorted(maps.Keys(uses))
	for range passes {
		for _, name := range names {
			slope, curvature := penalty*t[name], penalty
			if name == Intercept {
				slope = 0
			}
			for _, u := range uses[name] {
				p := Logistic(logOdds[u.row])
				curvature += p * (1 - p) * u.value * u.value
				if rows[u.row].Positive {
					p--
				}
				slope += p * u.value
			}
			step := min(max(-slope/curvature, -maxStep), maxStep)
			t[name] += step
			for _, u := range uses[name] {
				logOdds[u.row] += step * u.value
			}
		}
	}
	return t
}
