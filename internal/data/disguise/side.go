package disguise

import (
	"slices"
	"sort"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/pretty"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
)

// Side is a version as a record has it.
type Side struct {
	Text
	// Distance counts the tokens that it lacks or has beyond the source's, whatever its variables are called. It is
	// measured only against memory, and for what is verbatim.
	Distance int
	// from is the version that it was made of, in which origins places each token. Both are empty if it is verbatim.
	from    Text
	origins []perturb.Origin
}

// laidOut gives tokens the one layout, and their places in it.
func laidOut(tokens []syntax.Token) Text { return Text{pretty.Tokens(tokens), tokens} }

// Follow gives the lines of Code that have the tokens of some lines of the version that it was made of. A line without
// tokens stands for the next token.
func (s Side) Follow(lines ...int) (followed []int) {
	if len(s.origins) == 0 || len(lines) == 0 {
		return lines
	}
	wanted, first, end := make([]syntax.Span, len(lines)), len(s.from.Tokens), 0
	for i, line := range lines {
		wanted[i] = s.from.tokensOn(line)
		first, end = min(first, wanted[i].First), max(end, wanted[i].End)
	}
	// A brace may get a line of its own, which counts only for want of any other.
	for _, takesBraces := range []bool{false, true} {
		line, counted := 1, int32(0)
		for i, origin := range s.origins {
			if int(origin) < first || int(origin) >= end || !isIn(wanted, int(origin)) {
				continue
			}
			if t := &s.Tokens[i]; takesBraces || t.Text != "{" && t.Text != "}" {
				line, counted = line+strings.Count(s.Code[counted:t.Start], "\n"), t.Start
				if len(followed) == 0 || followed[len(followed)-1] != line {
					followed = append(followed, line)
				}
			}
		}
		if followed != nil {
			return followed
		}
	}
	// A rewrite has replaced all those tokens, so the next that is left stands for them.
	next := slices.IndexFunc(s.origins, func(origin perturb.Origin) bool { return origin.Place() >= first })
	return []int{1 + strings.Count(s.Code[:s.Tokens[max(next, 0)].Start], "\n")}
}

func isIn(spans []syntax.Span, at int) bool {
	return slices.ContainsFunc(spans, func(s syntax.Span) bool { return s.First <= at && at < s.End })
}

// tokensOn returns the tokens that start on a line, or else the next or the last token.
func (t Text) tokensOn(line int) syntax.Span {
	start := func(offset, lines int) int {
		for ; lines > 0 && offset < len(t.Code); lines-- {
			text, _, _ := strings.Cut(t.Code[offset:], "\n")
			offset += len(text) + 1
		}
		return offset
	}
	firstFrom := func(offset int) int {
		return sort.Search(len(t.Tokens), func(at int) bool { return int(t.Tokens[at].Start) >= offset })
	}
	offset := start(0, line-1)
	first := min(firstFrom(offset), len(t.Tokens)-1)
	return syntax.Span{First: first, End: max(firstFrom(start(offset, 1)), first+1)}
}
