package syntax

import (
	"errors"
	"fmt"
	"slices"
	"sync"
)

// The limits on one function.
const (
	MaxFunctionBytes = 2 << 20
	maxNesting       = 200  // of brackets, and of conditionals
	maxTreeDepth     = 2000 // long chains of else-if or of one operator count here
)

// The reasons for which Parse refuses a text, beside ErrUnbalanced.
var (
	ErrNoFunction = errors.New("no function definition")
	ErrSyntax     = errors.New("does not parse as C")
	ErrTooLarge   = fmt.Errorf("function larger than %d MiB", MaxFunctionBytes>>20)
	ErrTooDeep    = fmt.Errorf("nested too deeply (limits: %d brackets or conditionals, %d tree levels)", maxNesting,
		maxTreeDepth)
)

// workspace holds what one parse needs and the next can reuse.
type workspace struct {
	parser   *grammarParser
	outline  outline
	skeleton skeleton
}

var workspaces = sync.Pool{New: func() any { return &workspace{parser: newGrammarParser()} }}

// Parse reads the text of one function. Text before the heading and after the body stays among the
// root's tokens. A body that parses only in part gives a tree that is marked Damaged.
func Parse(src string) (*Function, error) {
	if len(src) > MaxFunctionBytes {
		return nil, ErrTooLarge
	}
	return ParseTokens(src, Tokenize(src))
}

// ParseTokens is [Parse] for a text whose tokens are at hand.
func ParseTokens(src string, tokens []Token) (*Function, error) { return ParseBuilt(src, tokens, nil) }

// ParseBuilt is [ParseTokens] for a function of a build, unless holds is nil. Where the tree cannot have all the
// branches of a conditional, it has the one that is built.
func ParseBuilt(src string, tokens []Token, holds Holds) (*Function, error) {
	f := &Function{Source: src, Tokens: tokens}
	if err := f.countDirectives(); err != nil {
		return nil, err
	}
	if holds == nil {
		holds = isNotDead
	} else if f.directivesBefore != nil {
		f.Unbuilt = unbuiltTokens(tokens, holds)
	}
	work := workspaces.Get().(*workspace)
	defer workspaces.Put(work)
	o := &work.outline
	*o = outline{
		tokens: f.Tokens, live: liveTokens(f.Tokens, holds),
		match: o.match, text: o.text[:0], firstAt: o.firstAt, endAt: o.endAt,
	}
	start, body, err := o.matchBrackets()
	if err != nil {
		return nil, err
	}
	params := f.readHeading(o, start, body)
	if f.Name == "" && body > 0 { // a dataset's record may have declarations before its function
		if file := Split(src); len(file.Functions) > 0 && file.Functions[0].Start > int(o.token(start).Start) {
			o.live = slices.DeleteFunc(o.live, func(token int32) bool {
				return int(f.Tokens[token].Start) < file.Functions[0].Start
			})
			if start, body, err = o.matchBrackets(); err != nil {
				return nil, err
			}
			params = f.readHeading(o, start, body)
		}
	}
	o.statements(body, o.after(body))
	flat, damaged, err := work.skeleton.parse(work.parser, o.text)
	if err != nil {
		return nil, err
	}
	f.Damaged = damaged
	f.buildTree(o, flat, params, Span{int(o.live[body]), int(o.live[o.after(body)-1]) + 1})
	f.collectVariables()
	return f, nil
}

func (f *Function) countDirectives() error {
	depth := 0
	for i := range f.Tokens {
		if f.Tokens[i].StartsDirective {
			if f.directivesBefore == nil {
				f.directivesBefore = make([]int32, len(f.Tokens)+1)
			}
			switch roleOf(DirectiveAt(f.Tokens, i)) {
			case opensIf:
				depth++
			case closesIf:
				depth = max(depth-1, 0)
			default:
			}
			if depth > maxNesting {
				return ErrTooDeep
			}
		}
		if f.directivesBefore != nil {
			f.directivesBefore[i+1] = f.directivesBefore[i]
			if f.Tokens[i].InDirective {
				f.directivesBefore[i+1]++
			}
		}
	}
	return nil
}

// matchBrackets pairs the brackets up to the end of the body, and returns where the heading and the body start.
func (o *outline) matchBrackets() (start, body int, err error) {
	var open []int32
	body, o.match = -1, o.match[:0]
	for p := range o.live {
		o.match = append(o.match, 0)
		text := o.token(p).Text
		switch step := BracketStep(text); {
		case step > 0:
			if len(open) == 0 && text == "{" {
				body = p
			}
			if open = append(open, int32(p)); len(open) > maxNesting {
				return 0, 0, ErrTooDeep
			}
		case step < 0 && len(open) == 0:
			start = p + 1 // datasets keep the tail of what came before
		case step < 0:
			partner := open[len(open)-1]
			if opener := o.token(int(partner)).Text[0]; text[0]-opener > 2 {
				return 0, 0, ErrUnbalanced
			}
			open = open[:len(open)-1]
			o.match[partner], o.match[p] = int32(p), partner
			if int(partner) == body {
				return start, body, nil
			}
		}
	}
	if body < 0 {
		return 0, 0, ErrNoFunction
	}
	return 0, 0, ErrUnbalanced
}

// readHeading sets the name and returns the spans of the parameters. A bare block has neither.
func (f *Function) readHeading(o *outline, start, body int) []Span {
	heading := make([]Token, body-start)
	for i := range heading {
		heading[i] = *o.token(start + i)
	}
	h, ok := readHeader(heading)
	if !ok {
		return nil
	}
	f.Name = heading[h.name].Text
	f.Returns = Span{int(o.live[start]), int(o.live[start+h.name])}
	p, end, separator := start+h.open+1, start+h.close, ","
	if oldStyle(heading, h) {
		p, end, separator = end+1, body, ";"
	}
	var params []Span
	for p < end {
		next := min(o.find(p, end, ","), o.find(p, end, separator))
		if next > p {
			params = append(params, Span{int(o.live[p]), int(o.live[next-1]) + 1})
		}
		p = next + 1
	}
	return params
}
