package syntax

import "slices"

// Listener hears of a file's contents from [Scan]. The tokens have no hashes, and last only for the call.
type Listener interface {
	// Function gets a definition. The body is without its braces, and nil if it is too large or unbalanced.
	Function(h Heading, body []Token)
	// Prototype gets the declaration of a function.
	Prototype(h Heading)
	// Macro gets the words after "#define".
	Macro(words []Token)
	// Include gets what follows "#include".
	Include(name string)
	// Type gets the tokens before and between the braces of a structure, a union or an enumeration.
	Type(before, body []Token)
	// Declaration gets any other declaration, and also what follows the braces of a Type.
	Declaration(tokens []Token)
	// Mention gets each name in an initialiser, and in code that is passed over.
	Mention(name string)
}

// Heading is all that stands before a function's body.
type Heading struct {
	tokens []Token
	header
}

// Name is the function's name.
func (h Heading) Name() string { return h.tokens[h.name].Text }

// Specifiers returns the tokens before the name.
func (h Heading) Specifiers() []Token { return h.tokens[:h.name] }

// NoReturn reports whether the heading says that the function does not return.
func (h Heading) NoReturn() bool { return slices.ContainsFunc(h.tokens, saysNoReturn) }

// AppendParams appends the name of each parameter, which is empty if it has none.
func (h Heading) AppendParams(names []string) []string {
	start := h.open + 1
	for at := start; at <= h.close; at++ {
		if at < h.close && h.tokens[at].Text != "," {
			if bracketStep(h.tokens[at].Text) > 0 {
				at = min(closing(h.tokens, at), h.close-1)
			}
			continue
		}
		name, own := "", h.tokens[start:at]
		if place := declaredName(own, len(own) == 1); place >= 0 {
			name = own[place].Text
		}
		names, start = append(names, name), at+1
	}
	return names
}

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
	if s.listener != nil && t.Kind == TokenName {
		s.listener.Mention(t.Text)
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
		s.heading[h.open+1].Text != "*" {
		s.listener.Prototype(Heading{s.heading, h})
	} else {
		s.listener.Declaration(s.heading)
	}
}

func (s *splitter) tellAggregate(isType bool) {
	s.body = s.body[:0]
	for depth := 1; depth > 0 && s.next(); {
		switch t := &s.token; {
		case t.Text == "{":
			depth++
		case t.Text == "}":
			depth--
		case t.Kind == TokenName && !isType:
			s.listener.Mention(t.Text)
		}
		if isType {
			s.keep()
		}
	}
	if isType {
		s.listener.Type(s.heading, s.keptBody())
	}
}
