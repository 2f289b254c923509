package edit

import (
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Range replaces the bytes [Start, End) of a function's source with Text.
type Range struct {
	Start, End int
	Text       string
	wholeLines bool
}

// Variant is a function's text after a script. Every byte outside Ranges is as it was.
type Variant struct {
	Text   string
	Ranges []Range
}

// Apply carries out a script. Lines that become empty go, with their comments and surplus blank
// lines, and text that moves is indented for its new place.
func Apply(f *syntax.Function, script Script) Variant {
	l := newLayout(f)
	var ranges []Range
	for _, op := range joinDeletions(f, script) {
		var r Range
		switch {
		case len(op.With) == 0:
			r = l.removal(op.At)
		case op.At.Len() == 0:
			r = l.insertion(op)
		default:
			r = l.replacement(op)
		}
		if n := len(ranges) - 1; n >= 0 && r.wholeLines && ranges[n].wholeLines &&
			isBlank(l.src[min(ranges[n].End, r.Start):r.Start]) {
			ranges[n].End = r.End
			continue
		}
		ranges = append(ranges, r)
	}
	var text strings.Builder
	text.Grow(len(l.src) + 32)
	at := 0
	for i := range ranges {
		r := &ranges[i]
		if r.wholeLines {
			l.closeBlankLines(r)
		}
		r.Start = max(r.Start, at)
		if i+1 < len(ranges) && r.wholeLines {
			r.End = min(r.End, ranges[i+1].Start)
		}
		r.End = max(r.End, r.Start)
		text.WriteString(l.src[at:r.Start])
		r.Text = separated(text.String(), r.Text, l.src[r.End:])
		text.WriteString(r.Text)
		at = r.End
	}
	text.WriteString(l.src[at:])
	return Variant{Text: text.String(), Ranges: ranges}
}

// joinDeletions makes one deletion of those that touch on one line, which may then be seen to be empty.
func joinDeletions(f *syntax.Function, script Script) Script {
	joined := make(Script, 0, len(script))
	for _, op := range script {
		if n := len(joined) - 1; n >= 0 && len(op.With)+len(joined[n].With) == 0 &&
			joined[n].At.End == op.At.First && !f.Tokens[op.At.First].StartsLine {
			joined[n].At.End = op.At.End
			continue
		}
		joined = append(joined, op)
	}
	return joined
}

// separated pads text with spaces where it would otherwise fuse with a neighbour into one token.
func separated(before, text, after string) string {
	if text == "" {
		if syntax.WouldFuse(before, after) {
			return " "
		}
		return ""
	}
	if syntax.WouldFuse(before, text) {
		text = " " + text
	}
	if syntax.WouldFuse(text, after) {
		text += " "
	}
	return text
}

func (l layout) replacement(op Op) Range {
	r := Range{Start: l.start(op.At.First), End: l.end(op.At.End)}
	indent := l.indentAt(r.Start)
	r.Text = l.render(op.With, indent, len(op.With) > 1 && !endsStatement(l.f.Tokens[op.At.End-1]))
	if from := op.With[0].From; op.At.Contains(from) && from.Len() > 0 && !l.f.Tokens[from.First].StartsLine &&
		!endsStatement(l.f.Tokens[from.End-1]) {
		r.Text = realign(r.Text, l.column(l.start(from.First)), l.column(r.Start))
	}
	if only := op.With[0].From; len(op.With) == 1 && op.At.Contains(only) && l.f.Tokens[op.At.First].Text == "if" {
		// An unwrapped branch brings its own comments, and those on the condition go.
		lead := ""
		if above := l.commentsAbove(op.At.First); above < l.lineStart(r.Start) {
			r.Start, lead = above, indent
		}
		if l.f.Tokens[only.First].StartsLine {
			start, ok := l.restOfLine(only.First)
			if !ok {
				start = l.start(only.First)
			}
			end := l.end(only.End)
			if lineEnd, ok := l.restOfLine(only.End); ok && only.End < op.At.End {
				end += len(strings.TrimRight(l.src[end:lineEnd], " \t\r\n"))
			}
			r.Text = reindent(strings.TrimLeft(l.src[start:end], " \t\r\n"), l.indentAt(l.start(only.First)), indent)
		}
		if lineEnd, ok := l.restOfLine(op.At.End); ok && only.End < op.At.End { // a comment on the closing brace
			r.End += len(strings.TrimRight(l.src[r.End:lineEnd], "\r\n"))
		}
		r.Text = lead + r.Text
	}
	return r
}

func (l layout) insertion(op Op) Range {
	tokens, at := l.f.Tokens, op.At.First
	if at == len(tokens) {
		return Range{Start: len(l.src), End: len(l.src), Text: l.newline + l.render(op.With, "", false)}
	}
	start := l.start(at)
	if at == 0 || !tokens[at].StartsLine || !endsStatement(tokens[at-1]) {
		text := l.render(op.With, l.indentAt(start), false)
		if tokens[at].StartsDirective {
			text += l.newline
		} else if tokens[at].Kind != syntax.TokenPunct || at > 0 && l.end(at) < start {
			text += " "
		}
		return Range{Start: start, End: start, Text: text}
	}
	own := l.indentAt(start)
	indent := own
	if tokens[at].Text == "}" || tokens[at].InDirective {
		indent = l.indentAt(l.start(at - 1))
	}
	text := strings.TrimPrefix(indent, own) + l.render(op.With, indent, false)
	return Range{Start: start, End: start, Text: text + l.newline + own}
}

func endsStatement(t syntax.Token) bool {
	return t.InDirective || t.Text == ";" || t.Text == "{" || t.Text == "}" || t.Text == ":"
}

// render joins pieces for a place with the given indentation. The operands of an expression keep their own.
func (l layout) render(pieces []Piece, indent string, areOperands bool) string {
	text := ""
	for i, piece := range pieces {
		next := piece.Text
		if piece.From.Len() > 0 && areOperands {
			next = l.f.Text(piece.From)
		} else if piece.From.Len() > 0 {
			next = reindent(l.f.Text(piece.From), l.indentAt(l.start(piece.From.First)), indent)
		}
		if n := len(piece.Tokens); n > 0 {
			if i == 0 && piece.Tokens[0].StartsDirective {
				next = l.newline + next
			}
			if i == len(pieces)-1 && piece.Tokens[n-1].InDirective {
				next += l.newline
			}
		}
		text += separated(text, next, "")
	}
	return text
}

// realign shifts the continuation lines of an expression that has moved from one column to another.
// Lines that start left of the old column were not aligned with it.
func realign(text string, from, to int) string {
	if from <= to || strings.Contains(text, "\\") {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines[1:] {
		rest := strings.TrimLeft(line, " \t")
		indent := line[:len(line)-len(rest)]
		if width := columnAfter(indent); width >= from && strings.Contains(indent, "\t") {
			width -= from - to
			lines[i+1] = strings.Repeat("\t", width/tabWidth) + strings.Repeat(" ", width%tabWidth) + rest
		} else if width >= from {
			lines[i+1] = line[from-to:]
		}
	}
	return strings.Join(lines, "\n")
}

// reindent changes the indentation of every line but the first from one prefix to another.
func reindent(text, from, to string) string {
	if from == to || strings.Contains(text, "\\\n") || strings.Contains(text, "\\\r") {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines[1:] {
		if rest, ok := strings.CutPrefix(line, from); ok && !isBlank(line) {
			lines[i+1] = to + rest
		}
	}
	return strings.Join(lines, "\n")
}
