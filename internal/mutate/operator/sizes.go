package operator

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

var ampersand, star, sizeofWord = edit.Literal("&"), edit.Literal(" *"), edit.Literal("sizeof")

// sizeofOperand returns what stands in the parentheses of a sizeof that is a whole argument; an empty span otherwise.
func (m *mutator) sizeofOperand(size *node) syntax.Span {
	if size.Parent.Kind != syntax.Call || size.Len() < 4 || m.Tokens[size.First].Text != "sizeof" ||
		m.Tokens[size.First+1].Text != "(" || m.Tokens[size.End-1].Text != ")" {
		return syntax.Span{}
	}
	return syntax.Span{First: size.First + 2, End: size.End - 1}
}

// measure offers to give a sizeof another operand.
func (m *mutator) measure(size *node, first, second edit.Piece) {
	m.replace(size, nil, tokens(size.First, size.First+2), first, second, tokens(size.End-1, size.End))
}

var pointerSize = &Operator{
	Name: "pointer-size",
	Doc:  "An object is allocated or cleared with the size of the pointer to it.",
	at:   syntax.Sizeof,
	apply: func(m *mutator, n *node) {
		operand := m.sizeofOperand(n)
		if operand.Len() == 0 {
			return
		}
		call, user := n.Parent, n.Parent.Outer().Parent
		isType := m.isTypeName(operand)
		if !isType && m.Tokens[operand.First].Text != "*" {
			return
		}
		switch {
		case call.Text == "memset" && isPlace(call.Children[1].Bare()):
			if v := m.Variable(call.Children[1].Bare().Text); v == nil || !v.Array {
				m.measure(n, edit.From(call.Children[1].Bare()), edit.Piece{})
			}
		case !idiom.Of(call.Text).Traits.Has(idiom.Allocates):
		case user.Is(syntax.Assign, "=") && isPlace(user.Children[0]):
			m.measure(n, edit.From(user.Children[0]), edit.Piece{})
		case user.Kind == syntax.Declarator && m.local(user) != nil:
			name := m.local(user).NameToken
			m.measure(n, tokens(name, name+1), edit.Piece{})
		case user.Kind == syntax.Return && isType:
			m.measure(n, edit.Piece{From: operand}, star)
		}
	},
}

// isTypeName reports whether a span names a structure or a typedef.
func (m *mutator) isTypeName(span syntax.Span) bool {
	first := &m.Tokens[span.First]
	return span.Len() == 2 && first.Text == "struct" ||
		span.Len() == 1 && first.Kind == syntax.TokenName && m.Variable(first.Text) == nil
}

// pointerBits is the width of a pointer on the machines that the samples are meant for.
const pointerBits = 64

var addressSize = &Operator{
	Name: "address-size",
	Doc:  "A small variable is copied with the size of its address.",
	at:   syntax.Sizeof,
	apply: func(m *mutator, n *node) {
		operand := m.sizeofOperand(n)
		if operand.Len() != 1 {
			return
		}
		measured := m.Tokens[operand.First].Text
		for _, arg := range n.Parent.Args() {
			address := arg.Bare()
			if !address.Is(syntax.Unary, "&") || address.Children[0].Kind != syntax.Name {
				continue
			}
			variable := address.Children[0]
			bits := idiom.ScalarOfVariable(m.Function, m.Variable(variable.Text)).Bits
			if 0 < bits && bits < pointerBits &&
				(measured == variable.Text || idiom.ScalarNamed(measured).Bits == bits) {
				m.measure(n, ampersand, edit.From(variable))
				return
			}
		}
	},
}

var bytesForCount = &Operator{
	Name: "bytes-for-count",
	Doc:  "An array's size in bytes stands where its number of elements belongs, in a call or a check.",
	at:   syntax.Call,
	apply: func(m *mutator, n *node) {
		if !flow.IsElementCount(n) {
			return
		}
		isPassedWithArray := n.Parent.Kind == syntax.Call &&
			slices.ContainsFunc(n.Parent.Args(), func(arg *node) bool { return m.same(arg, n.Children[1]) })
		if isPassedWithArray || isOrdering(n.Parent) {
			m.replace(n, nil, sizeofWord, tokens(n.Children[0].End, n.End))
		}
	},
}

var wrongLength = &Operator{
	Name: "wrong-length",
	Doc:  "A standard copy is given another length of the function than the one that was checked.",
	at:   syntax.Call,
	apply: func(m *mutator, n *node) {
		if length := idiom.Of(n.Text).Library.Arg(n, "n"); length != nil {
			m.otherSize(length, n)
		}
	},
}

// maxShortened is the longest array whose literal length is cut: beyond it, one less than a round number looks odd.
const maxShortened = 20

