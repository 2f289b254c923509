// Package shortcut is a probe for shortcut learning: it measures how well a dataset's labels can be told from what
// is no flaw, namely the length of its functions, their layout, and where they came from. It uses cross-validated
// logistic regression over a few features, so a figure near chance does not rule out other shortcuts.
package shortcut

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/ml/linear"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
)

// Figures are areas under the ROC curve: 0.5 is chance, and 1 gives every label away.
type Figures struct {
	// Functions is how many were probed, which is a sample of a large set.
	Functions int     `json:"functions"`
	Length    float64 `json:"length_auc"`
	Layout    float64 `json:"layout_auc"`
	Both      float64 `json:"length_and_layout_auc"`
	Origin    float64 `json:"origin_auc"`
	// Pairs counts all the pairs, and PairsByLength is the share of them that length alone puts in the right order.
	// An AUC does not show that: the two sides of a pair differ in length far less than two functions do.
	Pairs         int     `json:"pairs,omitempty"`
	PairsByLength float64 `json:"pairs_ordered_by_length,omitempty"`
}

func (f *Figures) String() string {
	text := fmt.Sprintf("AUC of the labels by length alone %.2f, by layout %.2f, by both %.2f, by origin %.2f "+
		"(0.5 is chance)", f.Length, f.Layout, f.Both, f.Origin)
	if f.Pairs == 0 {
		return text
	}
	return text + fmt.Sprintf("\nLength alone orders %.0f%% of %d pairs (50%% is chance)", 100*f.PairsByLength, f.Pairs)
}

// Ordering counts how a measure, such as length, compares on the two sides of pairs.
type Ordering struct{ lower, equal, higher int }

// Add takes the measure of a pair's vulnerable and normal side.
func (o *Ordering) Add(vulnerable, normal int) {
	switch {
	case vulnerable < normal:
		o.lower++
	case vulnerable > normal:
		o.higher++
	default:
		o.equal++
	}
}

// Pairs is how many were added.
func (o *Ordering) Pairs() int { return o.lower + o.equal + o.higher }

// Share is that of the pairs which the measure orders rightly, in whichever direction is better. A tie counts half.
func (o *Ordering) Share() float64 {
	return (float64(max(o.lower, o.higher)) + float64(o.equal)/2) / float64(max(o.Pairs(), 1))
}

// OfPairs probes pairs. Fixed is whatever stands as the normal side, such as a decoy. It returns nil for none.
func OfPairs(pairs []schema.Pair) *Figures {
	var p Probe
	for _, pair := range pairs {
		r := &dataset.Record{Sample: schema.Sample{Pair: pair}}
		p.AddRecord(TraitsOfRecord(r, [][]syntax.Token{syntax.Tokenize(pair.Vulnerable), syntax.Tokenize(pair.Fixed)}))
	}
	return p.Figures()
}

// TraitsOfRecord describes the labelled Sides of a record, given their tokens.
func TraitsOfRecord(r *dataset.Record, tokens [][]syntax.Token) (traits []Traits) {
	for i, side := range r.Sides() {
		if side.Label != schema.LabelUnknown {
			traits = append(traits, TraitsOf(r, side.Code, tokens[i], side.Label))
		}
	}
	return traits
}

// Traits are what the probe sees of one function.
type Traits struct {
	tokens int
	// form has the features of its size, and then those of its layout.
	form       [sizeFeatures + layoutFeatures]uint32
	origin     [3]uint32
	vulnerable bool
	group      uint64
}

const sizeFeatures, layoutFeatures = 3, 11

// TraitsOf describes a labelled version of a record's function.
func TraitsOf(r *dataset.Record, code string, tokens []syntax.Token, label schema.Label) Traits {
	t := Traits{tokens: len(tokens), vulnerable: label == schema.LabelVulnerable}
	// The versions of one function must not be on both sides of a cross-validation.
	t.group = xxhash.Sum64String(r.File + r.Function)
	if r.Function == "" {
		t.group = xxhash.Sum64String(r.ID + r.At.String())
	}
	input := r.At.Path
	if r.Source != "" { // samples and their decoys are two files of one origin
		input = ""
	}
	for i, name := range []string{input, r.Source, r.Project} {
		t.origin[i] = feature(i, int(syntax.HashText(name)))
	}
	lines := strings.Count(code, "\n") + 1
	for i, size := range []int{len(tokens), len(code), lines} {
		const classesPerDoubling = 3
		t.form[i] = feature(layoutFeatures+i, int(classesPerDoubling*math.Log2(float64(size+1))))
	}
	for i, value := range layoutOf(code, tokens, lines) {
		t.form[sizeFeatures+i] = feature(i, value)
	}
	return t
}

func feature(which, value int) uint32 {
	return uint32(syntax.Mix(syntax.Mix(1, uint64(which)), uint64(value)) >> 32)
}

