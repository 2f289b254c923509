package review

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/clone"
	"github.com/flawgraft/flawgraft/internal/c/pretty"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/c/testcode"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/realism"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/report"
	"github.com/flawgraft/flawgraft/internal/report/codeview"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// DefaultRealismDraw has the paper's number of items of each kind.
var DefaultRealismDraw = label.Draw{Seed: 1, Size: 20}

var errNoRealism = errors.New("this folder has no study of realism yet; --real PAIRS starts one")

func (r *Review) realismItem(key label.Key) (item, error) {
	if r.realism == nil {
		return item{}, errNoRealism
	}
	for _, c := range r.realism.Couples {
		for _, f := range []realism.Flaw{c.Generated, c.Real} {
			if f.Key() == key {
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
	path, draw := filepath.Join(r.folder, realism.File), DefaultRealismDraw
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
	set := &realism.Study{Format: label.DesignFormat, Source: filepath.Base(source), Draw: draw}
	if set.Couples, err = r.couples(pairs, draw); err != nil {
		return err
	}
	r.realism, r.realismIsNew = set, true
	return nil
}

// Begin stores a study that PrepareRealism has drawn, if there is one. Call it once nothing else can keep raters
// from getting the items, so that a start that fails leaves nothing behind.
func (r *Review) Begin() error {
	if !r.realismIsNew {
		return nil
	}
	r.realismIsNew = false
	return output.ReplaceJSON(filepath.Join(r.folder, realism.File), r.realism)
}

// Caveat is what whoever starts this review should know of its result. It is usually empty.
func (r *Review) Caveat() string {
	if r.task != label.TaskRealism || r.realism == nil || len(r.realism.Couples) >= realism.FewestToTest {
		return ""
	}
	return report.TooFewCouples(len(r.realism.Couples))
}

// candidate is a pair that could be shown.
type candidate struct {
	realism.Flaw
	cwe []string
	// fix has the keys of a real flaw's fix.
	fix fixgroup.Keys
	// isLastResort is set for a real flaw that resembles one which was drawn.
	isLastResort bool
}

// uniform is code in the uniform layout, as it will be once it is stored.
func uniform(code string) string { return pretty.Uniform(strings.ToValidUTF8(code, "\ufffd")) }

// isProductCode keeps out tests and fuzz harnesses, whose flaws are no vulnerabilities. Some datasets name no file.
func isProductCode(p *schema.Pair) bool {
	head, _, _ := strings.Cut(p.Fixed, "{")
	return !testcode.Is(p.File) && !strings.Contains(strings.ToLower(p.File+" "+head), "fuzz")
}

func candidateOf(p *schema.Pair) candidate {
	flaw := realism.Flaw{ID: p.ID, Fixed: uniform(p.Fixed), Vulnerable: uniform(p.Vulnerable)}
	return candidate{Flaw: flaw, cwe: p.CWE}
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
			c.fix = fixgroup.KeysOf(p)
			reals = append(reals, c)
		}
	}
	return reals, isReal
}

// generatedCandidates draws samples that are labelled vulnerable, or have evidence and no verdict. It takes a function
// that some rater knows only when there are too few others, and takes no function twice.
func (r *Review) generatedCandidates(draw label.Draw, isReal map[string]bool) ([]candidate, error) {
	entries, err := r.index.all()
	if err != nil {
		return nil, err
	}
	labels, err := label.Read(r.folder)
	if err != nil {
		return nil, err
	}
	known, err := r.metFunctions(labels)
	if err != nil {
		return nil, err
	}
	order := label.Shuffle(len(entries), draw.Seed, func(i int) label.Key { return entries[i].key })
	var generated []candidate
	used := map[string]bool{}
	for _, mayBeKnown := range []bool{false, true} {
		for _, at := range order {
			if len(generated) == draw.Size {
				return generated, nil
			}
			verdict := labels.Verdict(entries[at].key)
			if verdict != label.Vulnerable && (verdict != "" || !entries[at].level.AtLeast(schema.LevelFlow)) {
				continue
			}
			if !mayBeKnown && known[entries[at].functionID()] {
				continue
			}
			s, err := r.index.sample(at)
			if err != nil {
				return nil, err
			}
			c := candidateOf(&s.Pair)
			if !isReal[c.Vulnerable] && !used[c.Fixed] && isProductCode(&s.Pair) && c.isSound() {
				generated, used[c.Fixed] = append(generated, c), true
			}
		}
	}
	return generated, nil
}

// likeness is what tells whether two candidates are one flaw. Datasets hold many twice: under another id, as a
// back-port, or from a fork.
type likeness struct {
	candidate
	name    string
	profile *clone.Profile
}

func likenessOf(c candidate) likeness {
	l := likeness{candidate: c, profile: clone.ProfileOf(c.Fixed)}
	if f, err := syntax.Parse(c.Fixed); err == nil {
		l.name = f.Name
	}
	return l
}

func (l likeness) sharesFixOrShape(other likeness) bool {
	return slices.ContainsFunc(l.fix, func(key string) bool { return slices.Contains(other.fix, key) }) ||
		clone.Near(l.profile, other.profile)
}

// repeats reports whether both are versions of one function.
func (l likeness) repeats(other likeness) bool {
	return l.Vulnerable == other.Vulnerable || l.name == other.name && l.sharesFixOrShape(other)
}

// resembles reports whether they may be.
func (l likeness) resembles(other likeness) bool {
	return l.name == other.name || l.sharesFixOrShape(other)
}

func (r *Review) couples(pairs []schema.Pair, draw label.Draw) ([]realism.Couple, error) {
	reals, isReal := realCandidates(pairs, draw.Seed)
	generated, err := r.generatedCandidates(draw, isReal)
	if err != nil {
		return nil, err
	}
	var drawn []likeness
	for _, g := range generated {
		drawn = append(drawn, likenessOf(g))
	}
	var couples []realism.Couple
	for _, g := range generated {
		for len(reals) > 0 {
			at, cwe := partnerOf(g, reals)
			partner, like := reals[at], likenessOf(reals[at])
			if !partner.isLastResort && slices.ContainsFunc(drawn, like.resembles) {
				reals[at].isLastResort = true
				continue
			}
			reals = slices.Delete(reals, at, at+1)
			if partner.isSound() && !slices.ContainsFunc(drawn, like.repeats) {
				couples = append(couples, realism.Couple{Generated: g.Flaw, Real: partner.Flaw, CWE: cwe})
				drawn = append(drawn, like)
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
	const sameWeakness, beyondAnyLength = 0.15, 100
	least := math.Inf(1)
	for i, c := range reals {
		distance, shared := math.Abs(math.Log(c.size()/g.size())), ""
		if len(g.cwe) > 0 && slices.Contains(c.cwe, g.cwe[0]) {
			distance, shared = distance-sameWeakness, g.cwe[0]
		}
		if c.isLastResort {
			distance += beyondAnyLength
		}
		if distance < least {
			least, best, cwe = distance, i, shared
		}
	}
	return best, cwe
}
