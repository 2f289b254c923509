package syntax

import "strings"

// lexer streams tokens, so that a file's tables never have to be held as tokens.
type lexer struct {
	src         string
	at          int
	startsLine  bool
	inDirective bool
	// directiveEnd is where a directive stops in tokenised text, which has code on the same line; else 0.
	directiveEnd int
	// lineEnd caches the end of the current line, which many inline directives may ask for.
	lineEnd int
}

func newLexer(src string) lexer {
	return lexer{src: src, at: len(src) - len(strings.TrimPrefix(src, "\ufeff")), startsLine: true}
}

var wordBytes = func() (table [256]bool) {
	for c := range table {
		table[c] = c == '_' || c == '$' || c >= 0x80 || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' ||
			'0' <= c && c <= '9'
	}
	return table
}()

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// next reads one token into t and reports whether there was one.
func (l *lexer) next(t *Token) bool {
	l.skipGap()
	src, start := l.src, l.at
	if start >= len(src) {
		*t = Token{Start: int32(len(src))}
		return false
	}
	if l.directiveEnd != 0 && start >= l.directiveEnd {
		l.inDirective, l.directiveEnd = false, 0
	}
	end, kind, opens := start+1, TokenPunct, false
	switch c := src[start]; {
	case isDigit(c) || c == '.' && end < len(src) && isDigit(src[end]):
		end, kind = numberEnd(src, start), TokenNumber
	case wordBytes[c]:
		for end < len(src) && wordBytes[src[end]] {
			end++
		}
		kind = TokenName
		if end < len(src) && (src[end] == '"' || src[end] == '\'') && isEncodingPrefix(src[start:end]) {
			end, kind = quotedEnd(src, end)
		} else if c >= '_' && classOf(src[start:end]) != notKeyword {
			kind = TokenKeyword
		}
	case c == '"' || c == '\'':
		end, kind = quotedEnd(src, start)
	case c == '#' && !l.inDirective:
		opens = l.openDirective(end)
	default:
		end = start + punctLen(src[start:])
	}
	// A literal would be written in small pieces and copied in large ones, on which the processor stalls.
	t.Text, t.Start, t.Hash, t.Kind, t.assumed = src[start:end], int32(start), 0, kind, 0
	t.StartsLine, t.InDirective, t.StartsDirective = l.startsLine, l.inDirective, opens
	l.at, l.startsLine = end, false
	return true
}

func (l *lexer) skipGap() {
	src, at := l.src, l.at
	for at < len(src) {
		switch c := src[at]; {
		case c == '\n' || c == '\r' && !strings.HasPrefix(src[at:], "\r\n"):
			l.startsLine, l.inDirective, l.directiveEnd = true, false, 0
			at++
		case c <= ' ':
			at++
		case c == '\\' && continuationLen(src[at:]) > 0:
			at += continuationLen(src[at:])
		case c == '/' && CommentLen(src[at:]) > 0:
			at += CommentLen(src[at:])
		default:
			l.at = at
			return
		}
	}
	l.at = at
}

// continuationLen is the length of the backslash and line break that text starts with, or 0.
func continuationLen(text string) int {
	rest := strings.TrimLeft(text[1:], " \t\r")
	if strings.HasPrefix(rest, "\n") {
		return len(text) - len(rest) + 1
	}
	return 0
}

// CommentLen is the length of the comment that text starts with, or 0. A line break is not part of it.
func CommentLen(text string) int {
	switch {
	case strings.HasPrefix(text, "/*"):
		if end := strings.Index(text[2:], "*/"); end >= 0 {
			return end + 4
		}
		return len(text)
	case strings.HasPrefix(text, "//"):
		for at := 2; at < len(text); at++ {
			switch text[at] {
			case '\\':
				at += max(continuationLen(text[at:])-1, 0)
			case '\n', '\r':
				return at
			}
		}
		return len(text)
	}
	return 0
}

func isEncodingPrefix(word string) bool {
	return word == "L" || word == "u" || word == "U" || word == "u8"
}

