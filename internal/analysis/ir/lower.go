package ir

import (
	"errors"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Source is the tokens of a function.
type Source struct {
	Tokens []syntax.Token
	// Origins is nil for an original. For a variant it gives the place of each token in the original, or -1.
	Origins []int32
	// IdleGaps lists the tokens of a variant before which it has lost only what does nothing.
	IdleGaps []int32
}

// The reasons for which a function is not lowered.
var (
	ErrSyntax   = errors.New("has syntax that the analysis cannot read")
	ErrTooLarge = errors.New("too large for the analysis")
)

// The limits on one function.
const (
	maxTokens = 1 << 15
	maxGuards = 1 << 14
	maxDepth  = 400
)

// Lower lowers a function. Hand the result to [Session.Release] when done with it.
func (s *Scope) Lower(source Source) (*Function, error) {
	if len(source.Tokens) > maxTokens {
		return nil, ErrTooLarge
	}
	p := s.parser()
	defer p.release()
	heading, body, ok := p.readSource(source)
	if !ok {
		return nil, ErrSyntax
	}
	// A macro may expand to something that is not understood, where a call would be.
	for _, objectsOnly := range [...]bool{false, true} {
		p.begin()
		p.objectsOnly = objectsOnly
		if p.try(func() { p.function(heading, body) }) {
			f := p.f
			p.f = nil
			f.analyseFlow()
			return f, nil
		}
	}
	return nil, ErrSyntax
}

// Release lets the session use a function's memory again.
func (s *Session) Release(f *Function) { s.shared.functions = append(s.shared.functions, f) }

// declare parses the text of a declaration at file scope.
func (s *Scope) declare(text string, d *project.Definition) []binding {
	p := s.parser()
	defer p.release()
	p.lexed = syntax.AppendTokens(p.lexed[:0], text)
	p.readTokens(Source{Tokens: p.lexed})
	p.outerPacking.Bytes = s.View.Packing(d.Start)
	p.begin()
	p.expand(p.raw)
	p.isFileScope = true
	if d.Kind != project.Function {
		p.elements = int64(d.Count)
	}
	p.try(p.declaration)
	return append([]binding{}, p.names...)
}

func (s *Scope) parser() *parser {
	common := s.Session.shared
	var p *parser
	if last := len(common.parsers) - 1; last >= 0 {
		p, common.parsers = common.parsers[last], common.parsers[:last]
	} else {
		p = &parser{}
	}
	p.scope, p.objectsOnly = s, false
	return p
}

func (p *parser) release() {
	if p.f != nil {
		p.scope.Session.Release(p.f)
		p.f = nil
	}
	common := p.scope.Session.shared
	common.parsers = append(common.parsers, p)
}

func (p *parser) begin() {
	common := p.scope.Session.shared
	f := p.f
	if last := len(common.functions) - 1; f == nil && last >= 0 {
		f, common.functions = common.functions[last], common.functions[:last]
	} else if f == nil {
		f = &Function{}
	}
	*f = Function{
		Variables: f.Variables[:0], Blocks: f.Blocks[:0], Order: f.Order[:0], Guards: append(f.Guards[:0], Guard{}),
		instrs: f.instrs[:0], exprs: slab[Expr]{chunks: f.exprs.chunks}, calls: slab[Call]{chunks: f.calls.chunks},
		Returns: ctype.UnknownType, Initials: f.Initials[:0], arguments: f.arguments[:0], preds: f.preds,
		types: slab[ctype.Type]{chunks: f.types.chunks},
	}
	p.f = f
	p.lowering = lowering{names: p.names[:0], temps: p.temps[:0], labels: p.labels[:0], breakTo: -1, continueTo: -1}
	p.enter(p.newBlock())
}

// readTokens drops the directives and the branches that are not built, and gives each token its site.
func (p *parser) readTokens(source Source) {
	holds := cpp.MayHold
	if p.scope.View != nil {
		holds = p.scope.View.Holds
	}
	p.isVariant = source.Origins != nil
	p.outerPacking, p.pragmas, p.includes = cpp.Packing{}, p.pragmas[:0], false
	p.places = cpp.Live(p.places[:0], source.Tokens, holds, func(at int32, words []syntax.Token) {
		p.includes = p.includes || len(words) > 0 && words[0].Text == "include"
		if cpp.IsPack(words) {
			p.pragmas = append(p.pragmas, pragma{at, words[2:]})
		}
	})
	p.raw = append(p.raw[:0], make([]cpp.Token, len(p.places))...)
	for i, at := range p.places {
		t, own := &source.Tokens[at], &p.raw[i]
		own.Text, own.Hash, own.Kind, own.First, own.End, own.Site = t.Text, t.Hash, t.Kind, at, at+1, uint32(at)+1
		if origins := source.Origins; origins != nil {
			own.Site = uint32(origins[at]) + 1
			own.Edited = origins[at] < 0 ||
				at > 0 && origins[at] != origins[at-1]+1 && !slices.Contains(source.IdleGaps, at)
			if origins[at] < 0 {
				own.Site += maxTokens + uint32(at)
			}
		}
	}
}

// heading locates the parts of a function's heading among the raw tokens.
type heading struct {
	syntax.Heading
	start int
}

func (p *parser) readSource(source Source) (h heading, body int, ok bool) {
	p.readTokens(source)
	p.heading = p.heading[:0]
	for i := 0; i < len(p.raw); i++ {
		switch text := p.raw[i].Text; {
		case text == "}", text == ";" && len(p.heading) == 0: // datasets keep the tail of what came before
			p.heading, h.start = p.heading[:0], i+1
		case text != "{":
			p.heading = append(p.heading, source.Tokens[p.places[i]])
		default:
			if h.Heading, ok = syntax.HeadingOf(p.heading); ok || i == h.start {
				return h, i, true
			}
			i = cpp.Closing(p.raw, i)
			p.heading, h.start = p.heading[:0], i+1
		}
	}
	return h, 0, false
}

func (p *parser) expand(tokens []cpp.Token) {
	p.tokens = p.expander.Expand(p.tokens[:0], tokens, p.scope, p.objectsOnly)
	last := int32(0)
	if len(tokens) > 0 {
		last = tokens[len(tokens)-1].End
	}
	// The parser looks a few tokens ahead without a check.
	const lookAhead = 4
	for range lookAhead {
		p.tokens = append(p.tokens, cpp.Token{First: last, End: last})
	}
	p.at = 0
}

func (p *parser) function(h heading, body int) {
	if body > h.start {
		p.signature(h, p.raw[h.start:body])
	}
	p.f.Params = len(p.f.Variables)
	p.expand(p.raw[body:])
	p.compound()
	p.end(Block{Exit: Return, Place: p.placeOf(p.at - 1)})
	p.dispatchGotos(p.placeOf(p.at - 1))
	p.classifyReturns()
}

func (p *parser) signature(h heading, raw []cpp.Token) {
	f := p.f
	f.Name = h.Name()
	if v := p.scope.View; v != nil {
		p.outerPacking.Bytes = v.PackingOf(f.Name)
	}
	f.IsEditedAtEntry = slices.ContainsFunc(raw, func(t cpp.Token) bool { return t.Edited })
	p.expand(raw[:len(h.Specifiers())+1])
	p.try(func() { f.Returns = p.declarator(p.specifiers()).typ })
	list := h.Params()
	p.expand(raw[list.First:list.End])
	for more := true; more && p.peek() != ""; more = p.accept(",") {
		end := p.skipTo(",")
		if p.peek() != "void" || end > p.at+1 {
			p.parameter(h.IsOldStyle())
		}
		p.at = end
	}
	if h.IsOldStyle() {
		p.expand(raw[list.End+1:])
		p.try(p.oldStyleTypes)
	}
}

func (p *parser) parameter(isOldStyle bool) {
	first := p.at
	d := declared{name: &p.tokens[p.at], typ: ctype.Int32}
	if !isOldStyle && !p.try(func() { d = p.declarator(p.specifiers()) }) || d.name == nil {
		d = declared{name: &nameless, typ: ctype.UnknownType}
	}
	p.variable(d.name, decayed(d.typ), p.spanFrom(first))
	p.f.Variables[len(p.f.Variables)-1].InMemory = d.typ.Kind == ctype.Struct
}

func (p *parser) oldStyleTypes() {
	for p.peek() != "" {
		base := p.specifiers()
		for more := true; more; more = p.accept(",") {
			if d := p.declarator(base); d.name != nil {
				if b := p.local(d.name.Hash); b != nil {
					p.f.Variables[b.value].Type = decayed(d.typ)
				}
			}
		}
		p.expect(";")
	}
}

// decayed is the type that a parameter or an operand of a type has.
func decayed(t *ctype.Type) *ctype.Type {
	switch t.Kind {
	case ctype.Array:
		return ctype.PointerTo(t.Elem)
	case ctype.Func:
		return ctype.PointerTo(t)
	default:
		return t
	}
}

// IsNewSite reports whether a site is that of a token which an edit wrote.
func IsNewSite(site uint32) bool {
	// Checkers tell the parts of one operation apart by the upper bits.
	const partBits = 20
	return site&(1<<partBits-1) >= maxTokens && site&(1<<partBits-1) <= 2*maxTokens
}
