package ir

import (
	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// call lowers the arguments and the call of a name, or else of a pointer. first is where the expression starts.
func (p *parser) call(name *cpp.Token, target *Expr, first int) *Expr {
	// The parenthesis names the site, since an edit may swap the function.
	c := Call{Place: p.placeOf(p.at), Target: target, Type: ctype.UnknownType}
	e := undefined
	if name != nil {
		if result := p.intrinsic(name, first); result != nil {
			return result
		}
		c.Name, e = name.Text, p.scope.lookup(name.Text, name.Hash)
		if e.kind == project.Variable && e != undefined {
			c.Target, e = p.name(name, p.placeOf(first)), undefined
		}
	}
	c.Args = p.arguments()
	c.Span = p.spanFrom(first)
	if e.model != nil && !fits(e.model, c.Args) {
		e = e.hidden
	}
	p.resolveCallee(&c, name, e)
	if place := c.Model.Place(model.Assigned); place >= 0 {
		p.havoc(c.Args[place])
	}
	for i := range min(len(c.Args), len(c.Params)) {
		// Library functions take sizes as they come, so that a negative one can be seen.
		if c.Params[i].Kind == ctype.Int && c.Params[i] != ctype.Bool {
			c.Args[i] = p.convert(c.Args[i], c.Params[i])
		}
	}
	c.Guard = p.guard(c.Span, Callee)
	result := p.temp(c.Type, c.Place)
	p.f.Variables[result.Value].fromCall = c.Guard
	isUnknownMacro := e == undefined && c.Target == nil && syntax.IsUpper(c.Name) && !c.Model.Traits.Has(model.Pure)
	isStatement := p.peek() == ";" && (first == 0 || isBoundary(p.tokens[first-1].Text))
	c.MayLeave = e.macro != nil && e.macro.Jumps || isUnknownMacro && isStatement && c.Model.Role(0) == model.Any
	p.emit(Instr{Op: Invoke, Place: c.Place, X: result, Call: p.f.calls.add(c)})
	for i, argument := range c.Args {
		if e.macro != nil && e.macro.Assigns&(1<<i) != 0 || isUnknownMacro && c.MayLeave && i > 0 &&
			argument.Op == Var && argument.Type.Kind != ctype.Pointer && !model.IsCheckName(c.Name) {
			p.havoc(argument)
		}
	}
	if e.flags.Has(project.NoReturn) || c.Definition == 0 && c.Model.Traits.Has(model.NoReturn) ||
		c.Model.Traits.Has(model.ExitsUnless0) && isFailureStatus(c.Args[0]) {
		p.leave(Block{Exit: Stop, Place: c.Place}, departure{Span: c.Span, role: Check, aborts: true})
	}
	return result
}

func isBoundary(text string) bool {
	return text == ";" || text == "{" || text == "}" || text == ")" || text == ":" || text == "else"
}

func (p *parser) resolveCallee(c *Call, name *cpp.Token, e *entity) {
	var signature *ctype.Type
	hash := uint32(0)
	switch {
	case e.model != nil:
		c.Model, c.Type = e.model, e.model.Type
		return
	case c.Target != nil:
		signature = c.Target.Type.Target()
		if c.Target.Op == Load && c.Target.X.Op == Member {
			c.Name, hash = c.Target.X.Name, c.Target.X.Hash
		} else {
			c.Name = ""
		}
	default:
		hash = name.Hash
		if b := e.resolve(hash); b != nil {
			signature = b.typ
		}
		if e.kind == project.Function {
			c.Definition = e.id
		}
	}
	c.Model = p.scope.Session.guess(e, c.Name, hash, len(c.Args))
	if signature != nil && signature.Kind == ctype.Func {
		c.Type, c.Params = signature.Elem, signature.Params
	} else {
		c.Type = c.Model.Type
	}
}

// fits reports whether a call can be one of a library's function, and not of another with the same name.
func fits(m *model.Function, arguments []*Expr) bool {
	place := m.Place(model.Integer)
	return m.Takes(len(arguments)) && (place < 0 || arguments[place].Type.Kind != ctype.Pointer)
}

// isFailureStatus reports whether the first argument of error() is a constant that makes it exit.
func isFailureStatus(e *Expr) bool { return e.Op == Named || e.Op == Const && e.Value != 0 }

func (p *parser) arguments() (arguments []*Expr) {
	p.expect("(")
	for more := p.peek() != ")"; more; more = p.accept(",") {
		if arguments == nil {
			const usual = 4
			first := len(p.f.arguments)
			p.f.arguments = append(p.f.arguments, make([]*Expr, usual)...)
			arguments = p.f.arguments[first : first : first+usual]
		}
		t := p.ahead(0)
		// A macro may be given a type, an operator, a statement or nothing.
		if p.startsTypeName(p.at) && p.ahead(1).Kind != syntax.TokenString && (t.Kind == syntax.TokenKeyword ||
			p.ahead(1).Text != ")" || p.isTypedef(t)) || t.Text == "," || t.Text == ")" || t.Text == "{" ||
			t.Kind == syntax.TokenKeyword && t.Text != "sizeof" && t.Text != "__extension__" ||
			t.Kind == syntax.TokenPunct && (p.ahead(1).Text == "," || p.ahead(1).Text == ")") {
			arguments = append(arguments, p.unknown(ctype.UnknownType, p.placeOf(p.at)))
			p.at = p.skipTo(",")
			continue
		}
		arguments = append(arguments, p.value(p.assignment()))
		p.at = p.skipTo(",") // an undefined macro may stand for more of the argument, or for more arguments
	}
	p.expect(")")
	return arguments
}

// intrinsic lowers the calls that are no calls. It returns nil for any other.
func (p *parser) intrinsic(name *cpp.Token, first int) *Expr {
	at := p.placeOf(first)
	switch {
	case name.Text == "__builtin_offsetof":
		return p.offsetOf(at)
	case name.Text == "__warns", name.Text == "__assume",
		model.IsAssertionName(name.Text) && p.isUnexpanded(name) && p.ahead(1).Text != ")" && !p.startsTypeName(p.at+1):
	default:
		return nil
	}
	guards := GuardID(len(p.f.Guards))
	p.expect("(")
	test := p.assignment()
	yes, no := p.branches(test)
	p.at = p.skipTo(")")
	p.expect(")")
	p.setRole(guards, GuardID(len(p.f.Guards)), Assertion, Span{})
	if name.Text == "__warns" {
		return p.jumping(yes, no, test.Place)
	}
	p.enter(yes)
	return p.constant(0, ctype.Int32, at)
}

func (p *parser) isUnexpanded(name *cpp.Token) bool {
	e := p.scope.lookup(name.Text, name.Hash)
	return e == undefined || e.macro != nil
}
