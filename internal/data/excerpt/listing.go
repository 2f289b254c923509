package excerpt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
)

// listing is a definition in its own layout, without comments or blank lines, and with parts left out.
type listing struct {
	code      string
	tokens    []syntax.Token
	isDropped []bool
	// notes has text for some tokens: it stands for a run that is dropped, or follows a token that is not.
	notes map[int]string
}

func newListing(code string) *listing {
	tokens := syntax.TokenizeSpare(code)
	return &listing{code, tokens, make([]bool, len(tokens)), map[int]string{}}
}

func (l *listing) drop(span syntax.Span) {
	for i := span.First; i < span.End; i++ {
		l.isDropped[i] = true
	}
}

// shown ends the listing, and returns the tokens that are left of it.
func (l *listing) shown() []syntax.Token {
	tokens := l.tokens[:0]
	for i, t := range l.tokens {
		if !l.isDropped[i] {
			tokens = append(tokens, t)
		}
	}
	return tokens
}

func (l *listing) String() string {
	var text strings.Builder
	text.Grow(min(len(l.code), 2*smallBytes))
	for i, t := range l.tokens {
		switch {
		case !l.isDropped[i]:
			text.WriteString(l.spaceBefore(i))
			text.WriteString(t.Text)
			text.WriteString(l.notes[i])
		case i == 0 || !l.isDropped[i-1]:
			code := i + max(slices.IndexFunc(l.tokens[i:], func(t syntax.Token) bool { return !t.InDirective }), 0)
			text.WriteString(l.spaceBefore(code) + cmp.Or(l.notes[i], "/* ... */"))
		}
	}
	return text.String()
}

