package review

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/c/testcode"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/report"
	"github.com/flawgraft/flawgraft/internal/report/codeview"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// RealismFile holds the items of a folder's study of realism, and says which are real.
const RealismFile = "realism.json"

// DefaultRealismDraw has the paper's number of items of each kind.
var DefaultRealismDraw = label.Draw{Seed: 1, Size: 20}

var errNoRealism = errors.New("this folder has no study of realism yet; --real PAIRS starts one")

type realismSet struct {
	Format int `json:"format"`
	// Source is the name of the dataset of real pairs.
	Source  string     `json:"source"`
	Draw    label.Draw `json:"draw"`
	Couples []couple   `json:"couples"`
	// isNew is set until Begin has stored it.
	isNew bool
}

// couple is a generated and a real flaw that are alike in all that a rater should not judge by.
type couple struct {
	Generated flaw `json:"generated"`
	Real      flaw `json:"real"`
	// CWE is set if they share one. Both are then shown with it, so that it tells nothing.
	CWE string `json:"cwe,omitempty"`
}

// flaw is a pair in the uniform layout.
type flaw struct {
	ID         string `json:"id"`
	Fixed      string `json:"fixed"`
	Vulnerable string `json:"vulnerable"`
}

func (f flaw) key() label.Key { return label.KeyOf(f.Fixed, f.Vulnerable) }

func (s realismSet) check() error {
	if len(s.Couples) == 0 {
		return errors.New("it has no items")
	}
	return nil
}

func (s *realismSet) item(key label.Key) (item, error) {
	if s == nil {
		return item{}, errNoRealism
	}
	for _, c := range s.Couples {
		for _, f := range []flaw{c.Generated, c.Real} {
			if f.key() == key {
				diff := codeview.Diff{
					Before: f.Fixed, After: f.Vulnerable, Titles: [2]string{"Without the flaw", "With the flaw"},
				}
				return item{diff: diff, weakness: report.Weakness(c.CWE)}, nil
			}
		}
	}
	return item{}, errUnknownItem
}

// PrepareRealism draws a study of realism, with real pairs from source, for Begin to store. A study that the folder
// already has is kept, so that all raters get the same items; source may then be empty.
func (r *Review) PrepareRealism(ctx context.Context, loader *dataset.Loader, source string, o Options) error {
	path, draw := filepath.Join(r.folder, RealismFile), DefaultRealismDraw
	if r.realism != nil {
		draw = r.realism.Draw
	}
	draw = o.over(draw)
	switch s := r.realism; {
	case s == nil && source == "":
		return errNoRealism
	case s != nil && (s.Draw != draw || source != "" && s.Source != filepath.Base(source)):
		return fmt.Errorf("%s has %d items of each kind, drawn with seed %d from %s; move it away to start "+
			"another study", path, s.Draw.Size, s.Draw.Seed, s.Source)
	case s != nil:
		return nil
	}
	pairs, err := loader.Pairs(ctx, []string{source})
	if err != nil {
		return err
	}
	set := &realismSet{Format: designFormat, Source: filepath.Base(source), Draw: draw, isNew: true}
	if set.Couples, err = r.couples(pairs, draw); err != nil {
		return err
	}
	r.realism = set
	return nil
}

// Begin stores a study that PrepareRealism has drawn, if there is one. Call it once nothing else can keep raters
// from getting the items, so that a start that fails leaves nothing behind.
func (r *Review) Begin() error {
	if r.realism == nil || !r.realism.isNew {
		return nil
	}
	r.realism.isNew = false
	return output.ReplaceJSON(filepath.Join(r.folder, RealismFile), r.realism)
}

// candidate is a pair that could be shown.
type candidate struct {
	flaw
	cwe []string
}

// uniform is code in the uniform layout, as it will be once it is stored.
func uniform(code string) string { return codeview.Uniform(strings.ToValidUTF8(code, "\ufffd")) }

// isProductCode keeps out tests and fuzz harnesses, whose flaws are no vulnerabilities. Some datasets name no file.
func isProductCode(p *schema.Pair) bool {
	head, _, _ := strings.Cut(p.Fixed, "{")
	return !testcode.Is(p.File) && !strings.Contains(strings.ToLower(p.File+" "+head), "fuzz")
}

func candidateOf(p *schema.Pair) candidate {
	return candidate{flaw{p.ID, uniform(p.Fixed), uniform(p.Vulnerable)}, p.CWE}
}

func (c candidate) size() float64 { return float64(len(c.Fixed) + len(c.Vulnerable) + 1) }

