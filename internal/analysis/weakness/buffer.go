package weakness

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// buffer is what is known of the memory that an expression points to.
type buffer struct {
	node    *node
	path    *flow.Path
	isArray bool
	// length holds the tokens of an array's declared length.
	length []syntax.Token
}

func (j *Judge) bufferOf(n *node) buffer {
	n = n.Bare()
	for n.Is(syntax.Binary, "+") || n.Is(syntax.Binary, "-") || n.Is(syntax.Unary, "&") &&
		n.Children[0].Bare().Kind == syntax.Index {
		if n = n.Children[0].Bare(); n.Kind == syntax.Index {
			n = n.Children[0].Bare()
		}
	}
	b := buffer{node: n, path: j.PathOf(n)}
	switch path := b.path; {
	case path == nil:
	case path.Parent == nil && path.Variable != nil:
		b.isArray, b.length = path.Variable.Array, j.TokensOf(path.Variable.Length)
	case path.Parent == nil:
		b.length, b.isArray = j.Scope.Array(path.Name)
	case path.Kind == syntax.Arrow || path.Kind == syntax.Dot:
		if t := j.typeOf(path); t.known() {
			b.length, b.isArray = t.length, t.isArray
		} else {
			b.length, b.isArray = j.Scope.ArrayField(path.Name)
		}
	}
	return b
}

// elements returns the number of elements of a buffer, where that is a known constant.
func (j *Judge) elements(b buffer) (int64, bool) { return j.Scope.Evaluate(b.length) }

// allocation returns the call that allocated a buffer on every route to its use, or nil.
func (j *Judge) allocation(b buffer) *node {
	if source := j.Source(b.node); source != nil && j.Callee(source).Traits.Has(idiom.Allocates) {
		return source
	}
	return nil
}

// measures reports whether limit is plainly the size of a buffer: by its sizeof, its declaration or its allocation.
func (j *Judge) measures(limit *node, b buffer) bool {
	if b.path == nil || limit == nil {
		return false
	}
	if j.has(limit, func(n *node) bool {
		return (n.Kind == syntax.Sizeof || flow.IsElementCount(n)) && j.names(n, func(name string) bool {
			return name == b.path.Name
		})
	}) {
		return true
	}
	if len(b.length) > 0 && syntax.SameTokens(b.length, j.TokensOf(limit.Bare().Span)) {
		return true
	}
	if value, ok := j.Constant(limit); ok {
		if elements, known := j.elements(b); known {
			return value == elements || value == elements-1
		}
	}
	if call := j.allocation(b); call != nil {
		return slices.ContainsFunc(call.Args(), func(arg *node) bool { return j.hasFactor(arg, limit) })
	}
	return false
}

// hasFactor reports whether n is factor, or a product with it.
func (j *Judge) hasFactor(n, factor *node) bool {
	n = n.Bare()
	return j.Equal(n, factor) || n.Is(syntax.Binary, "*") &&
		(j.hasFactor(n.Children[0], factor) || j.hasFactor(n.Children[1], factor))
}

var bufferWords = idiom.NewVocabulary(
	`buf buffer buff data ptr payload bytes value val str msg pkt packet content base in input src`)

// pairs reports whether length is, by the usual conventions, the amount of data that pointer points to.
func (j *Judge) pairs(pointer, length *node) bool {
	for _, p := range j.origins(j.bufferOf(pointer).node) {
		for _, l := range j.origins(length) {
			if j.arePartners(p, l) {
				return true
			}
		}
	}
	return false
}

// origins lists the place that an expression names and those that it was copied from.
func (j *Judge) origins(n *node) []*flow.Path {
	var paths []*flow.Path
	for n != nil && len(paths) < 3 {
		path := j.PathOf(n)
		if path == nil {
			break
		}
		if paths = append(paths, path); path.Parent != nil {
			break
		}
		n = j.Source(n)
	}
	return paths
}

func (j *Judge) arePartners(pointer, length *flow.Path) bool {
	if pointer == length || pointer.Parent != length.Parent || !idiom.IsLength(length.Name) &&
		!idiom.IsCount(length.Name) {
		return false
	}
	if len(pointer.Name) > 2 && strings.Contains(length.Name, pointer.Name) || pointer.Name == "argv" &&
		length.Name == "argc" {
		return true
	}
	if pointer.Parent != nil {
		return bufferWords[strings.ToLower(pointer.Name)] && len(length.Name) <= len("length") &&
			idiom.IsLength(length.Name)
	}
	return j.areNeighbours(pointer, length) && !j.pointsToStructure(pointer.Variable)
}

// areNeighbours reports whether two parameters are declared as (pointer, length).
func (j *Judge) areNeighbours(pointer, length *flow.Path) bool {
	p, l := pointer.Variable, length.Variable
	return pointer.IsParam() && length.IsParam() && p.Pointers > 0 && l.Pointers == 0 && l.Node.ID == p.Node.ID+1
}

func (j *Judge) pointsToStructure(v *syntax.Variable) bool {
	return j.variableType(v).element().structure() != "" ||
		!slices.ContainsFunc(j.TokensOf(v.Type), func(t syntax.Token) bool {
			return t.Text == "void" || idiom.ScalarOf([]syntax.Token{t}).Bits > 0 || bufferWords.In(t.Text)
		}) && !bufferWords.In(v.Name)
}

// access is an operation that reads or writes a buffer.
type access struct {
	node   *node
	buffer *node
	// offset is the index, if there is one, and size the number of bytes, for a library call.
	offset, size *node
	writes       bool
}

func (a access) cwe() int {
	if a.writes {
		return 787
	}
	return 125
}

// pastEnd gives the weaknesses of an access beyond count elements. Past a program's arguments comes a null pointer.
func (a access) pastEnd(count *node) []int {
	if count.Bare().Text == "argc" {
		if a.offset.Is(syntax.Number, "1") {
			return []int{476, a.cwe()}
		}
		return []int{a.cwe(), 476}
	}
	return []int{a.cwe()}
}

// accesses lists the operations of a step on buffers. A copy gives two: its write first.
func (j *Judge) accesses(s *flow.Step) []access {
	var all []access
	for _, n := range s.Nodes {
		switch {
		case n.Kind == syntax.Index || n.Kind == syntax.Arrow || n.Is(syntax.Unary, "*"):
			if flow.IsAddressed(n) || !j.touchesMemory(n) {
				continue
			}
			a := access{node: n, buffer: n.Children[0], writes: j.isStoredTo(n)}
			if n.Kind == syntax.Index {
				a.offset = n.Children[1]
			}
			all = append(all, a)
		case n.Kind == syntax.Call && j.Callee(n).Library != nil:
			library := j.Callee(n).Library
			for _, roles := range []string{"wW", "ros"} {
				if arg := library.Arg(n, roles); arg != nil {
					a := access{node: n, buffer: arg, writes: roles == "wW"}
					if library.Role(n, arg) != 's' {
						a.size = library.Arg(n, "n")
					}
					all = append(all, a)
				}
			}
		}
	}
	return all
}

// isStoredTo reports whether an element, or an element of it, is written.
func (j *Judge) isStoredTo(n *node) bool {
	for n.Parent.Kind == syntax.Dot || n.Kind == syntax.Dot && n.Parent.Kind == syntax.Index &&
		n.Parent.Children[0] == n {
		n = n.Parent
	}
	if call := n.Outer().Parent; n.Kind == syntax.Dot && call.Kind == syntax.Call {
		return j.Callee(call).Library.Arg(call, "wW") == n.Outer()
	}
	return flow.IsWritten(n)
}
