package review

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/pretty"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor/registry"
	"github.com/flawgraft/flawgraft/internal/eval/evaluate"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// ComparisonFile says which editor made each sample of a folder that Compare wrote.
const ComparisonFile = "comparison.json"

// ownSource is the source of every variant that flawgraft makes.
const ownSource = "flawgraft"

type comparison struct {
	Format  int             `json:"format"`
	Draw    label.Draw      `json:"draw"`
	Inputs  []comparedInput `json:"inputs"`
	Editors []compared      `json:"editors"`
}

type comparedInput struct {
	ID string `json:"id"`
	// Change is that of the real fix, undone.
	Change evaluate.Change `json:"change"`
}

type compared struct {
	Name string `json:"name"`
	// Answers has one for each input, or nil where the editor gave none.
	Answers []*comparedAnswer `json:"answers"`
}

type comparedAnswer struct {
	Item   label.Key       `json:"item"`
	Exact  bool            `json:"exact"`
	Change evaluate.Change `json:"change"`
}

func (c comparison) Check() error {
	if len(c.Inputs) == 0 || slices.ContainsFunc(c.Editors, func(e compared) bool {
		return len(e.Answers) != len(c.Inputs)
	}) {
		return errors.New("each editor needs an answer or null for each input")
	}
	return nil
}

// Contender is an editor's name, with its model file or a folder or table of its variants.
type Contender struct{ Name, Path string }

// Compare draws pairs, and writes the variant that each editor makes of their fixed functions into a folder to be
// reviewed blind. A name that is repeated answers only where it has not yet. log is told how each editor did.
func Compare(ctx context.Context, pairs []schema.Pair, contenders []Contender, draw label.Draw, folder *output.Folder,
	log func(string)) error {
	c := comparison{Format: label.DesignFormat, Draw: draw}
	var inputs []schema.Pair
	for _, at := range draw.Pick(len(pairs), func(i int) label.Key {
		return label.KeyOf(pairs[i].Fixed, pairs[i].Vulnerable)
	}) {
		inputs = append(inputs, pairs[at])
		c.Inputs = append(c.Inputs, comparedInput{
			pairs[at].ID, evaluate.ChangeBetween(pairs[at].Fixed, pairs[at].Vulnerable),
		})
	}
	samples := map[label.Key]*schema.Sample{}
	for _, contender := range contenders {
		variants, err := contender.variants(ctx, pairs, inputs, log)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(c.Editors, func(e compared) bool { return e.Name == contender.Name })
		if at < 0 {
			at, c.Editors = len(c.Editors), append(c.Editors, compared{
				contender.Name, make([]*comparedAnswer, len(inputs)),
			})
		}
		answered := 0
		for i, variant := range variants {
			if answers := c.Editors[at].Answers; answers[i] == nil {
				answers[i] = answer(samples, contender.Name, &inputs[i], variant)
				if answers[i] != nil {
					answered++
				}
			}
		}
		log(fmt.Sprintf("%s: %s answers for %d of the %d functions", contender.Name, contender.Path, answered,
			len(inputs)))
	}
	if len(samples) == 0 {
		return errors.New("no editor made a variant of any function that was drawn")
	}
	var lines bytes.Buffer
	for _, key := range slices.Sorted(maps.Keys(samples)) {
		if err := schema.NewEncoder(&lines).Encode(samples[key]); err != nil {
			return err
		}
	}
	key, err := json.MarshalIndent(c, "", "  ")
	log(fmt.Sprintf("%d different variants are to be labelled", len(samples)))
	return cmp.Or(err, folder.WriteFile(schema.SamplesFile, lines.Bytes()),
		folder.WriteFile(ComparisonFile, append(key, '\n')))
}

// answer adds a variant to the samples. In one layout, what several editors agree on is one sample.
func answer(samples map[label.Key]*schema.Sample, editor string, input *schema.Pair, variant string) *comparedAnswer {
	fixed, vulnerable := pretty.Uniform(input.Fixed), pretty.Uniform(variant)
	if vulnerable == "" || vulnerable == fixed {
		return nil
	}
	key := label.KeyOf(fixed, vulnerable)
	if s := samples[key]; s != nil {
		s.Edit.Kind += " + " + editor
	} else {
		samples[key] = &schema.Sample{
			Pair: schema.Pair{
				ID: key.String(), Source: ownSource, Project: input.Project, Commit: input.Commit, File: input.File,
				Function: input.Function,
				CWE:      []string{}, Fixed: fixed, Vulnerable: vulnerable,
			},
			Origin: input.ID, Rank: 1, Edit: schema.Edit{
				Kind: editor, Ranges: []schema.Range{{End: len(fixed), Text: vulnerable}},
			},
			Evidence: schema.Evidence{Level: schema.LevelNone, Why: "An editor's first choice, for raters to judge."},
		}
		samples[key].KeepBytes()
	}
	return &comparedAnswer{
		key, syntax.SameTokens(syntax.Tokenize(variant), syntax.Tokenize(input.Vulnerable)),
		evaluate.ChangeBetween(input.Fixed, variant),
	}
}

// variants returns the first choice for each input, or "".
func (c Contender) variants(ctx context.Context, all, inputs []schema.Pair, log func(string)) ([]string, error) {
	if info, err := os.Stat(c.Path); err != nil {
		return nil, err
	} else if info.IsDir() || dataset.IsDataset(c.Path) {
		return c.predictions(all, inputs, log)
	}
	e, err := registry.Open(c.Path)
	if err != nil {
		return nil, err
	}
	type choice struct {
		text string
		err  error
	}
	var variants []string
	for first := range parallel.Map(slices.Values(inputs), 0, func(input schema.Pair) choice {
		text, err := evaluate.FirstChoice(e, input.Fixed)
		return choice{text, err}
	}) {
		if err := cmp.Or(ctx.Err(), first.err); err != nil {
			return nil, fmt.Errorf("%s: %w", c.Path, err)
		}
		variants = append(variants, first.text)
	}
	return variants, nil
}

func (c Contender) predictions(all, inputs []schema.Pair, log func(string)) ([]string, error) {
	best := map[string]*dataset.Prediction{}
	for i := range all {
		best[all[i].ID] = nil
	}
	if len(best) < len(all) {
		return nil, fmt.Errorf("%s names pairs by their ids, and some pairs share one; convert --to pairs makes "+
			"them unique", c.Path)
	}
	read, matched := 0, 0
	for p, err := range dataset.ReadPredictions(c.Path) {
		if dataset.IsRecordError(err) {
			log("skipped " + err.Error())
			continue
		} else if err != nil {
			return nil, err
		}
		earlier, known := best[p.Origin]
		read++
		if !known {
			continue
		}
		matched++
		if earlier == nil || cmp.Or(p.Rank-earlier.Rank, cmp.Compare(earlier.Score, p.Score)) < 0 {
			best[p.Origin] = &p
		}
	}
	if read > 0 && matched == 0 {
		return nil, fmt.Errorf("%s: no origin is the id of a pair, so it was made from other functions", c.Path)
	}
	variants := make([]string, len(inputs))
	for i := range inputs {
		if p := best[inputs[i].ID]; p != nil {
			variants[i] = p.Vulnerable
		}
	}
	return variants, nil
}
