// Package pretty prints C from its tokens. It parses nothing, so it guesses which stars declare pointers.
package pretty

import (
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Uniform lays code out for people to read, from its tokens alone. No comment, blank line or habit of spacing is
// left to tell where it came from. It takes any text.
func Uniform(code string) string { return Tokens(syntax.Tokenize(code)) }

// Tokens is [Uniform] for code whose tokens are at hand.
func Tokens(tokens []syntax.Token) string {
	const usualBytes = 6
	tokens = syntax.WithoutEarlierEnd(tokens)
	p := printer{blocks: make([]block, 1, 8)}
	p.out.Grow(usualBytes * len(tokens))
	for len(tokens) > 0 {
		end := 1
		for end < len(tokens) && tokens[end].InDirective == tokens[0].InDirective && !tokens[end].StartsDirective {
			end++
		}
		if p.tokens, tokens = tokens[:end], tokens[end:]; p.tokens[0].InDirective {
			p.directive()
			continue
		}
		for p.at = range p.tokens {
			p.token()
		}
	}
	return p.out.String()
}

// maxIndent keeps the text of absurdly nested code from growing with the square of its size.
const maxIndent = 24

type printer struct {
	out    strings.Builder
	tokens []syntax.Token
	at     int
	blocks []block
	// indent is that of the statement being written, and line its tokens so far.
	indent int
	line   line
	// brackets counts those that are open in the statement, the braces of an initialiser among them.
	brackets int
	// tight is set if the next token follows without a space, and broken if it starts a line of the same statement.
	tight, broken bool
}

// line is what the layout needs of a statement's tokens.
type line struct {
	length int
	first  string
	// head has the first two after any "}" and "else".
	head [2]syntax.Token
}

func (l *line) add(t syntax.Token) {
	if l.length++; l.length == 1 {
		l.first = t.Text
	}
	if l.head[0].Text == "" || l.head[0].IsOneOf("}", "else") {
		l.head[0] = t
	} else if l.head[1].Text == "" {
		l.head[1] = t
	}
}

type block struct {
	indent int
	// ifs has the indent of each "if" that an "else" could still belong to.
	ifs  []int
	isDo bool
}

func (p *printer) near(offset int) syntax.Token {
	if at := p.at + offset; at >= 0 && at < len(p.tokens) {
		return p.tokens[at]
	}
	return syntax.Token{}
}

func (p *printer) startLine(indent int) {
	if p.out.Len() > 0 {
		p.out.WriteByte('\n')
	}
	p.out.WriteString(strings.Repeat(" ", 4*min(max(indent, 0), maxIndent)))
}

func (p *printer) directive() {
	p.startLine(0)
	for i, t := range p.tokens {
		// A space before its parameters would make another macro of it.
		isAfterName := i == 3 && p.tokens[1].Text == "define" && t.Text == "("
		previous := p.tokens[max(i-1, 0)]
		isTight := previous.IsOneOf("(", "[", "!") || t.IsOneOf(")", "]", ",", ";") ||
			t.IsOneOf("(", "[") && i > 2 && previous.Kind == syntax.TokenName
		if isAfterName {
			isTight = previous.End() == int(t.Start)
		}
		if i > 1 && (!isTight || syntax.WouldFuse(previous.Text, t.Text)) {
			p.out.WriteByte(' ')
		}
		p.out.WriteString(t.Text)
	}
	p.broken = p.line.length > 0
}

func (p *printer) token() {
	t, next, inner := p.near(0), p.near(1), &p.blocks[len(p.blocks)-1]
	isData := p.brackets > 0 || p.near(-1).Text == "="
	closed := block{}
	switch {
	case t.Text == "}" && p.brackets == 0 && len(p.blocks) > 1:
		closed, p.blocks = *inner, p.blocks[:len(p.blocks)-1]
		p.indent, p.line, inner = closed.indent-1, line{}, &p.blocks[len(p.blocks)-1]
	case t.Text == "{" && !isData && len(p.blocks) == 1:
		p.line = line{}
	case t.Text == "else" && len(inner.ifs) > 0:
		p.indent, inner.ifs = inner.ifs[len(inner.ifs)-1], inner.ifs[:len(inner.ifs)-1]
	case t.Text == "if":
		inner.ifs = append(inner.ifs, p.indent)
	}
	p.write(t)
	endStatement := func() {
		p.line, p.indent = line{}, inner.indent
		if next.Text != "else" {
			inner.ifs = nil
		}
	}
	switch {
	case t.IsOneOf("(", "["), t.Text == "{" && isData:
		p.brackets++
	case t.Text == "{":
		p.indent, p.line = p.indent+1, line{}
		p.blocks = append(p.blocks, block{indent: p.indent, isDo: p.near(-1).Text == "do"})
	case t.IsOneOf(")", "]", "}") && p.brackets > 0:
		p.brackets--
		if p.brackets == 0 && t.Text == ")" && p.endsHead() && !next.IsOneOf("{", ";") {
			p.indent, p.line = p.indent+1, line{}
		}
	case t.Text == ";" && p.brackets > 0 && p.line.first != "for":
		p.broken = true // a statement expression, or a bracket that was never closed
	case p.brackets > 0:
	case t.Text == "}" && (next.IsOneOf("else", ";") || closed.isDo):
	case t.IsOneOf(";", "}"), t.Text == ":" && (p.line.length == 2 || p.line.first == "case"):
		endStatement()
	case t.Text == "do" && next.Text != "{", t.Text == "else" && !next.IsOneOf("{", "if"):
		p.indent, p.line = p.indent+1, line{}
	}
}

// endsHead reports whether the parenthesis just closed is followed by a statement, as after "if" or a loop's macro.
func (p *printer) endsHead() bool {
	isCall := p.line.head[0].Kind == syntax.TokenName && p.line.head[1].Text == "("
	return p.line.head[0].IsOneOf("if", "for", "while", "switch") || isCall && len(p.blocks) > 1 && p.near(1).IsWord()
}

func (p *printer) write(t syntax.Token) {
	switch previous := p.near(-1); {
	case p.line.length == 0 && (t.Text == "case" || t.IsWord() && p.near(1).Text == ":"):
		p.startLine(p.indent - 1)
	case p.line.length == 0:
		p.startLine(p.indent)
	case p.broken, previous.IsOpenLiteral():
		p.startLine(p.indent + 1)
	case !p.tight && !p.clings(),
		syntax.WouldFuse(previous.Text, t.Text) && (t.Text != "." || previous.Kind != syntax.TokenName):
		p.out.WriteByte(' ')
	}
	p.out.WriteString(t.Text)
	p.tight, p.broken = t.IsOneOf("(", "[", ".", "->", "!", "~") || p.isPrefix(), false
	p.line.add(t)
}

// clings reports whether the token follows the one before without a space.
func (p *printer) clings() bool {
	t, previous := p.near(0), p.near(-1)
	switch t.Text {
	case ",", ";", ")", "]", "[", "->":
		return true
	case ".", "++", "--":
		return p.followsOperand()
	case "(":
		return p.followsOperand() || previous.Text == "sizeof"
	case ":":
		return p.line.length == 1 || p.line.first == "case"
	}
	return false
}

func (p *printer) followsOperand() bool {
	previous, before := p.near(-1), p.near(-2)
	isCast := previous.Text == ")" && (before.Text == "*" || before.IsTypeKeyword() && p.near(-4).Text != "sizeof")
	return p.line.length > 0 && !isCast &&
		(previous.IsOneOf(")", "]") || previous.IsOneOf("++", "--") && !p.tight || previous.Kind != syntax.TokenPunct &&
			previous.Kind != syntax.TokenKeyword)
}

// isPrefix reports whether the token is a unary operator, or the star of a pointer's declaration.
func (p *printer) isPrefix() bool {
	t, previous := p.near(0), p.near(-1)
	if t.Text == "*" && previous.Kind == syntax.TokenName {
		return p.line.length == 1 || len(p.blocks) == 1 || p.near(-2).IsTypeKeyword() ||
			strings.HasSuffix(previous.Text, "_t") || p.near(1).IsOneOf(")", "*")
	}
	return t.IsOneOf("*", "&", "-", "+", "++", "--") && !p.followsOperand()
}