var shorterArray = &Operator{
	Name: "shorter-array",
	Doc:  "A local array loses its last element.",
	at:   syntax.Declarator,
	apply: func(m *mutator, n *node) {
		v := m.Variable(n.Text)
		// An initialiser longer than "{ 0 }" may need every element.
		if v == nil || !v.Array || v.Shadowed || len(n.Children) > 0 && n.Children[0].Len() > 3 {
			return
		}
		before, after := tokens(n.First, v.Length.First), tokens(v.Length.End, n.End)
		switch length := m.TokensOf(v.Length); {
		case len(length) == 3 && length[1].Text == "+" && length[2].Text == "1":
			m.replace(n, nil, before, tokens(v.Length.First, v.Length.First+1), after)
		case len(length) == 1 && length[0].Kind == syntax.TokenNumber:
			if count, ok := syntax.NumberValue(length[0].Text); ok && 2 < count && count <= maxShortened {
				m.replace(n, nil, before, edit.Literal(strconv.FormatInt(count-1, 10)), after)
			}
		}
	},
}

var noSentinel = &Operator{
	Name: "no-sentinel",
	Doc:  "A local list loses the empty element that ends it.",
	at:   syntax.InitList,
	apply: func(m *mutator, n *node) {
		v := m.Variable(n.Parent.Text)
		if n.Parent.Kind != syntax.Declarator || v == nil || !v.Array || v.Length.Len() > 0 || len(n.Children) < 2 {
			return
		}
		last, before := n.Children[len(n.Children)-1], n.Children[len(n.Children)-2]
		if isSentinel(last) && !isSentinel(before) {
			closing := m.Source[m.Tokens[last.End-1].End():m.Tokens[n.End-1].End()]
			m.replace(n, nil, tokens(n.First, before.End), edit.Literal(closing))
		}
	},
}

// isSentinel reports whether an element of a list is a null pointer, or a structure of nothing but zeros.
func isSentinel(element *node) bool {
	return element.Is(syntax.Name, "NULL") || element.Kind == syntax.InitList &&
		!slices.ContainsFunc(element.Children, func(n *node) bool {
			return !n.Is(syntax.Name, "NULL") && !n.Is(syntax.Number, "0")
		})
}

// plainTwins maps well-known clearing allocators to the plain ones that the same header declares.
var plainTwins = map[string]string{
	"kvzalloc": "kvmalloc", "devm_kzalloc": "devm_kmalloc", "kzalloc_node": "kmalloc_node",
	"kmem_cache_zalloc": "kmem_cache_alloc", "g_malloc0": "g_malloc", "g_new0": "g_new", "av_mallocz": "av_malloc",
	"OPENSSL_zalloc": "OPENSSL_malloc", "xzalloc": "xmalloc", "xcalloc": "xmalloc", "ngx_pcalloc": "ngx_palloc",
	"apr_pcalloc": "apr_palloc", "talloc_zero": "talloc",
}

var withoutClearing = strings.NewReplacer("calloc", "malloc", "zalloc", "malloc")

var plainAllocator = &Operator{
	Name: "plain-allocator",
	Doc:  "A project's allocator that clears its block becomes its twin that does not.",
	at:   syntax.Call,
	apply: func(m *mutator, n *node) {
		callee := n.Children[0]
		plain, isWellKnown := plainTwins[n.Text]
		if !isWellKnown && idiom.Of(n.Text).Traits.Has(idiom.Zeroes) {
			plain = withoutClearing.Replace(n.Text)
		}
		if plain == "" || plain == n.Text || callee.Kind != syntax.Name || !isWellKnown && !m.calls(plain, n) {
			return
		}
		rest := tokens(callee.End+1, n.End)
		if strings.HasSuffix(plain, "malloc") && strings.HasSuffix(n.Text, "calloc") {
			if len(n.Args()) != 2 || !n.Children[1].Is(syntax.Number, "1") {
				return
			}
			rest.From.First = n.Children[2].First
		}
		m.replace(n, nil, edit.Literal(plain+m.gapBefore(callee.End)+"("), rest)
	},
}

var wholeSize = &Operator{
	Name: "whole-size",
	Doc:  "A call that adds to a buffer is given its whole size, and not the room that is left.",
	at:   syntax.Call,
	apply: func(m *mutator, n *node) {
		for _, room := range n.Args() {
			size, isUsed := room.Bare(), false
			for ; size.Is(syntax.Binary, "-"); size = size.Children[0].Bare() {
				isUsed = isUsed || size.Children[1].Bare().Kind != syntax.Number
			}
			if isUsed && (size.Kind == syntax.Sizeof || size.Kind == syntax.Number || syntax.IsUpper(size.Text) ||
				m.isSize(size)) {
				m.replace(room, nil, edit.From(size))
			}
		}
	},
}

// The limits that a format sets on a string that it scans, and on one that it prints.
var scanWidth, printPrecision = regexp.MustCompile(`%(\d+)[s\[]`), regexp.MustCompile(`%(\.\d+)s`)

var unlimitedString = &Operator{
	Name: "unlimited-string",
	Doc:  "A format no longer limits a string: %15s becomes %s.",
	at:   syntax.String,
	apply: func(m *mutator, n *node) {
		call, limit := n.Parent, scanWidth
		if call.Is(syntax.Call, "sprintf") {
			limit = printPrecision
		} else if call.Kind != syntax.Call || !strings.HasSuffix(call.Text, "scanf") {
			return
		}
		format := m.Text(n.Span)
		for _, at := range limit.FindAllStringSubmatchIndex(format, maxMove) {
			m.replace(n, nil, edit.Literal(format[:at[2]]+format[at[3]:]))
		}
	},
}
