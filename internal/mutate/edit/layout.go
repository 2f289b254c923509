package edit

import (
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// layout answers questions about the white space and comments between a function's tokens.
type layout struct {
	f       *syntax.Function
	src     string
	newline string
}

func newLayout(f *syntax.Function) layout {
	l := layout{f: f, src: f.Source, newline: "\n"}
	if strings.Contains(f.Source, "\r\n") {
		l.newline = "\r\n"
	}
	return l
}

// start is the offset at which a token starts; the end of the text for the index past the last.
func (l layout) start(token int) int {
	if token == len(l.f.Tokens) {
		return len(l.src)
	}
	return int(l.f.Tokens[token].Start)
}

// end is the offset at which the token before the given one ends.
func (l layout) end(token int) int {
	if token == 0 {
		return 0
	}
	return l.f.Tokens[token-1].End()
}

func isBlank(text string) bool { return strings.TrimLeft(text, " \t\r\n\f\v") == "" }

func (l layout) lineStart(offset int) int { return strings.LastIndexByte(l.src[:offset], '\n') + 1 }

func (l layout) indentAt(offset int) string {
	line := l.src[l.lineStart(offset):offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

const tabWidth = 8

func columnAfter(text string) (column int) {
	for _, r := range text {
		column++
		if r == '\t' {
			column = (column + tabWidth - 1) / tabWidth * tabWidth
		}
	}
	return column
}

func (l layout) column(offset int) int { return columnAfter(l.src[l.lineStart(offset):offset]) }

// restOfLine returns the offset past the first line break before a token, comments skipped.
func (l layout) restOfLine(token int) (int, bool) {
	for at, end := l.end(token), l.start(token); at < end; {
		if l.src[at] == '\n' {
			return at + 1, true
		}
		at += max(syntax.CommentLen(l.src[at:]), 1)
	}
	return 0, false
}

// commentsAbove returns the start of the line of a token that starts its line, or of the first of the
// comment lines directly above it.
func (l layout) commentsAbove(token int) int {
	at, ok := l.restOfLine(token)
	if !ok {
		return l.start(token)
	}
	first, blank := at, true
	for end := l.start(token); at < end; {
		length := syntax.CommentLen(l.src[at:])
		blank = blank && length == 0
		if l.src[at] == '\n' {
			if blank {
				first = at + 1
			}
			blank = true
		}
		at += max(length, 1)
	}
	return first
}

// removal is the range of bytes that goes with a span of tokens.
func (l layout) removal(at syntax.Span) Range {
	tokens := l.f.Tokens
	start, end := l.start(at.First), l.end(at.End)
	before, after := l.src[l.end(at.First):start], l.src[end:l.start(at.End)]
	_, startsLine := l.restOfLine(at.First)
	lineEnd, endsLine := l.restOfLine(at.End)
	closer := tokens[at.First].Text == "}"
	switch {
	case startsLine && endsLine && (closer || tokens[at.End-1].Text == ":") && isBlank(l.src[l.lineStart(start):start]):
		// Comments above a brace or a label are about their neighbours.
		return Range{Start: l.lineStart(start), End: lineEnd, wholeLines: true}
	case startsLine && endsLine:
		return Range{Start: l.commentsAbove(at.First), End: lineEnd, wholeLines: true}
	case endsLine:
		if tokens[at.End-1].Text == ";" {
			end += len(strings.TrimRight(l.src[end:lineEnd], "\r\n"))
		}
		return Range{Start: start - (len(before) - len(strings.TrimRight(before, " \t"))), End: end}
	case at.First > 0 && isBlank(before) && !tokens[at.First-1].InDirective && !closer && len(after) < len(before) &&
		at.End < len(tokens) && tokens[at.End].Kind == syntax.TokenPunct:
		return Range{Start: start - len(before), End: end}
	}
	return Range{Start: start, End: end + len(after) - len(strings.TrimLeft(after, " \t"))}
}

// closeBlankLines widens a removal of whole lines so that it leaves no doubled blank line, and none
// at the start or the end of a block.
func (l layout) closeBlankLines(r *Range) {
	if r.Start == 0 {
		return
	}
	aboveStart := l.lineStart(r.Start - 1)
	above := strings.TrimSpace(l.src[aboveStart:r.Start])
	below, _, more := strings.Cut(l.src[r.End:], "\n")
	opens := above == "" || strings.HasSuffix(above, "{") || strings.HasSuffix(above, ":")
	switch {
	case isBlank(below) && more && opens:
		r.End += len(below) + 1
		l.closeBlankLines(r)
	case above == "" && strings.HasPrefix(strings.TrimSpace(below), "}"):
		r.Start = aboveStart
		l.closeBlankLines(r)
	}
}
