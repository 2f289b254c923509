package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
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

// PrepareRealism gives the folder its study of realism, with real pairs from source. A study that it already has is
// kept, so that all raters get the same items; source may then be empty.
func (r *Review) PrepareRealism(ctx context.Context, loader *dataset.Loader, source string, o Options) error {
	path, draw := filepath.Join(r.folder, RealismFile), DefaultRealismDraw
	if r.realism != nil {
		draw = r.realism.Draw
	}
	draw = label.Draw{Seed: *cmp.Or(o.Seed, &draw.Seed), Size: *cmp.Or(o.Size, &draw.Size)}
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
	set := &realismSet{Format: designFormat, Source: filepath.Base(source), Draw: draw}
	if set.Couples, err = r.couples(pairs, draw); err != nil {
		return err
	}
	r.realism = set
	return output.ReplaceJSON(path, set)
}

// candidate is a pair that could be shown.
type candidate struct {
	flaw
	cwe []string
}

func candidateOf(p *schema.Pair) candidate {
	// ToValidUTF8 makes the text what it will be once it is stored.
	uniform := func(code string) string { return codeview.Uniform(strings.ToValidUTF8(code, "\ufffd")) }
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

func (r *Review) couples(pairs []schema.Pair, draw label.Draw) ([]couple, error) {
	var reals []candidate
	isReal := map[string]bool{}
	for _, at := range lots(len(pairs), len(pairs), draw.Seed, func(i int) label.Key {
		return label.KeyOf(pairs[i].Fixed, pairs[i].Vulnerable)
	}) {
		if c := candidateOf(&pairs[at]); pairs[at].Source != ownSource {
			// A function that a larger fix changed may have had no flaw of its own.
			isReal[c.Vulnerable] = true
			if pairs[at].FunctionsInFix <= 1 {
				reals = append(reals, c)
			}
		}
	}
	successes, err := r.successes(draw.Seed)
	if err != nil {
		return nil, err
	}
	// No function is shown twice.
	used := map[string]bool{}
	var generated []candidate
	for _, e := range successes {
		s, err := r.index.sample(e)
		if err != nil {
			return nil, err
		}
		if c := candidateOf(&s.Pair); !isReal[c.Vulnerable] && !used[c.Fixed] && c.isSound() {
			if generated, used[c.Fixed] = append(generated, c), true; len(generated) == draw.Size {
				break
			}
		}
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

// successes lists, in a random order, the samples labelled vulnerable, and then those with evidence and no label.
func (r *Review) successes(seed uint64) ([]*entry, error) {
	entries, err := r.index.all()
	if err != nil {
		return nil, err
	}
	var labelled, presumed []*entry
	err = r.labels.View(func(labels *label.Set) {
		for _, at := range lots(len(entries), len(entries), seed, func(i int) label.Key { return entries[i].key }) {
			if e, verdict := &entries[at], labels.Verdict(entries[at].key); verdict == label.Vulnerable {
				labelled = append(labelled, e)
			} else if verdict == "" && e.level.AtLeast(schema.LevelFlow) {
				presumed = append(presumed, e)
			}
		}
	})
	return append(labelled, presumed...), err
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
