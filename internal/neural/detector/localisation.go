package detector

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/neural/detector/statement"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// Flaw says which lines of a vulnerable function count as having found its flaw.
type Flaw struct {
	// Lines is empty if the flaw's place is unknown.
	Lines []int
	// all counts the lines on which a statement starts, and body those of them that have more than the signature or the
	// closing brace.
	all, body candidates
}

// candidates counts some lines, and the hits among them, which are in Flaw.Lines.
type candidates struct{ lines, hits int }

func (f Flaw) candidatesOf(nodes []statement.LineRange) (c candidates) {
	starts := map[int]bool{}
	for _, r := range nodes {
		if !starts[r.First] && slices.Contains(f.Lines, r.First) {
			c.hits++
		}
		starts[r.First] = true
	}
	c.lines = len(starts)
	return c
}

// FlawOf gives the lines of the first statement that the fix touches, and of the statements on the flaw lines.
// The fixed version may be empty.
func FlawOf(vulnerable, fixed string, flawLines []int) (f Flaw) {
	tokens := statement.Tokenize(vulnerable)
	o := statement.ReadOutline(tokens)
	lines := o.Lines(vulnerable)
	flawed := statement.NodesOn(lines, flawLines...)
	if fixed != "" && len(tokens) > 0 {
		if node, changed := o.FirstTouched(tokens, statement.Tokenize(fixed)); changed {
			flawed = append(flawed, node)
		}
	}
	f.Lines = slices.Clone(flawLines)
	for _, node := range flawed {
		for line := lines[node].First; line <= lines[node].Last; line++ {
			f.Lines = append(f.Lines, line)
		}
	}
	f.Lines = slices.Compact(slices.Sorted(slices.Values(f.Lines)))
	var body []statement.LineRange
	for node := 1; node < len(lines)-1; node++ {
		if o.Nodes[node].Kind != syntax.Param {
			body = append(body, lines[node])
		}
	}
	f.all, f.body = f.candidatesOf(lines), f.candidatesOf(body)
	return f
}

// AddChance counts what a random order of the function's statements would score.
func (f Flaw) AddChance(ranks *detection.LineRanks) { ranks.AddChance(f.all.lines, f.all.hits) }

// AddChanceInBody is AddChance for one who knows to put the body first.
func (f Flaw) AddChanceInBody(ranks *detection.LineRanks) {
	if f.body.hits > 0 {
		ranks.AddChance(f.body.lines, f.body.hits)
	} else {
		ranks.AddChanceAfter(f.body.lines, f.all.lines-f.body.lines, f.all.hits)
	}
}

// LineFigures are those of the vulnerable functions whose flaw has a known place, beside those of a random order.
type LineFigures struct {
	detection.LineFigures
	Chance detection.LineFigures `json:"chance"`
}

// MeasureLines scores the ranked lines of each function. It returns nil if none has any, or no flaw has a known place.
func MeasureLines(functions []Function, ranked [][]int) *LineFigures {
	if !slices.ContainsFunc(ranked, func(lines []int) bool { return len(lines) > 0 }) {
		return nil
	}
	var vulnerable []int
	for i, f := range functions {
		if f.Vulnerable() {
			vulnerable = append(vulnerable, i)
		}
	}
	flaws := slices.Collect(parallel.Map(slices.Values(vulnerable), 0, func(i int) Flaw {
		fixed := ""
		if functions[i].Paired {
			fixed = functions[i+1].Code
		}
		return FlawOf(functions[i].Code, fixed, functions[i].FlawLines)
	}))
	var ranks, chance detection.LineRanks
	for at, flaw := range flaws {
		if len(flaw.Lines) > 0 {
			ranks.Add(detection.FirstHit(ranked[vulnerable[at]], flaw.Lines))
			flaw.AddChance(&chance)
		}
	}
	if ranks.Figures().Functions == 0 {
		return nil
	}
	return &LineFigures{ranks.Figures(), chance.Figures()}
}
