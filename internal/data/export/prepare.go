package export

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/shortcut"
)

var (
	errSingle      = errors.New("single function, which this format cannot hold (codexglue can)")
	errUntreatable = errors.New("single function, and only pairs are treated")
	errUnlabelled  = errors.New("no label, and this format needs one")
	errEditPastEnd = errors.New("edit lies past --max-tokens")
	errFlawPastEnd = errors.New("flaw lies past --max-tokens")
)

type prepared struct {
	record  *dataset.Record
	recoded bool
	traits  []shortcut.Traits
	err     error
}

// prepare checks a record and brings its code into the form that is written.
func (o *Options) prepare(r *dataset.Record) prepared {
	switch {
	case !r.IsPair() && o.Format.onlyPairs:
		return prepared{record: r, err: errSingle}
	case !r.IsPair() && o.Format.onlyLabelled && r.Label == schema.LabelUnknown:
		return prepared{record: r, err: errUnlabelled}
	case !r.IsPair() && o.Treatment != "":
		return prepared{record: r, err: errUntreatable}
	}
	tokens, err := r.Check()
	if err == nil && o.Treatment != "" {
		tokens, err = o.treat(r)
	}
	if err == nil && o.MaxTokens > 0 {
		err = checkWindow(r, tokens, o.MaxTokens)
	}
	if err != nil {
		return prepared{record: r, err: err}
	}
	if o.Tokenize {
		tokens = relayRecord(r, tokens)
	}
	if o.Format.marksLines && r.IsPair() && len(r.FlawLines) == 0 {
		r.FlawLines = changedLines(r, tokens[0], tokens[1])
	}
	recoded := !o.Format.keepsBytes && slices.ContainsFunc(r.Texts(), func(text string) bool {
		return !utf8.ValidString(text)
	})
	if o.WithoutFixed && r.IsPair() {
		r.Func, r.Label, r.Vulnerable, r.Fixed = r.Vulnerable, schema.LabelVulnerable, "", ""
	}
	ready := prepared{record: r, recoded: recoded}
	for i, side := range r.Sides() {
		if side.Label != schema.LabelUnknown {
			ready.traits = append(ready.traits, shortcut.TraitsOf(r, side.Code, tokens[i], side.Label))
		}
	}
	return ready
}

// treat leaves a plain pair, since a sample's lines and ranges would no longer be true.
func (o *Options) treat(r *dataset.Record) ([][]syntax.Token, error) {
	pair, err := o.Treatment.Pair(r.Pair, o.Seed)
	if err != nil {
		return nil, err
	}
	r.Sample = schema.Sample{Pair: pair}
	return r.Check()
}

// checkWindow fails if the first tokens of a record do not show why it has its label.
func checkWindow(r *dataset.Record, tokens [][]syntax.Token, window int) error {
	vulnerable := tokens[0]
	if r.IsPair() &&
		syntax.SameTokens(vulnerable[:min(window, len(vulnerable))], tokens[1][:min(window, len(tokens[1]))]) {
		return errEditPastEnd
	}
	if len(r.FlawLines) > 0 && len(vulnerable) > window {
		if firstUnread := 1 + strings.Count(r.Texts()[0][:vulnerable[window].Start],
			"\n"); slices.Min(r.FlawLines) >= firstUnread {
			return errFlawPastEnd
		}
	}
	return nil
}

// linesOf returns the 1-based line of each token.
func linesOf(text string, tokens []syntax.Token) []int {
	lines := make([]int, len(tokens))
	line, at := 1, int32(0)
	for i := range tokens {
		line += strings.Count(text[at:tokens[i].Start], "\n")
		lines[i], at = line, tokens[i].Start
	}
	return lines
}

// codeLines returns the lines that hold tokens, without their layout, and their numbers.
func codeLines(text string, tokens []syntax.Token) (code []string, numbers []int) {
	lines := linesOf(text, tokens)
	var line []byte
	for i := range tokens {
		line = append(append(line, tokens[i].Text...), ' ')
		if i+1 == len(tokens) || lines[i+1] != lines[i] {
			code, numbers, line = append(code, string(line)), append(numbers, lines[i]), line[:0]
		}
	}
	return code, numbers
}

// changedLines returns the lines of the vulnerable version that the fix removes or rewrites. Of a fix that
// only adds, it returns the statement after each addition, which is what a new check protects.
func changedLines(r *dataset.Record, vulnerable, fixed []syntax.Token) []int {
	before, numbers := codeLines(r.Vulnerable, vulnerable)
	after, _ := codeLines(r.Fixed, fixed)
	isStatement := func(line string) bool { return strings.Trim(line, "{} ") != "" }
	var removed, following []int
	for _, diff := range lcs.DiffLines(before, after) {
		for i := diff.Start; i < diff.End; i++ {
			if isStatement(before[i]) {
				removed = append(removed, numbers[i])
			}
		}
		next := slices.IndexFunc(before[diff.End:], isStatement)
		following = append(following, numbers[min(diff.End+max(next, 0), len(numbers)-1)])
	}
	if len(removed) > 0 {
		return removed
	}
	return slices.Compact(following)
}