func (l *listing) spaceBefore(at int) string {
	if at == 0 {
		return ""
	}
	t := l.tokens[at]
	space := l.code[l.tokens[at-1].End():t.Start]
	last := strings.LastIndexByte(space, '\n')
	if last < 0 {
		return " "[:min(len(space), 1)]
	}
	indent := space[last : len(space)-len(strings.TrimLeft(space[last+1:], " \t"))]
	if t.InDirective && !t.StartsDirective {
		return ` \` + indent
	}
	return indent
}

// shortenFunction keeps the start of a function, and as much as fits of what leads up to a line, or else to its end.
func (l *listing) shortenFunction(line, room int) {
	lines := perturb.LinesOf(l.code, l.tokens)
	if len(lines) == 0 {
		return
	}
	const following, leastLines = 3, 6
	last := lines[len(lines)-1]
	if line < 1 || line > last {
		line = last
	}
	body := lines[max(slices.IndexFunc(l.tokens, func(t syntax.Token) bool { return t.Text == "{" }), 0)]
	for kept := min(line, room/10); len(l.String()) > room && kept >= leastLines; kept = kept * 3 / 4 {
		for i, at := range lines {
			l.isDropped[i] = at > body+kept/3 && at < last && (at < line-kept*2/3 || at > line+following)
		}
	}
}

// upToSemicolon returns the declaration that starts a text, up to its semicolon, or else its first bytes.
func upToSemicolon(text string, declared int) string {
	tokens := syntax.TokenBuffer(declared / 4)
	defer func() { syntax.Recycle(tokens) }()
	for _, most := range []int{1 << 8, 1 << 12, 1 << 16} {
		depth := 0
		tokens = syntax.AppendTokens(tokens[:0], text[:min(len(text), declared+most)])
		for _, t := range tokens {
			if depth += syntax.BracketStep(t.Text); depth == 0 && t.Text == ";" && t.End() >= declared {
				return text[:t.End()]
			}
		}
	}
	return text[:declared]
}

// A list of more items than this is cut down to those that are used.
const mostItems = 6

// shortenDeclaration cuts long lists of fields, enumerators and elements. It reports false for a record of which
// nothing is mentioned.
func (l *listing) shortenDeclaration(mentioned mentions) (isUsed bool) {
	if last := len(l.tokens) - 1; last >= 0 && l.tokens[last].Text != ";" {
		l.notes[last] = ";"
	}
	isUsed, isOutermost := true, true
	for open, t := range l.tokens {
		if t.Text != "{" || open == 0 || l.isDropped[open] {
			continue
		}
		switch before := l.tokens[max(open-2, 0):open]; {
		case slices.ContainsFunc(before, func(t syntax.Token) bool { return t.Text == "enum" }):
			l.shortenEnumerators(l.items(open, ","), mentioned)
		case before[len(before)-1].Text == "=":
			l.shortenElements(l.items(open, ","))
		case before[len(before)-1].IsWord():
			isUsed = l.shortenFields(l.items(open, ";"), mentioned) || !isOutermost && isUsed
		}
		isOutermost = false
	}
	return isUsed || slices.ContainsFunc(l.tokens, func(t syntax.Token) bool { return t.IsOneOf("=", "enum") })
}

// items divides what is within some braces. Each has its separator.
func (l *listing) items(open int, separator string) (items []syntax.Span) {
	first, depth := open+1, 0
	for at := first; at < len(l.tokens) && depth >= 0; at++ {
		if t := l.tokens[at]; !t.InDirective {
			switch depth += syntax.BracketStep(t.Text); {
			case depth < 0 && at > first:
				items = append(items, syntax.Span{First: first, End: at})
			case depth == 0 && t.Text == separator:
				items, first = append(items, syntax.Span{First: first, End: at + 1}), at+1
			}
		}
	}
	return items
}

// dropDirectives is for a list that has lost items, and with them the other ends of its conditionals.
func (l *listing) dropDirectives(items []syntax.Span) (found bool) {
	for at := items[0].First; at < items[len(items)-1].End; at++ {
		if l.tokens[at].InDirective {
			l.isDropped[at], found = true, true
		}
	}
	return found
}

func (l *listing) shortenFields(fields []syntax.Span, mentioned mentions) (isUsed bool) {
	isMentioned := func(t syntax.Token) bool { return mentioned.fields[t.Text] }
	for _, field := range fields {
		if slices.ContainsFunc(l.tokens[field.First:field.End], isMentioned) {
			isUsed = true
		} else if len(fields) > mostItems {
			l.drop(field)
		}
	}
	if len(fields) > mostItems {
		l.dropDirectives(fields)
	}
	return isUsed
}

// shortenEnumerators keeps the first and the last too, as they give the range, and writes out the values that can no
// longer be counted.
func (l *listing) shortenEnumerators(items []syntax.Span, mentioned mentions) {
	if len(items) <= mostItems {
		return
	}
	isConditional := l.dropDirectives(items)
	value, isKnown := int64(-1), !isConditional
	for i, item := range items {
		own := l.tokens[item.First:item.End]
		if own[len(own)-1].Text == "," {
			own = own[:len(own)-1]
		}
		switch value++; {
		case len(own) == 3 && own[1].Text == "=":
			value, isKnown = syntax.NumberValue(own[2].Text)
		case len(own) != 1:
			isKnown = false
		}
		isUsed := slices.ContainsFunc(own, func(t syntax.Token) bool {
			return t.Kind == syntax.TokenName && !t.InDirective && mentioned.names[t.Text]
		})
		switch {
		case !isUsed && i > 0 && i < len(items)-1:
			l.drop(item)
		case isKnown && !isConditional && len(own) == 1 && l.isDropped[item.First-1]:
			l.notes[item.First] = fmt.Sprint(" = ", value)
		}
	}
}

// shortenElements keeps the ends of a table, as its last element may be a sentinel.
func (l *listing) shortenElements(items []syntax.Span) {
	const kept, smallTokens = 2, 60
	if len(items) <= mostItems || items[len(items)-1].End-items[0].First <= smallTokens {
		return
	}
	middle := items[kept : len(items)-kept]
	l.drop(syntax.Span{First: middle[0].First, End: middle[len(middle)-1].End})
	if !l.dropDirectives(items) {
		l.notes[middle[0].First] = fmt.Sprintf("/* %d more */", len(middle))
	}
}
