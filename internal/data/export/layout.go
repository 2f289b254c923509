package export

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// relayRecord gives a record's code the one layout, keeps its flawed lines and its edit true, and returns its new
// tokens.
func relayRecord(r *dataset.Record, tokens [][]syntax.Token) [][]syntax.Token {
	first := &r.Func
	if r.IsPair() {
		first = &r.Vulnerable
		r.Fixed, tokens[1] = syntax.Reformat(tokens[1])
	}
	oldLines := linesOf(*first, tokens[0])
	total := len(tokens[0])
	*first, tokens[0] = syntax.Reformat(tokens[0])
	oldLines = oldLines[total-len(tokens[0]):]
	var flawLines []int
	for i, line := range linesOf(*first, tokens[0]) {
		if slices.Contains(r.FlawLines, oldLines[i]) && tokens[0][i].Text != "}" {
			flawLines = append(flawLines, line)
		}
	}
	r.FlawLines = slices.Compact(flawLines)
	if r.IsSample() {
		r.Line, r.Offset, r.Edit.Ranges = 0, 0, []schema.Range{replacement(r.Fixed, r.Vulnerable)}
	}
	return tokens
}

// replacement is the one range of whole lines that turns from into to.
func replacement(from, to string) schema.Range {
	a, b := strings.SplitAfter(from, "\n"), strings.SplitAfter(to, "\n")
	edit := schema.Range{End: len(from)}
	for ; len(a) > 0 && len(b) > 0 && a[0] == b[0]; a, b = a[1:], b[1:] {
		edit.Start += len(a[0])
	}
	for ; len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1]; a, b = a[:len(a)-1], b[:len(b)-1] {
		edit.End -= len(a[len(a)-1])
	}
	edit.Text = strings.Join(b, "")
	return edit
}
