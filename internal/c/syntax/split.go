package syntax

import (
	"errors"
	"strings"
)

// ErrUnbalanced marks a function whose braces do not close.
var ErrUnbalanced = errors.New("unbalanced braces")

// Definition is one function of a file.
type Definition struct {
	Name  string
	Text  string
	Start int   // byte offset of Text in the file
	Line  int   // 1-based line on which Text starts
	Err   error // set when the function was seen but its end was not
}

// File is what one C file defines.
type File struct {
	Functions []Definition
}

// directiveWords is enough of a directive to tell "#if 0 &&" from "#if 0 ||".
const directiveWords = 3

// maxHeading bounds the tokens kept for one top-level declaration.
const maxHeading = 4096

// Split finds the function definitions of a file, in every branch of its conditionals but "#if 0".
// Where a conditional cuts through a declaration or a function, the first branch decides the extent.
func Split(src string) File {
	s := splitter{
		lex: newLexer(src), line: 1, words: make([]Token, 0, directiveWords),
	}
	for s.next() {
		s.topLevel()
	}
	return s.file
}

type splitter struct {
	lex     lexer
	token   Token
	file    File
	heading []Token // the top-level declaration so far
	start   int     // where its text starts, which may be at an "#if"
	depth   int     // of brackets in heading
	inBody  bool
	ifs     []openIf
	// byColumn is set once counting braces has failed: a brace in the first column then ends a function.
	byColumn     bool
	line, lineAt int
	// listener, if set, is told of everything, and file stays empty.
	listener    Listener
	words, body []Token
	// keepsBranches is set while body gets the branches that are passed over too. told is the end of the last directive
	// that the listener has heard of.
	keepsBranches bool
	told          int32
}

// openIf is a conditional that has not met its "#endif".
type openIf struct {
	start int
	// empty holds while no declaration has ended inside it, so that it can open a function's text.
	empty bool
}

// next reads the next token of live code.
func (s *splitter) next() bool {
	ok := s.lex.next(&s.token)
	for ok && s.token.StartsDirective {
		s.directive()
		ok = s.token.Kind != TokenEnd
	}
	return ok
}

// readDirective returns the first words of the directive at hand and moves on to the token after it.
func (s *splitter) readDirective() []Token {
	words, start := s.words[:0], s.token.Start
	for s.lex.next(&s.token) && s.token.InDirective && !s.token.StartsDirective {
		if len(words) < cap(words) {
			words = append(words, s.token)
		}
	}
	if s.listener != nil && len(words) > 0 && start >= s.told {
		s.told = start + 1
		s.listener.Directive(start, words)
	}
	return words
}

func (s *splitter) directive() {
	start := int(s.token.Start)
	words := s.readDirective()
	switch roleOf(words) {
	case opensIf:
		s.ifs = append(s.ifs, openIf{start: start, empty: !s.inBody && len(s.heading) == 0})
		if isDead(words) {
			s.skipBranches(true)
		}
	case nextBranch:
		if s.inBody || len(s.heading) > 0 {
			if n := len(s.ifs); n > 0 && s.ifs[n-1].empty && !s.endsInCall() {
				s.start = min(s.start, s.ifs[n-1].start)
			}
			s.skipOrFollow()
		}
	case closesIf:
		s.closeIf()
	case otherDirective:
	}
}

// endsInCall reports whether the heading is only a macro invocation, which needs no semicolon.
func (s *splitter) endsInCall() bool {
	h := s.heading
	return !s.inBody && len(h) > 2 && h[1].Text == "(" && Closing(h, 1) == len(h)-1
}

func (s *splitter) skipOrFollow() {
	if s.endsInCall() {
		s.tellMacroUses()
		s.endDeclaration()
		return
	}
	s.skipBranches(false)
}

func (s *splitter) closeIf() {
	if n := len(s.ifs) - 1; n >= 0 {
		if s.ifs[n].empty && (s.inBody || len(s.heading) > 0) && !s.endsInCall() {
			s.start = min(s.start, s.ifs[n].start)
		}
		s.ifs = s.ifs[:n]
	}
}

// skipBranches passes over code up to the conditional's "#endif" or, with toNext, its next branch.
func (s *splitter) skipBranches(toNext bool) {
	for nested := 0; s.token.Kind != TokenEnd; {
		if !s.token.StartsDirective {
			if !toNext && s.inBody && s.keepsBranches {
				s.keep()
			} else if !toNext {
				s.mention(s.token)
			}
			s.lex.next(&s.token)
			continue
		}
		switch role := roleOf(s.readDirective()); {
		case role == opensIf:
			nested++
		case role == closesIf && nested > 0:
			nested--
		case role == closesIf:
			s.closeIf()
			return
		case role == nextBranch && nested == 0 && toNext:
			return
		}
	}
}

