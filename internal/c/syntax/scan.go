package syntax

import (
	"iter"
	"slices"
	"strings"
)

// Listener hears of a file's contents from [Scan]. The tokens have no hashes, and last only for the call.
type Listener interface {
	// Function gets a definition. The body has all branches but no braces, and is nil if it is too large or unbalanced.
	Function(h Heading, body []Token)
	// Prototype gets the declaration of a function.
	Prototype(h Heading)
	// Directive gets the offset of each directive's "#" and the words after it, in all branches.
	Directive(offset int32, words []Token)
	// Type gets the tokens before and between the braces of a structure, a union or an enumeration.
	Type(before, body []Token)
	// Declaration gets any other declaration, and also what follows the braces of a Type.
	Declaration(tokens []Token)
	// Mention gets each name in an initialiser, and in code that is passed over.
	Mention(name string)
	// Use gets each such name that has arguments, as it may be a macro.
	Use(name string)
}

// Heading is all that stands before a function's body.
type Heading struct {
	tokens []Token
	header
	// End is the offset after the body, if the heading has one.
	End int32
}

// HeadingOf reads the tokens before a function's body.
func HeadingOf(tokens []Token) (h Heading, found bool) {
	h.tokens = tokens
	h.header, found = readHeader(tokens)
	return h, found
}

// Tokens returns the whole heading.
func (h Heading) Tokens() []Token { return h.tokens }

// Params returns the span of the parameters' list, without its parentheses.
func (h Heading) Params() Span { return Span{h.open + 1, h.close} }

// IsOldStyle reports whether the list has only names, which the rest of the heading declares.
func (h Heading) IsOldStyle() bool { return oldStyle(h.tokens, h.header) }

// TableListener is a Listener that also hears of variables whose initialiser is in braces.
type TableListener interface {
	// Table gets the declaration up to its "=", and the number of elements, or 0 if designators hide that.
	Table(tokens []Token, elements int)
}

// Name is the function's name.
func (h Heading) Name() string { return h.tokens[h.name].Text }

// Specifiers returns the tokens before the name.
func (h Heading) Specifiers() []Token { return h.tokens[:h.name] }

// NoReturn reports whether the heading says that the function does not return.
func (h Heading) NoReturn() bool { return slices.ContainsFunc(h.tokens, saysNoReturn) }

// The most tokens that Scan hands over of a macro, and of a body.
const (
	maxMacroTokens = 512
	maxBodyTokens  = 1 << 15
)

// Scanner reads files in one pass over their tokens, with no parse. It keeps its buffers from one file to the next.
type Scanner struct{ words, body []Token }

// Scan tells a listener what [Split] would see of a file.
func (c *Scanner) Scan(src string, listener Listener) {
	s := splitter{lex: newLexer(src), listener: listener, words: slices.Grow(c.words[:0], maxMacroTokens), body: c.body}
	for s.next() {
		s.topLevel()
	}
	s.tellMacroUses()
	c.words, c.body = s.words, s.body
}

// keep adds the token at hand to the body that a listener will get.
func (s *splitter) keep() {
	if len(s.body) <= maxBodyTokens {
		s.body = append(s.body, s.token)
	} else {
		s.mention(s.token)
	}
}

func (s *splitter) mention(t Token) {
	if s.listener == nil || t.Kind != TokenName {
		return
	}
	if strings.HasPrefix(strings.TrimLeft(s.lex.src[t.End():], " \t"), "(") {
		s.listener.Use(t.Text)
	} else {
		s.listener.Mention(t.Text)
	}
}

// tellMacroUses tells of a heading that has turned out to be none: it can only be uses of macros.
func (s *splitter) tellMacroUses() {
	for _, t := range s.heading {
		s.mention(t)
	}
}

func (s *splitter) tellFunction(h Heading, err error) {
	body := s.keptBody()
	if body == nil || err != nil {
		for _, t := range s.body {
			s.mention(t)
		}
		body = nil
	}
	s.listener.Function(h, body)
}

// keptBody returns the body without its closing brace, or nil if it was cut short.
func (s *splitter) keptBody() []Token {
	if n := len(s.body); n > 0 && n <= maxBodyTokens {
		return s.body[:n-1]
	}
	return nil
}

func (s *splitter) tellDeclaration() {
	if h, ok := readHeader(s.heading); ok && h.name > 0 && s.heading[0].Text != "typedef" &&
		s.heading[h.open+1].Text != "*" && !slices.ContainsFunc(s.heading,
		func(t Token) bool { return t.Text == "=" }) {
		s.listener.Prototype(Heading{tokens: s.heading, header: h})
	} else {
		s.listener.Declaration(s.heading)
	}
}

func (s *splitter) tellAggregate(isType bool) {
	s.body, s.keepsBranches = s.body[:0], isType
	elements, startsElement, isCounted, conditionals := 0, true, true, len(s.ifs)
	for depth, inner := 1, 0; depth > 0 && s.next(); {
		if inner == 0 && startsElement && s.token.Text != "}" {
			elements++
			isCounted = isCounted && s.token.Text != "[" && len(s.ifs) == conditionals
		}
		inner += BracketStep(s.token.Text)
		startsElement = inner == 0 && s.token.Text == ","
		switch t := &s.token; {
		case t.Text == "{":
			depth++
		case t.Text == "}":
			depth--
		case t.Kind == TokenName && !isType:
			s.mention(*t)
		}
		if isType {
			s.keep()
		}
	}
	if isType {
		s.listener.Type(s.heading, s.keptBody())
	} else if tables, listens := s.listener.(TableListener); listens {
		if !isCounted {
			elements = 0
		}
		tables.Table(s.heading, elements)
	}
}

// DeclaredNames yields the names that a declaration, without its semicolon, declares. typed says that its type came
// before the tokens.
func DeclaredNames(tokens []Token, typed bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for ; len(tokens) > 0; typed = true {
			end, value := 0, len(tokens)
			for ; end < len(tokens) && tokens[end].Text != ","; end++ {
				if tokens[end].Text == "=" {
					value = min(value, end)
				} else if BracketStep(tokens[end].Text) > 0 {
					end = min(Closing(tokens, end), len(tokens)-1)
				}
			}
			at := declaredName(tokens[:min(value, end)], typed)
			if at < 0 || !yield(tokens[at].Text) {
				return
			}
			tokens = tokens[min(end+1, len(tokens)):]
		}
	}
}

func saysNoReturn(t Token) bool {
	const shortest = len("noreturn")
	return len(t.Text) >= shortest && (strings.Contains(t.Text, "oreturn") || strings.Contains(t.Text, "NORETURN") ||
		strings.Contains(t.Text, "NO_RETURN")) || t.Text == "__dead" || t.Text == "__dead2"
}
