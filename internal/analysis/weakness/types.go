package weakness

import (
	"cmp"
	"iter"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// valueType is the type of a place, as far as the function's declarations and the tree's headers tell.
type valueType struct {
	// name is the specifiers, with typedefs followed; empty if the type is unknown.
	name     string
	base     idiom.Scalar
	members  syntax.Members
	pointers int
	isArray  bool
	length   []syntax.Token
}

var unknownType valueType

func (t *valueType) known() bool { return t.name != "" }

func (t *valueType) isPointer() bool { return t.pointers > 0 && !t.isArray }

func (t *valueType) scalar() idiom.Scalar {
	if t.pointers > 0 || t.isArray {
		return idiom.Scalar{}
	}
	return t.base
}

// element is what an array holds, or what a pointer points to.
func (t *valueType) element() *valueType {
	element := *t
	switch element.isArray, element.length = false, nil; {
	case t.isArray:
	case t.pointers > 0:
		element.pointers--
	default:
		return &unknownType
	}
	return &element
}

// structure returns the members of a structure; none for any other type.
func (t *valueType) structure() syntax.Members {
	if t.pointers > 0 || t.isArray {
		return ""
	}
	return t.members
}

// firstMembers yields as many of a structure's members as a rule looks at.
func (t *valueType) firstMembers() iter.Seq[syntax.Member] {
	const most = 64
	return func(yield func(syntax.Member) bool) {
		count := 0
		for member := range t.structure().All() {
			if count++; count > most || !yield(member) {
				return
			}
		}
	}
}

// typeOf returns the type of a place, which may be nil.
func (j *Judge) typeOf(path *flow.Path) *valueType {
	if path == nil {
		return &unknownType
	}
	t := j.types[path]
	if t == nil {
		if t = j.findType(path); j.types == nil {
			j.types = map[*flow.Path]*valueType{}
		}
		j.types[path] = t
	}
	return t
}

func (j *Judge) findType(path *flow.Path) *valueType {
	if v := path.Variable; path.Parent == nil && v == nil {
		return j.resolved(j.Scope.Global(path.Name))
	} else if path.Parent == nil {
		return j.variableType(v)
	}
	outer := j.typeOf(path.Parent)
	if path.Kind != syntax.Dot {
		outer = outer.element()
	}
	if path.Kind != syntax.Arrow && path.Kind != syntax.Dot {
		return outer
	}
	if member, ok := outer.structure().Find(path.Name); ok {
		return j.resolved(member)
	}
	return &unknownType
}

func (j *Judge) variableType(v *syntax.Variable) *valueType {
	return j.resolved(syntax.Member{Type: syntax.TypeName(j.TokensOf(v.Type)), Pointers: v.Pointers, Array: v.Array})
}

// resolved follows the typedefs in a declaration.
func (j *Judge) resolved(m syntax.Member) *valueType {
	const maxTypedefs = 4
	t := &valueType{name: m.Type, pointers: m.Pointers, isArray: m.Array}
	if m.Length != "" {
		t.length = syntax.Tokenize(m.Length)
	}
	for range maxTypedefs {
		if t.base = idiom.ScalarNamed(t.name); t.base.Bits > 0 || t.name == "" {
			break
		}
		t.members = j.Scope.Type(t.name)
		alias, isAlias := t.members.Alias()
		if !isAlias {
			break
		}
		if alias.Array {
			return &unknownType
		}
		t.name, t.pointers, t.members = alias.Type, t.pointers+alias.Pointers, ""
	}
	return t
}

const pointerBytes = 8

// leastBytes is a size that a type is sure to reach on a 64-bit machine. It looks only depth structures deep.
func (j *Judge) leastBytes(t *valueType, depth int) int64 {
	if t.isArray {
		count, known := j.Scope.Evaluate(t.length)
		if !known && len(t.length) > 0 {
			count = 1
		}
		return count * j.leastBytes(t.element(), depth)
	}
	if t.pointers > 0 {
		return pointerBytes
	}
	total := int64(t.base.Bits / 8)
	if depth > 0 {
		for member := range t.members.All() {
			if total += j.leastBytes(j.resolved(member), depth-1); total > 4*pointerBytes {
				break
			}
		}
	}
	return cmp.Or(total, 1)
}

// isPointer reports whether an expression is a variable that is declared as a pointer.
func (j *Judge) isPointer(n *node) bool {
	path := j.PathOf(n)
	return path != nil && path.Parent == nil && path.Variable != nil && path.Variable.Pointers > 0
}

// scalar returns the type of an expression that is a place or a cast.
func (j *Judge) scalar(n *node) idiom.Scalar {
	for n.Kind == syntax.Paren {
		n = n.Children[0]
	}
	if n.Kind == syntax.Cast {
		return idiom.ScalarOf(j.TokensOf(n.Children[0].Span))
	}
	return j.typeOf(j.PathOf(n)).scalar()
}

func (j *Judge) returnsNothing() bool {
	returns := j.TokensOf(j.Returns)
	return slices.ContainsFunc(returns, func(t syntax.Token) bool { return t.Text == "void" }) &&
		!slices.ContainsFunc(returns, func(t syntax.Token) bool { return t.Text == "*" })
}