// layoutOf gives a few classes of layout, each as a small number.
func layoutOf(code string, tokens []syntax.Token, lines int) [layoutFeatures]int {
	var blank, trailing, tabs, touching, comments, open int
	for line := range strings.Lines(code) {
		text := strings.TrimSuffix(line, "\n")
		if text != "" && text[len(text)-1] > ' ' { // as most are, which saves trimming
			if text[0] == '\t' {
				tabs++
			}
			continue
		}
		switch text = strings.TrimRight(text, "\r"); {
		case strings.TrimLeft(text, " \t") == "":
			blank++
		case text[len(text)-1] <= ' ':
			trailing++
		case text[0] == '\t':
			tabs++
		}
	}
	end := 0
	for i := range tokens {
		t := &tokens[i]
		if gap := int(t.Start) - end; gap == 0 {
			touching++
		} else if gap > 1 && strings.IndexByte(code[end:t.Start], '/') >= 0 {
			comments++
		}
		end = int(t.Start) + len(t.Text)
		switch t.Text {
		case "{":
			open++
		case "}":
			open--
		}
	}
	edge := func(b byte) int {
		if b > ' ' && b != '}' && b != '/' {
			return 0
		}
		return int(b)
	}
	has := func(text string) int { return min(strings.Index(code, text)+1, 1) }
	// Shares are rounded to tenths or twentieths, and the rare large values share one class.
	const tenths, twentieths, mostComments, mostTokensPerLine = 10, 20, 5, 20
	ends := cmp.Or(code, "x")
	return [layoutFeatures]int{
		has("\r"),
		edge(ends[0]),
		edge(ends[len(ends)-1]),
		max(min(open, 1), -1),
		tenths * blank / lines,
		min(trailing, 1),
		min(tabs, 1),
		tenths * touching / (len(tokens) + 1),
		min(twentieths*comments/lines, mostComments),
		min(len(tokens)/lines, mostTokensPerLine),
		has("\n    "),
	}
}

// most bounds the functions that a probe holds.
const most = 20_000

// Probe gathers a sample of functions, in which each function's versions are all there or all missing.
type Probe struct {
	kept []Traits
	// dropped has the bits that a group must lack to be kept.
	dropped  uint64
	byLength Ordering
}

// AddRecord offers a function, or the vulnerable and then the normal side of a pair.
func (p *Probe) AddRecord(sides []Traits) {
	p.Add(sides...)
	if len(sides) == 2 {
		p.AddOrder(sides[0], sides[1])
	}
}

// AddOrder counts two functions that have been offered as a pair.
func (p *Probe) AddOrder(vulnerable, normal Traits) { p.byLength.Add(vulnerable.tokens, normal.tokens) }

// Add offers functions to the probe.
func (p *Probe) Add(functions ...Traits) {
	isDropped := func(t Traits) bool { return t.group&p.dropped != 0 }
	for _, t := range functions {
		if !isDropped(t) {
			p.kept = append(p.kept, t)
		}
		if len(p.kept) > most {
			p.dropped = p.dropped<<1 | 1
			p.kept = slices.DeleteFunc(p.kept, isDropped)
		}
	}
}

// Figures returns nil unless there are functions of both classes.
func (p *Probe) Figures() *Figures {
	labels, lengths := make([]bool, len(p.kept)), make([]float64, len(p.kept))
	for i, t := range p.kept {
		labels[i], lengths[i] = t.vulnerable, float64(t.tokens)
	}
	if !slices.Contains(labels, true) || !slices.Contains(labels, false) {
		return nil
	}
	by := func(features func(t *Traits) []uint32) float64 {
		examples := make([]linear.Example, len(p.kept))
		for i := range p.kept {
			examples[i] = linear.Example{Features: features(&p.kept[i]), Positive: labels[i], Group: p.kept[i].group}
		}
		// Below a half is the mark of cross-validating on noise.
		return max(stats.Rank(linear.CrossValidate(examples, 1), labels).AUC(), 0.5)
	}
	length := stats.Rank(lengths, labels).AUC()
	f := &Figures{
		Functions: len(p.kept), Length: max(length, 1-length), Origin: 0.5,
		Pairs: p.byLength.Pairs(), PairsByLength: p.byLength.Share(),
	}
	var fits sync.WaitGroup
	fits.Go(func() { f.Both = by(func(t *Traits) []uint32 { return t.form[:] }) })
	fits.Go(func() { f.Layout = by(func(t *Traits) []uint32 { return t.form[sizeFeatures:] }) })
	if slices.ContainsFunc(p.kept, func(t Traits) bool { return t.origin != p.kept[0].origin }) {
		f.Origin = by(func(t *Traits) []uint32 { return t.origin[:] })
	}
	fits.Wait()
	return f
}