func numberEnd(src string, start int) int {
	end := start + 1
	for ; end < len(src); end++ {
		c, before := src[end], src[end-1]|0x20
		exponent := before == 'p' || before == 'e' && !strings.ContainsAny(src[start:min(start+2, end)], "xX")
		separator := c == '\'' && end+1 < len(src) && isDigit(src[end+1])
		if !wordBytes[c] && c != '.' && !separator && (c != '+' && c != '-' || !exponent) {
			break
		}
	}
	return end
}

// quotedEnd scans a literal. One left open, as by an apostrophe in "#if 0" prose, stops at the line's end.
func quotedEnd(src string, start int) (int, TokenKind) {
	quote, kind := src[start], TokenString
	if quote == '\'' {
		kind = TokenChar
	}
	for at := start + 1; at < len(src); at++ {
		switch src[at] {
		case quote:
			return at + 1, kind
		case '\\':
			at += max(continuationLen(src[at:])-1, 1)
		case '\n', '\r':
			return at, kind
		}
	}
	return len(src), kind
}

func punctLen(text string) int {
	if len(text) < 2 {
		return 1
	}
	switch first, second := text[0], text[1]; first {
	case '.':
		if strings.HasPrefix(text, "...") {
			return 3
		}
	case '<', '>':
		if second == first && len(text) > 2 && text[2] == '=' {
			return 3
		}
		fallthrough
	case '+', '-', '&', '|':
		if second == first || second == '=' || first == '-' && second == '>' {
			return 2
		}
	case '*', '/', '%', '^', '=', '!':
		if second == '=' {
			return 2
		}
	case '#':
		if second == '#' {
			return 2
		}
	}
	return 1
}

// openDirective decides whether the "#" that ends at from starts a directive, and how far that reaches.
func (l *lexer) openDirective(from int) bool {
	if l.lineEnd < from {
		l.lineEnd = len(l.src)
		if n := strings.IndexByte(l.src[from:], '\n'); n >= 0 {
			l.lineEnd = from + n
		}
	}
	l.inDirective = l.startsLine
	if !l.startsLine || strings.ContainsAny(l.src[from:l.lineEnd], ";{}") {
		if end := conditionalEnd(l.src[:l.lineEnd], from); end > 0 {
			l.inDirective, l.directiveEnd = true, end
		}
	}
	return l.inDirective
}

// conditionalEnd is where a conditional directive ends by its grammar, or 0 if it is no conditional.
func conditionalEnd(line string, from int) int {
	rest := lexer{src: line, at: from, inDirective: true}
	var t Token
	rest.next(&t)
	switch t.Text {
	case "else", "endif":
		return t.End()
	case "ifdef", "ifndef":
		rest.next(&t)
		return t.End()
	case "if", "elif":
	default:
		return 0
	}
	end, afterOperand, depth := t.End(), false, 0
	for rest.next(&t) {
		operand := t.Kind != TokenPunct
		if depth == 0 && (afterOperand && operand || t.IsOneOf(";", "{", "}", ",", "#")) {
			break
		}
		depth += BracketStep(t.Text)
		end, afterOperand = t.End(), operand && t.Text != "defined" || t.Text == ")"
	}
	return end
}

// BracketStep is 1 for an opening bracket, -1 for a closing one and 0 for any other token.
func BracketStep(text string) int {
	if len(text) != 1 {
		return 0
	}
	switch text[0] {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}

// WouldFuse reports whether the end of before and the start of after could be read as one token.
func WouldFuse(before, after string) bool {
	if before == "" || after == "" {
		return false
	}
	a, b := before[len(before)-1], after[0]
	if wordBytes[a] {
		return wordBytes[b] || b == '"' || b == '\'' || b == '.' && isDigit(a)
	}
	pair := string([]byte{a, b})
	return punctLen(pair) > 1 || pair == "/*" || pair == "//" || pair == "::" || a == '.' && (b == '.' || isDigit(b))
}
