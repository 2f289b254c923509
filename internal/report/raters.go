package report

import (
	"encoding/json/jsontext"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/pretty"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/realism"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
)

// rated is the result of a study of realism, by people or by models.
type rated struct {
	*realism.Result
	models bool
}

func readRealism(folder string, labels *label.Set) (results []rated, err error) {
	if len(labels.Raters) == 0 { // there is no result, whatever the study's file holds
		return nil, nil
	}
	study, err := realism.Read(folder)
	if study == nil {
		return nil, err
	}
	functions, err := labelledFunctions(folder, labels)
	for _, models := range []bool{false, true} {
		if result := study.Result(labels, models, functions); result != nil {
			results = append(results, rated{result, models})
		}
	}
	return results, err
}

// labelledFunctions is as [realism.Study.Result] needs it.
func labelledFunctions(folder string, labels *label.Set) (map[label.Key]string, error) {
	labelled, functions := map[label.Key]bool{}, map[label.Key]string{}
	for _, seen := range labels.Sightings(label.TaskVerdict) {
		labelled[seen.Item] = true
	}
	file, err := dataset.OpenSampleFile(filepath.Join(folder, schema.SamplesFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	type function struct {
		item label.Key
		text string
	}
	for stretch := range dataset.Skim(file.Content(), func(found *[]function, s *dataset.Heading) {
		fixed, _ := jsontext.AppendUnquote(nil, s.Fixed) // a byte that is not UTF-8 becomes U+FFFD, as in a key
		vulnerable, _ := jsontext.AppendUnquote(nil, s.Vulnerable)
		if item := label.KeyOf(fixed, vulnerable); labelled[item] {
			*found = append(*found, function{item, pretty.Uniform(string(fixed))})
		}
	}) {
		if stretch.Err != nil {
			return nil, stretch.Err
		}
		for _, f := range stretch.Made {
			functions[f.item] = f.text
		}
	}
	return functions, nil
}

func (f *sampleFolder) whatRatersFound() string {
	var sentences []string
	keyAt := func(i int) label.Key { return f.keys[i] }
	for _, draw := range f.labels.Draws() {
		items := f.labels.Widen(draw, len(f.keys), keyAt).Items(len(f.keys), keyAt)
		for _, models := range []bool{false, true} {
			if found := f.reviewOf(draw, items, models); found != "" {
				sentences = append(sentences, found)
			}
		}
	}
	if len(sentences) == 0 {
		sentences = []string{"No random sample has been reviewed; `flawgraft review` draws one."}
	}
	refuted := 0
	for _, key := range f.keys {
		if f.labels.Verdict(key) == label.NotVulnerable {
			refuted++
		}
	}
	if refuted > 0 {
		sentences = append(sentences,
			"Other commands leave out the "+Counted(refuted, "sample")+" labelled not vulnerable.")
	}
	return strings.Join(sentences, " ")
}

func (r rated) summary() string {
	return fmt.Sprintf("How real they look (%s): raters gave their confidence, from 1 to 4, that a developer made "+
		"each of some generated and real flaws. %s %s", Credit(r.models), realismFinding(r.Result),
		realismManner(r.Result))
}

// reviewOf says what the people, or the models, made of a random sample. It is empty if they labelled none of it.
func (f *sampleFolder) reviewOf(draw label.Draw, items []int, models bool) string {
	labelled, vulnerable, raters := 0, 0, map[string]bool{}
	var allVotes [][]label.Label
	for _, at := range items {
		votes := label.Among(f.labels.Of(label.TaskVerdict, f.keys[at]), models)
		allVotes = append(allVotes, votes)
		labelled += min(len(votes), 1)
		if label.Majority(votes).Verdict == label.Vulnerable {
			vulnerable++
		}
		for _, vote := range votes {
			raters[vote.Name] = true
		}
	}
	if labelled == 0 {
		return ""
	}
	share, unfinished := stats.Wilson(vulnerable, labelled), ""
	if labelled < len(items) {
		unfinished = ", with " + Thousands(len(items)-labelled) + " still to label"
	}
	conditions, manner := label.ConditionsOf(allVotes), "not blind"
	if conditions.Blind {
		manner = "blind"
	}
	found := fmt.Sprintf("A review of a random sample (seed %d; %s; %s; %s) found %d of %d vulnerable: %s, with a "+
		"95%% interval of %.1f to %.1f%s.", draw.Seed, Credit(models), Counted(len(raters), "rater"), manner,
		vulnerable, labelled, percent(share.Value), 100*share.Low, 100*share.High, unfinished)
	return strings.Join(append([]string{found}, Independence(conditions, len(raters))...), " ")
}

// Credit says who gave some labels.
func Credit(models bool) string {
	if models {
		return "model-labelled"
	}
	return "labelled by people"
}

// Coefficient writes one of agreement, which is nil if it is not defined.
func Coefficient(value *float64) string {
	if value == nil {
		return "not defined"
	}
	return fmt.Sprintf("%.3f", *value)
}

// fewItems is the number below which one more disagreement moves a coefficient by about 0.1 or more.
const fewItems = 20

func agreementInWords(a label.Agreement) string {
	if a.AlphaItems == 0 {
		return "No item has two independent answers, so there is no figure of agreement."
	}
	text := fmt.Sprintf("The raters agree on %d of %d, and Krippendorff's alpha is %s, from %s and %d raters",
		a.Unanimous, a.AlphaItems, Coefficient(a.Alpha), Counted(a.AlphaItems, "item"), a.AlphaRaters)
	if a.AlphaItems < fewItems {
		text += ", which is too few items to rely on"
	}
	return text + "."
}

// Independence has a sentence on how far a number of raters agree, if there are several, and one on the verdicts that
// were not independent, if there are any.
func Independence(c label.Conditions, raters int) (sentences []string) {
	if raters > 1 {
		sentences = append(sentences, agreementInWords(c.Agreement))
	}
	if c.NotIndependent > 0 {
		sentences = append(sentences, "Given after seeing another rater's verdict or figures, and so not independent: "+
			Counted(c.NotIndependent, "verdict")+".")
	}
	return sentences
}