func (s *splitter) endDeclaration() {
	s.heading, s.depth = s.heading[:0], 0
	for i := len(s.ifs) - 1; i >= 0 && s.ifs[i].empty; i-- {
		s.ifs[i].empty = false
	}
}

func (s *splitter) topLevel() {
	t := s.token
	if s.startsAfresh(t) {
		s.tellMacroUses()
		s.endDeclaration()
	}
	switch {
	case t.Text == "{" && s.depth == 0:
		s.openBrace()
	case t.Text == ";" && s.depth == 0 && !s.isOldStyle(), t.Text == "}" && s.depth == 0:
		if s.listener != nil {
			s.tellDeclaration()
		}
		s.endDeclaration()
	default:
		if len(s.heading) == 0 {
			s.start = int(t.Start)
		}
		s.depth = max(s.depth+BracketStep(t.Text), 0)
		if len(s.heading) < maxHeading {
			s.heading = append(s.heading, t)
		}
	}
}

// startsAfresh reports whether t follows something that ended without a semicolon, as macros may.
func (s *splitter) startsAfresh(t Token) bool {
	if len(s.heading) == 0 || !t.StartsLine || !t.IsWord() {
		return false
	}
	last := s.heading[len(s.heading)-1]
	if s.depth > 0 {
		return t.Text == "static" && s.inFirstColumn(t)
	}
	if last.Text == ")" && t.Text == "static" {
		return true
	}
	if last.Text != ")" && (len(s.heading) > 1 || !IsUpper(last.Text)) {
		return false
	}
	gap := s.lex.src[last.End():t.Start]
	return strings.Count(gap, "\n") > 1 && (s.endsInCall() || len(s.heading) == 1 || !strings.Contains(gap, "#"))
}

func (s *splitter) inFirstColumn(t Token) bool { return t.Start == 0 || s.lex.src[t.Start-1] == '\n' }

func (s *splitter) isOldStyle() bool {
	if n := len(s.heading); n < 6 || n >= maxHeading/8 {
		return false
	}
	h, ok := readHeader(s.heading)
	return ok && oldStyle(s.heading, h)
}

func (s *splitter) openBrace() {
	heading := s.heading
	n := len(heading)
	if n >= 2 && heading[n-2].Text == "extern" && heading[n-1].Kind == TokenString {
		s.endDeclaration()
		return
	}
	h, ok := readHeader(heading)
	if !ok || opensAggregate(heading, h) {
		s.skipAggregate()
		return
	}
	afterBrace := *s
	afterBrace.ifs = append([]openIf(nil), s.ifs[max(len(s.ifs)-maxNesting, 0):]...)
	err := s.skipBody()
	if err != nil && !s.byColumn {
		afterBrace.told = s.told
		*s = afterBrace
		s.byColumn = true
		err = s.skipBody()
	}
	defer s.endDeclaration()
	if s.listener != nil {
		s.tellFunction(Heading{heading, h, int32(s.token.End())}, err)
		return
	}
	s.line += strings.Count(s.lex.src[s.lineAt:max(s.start, s.lineAt)], "\n")
	s.lineAt = max(s.start, s.lineAt)
	d := Definition{
		Name: heading[h.name].Text, Text: s.lex.src[s.start:s.token.End()], Start: s.start, Line: s.line, Err: err,
	}
	s.file.Functions = append(s.file.Functions, d)
}

// opensAggregate reports whether the brace after heading opens a type or an initialiser after all.
func opensAggregate(heading []Token, h header) bool {
	if heading[len(heading)-1].Text == ";" {
		return false
	}
	for i := h.close + 1; i < len(heading); i++ {
		if t := heading[i]; t.Text == "=" || classOf(t.Text) == tagKeyword {
			return true
		} else if t.Text == "(" {
			i = Closing(heading, i)
		}
	}
	return h.name > 0 && classOf(heading[h.name-1].Text) == tagKeyword
}

func (s *splitter) skipBody() error {
	s.inBody, s.body, s.keepsBranches = true, s.body[:0], s.listener != nil
	defer func() { s.inBody = false }()
	for depth := 1; s.next(); {
		if s.listener != nil {
			s.keep()
		}
		switch s.token.Text {
		case "{":
			depth++
		case "}":
			depth--
			if depth == 0 {
				return nil
			}
			if s.byColumn && s.inFirstColumn(s.token) {
				return ErrUnbalanced
			}
		}
	}
	return ErrUnbalanced
}

// skipAggregate passes over an initialiser or a type's body.
func (s *splitter) skipAggregate() {
	isType := len(s.heading) > 0 && s.heading[len(s.heading)-1].Text != "="
	s.inBody = true
	defer func() {
		s.inBody = false
		s.endDeclaration()
	}()
	if s.listener != nil {
		s.tellAggregate(isType)
		return
	}
	for depth := 1; depth > 0 && s.next(); {
		switch s.token.Text {
		case "{":
			depth++
		case "}":
			depth--
		}
	}
}
