// Package pretty prints C from its tokens. It parses nothing, so it guesses which stars declare pointers.
package pretty

import (
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Uniform lays code out for people to read, from its tokens alone. No comment, blank line or habit of spacing is
// left to tell where it came from. It takes any text.
func Uniform(code string) string { return Tokens(syntax.Tokenize(code)) }

var printers = sync.Pool{New: func() any { return new(printer) }}

// Tokens is [Uniform] for code whose tokens are at hand. It gives them their places in the new text.
func Tokens(tokens []syntax.Token) string {
	tokens = syntax.WithoutEarlierEnd(tokens)
	p := printers.Get().(*printer)
	defer printers.Put(p)
	*p = printer{out: p.out[:0], marks: p.marks, blocks: append(p.blocks[:0], block{}), ifs: p.ifs[:0]}
	for len(tokens) > 0 {
		end := 1
		for end < len(tokens) && tokens[end].InDirective == tokens[0].InDirective && !tokens[end].StartsDirective {
			end++
		}
		if p.tokens, tokens = tokens[:end], tokens[end:]; p.tokens[0].InDirective {
			p.directive()
		} else {
			p.code()
		}
	}
	return string(p.out)
}

// mark is what the layout needs of a token. That of a punctuator of one byte is the byte, and 0 is no token.
type mark byte

const (
	markName     mark = 'n'
	markNumber   mark = '0'
	markQuoted   mark = '"'
	markArrow    mark = 'a'
	markStep     mark = 'u' // ++ or --
	markOperator mark = 'o' // any other of several bytes
	markIf       mark = 'i'
	markElse     mark = 'e'
	markDo       mark = 'd'
	markCase     mark = 'c'
	markFor      mark = 'f'
	markHead     mark = 'w' // while or switch
	markSizeof   mark = 's'
	markKeyword  mark = 'k' // any other
)

func markOf(t *syntax.Token) mark {
	switch t.Kind {
	case syntax.TokenName:
		return markName
	case syntax.TokenNumber:
		return markNumber
	case syntax.TokenString, syntax.TokenChar:
		return markQuoted
	}
	if len(t.Text) == 1 {
		return mark(t.Text[0])
	}
	switch t.Text {
	case "->":
		return markArrow
	case "++", "--":
		return markStep
	case "if":
		return markIf
	case "else":
		return markElse
	case "do":
		return markDo
	case "case":
		return markCase
	case "for":
		return markFor
	case "while", "switch":
		return markHead
	case "sizeof":
		return markSizeof
	}
	if t.Kind == syntax.TokenKeyword {
		return markKeyword
	}
	return markOperator
}

// maxIndent keeps the text of absurdly nested code from growing with the square of its size.
const maxIndent = 24

var spaces = strings.Repeat(" ", 4*maxIndent)

type printer struct {
	out []byte
	// lineStart is where the last line of out starts, after its indent.
	lineStart int
	tokens    []syntax.Token
	// marks are those of the tokens, with a margin on each side.
	marks  []mark
	at     int
	blocks []block
	// ifs has the indent of each "if" that an "else" could still belong to.
	ifs []int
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
	first  mark
	// head has the first two after any "}" and "else".
	head [2]mark
}

func (l *line) add(m mark) {
	if l.length++; l.length == 1 {
		l.first = m
	}
	if l.head[0] == 0 || l.head[0] == '}' || l.head[0] == markElse {
		l.head[0] = m
	} else if l.head[1] == 0 {
		l.head[1] = m
	}
}

type block struct {
	indent int
	// outerIfs counts the printer's ifs that are not its own.
	outerIfs int
	isDo     bool
}

const margin = 4

func (p *printer) near(offset int) mark { return p.marks[margin+p.at+offset] }

func (p *printer) isWord(offset int) bool {
	return p.near(offset) != 0 && p.tokens[p.at+offset].IsWord()
}

func (p *printer) isType(offset int) bool {
	return p.near(offset) == markKeyword && p.tokens[p.at+offset].IsTypeKeyword()
}

func (p *printer) startLine(indent int) {
	if len(p.out) > 0 {
		p.out = append(p.out, '\n')
	}
	p.out = append(p.out, spaces[:4*min(max(indent, 0), maxIndent)]...)
	p.lineStart = len(p.out)
}

func (p *printer) put(t *syntax.Token) {
	t.Start, t.StartsLine = int32(len(p.out)), len(p.out) == p.lineStart
	if len(t.Text) == 1 { // which saves a call
		p.out = append(p.out, t.Text[0])
	} else {
		p.out = append(p.out, t.Text...)
	}
}

func (p *printer) directive() {
	p.startLine(0)
	previousEnd := 0 // in the old text
	for i, t := range p.tokens {
		// A space before its parameters would make another macro of it.
		isAfterName := i == 3 && p.tokens[1].Text == "define" && t.Text == "("
		previous := p.tokens[max(i-1, 0)]
		isTight := previous.IsOneOf("(", "[", "!") || t.IsOneOf(")", "]", ",", ";") ||
			t.IsOneOf("(", "[") && i > 2 && previous.Kind == syntax.TokenName
		if isAfterName {
			isTight = previousEnd == int(t.Start)
		}
		if i > 1 && (!isTight || syntax.WouldFuse(previous.Text, t.Text)) {
			p.out = append(p.out, ' ')
		}
		previousEnd = t.End()
		p.put(&p.tokens[i])
	}
	p.broken = p.line.length > 0
}

func (p *printer) code() {
	p.marks = append(p.marks[:0], make([]mark, len(p.tokens)+2*margin)...)
	for i := range p.tokens {
		p.marks[margin+i] = markOf(&p.tokens[i])
	}
	for p.at = range p.tokens {
		m := p.near(0)
		isData := m == '{' && (p.brackets > 0 || p.near(-1) == '=')
		closed := p.before(m, isData)
		p.write(m)
		p.after(m, isData, closed)
	}
}

// before sets the indent for a token, and returns the block that it closes.
func (p *printer) before(m mark, isData bool) (closed block) {
	switch last := len(p.blocks) - 1; {
	case m == '}' && p.brackets == 0 && last > 0:
		closed, p.blocks = p.blocks[last], p.blocks[:last]
		p.indent, p.line, p.ifs = closed.indent-1, line{}, p.ifs[:closed.outerIfs]
	case m == '{' && !isData && last == 0:
		p.line = line{}
	case m == markElse && len(p.ifs) > p.blocks[last].outerIfs:
		p.indent, p.ifs = p.ifs[len(p.ifs)-1], p.ifs[:len(p.ifs)-1]
	case m == markIf:
		p.ifs = append(p.ifs, p.indent)
	}
	return closed
}

func (p *printer) after(m mark, isData bool, closed block) {
	switch next := p.near(1); {
	case m == markName:
	case m == '(', m == '[', isData:
		p.brackets++
	case m == '{':
		p.indent, p.line = p.indent+1, line{}
		p.blocks = append(p.blocks, block{indent: p.indent, outerIfs: len(p.ifs), isDo: p.near(-1) == markDo})
	case (m == ')' || m == ']' || m == '}') && p.brackets > 0:
		p.brackets--
		if p.brackets == 0 && m == ')' && next != '{' && next != ';' && p.endsHead() {
			p.indent, p.line = p.indent+1, line{}
		}
	case m == ';' && p.brackets > 0 && p.line.first != markFor:
		p.broken = true // a statement expression, or a bracket that was never closed
	case p.brackets > 0:
	case m == '}' && (next == markElse || next == ';' || closed.isDo):
	case m == ';', m == '}', m == ':' && (p.line.length == 2 || p.line.first == markCase):
		inner := p.blocks[len(p.blocks)-1]
		if p.line, p.indent = (line{}), inner.indent; next != markElse {
			p.ifs = p.ifs[:inner.outerIfs]
		}
	case m == markDo && next != '{', m == markElse && next != '{' && next != markIf:
		p.indent, p.line = p.indent+1, line{}
	}
}

// endsHead reports whether the parenthesis just closed is followed by a statement, as after "if" or a loop's macro.
func (p *printer) endsHead() bool {
	first := p.line.head[0]
	isCall := first == markName && p.line.head[1] == '('
	return first == markIf || first == markFor || first == markHead || isCall && len(p.blocks) > 1 && p.isWord(1)
}

func (p *printer) write(m mark) {
	switch previous := p.near(-1); {
	case p.line.length == 0 && (m == markCase || p.near(1) == ':' && p.isWord(0)):
		p.startLine(p.indent - 1)
	case p.line.length == 0:
		p.startLine(p.indent)
	case p.broken, previous == markQuoted && p.tokens[p.at-1].IsOpenLiteral():
		p.startLine(p.indent + 1)
	case !p.tight && !p.clings(m),
		mayFuse[previous] && mayFuse[m] && (m != '.' || previous != markName) &&
			syntax.WouldFuse(p.tokens[p.at-1].Text, p.tokens[p.at].Text):
		p.out = append(p.out, ' ')
	}
	p.put(&p.tokens[p.at])
	p.tight, p.broken = p.isPrefix(m), false
	p.line.add(m)
}

var mayFuse = func() (table [256]bool) {
	for m := range table {
		table[m] = !strings.ContainsRune("\x00()[],;", rune(m))
	}
	return table
}()

// clings reports whether the token follows the one before without a space.
func (p *printer) clings(m mark) bool {
	switch m {
	case ',', ';', ')', ']', '[', markArrow:
		return true
	case '.', markStep:
		return p.followsOperand()
	case '(':
		return p.followsOperand() || p.near(-1) == markSizeof
	case ':':
		return p.line.length == 1 || p.line.first == markCase
	}
	return false
}

func (p *printer) followsOperand() bool {
	switch p.near(-1) {
	case ')':
		isCast := p.near(-2) == '*' || p.isType(-2) && p.near(-4) != markSizeof
		return p.line.length > 0 && !isCast
	case markStep:
		return p.line.length > 0 && !p.tight
	case ']', markName, markNumber, markQuoted, 0:
		return p.line.length > 0
	}
	return false
}

// isPrefix reports whether the next token clings to this one, as to a unary operator or the star of a declaration.
func (p *printer) isPrefix(m mark) bool {
	switch m {
	case '(', '[', '.', markArrow, '!', '~':
		return true
	case '*':
		if p.near(-1) == markName {
			return p.line.length == 1 || len(p.blocks) == 1 || p.isType(-2) ||
				strings.HasSuffix(p.tokens[p.at-1].Text, "_t") || p.near(1) == ')' || p.near(1) == '*'
		}
		return !p.followsOperand()
	case '&', '-', '+', markStep:
		return !p.followsOperand()
	}
	return false
}
