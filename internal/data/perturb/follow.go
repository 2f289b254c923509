package perturb

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Moves say where a treatment has put the lines and names of a pair's vulnerable version.
type Moves struct {
	// Lines maps a line, from 1, to its new number. A line that was removed or has no code is missing.
	Lines map[int]int
	// Names maps each name that changed to its new spelling.
	Names map[string]string
}

// Follow is Pair, and says what moved where. The two versions may be the same, for a function that is in no pair.
func (t Treatment) Follow(pair schema.Pair, seed uint64) (schema.Pair, Moves, error) {
	treated, err := t.Pair(pair, seed)
	if err != nil {
		return pair, Moves{}, err
	}
	before, after := syntax.Tokenize(pair.Vulnerable), syntax.Tokenize(treated.Vulnerable)
	moves := Moves{Lines: map[int]int{}, Names: map[string]string{}}
	if t == Rename {
		for i, line := range LinesOf(pair.Vulnerable, before) {
			moves.Lines[line] = line
			if before[i].Text != after[i].Text {
				moves.Names[before[i].Text] = after[i].Text
			}
		}
		return treated, moves, nil
	}
	// A treatment looks at tokens alone and carries comments along, so a second run with a comment on each line shows
	// where the lines go.
	pair.Vulnerable = withLineMarks(pair.Vulnerable, before)
	marked, err := t.Pair(pair, seed)
	tokens := syntax.Tokenize(marked.Vulnerable)
	if err != nil || !syntax.SameTokens(tokens, after) {
		return pair, Moves{}, ErrUnparsed
	}
	lines := LinesOf(treated.Vulnerable, after)
	for _, match := range lineMark.FindAllStringSubmatchIndex(marked.Vulnerable, -1) {
		line, _ := strconv.Atoi(marked.Vulnerable[match[2]:match[3]])
		token, _ := slices.BinarySearchFunc(tokens, match[0], func(t syntax.Token, at int) int {
			return int(t.Start) - at
		})
		if marked.Vulnerable[match[4]] == '<' {
			token--
		}
		if _, seen := moves.Lines[line]; !seen && 0 <= token && token < len(lines) {
			moves.Lines[line] = lines[token]
		}
	}
	return treated, moves, nil
}

// lineMark matches a comment that gives the line of the token before it (<) or after it (>).
var lineMark = regexp.MustCompile(`/\*@@(\d+)([<>])\*/`)

// withLineMarks marks each line within its first statement, so that the mark moves with it or goes with it.
func withLineMarks(source string, tokens []syntax.Token) string {
	var text strings.Builder
	lines, copied, marked := LinesOf(source, tokens), 0, 0
	for i, t := range tokens {
		isLast := i+1 == len(tokens) || lines[i+1] != lines[i]
		if t.InDirective || lines[i] == marked || t.IsOneOf("{", "}", "else") && !isLast {
			continue
		}
		at, side := t.End(), '<'
		if t.IsOneOf("}", ";") {
			at, side = int(t.Start), '>'
		}
		fmt.Fprintf(&text, "%s /*@@%d%c*/", source[copied:at], lines[i], side)
		copied, marked = at, lines[i]
	}
	return text.String() + source[copied:]
}

// markAfter returns the line mark that follows a token, for a rewrite that spells the token anew.
func markAfter(f *syntax.Function, token int) string {
	gap := f.Source[f.Tokens[token].End():f.Tokens[token+1].Start]
	if mark := lineMark.FindString(gap); strings.Contains(mark, "<") {
		return mark
	}
	return ""
}

// LinesOf returns the line, from 1, of each token.
func LinesOf(text string, tokens []syntax.Token) []int {
	lines := make([]int, len(tokens))
	line, at := 1, int32(0)
	for i := range tokens {
		line += strings.Count(text[at:tokens[i].Start], "\n")
		lines[i], at = line, tokens[i].Start
	}
	return lines
}
