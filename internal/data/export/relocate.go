package export

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// This file rewrites a record's code, and keeps true what the record says of that code.

var errNoOtherSide = errors.New("single function, and cut-context needs a pair")

// perturbRecord applies a treatment. A decoy is treated beside its sample's original, and so gets the same changes.
func perturbRecord(j *job, treatment perturb.Treatment, seed uint64) error {
	r, pair := j.record, j.record.Pair
	if !r.IsPair() {
		if j.sample == nil && treatment == perturb.CutContext {
			return errNoOtherSide
		}
		pair.Vulnerable, pair.Fixed = r.Func, r.Func
		if j.sample != nil {
			pair.Fixed = j.sample.Fixed
		}
	}
	treated, moves, err := treatment.Follow(pair, seed)
	if err != nil {
		return err
	}
	relocate(r, func(line int) []int {
		if moved, ok := moves.Lines[line]; ok {
			return []int{moved}
		}
		return nil
	})
	renameQuoted(r, moves.Names)
	r.Function = treated.Function
	if r.IsPair() {
		r.Vulnerable, r.Fixed = treated.Vulnerable, treated.Fixed
	} else {
		r.Func = treated.Vulnerable
	}
	if r.IsSample() || j.sample != nil {
		r.Edit.Ranges = []schema.Range{replacement(treated.Fixed, treated.Vulnerable)}
	}
	return nil
}

// reformat gives a record's code the one layout, and returns its new tokens.
func reformat(r *dataset.Record, tokens [][]syntax.Token) [][]syntax.Token {
	old := r.Texts()[0]
	text, placed := syntax.Reformat(tokens[0])
	oldLines := perturb.LinesOf(old, tokens[0])[len(tokens[0])-len(placed):]
	moved := map[int][]int{}
	for i, line := range perturb.LinesOf(text, placed) {
		// A brace may get a line of its own, which counts only if it had one before.
		isAlone := (i == 0 || oldLines[i-1] != oldLines[i]) && (i+1 == len(placed) || oldLines[i+1] != oldLines[i])
		if !placed[i].IsOneOf("{", "}") || isAlone {
			moved[oldLines[i]] = slices.Compact(append(moved[oldLines[i]], line))
		}
	}
	relocate(r, func(line int) []int { return moved[line] })
	tokens[0] = placed
	if !r.IsPair() {
		r.Func = text
		return tokens
	}
	r.Vulnerable = text
	r.Fixed, tokens[1] = syntax.Reformat(tokens[1])
	if r.IsSample() {
		r.Edit.Ranges = []schema.Range{replacement(r.Fixed, r.Vulnerable)}
	}
	return tokens
}

var linePhrase = regexp.MustCompile(`\bline \d+`)

// relocate moves the lines that a record names within its first text, before that text is replaced. The function is
// then in no file, so the trace's steps inside it count from its first line, as for a function from a dataset.
func relocate(r *dataset.Record, moved func(line int) []int) {
	var flawLines []int
	for _, line := range r.FlawLines {
		flawLines = append(flawLines, moved(line)...)
	}
	r.FlawLines = slices.Compact(slices.Sorted(slices.Values(flawLines)))
	if r.FlawLines == nil && r.HasEvidence() {
		r.FlawLines = []int{}
	}
	e := &r.Evidence
	var trace []schema.Step
	for _, step := range e.Trace {
		if line, inside := lineWithin(r, step); inside {
			lines := moved(line)
			if len(lines) == 0 {
				continue
			}
			step.Line = lines[0]
		}
		trace = append(trace, step)
	}
	e.Trace = trace
	if e.Finding != nil {
		e.Finding.Line = cmp.Or(moved(e.Finding.Line)...)
	}
	movePhrase := func(phrase string) string {
		number, _ := strconv.Atoi(strings.TrimPrefix(phrase, "line "))
		line, inside := lineWithin(r, schema.Step{File: r.File, Function: r.Function, Line: number})
		if !inside || len(moved(line)) == 0 {
			return phrase
		}
		return "line " + strconv.Itoa(moved(line)[0])
	}
	if strings.Contains(e.Why, "line ") { // few do, and the pattern is slow
		e.Why = linePhrase.ReplaceAllStringFunc(e.Why, movePhrase)
	}
	r.Line, r.Offset, r.Edit.Ranges = 0, 0, []schema.Range{}
}

// lineWithin returns a step's line of the record's first text, if it lies there.
func lineWithin(r *dataset.Record, step schema.Step) (line int, inside bool) {
	line = step.Line - max(r.Line-1, 0)
	return line, 1 <= line && line <= strings.Count(r.Texts()[0], "\n")+1 &&
		cmp.Or(step.Function, r.Function) == r.Function && (r.Line == 0 || cmp.Or(step.File, r.File) == r.File)
}

var (
	quotedCode = regexp.MustCompile("`[^`]*`")
	// A name after one of these is a field or a tag, which keeps its spelling.
	nameInCode = regexp.MustCompile(`(\.|->|\bstruct |\bunion |\benum )?\s*\b[A-Za-z_]\w*`)
)

// renameQuoted renames within the code that the evidence quotes about the function itself.
func renameQuoted(r *dataset.Record, names map[string]string) {
	rename := func(sentence *string) {
		*sentence = quotedCode.ReplaceAllStringFunc(*sentence, func(code string) string {
			return nameInCode.ReplaceAllStringFunc(code, func(match string) string {
				name := strings.TrimSpace(match)
				return strings.Replace(match, name, cmp.Or(names[name], name), 1)
			})
		})
	}
	e := &r.Evidence
	rename(&e.Why)
	rename(&r.Harmless.Why)
	for _, part := range append(e.Reason.Parts(), r.Harmless.Reason.Parts()...) {
		rename(part)
	}
	for i := range e.Assumes {
		rename(&e.Assumes[i])
	}
	for i := range e.Trace {
		if step := &e.Trace[i]; step.Function == r.Function {
			step.Function = cmp.Or(names[step.Function], step.Function)
			rename(&step.Note)
		}
	}
}

// replacement is the one range of whole lines that turns from into to.
func replacement(from, to string) schema.Range {
	start, kept := 0, 0
	for line := range strings.Lines(from) {
		if !strings.HasSuffix(line, "\n") || !strings.HasPrefix(to[start:], line) {
			break
		}
		start += len(line)
	}
	for a, b := from[start:], to[start:]; ; {
		lastA, lastB := a[strings.LastIndexByte(a, '\n')+1:], b[strings.LastIndexByte(b, '\n')+1:]
		if lastA != lastB {
			break
		}
		kept = len(from) - start - len(a) + len(lastA)
		if len(lastA) == len(a) || len(lastB) == len(b) {
			break
		}
		a, b = a[:len(a)-len(lastA)-1], b[:len(b)-len(lastB)-1]
	}
	return schema.Range{Start: start, End: len(from) - kept, Text: to[start : len(to)-kept]}
}
