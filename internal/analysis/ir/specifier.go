package ir

import (
	"cmp"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// specifiers is what stands before the declarators of a declaration.
type specifiers struct {
	attributes
	typ                                      *ctype.Type
	isTypedef, isStatic, isConst, isInferred bool
}

func isQualifier(word string) bool {
	switch word {
	case "const", "volatile", "restrict", "register", "auto", "inline", "_Noreturn", "__const", "__const__",
		"__restrict", "__restrict__", "__volatile__", "__volatile", "__inline", "__inline__", "__extension__",
		"_Complex", "__label__":
		return true
	}
	return false
}

func startsType(keyword string) bool {
	return syntax.Token{Text: keyword, Kind: syntax.TokenKeyword}.IsTypeKeyword()
}

func (p *parser) isTypedef(t *cpp.Token) bool {
	if b := p.local(t.Hash); b != nil {
		return b.kind == project.Typedef
	}
	return p.scope.lookup(t.Text, t.Hash).kind == project.Typedef
}

// primitive collects the keywords of an arithmetic type.
type primitive struct {
	bits                        int
	isSeen, unsigned, isComplex bool
}

func (n *primitive) add(word string) bool {
	switch word {
	case "char":
		n.bits = 8
	case "short":
		n.bits = 16
	case "long":
		n.bits = 64
	case "__int128":
		n.bits = 128
	case "_Complex":
		n.isComplex = true
	case "unsigned":
		n.unsigned = true
	case "int", "signed", "__signed__":
	default:
		return false
	}
	n.isSeen = true
	return true
}

func (p *parser) specifiers() (s specifiers) {
	p.descend()
	var number primitive
	// isGuess is set while the type is only an unknown name, which may yet turn out to be a macro.
	isGuess := false
	for {
		t := p.ahead(0)
		if t.Kind == syntax.TokenName {
			if !p.pragmaOperator() && !p.nameSpecifier(&s, number.isSeen, &isGuess) {
				break
			}
			continue
		}
		if t.Kind != syntax.TokenKeyword || !startsType(t.Text) {
			break
		}
		if p.attribute(&s.attributes) {
			continue
		}
		p.at++
		if number.add(t.Text) && isGuess {
			s.typ, isGuess = nil, false
		} else if named := p.keywordType(t.Text, &s); named != nil {
			s.typ, isGuess = named, false
		}
	}
	if s.typ == nil || number.isSeen && s.typ.Kind != ctype.Float {
		s.typ = ctype.Integer(cmp.Or(number.bits, 32), number.unsigned)
	} else if s.typ == ctype.Double && number.bits > 0 {
		s.typ = ctype.LongDouble
	}
	if number.isComplex {
		s.typ = &ctype.Type{Name: "_Complex"}
	}
	p.depth--
	return s
}

func (p *parser) keywordType(word string, s *specifiers) *ctype.Type {
	switch word {
	case "void":
		return ctype.VoidType
	case "_Bool":
		return ctype.Bool
	case "float":
		return ctype.Float32
	case "double":
		return ctype.Double
	case "struct", "union":
		return p.structure(word == "union")
	case "enum":
		return p.enumeration()
	case "typeof", "__typeof", "__typeof__":
		return p.operandType().Type
	case "typedef":
		s.isTypedef = true
	case "static", "extern", "_Thread_local", "__thread":
		s.isStatic = true
	case "const":
		s.isConst = true
	}
	return nil
}

// nameSpecifier takes a name that is a type, or an undefined macro among the specifiers. It leaves a declarator's name.
func (p *parser) nameSpecifier(s *specifiers, hasNumber bool, isGuess *bool) bool {
	t, after := p.ahead(0), p.ahead(1)
	hasType := s.typ != nil || hasNumber
	if t.Text == "__auto_type" {
		s.typ, s.isInferred = ctype.UnknownType, true
		p.at++
		return true
	}
	goesOn := after.Text == "*" || after.Kind == syntax.TokenKeyword && startsType(after.Text) &&
		!strings.HasPrefix(after.Text, "__attr") ||
		after.Kind == syntax.TokenName && (!syntax.LooksLikeAttribute(after.Text) || syntax.LooksLikeAttribute(t.Text))
	if hasType && !goesOn {
		return false
	}
	p.at++
	switch {
	case (!hasType || *isGuess) && p.isTypedef(t):
		s.typ, *isGuess = p.typedef(t), false
	case !hasType || *isGuess && !syntax.LooksLikeAttribute(t.Text):
		s.typ, *isGuess = undefinedType(t.Text), true
		if p.peek() == "(" && p.ahead(1).Text != "*" && p.ahead(1).Text != ")" {
			p.skipGroup()
		}
		fallthrough
	default:
		s.hasCleanup = s.hasCleanup || suggestsCleanup(t.Text)
	}
	return true
}

func (p *parser) typedef(t *cpp.Token) *ctype.Type {
	b := p.local(t.Hash)
	if b == nil {
		b = p.scope.lookup(t.Text, t.Hash).resolve(t.Hash)
	}
	if b == nil {
		return undefinedType(t.Text)
	}
	return b.typ
}

// undefinedType is the type of a name without a definition: a number if it is spelt like UINT32, else unknown.
func undefinedType(name string) *ctype.Type {
	if integer := model.IntegerNamed(name); integer != nil {
		return integer
	}
	return &ctype.Type{Name: name}
}

// startsTypeName decides whether the tokens from a place on are a type, as in a cast or a macro's argument.
func (p *parser) startsTypeName(at int) bool {
	t := &p.tokens[at]
	switch {
	case t.Kind == syntax.TokenKeyword:
		return startsType(t.Text) && t.Text != "__extension__"
	case t.Kind != syntax.TokenName:
		return false
	case p.isTypedef(t):
		return true
	case p.local(t.Hash) != nil:
		return false
	}
	after := at + 1
	if p.tokens[after].Text == "(" && after+4 < len(p.tokens) && p.tokens[after+2].Text == ")" &&
		p.tokens[after+3].Text == "*" && p.tokens[after+4].Text == ")" {
		return true
	}
	if next := &p.tokens[after]; next.Kind == syntax.TokenName || next.Kind == syntax.TokenKeyword {
		return true
	}
	for p.tokens[after].Text == "*" {
		after++
	}
	if text := p.tokens[after].Text; after > at+1 {
		return text == ")" || text == "," || text == "const"
	}
	if p.tokens[after].Text != ")" || p.tokens[at-1].Text != "(" || p.scope.lookup(t.Text, t.Hash) != undefined {
		return false
	}
	isNumber := model.IntegerNamed(t.Text) != nil || strings.HasSuffix(t.Text, "_t")
	switch next := &p.tokens[after+1]; next.Kind {
	case syntax.TokenPunct:
		return isNumber || next.Text == "(" || next.Text == "~" || next.Text == "!" || next.Text == "{"
	case syntax.TokenKeyword:
		return next.Text == "sizeof"
	default:
		return next.Kind != syntax.TokenEnd
	}
}

func (p *parser) typeName() *ctype.Type { return p.declarator(p.specifiers()).typ }

// operandType reads the operand of sizeof or typeof. For a type it returns an unknown value of that type.
func (p *parser) operandType() *Expr {
	at := p.placeOf(p.at)
	if p.peek() == "(" && (p.startsTypeName(p.at+1) || p.isLoneUnknown(p.at+1)) {
		p.at++
		t := p.typeName()
		p.expect(")")
		return p.unknown(t, at)
	}
	return p.unevaluated(p.unary)
}

// isLoneUnknown recognises "name)" for a name that nothing defines.
func (p *parser) isLoneUnknown(at int) bool {
	t := &p.tokens[at]
	return t.Kind == syntax.TokenName && p.tokens[at+1].Text == ")" && p.local(t.Hash) == nil &&
		p.scope.lookup(t.Text, t.Hash) == undefined
}
