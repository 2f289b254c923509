// Package shortcut measures how well a dataset's labels can be told from what is no flaw: the length of its
// functions, their layout, and where they came from.
package shortcut

import (
	"fmt"
	"math"
	"slices"
	"strings"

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
}

func (f *Figures) String() string {
	return fmt.Sprintf("AUC of the labels by length alone %.2f, by layout %.2f, by both %.2f, by origin %.2f (0.5 "+
		"is chance)", f.Length, f.Layout, f.Both, f.Origin)
}

// Traits are what the probe sees of one function.
type Traits struct {
	tokens     int
	size       [3]uint32
	layout     [layoutFeatures]uint32
	origin     [3]uint32
	vulnerable bool
	group      uint64
}

const layoutFeatures = 11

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
		t.size[i] = feature(layoutFeatures+i, int(3*math.Log2(float64(size+1))))
	}
	for i, value := range layoutOf(code, tokens, lines) {
		t.layout[i] = feature(i, value)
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
		switch text := strings.TrimRight(line, "\r\n"); {
		case strings.TrimLeft(text, " \t") == "":
			blank++
		case text[len(text)-1] <= ' ':
			trailing++
		case text[0] == '\t':
			tabs++
		}
	}
	end := 0
	for _, t := range tokens {
		if gap := code[end:t.Start]; gap == "" {
			touching++
		} else if strings.IndexByte(gap, '/') >= 0 {
			comments++
		}
		end = t.End()
		if t.Text == "{" {
			open++
		} else if t.Text == "}" {
			open--
		}
	}
	edge := func(b byte) int {
		if b > ' ' && b != '}' && b != '/' {
			return 0
		}
		return int(b)
	}
	padded := "x" + code + "x"
	return [layoutFeatures]int{
		min(strings.Count(code, "\r"), 1), edge(padded[1]), edge(padded[len(padded)-2]), max(min(open, 1), -1),
		10 * blank / lines, min(trailing, 1),
		min(tabs, 1), 10 * touching / (len(tokens) + 1), min(20*comments/lines, 5), min(len(tokens)/lines, 20),
		min(strings.Count(code, "\n    "), 1),
	}
}

// most bounds the functions that a probe holds.
const most = 40_000

// Probe gathers a sample of functions, in which each function's versions are all there or all missing.
type Probe struct {
	kept []Traits
	// dropped has the bits that a group must lack to be kept.
	dropped uint64
}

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
	return &Figures{
		Functions: len(p.kept), Length: max(length, 1-length), Layout: by(func(t *Traits) []uint32 {
			return t.layout[:]
		}),
		Both:   by(func(t *Traits) []uint32 { return slices.Concat(t.size[:], t.layout[:]) }),
		Origin: by(func(t *Traits) []uint32 { return t.origin[:] }),
	}
}
