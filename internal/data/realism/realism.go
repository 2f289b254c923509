// Package realism holds a study in which raters say how likely it is that a developer made each of some generated and
// real flaws, as in section 4.3 of Nong et al. (ESEC/FSE 2022). Package review draws the flaws and asks the raters.
//
// The result is Wilcoxon's signed-rank test over the couples' mean ratings, with Cliff's delta as the size.
package realism

import (
	"errors"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
)

// File holds the items of a folder's study, and says which are real.
const File = "realism.json"

// Study is the content of File.
type Study struct {
	Format int `json:"format"`
	// Source is the name of the dataset of real pairs.
	Source  string     `json:"source"`
	Draw    label.Draw `json:"draw"`
	Couples []Couple   `json:"couples"`
}

// Couple is a generated and a real flaw that are alike in all that a rater should not judge by.
type Couple struct {
	Generated Flaw `json:"generated"`
	Real      Flaw `json:"real"`
	// CWE is set if they share one. Both are then shown with it, so that it tells nothing.
	CWE string `json:"cwe,omitempty"`
}

// Flaw is a pair in the uniform layout.
type Flaw struct {
	ID         string `json:"id"`
	Fixed      string `json:"fixed"`
	Vulnerable string `json:"vulnerable"`
}

// Key is the item that ratings of the flaw name.
func (f Flaw) Key() label.Key { return label.KeyOf(f.Fixed, f.Vulnerable) }

// Read returns nil if the folder has no study.
func Read(folder string) (*Study, error) { return label.ReadDesign[Study](folder, File) }

// Check says what is wrong with a study that was read.
func (s Study) Check() error {
	if len(s.Couples) == 0 {
		return errors.New("it has no items")
	}
	return nil
}

// Items lists all that is to be rated.
func (s *Study) Items() (items []label.Key) {
	for _, c := range s.Couples {
		items = append(items, c.Generated.Key(), c.Real.Key())
	}
	return items
}

const (
	// Significance is the p below which a difference is taken as shown.
	Significance = 0.05
	// FewestToTest is the number of couples, rated unequally, without which p cannot be that low: at best it is 2/2^n.
	FewestToTest = 6
)

// Result compares the mean confidence that each generated flaw got with that of its real partner.
type Result struct {
	Raters []string `json:"raters"`
	// Source names the dataset of the real flaws, and Seed drew the items.
	Source string `json:"source"`
	Seed   uint64 `json:"seed"`
	// Generated and Real have a mean for each couple of which both were rated, out of Couples.
	Couples   int              `json:"couples"`
	Generated []float64        `json:"generated"`
	Real      []float64        `json:"real"`
	Wilcoxon  stats.SignedRank `json:"wilcoxon"`
	// TooSmall is set if no ratings of so few couples could be significant.
	TooSmall bool `json:"too_small_to_test"`
	// Delta is Cliff's. It is above 0 if real flaws are rated higher.
	Delta float64 `json:"cliffs_delta"`
	// Agreement is on an ordinal scale.
	label.Agreement
	// Known counts those of the Ratings that were not blind: the rater had met the function, or the folder's samples,
	// outside the study.
	Ratings int `json:"ratings"`
	Known   int `json:"ratings_of_known_functions"`
}

// acquaintance is a rater's having labelled some variant of a function.
type acquaintance struct {
	function string
	rater    label.Rater
}

// Result is that of the people, or of the models. It is nil unless they rated both flaws of some couple. functions
// has the original, in the uniform layout, of each sample that was ever given a verdict.
func (s *Study) Result(labels *label.Set, models bool, functions map[label.Key]string) *Result {
	since := map[acquaintance]int{}
	for _, seen := range labels.Sightings(label.TaskVerdict) {
		met := acquaintance{functions[seen.Item], seen.Rater}
		if first, again := since[met]; !again || seen.Order < first {
			since[met] = seen.Order
		}
	}
	ratingsOf := func(f Flaw) []label.Label { return label.Among(labels.Of(label.TaskRealism, f.Key()), models) }
	r := &Result{Source: s.Source, Seed: s.Draw.Seed, Couples: len(s.Couples)}
	var units []map[string]int
	mean := func(rated Flaw) float64 {
		unit, sum := map[string]int{}, 0
		for _, l := range ratingsOf(rated) {
			unit[l.Name] = l.Realism
			sum += l.Realism
			r.Raters = append(r.Raters, l.Name)
			r.Ratings++
			if first, met := since[acquaintance{rated.Fixed, l.Rater}]; !l.Blind || met && first < l.Order {
				r.Known++
			}
		}
		units = append(units, unit)
		return float64(sum) / float64(len(unit))
	}
	for _, c := range s.Couples {
		if len(ratingsOf(c.Generated)) > 0 && len(ratingsOf(c.Real)) > 0 {
			r.Generated, r.Real = append(r.Generated, mean(c.Generated)), append(r.Real, mean(c.Real))
		}
	}
	if len(r.Real) == 0 {
		return nil
	}
	r.Raters = slices.Compact(slices.Sorted(slices.Values(r.Raters)))
	r.Wilcoxon, r.Delta = stats.Wilcoxon(r.Real, r.Generated), stats.CliffsDelta(r.Real, r.Generated)
	r.TooSmall, r.Agreement = len(r.Real) < FewestToTest, label.AgreementOf(units, stats.Ordinal)
	return r
}
