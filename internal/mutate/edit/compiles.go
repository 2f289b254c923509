package edit

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// keepsCompiling reports whether an edit's own operations respect the rules of C that can be seen in one function:
// constant expressions stay constant, declarations keep what their type needs, and copied names stay in scope.
func (t *Tidier) keepsCompiling(e *Edit, script Script) bool {
	switch {
	case e.Kind == DropInitialiser && NeedsInitialiser(t.f, e.Node):
		return false
	case e.Kind == Rewrite && e.Node.Kind == syntax.Type && e.With[0].Text != "" && !t.canRetype(e.Node):
		return false
	case e.Node.Role == syntax.RoleCond && t.f.Tokens[e.Node.First-1].IsOneOf("if", "while"):
		return false // a macro gives the condition its parentheses
	case e.Kind == Hoist && e.Node.Kind.IsLoop() && t.jumpsOutOf(e.Node):
		return false
	}
	for _, op := range script {
		if t.breaksConstant(op) || !t.copiesInScope(op) {
			return false
		}
	}
	return true
}

// NeedsInitialiser reports whether a declarator cannot do without its value: it is static or const, or the value
// gives it its type or its length.
func NeedsInitialiser(f *syntax.Function, declarator *syntax.Node) bool {
	v := f.Variable(declarator.Text)
	if v == nil {
		return true
	}
	for i := range f.Variables {
		if v.Shadowed && f.Variables[i].Node == declarator {
			v = &f.Variables[i]
		}
	}
	if v.Static || v.Array && v.Length.Len() == 0 || f.Tokens[v.NameToken-1].Text == "const" {
		return true
	}
	return slices.ContainsFunc(f.TokensOf(v.Type), func(t syntax.Token) bool {
		return t.IsOneOf("__auto_type", "auto", "constexpr") || t.Text == "const" && v.Pointers == 0
	})
}

// canRetype reports whether a type can change without making a pointer incompatible with its users.
func (t *Tidier) canRetype(specifiers *syntax.Node) bool {
	if specifiers.Parent.Kind != syntax.Declaration {
		return true
	}
	for i := range t.symbols {
		s := &t.symbols[i]
		if s.node.Parent != specifiers.Parent {
			continue
		}
		isAddressed := slices.ContainsFunc(s.uses, func(use int) bool {
			return t.f.Tokens[use-1].Text == "&" && t.f.NodeAt(use-1).Kind == syntax.Unary
		})
		if s.variable.Pointers > 0 || s.variable.Array || isAddressed {
			return false
		}
	}
	return true
}

// jumpsOutOf reports whether a loop has a break or a continue in it.
func (t *Tidier) jumpsOutOf(loop *syntax.Node) bool {
	return slices.ContainsFunc(t.f.Subtree(loop), func(n *syntax.Node) bool {
		return n.Kind == syntax.Break || n.Kind == syntax.Continue
	})
}

// constantContext is code that the compiler evaluates.
type constantContext struct {
	syntax.Span
	// mustHold is set for an assertion, which needs its value and not only some constant.
	mustHold bool
}

// findConstants lists the static initialisers, static assertions, case labels and array lengths, and the declarations
// of the variables that they name.
func (t *Tidier) findConstants() {
	f := t.f
	for i := range f.Variables {
		v := &f.Variables[i]
		if v.Static && len(v.Node.Children) > 0 {
			t.constants = append(t.constants, constantContext{Span: v.Node.Children[0].Span})
		}
		if v.Array {
			t.pinNamesIn(v.Length)
		}
	}
	for i := f.Body.First; i < f.Body.End; i++ {
		token := &f.Tokens[i]
		if token.Text == "case" && token.Kind == syntax.TokenKeyword {
			t.pinNamesIn(f.NodeAt(i).Span)
		} else if token.IsWord() && isStaticAssertion(token.Text) {
			t.constants = append(t.constants, constantContext{Span: f.NodeAt(i).Statement().Span, mustHold: true})
		}
	}
	for _, context := range t.constants {
		t.pinNamesIn(context.Span)
	}
}

func isStaticAssertion(name string) bool {
	if len(name) < len("CTASSERT") {
		return false
	}
	return strings.HasSuffix(name, "tatic_assert") || strings.HasSuffix(name, "STATIC_ASSERT") ||
		strings.HasPrefix(name, "BUILD_BUG") || strings.HasPrefix(name, "BUILD_ASSERT") ||
		name == "compiletime_assert" || name == "CTASSERT"
}

// pinNamesIn keeps the type and the declarator of each variable in a span from being changed.
func (t *Tidier) pinNamesIn(span syntax.Span) {
	for _, id := range t.symbolAt[span.First:max(span.First, span.End)] {
		if id > 0 && t.symbols[id-1].variable != nil {
			v := t.symbols[id-1].variable
			t.pinned = append(t.pinned, v.Type, v.Node.Span)
		}
	}
}

// breaksConstant reports whether an operation changes a part of a constant context, or a declaration that one needs.
// A static initialiser may lose a part of itself.
func (t *Tidier) breaksConstant(op Op) bool {
	for _, context := range t.constants {
		if context.Contains(op.At) && op.At.Len() > 0 && (context.mustHold && op.At != context.Span ||
			!context.mustHold && !t.staysConstant(op, context.Span)) {
			return true
		}
	}
	return op.At.Len() > 0 && slices.ContainsFunc(t.pinned, func(span syntax.Span) bool { return span.Contains(op.At) })
}

// staysConstant reports whether an operation writes no name but those of the constant that it is in.
func (t *Tidier) staysConstant(op Op, constant syntax.Span) bool {
	return !slices.ContainsFunc(op.With, func(piece Piece) bool {
		return piece.From.Len() > 0 && !constant.Contains(piece.From) ||
			slices.ContainsFunc(piece.Tokens, func(t syntax.Token) bool { return t.Kind == syntax.TokenName })
	})
}

// copiesInScope reports whether the local variables that an operation brings from elsewhere are declared at its place.
func (t *Tidier) copiesInScope(op Op) bool {
	for _, piece := range op.With {
		if op.At.Contains(piece.From) {
			continue
		}
		for _, id := range t.symbolAt[piece.From.First:piece.From.End] {
			if id == 0 || t.symbols[id-1].variable == nil {
				continue
			}
			s := &t.symbols[id-1]
			name := s.variable.NameToken
			bringsDeclaration := piece.From.First <= name && name < piece.From.End && piece.From.Len() > 1
			if !bringsDeclaration && (name >= op.At.First || op.At.First >= scopeOf(s.node).End) {
				return false
			}
		}
	}
	return true
}