// isSound refuses the damage that would give a dataset away: a lost return type, text beside the function, C++.
func (c candidate) isSound() bool {
	for _, text := range []string{c.Fixed, c.Vulnerable} {
		f, err := syntax.Parse(text)
		if err != nil || f.Damaged || f.Name == "" || f.Returns.Len() == 0 || f.Returns.First > 0 ||
			f.Body.End < len(f.Tokens) || dataset.IsCPlusPlus(f.Tokens) {
			return false
		}
	}
	return c.Fixed != c.Vulnerable
}

// realCandidates lists, in a random order, the real flaws that could be shown. isReal has the flawed text of all.
func realCandidates(pairs []schema.Pair, seed uint64) (reals []candidate, isReal map[string]bool) {
	isReal = map[string]bool{}
	for _, at := range label.Shuffle(len(pairs), seed, func(i int) label.Key {
		return label.KeyOf(pairs[i].Fixed, pairs[i].Vulnerable)
	}) {
		p := &pairs[at]
		if p.Source == ownSource {
			continue
		}
		c := candidateOf(p)
		isReal[c.Vulnerable] = true
		// A function that a larger fix changed may have had no flaw of its own.
		if p.FunctionsInFix <= 1 && isProductCode(p) {
			reals = append(reals, c)
		}
	}
	return reals, isReal
}

// generatedCandidates draws samples that are labelled vulnerable, or have evidence and no verdict. It takes a function
// that some rater knows only when there are too few others. used gets each function, so that none is shown twice.
func (r *Review) generatedCandidates(draw label.Draw, isReal, used map[string]bool) ([]candidate, error) {
	entries, err := r.index.all()
	if err != nil {
		return nil, err
	}
	labels, err := label.Read(r.folder)
	if err != nil {
		return nil, err
	}
	known, err := r.familiarityOf(labels)
	if err != nil {
		return nil, err
	}
	order := label.Shuffle(len(entries), draw.Seed, func(i int) label.Key { return entries[i].key })
	var generated []candidate
	for _, mayBeKnown := range []bool{false, true} {
		for _, at := range order {
			if len(generated) == draw.Size {
				return generated, nil
			}
			verdict := labels.Verdict(entries[at].key)
			if verdict != label.Vulnerable && (verdict != "" || !entries[at].level.AtLeast(schema.LevelFlow)) {
				continue
			}
			s, err := r.index.sample(at)
			if err != nil {
				return nil, err
			}
			c := candidateOf(&s.Pair)
			if (mayBeKnown || known[c.Fixed] == nil) && !isReal[c.Vulnerable] && !used[c.Fixed] &&
				isProductCode(&s.Pair) && c.isSound() {
				generated, used[c.Fixed] = append(generated, c), true
			}
		}
	}
	return generated, nil
}

func (r *Review) couples(pairs []schema.Pair, draw label.Draw) ([]couple, error) {
	reals, isReal := realCandidates(pairs, draw.Seed)
	used := map[string]bool{}
	generated, err := r.generatedCandidates(draw, isReal, used)
	if err != nil {
		return nil, err
	}
	var couples []couple
	for _, g := range generated {
		for len(reals) > 0 {
			at, cwe := partnerOf(g, reals)
			partner := reals[at]
			reals = slices.Delete(reals, at, at+1)
			if !used[partner.Fixed] && partner.isSound() {
				couples, used[partner.Fixed] = append(couples, couple{g.flaw, partner.flaw, cwe}), true
				break
			}
		}
	}
	if len(couples) < draw.Size {
		return nil, fmt.Errorf("%d flaws of each kind are wanted, and there are %d generated ones that can be "+
			"shown, with real partners for %d; lower --sample",
			draw.Size, len(generated), len(couples))
	}
	return couples, nil
}

// partnerOf finds the real flaw whose function is nearest in length, and prefers one of the same weakness.
func partnerOf(g candidate, reals []candidate) (best int, cwe string) {
	// sameWeakness is how much further in length, as a logarithm, a partner of the same weakness may be.
	const sameWeakness = 0.15
	least := math.Inf(1)
	for i, c := range reals {
		distance, shared := math.Abs(math.Log(c.size()/g.size())), ""
		if len(g.cwe) > 0 && slices.Contains(c.cwe, g.cwe[0]) {
			distance, shared = distance-sameWeakness, g.cwe[0]
		}
		if distance < least {
			least, best, cwe = distance, i, shared
		}
	}
	return best, cwe
}
