package operator

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// typeChanges maps the spelling of a type to those that may take its place.
type typeChanges map[string][]edit.Piece

// newTypeChanges reads lines such as "u64: u32, int". A new type is built in, or comes from the old one's header.
func newTypeChanges(table string) typeChanges {
	changes := typeChanges{}
	for line := range strings.Lines(strings.TrimSpace(table)) {
		from, others, _ := strings.Cut(strings.TrimSpace(line), ": ")
		for to := range strings.SplitSeq(others, ", ") {
			changes[from] = append(changes[from], edit.Literal(to))
		}
	}
	return changes
}

var narrower = newTypeChanges(`
	size_t: unsigned int
	ssize_t: int
	off_t: int
	long: int
	long long: int
	unsigned long: unsigned int
	unsigned long long: unsigned long
	int64_t: int, int32_t
	uint64_t: uint32_t
	uint32_t: uint16_t
	uint16_t: uint8_t
	s64: int
	u64: u32, int
	u32: u16
	u16: u8
	gsize: guint
	guint32: guint16
	guint: guint8`)

var narrowerType = &Operator{
	Name: "narrower-type",
	Doc:  "A variable or a cast gets an integer type with fewer bits.",
	at:   syntax.Type,
	apply: func(m *mutator, n *node) {
		for _, other := range narrower[m.Text(n.Span)] {
			m.replace(n, nil, other)
		}
	},
}

var unsigned = newTypeChanges(`
	int: unsigned int, size_t
	long: unsigned long
	ssize_t: size_t
	int32_t: uint32_t
	int64_t: uint64_t`)

var unsignedResult = &Operator{
	Name: "unsigned-result",
	Doc:  "A length that is checked for being negative gets an unsigned type, so that the check never fires.",
	at:   syntax.Declaration,
	apply: func(m *mutator, n *node) {
		specifiers := n.Children[0]
		others := unsigned[m.Text(specifiers.Span)]
		if len(others) == 0 || len(n.Children) != 2 || !m.isLengthBelowZero(n.Children[1]) {
			return
		}
		for _, other := range others {
			if other.Text != "size_t" || m.knowsSizeType(specifiers) {
				m.replace(specifiers, nil, other)
			}
		}
	},
}

// isLengthBelowZero reports whether a declared length is compared with "< 0" or "<= 0".
func (m *mutator) isLengthBelowZero(declarator *node) bool {
	return hasSizeName(declarator) && slices.ContainsFunc(m.around(declarator), func(n *node) bool {
		return (n.Is(syntax.Binary, "<") || n.Is(syntax.Binary, "<=")) &&
			n.Children[0].Is(syntax.Name, declarator.Text) && n.Children[1].Is(syntax.Number, "0")
	})
}

// knowsSizeType reports whether the function shows, by the end of a type, that size_t is declared.
func (m *mutator) knowsSizeType(specifiers *node) bool {
	return slices.ContainsFunc(m.Tokens[max(specifiers.End-reach, 0):specifiers.End], func(t syntax.Token) bool {
		return t.Text == "size_t" || t.Text == "ssize_t"
	})
}

var char = edit.Literal("char")

var plainChar = &Operator{
	Name: "plain-char",
	Doc:  "A variable that holds a byte becomes a char, which is negative unless it is ASCII.",
	at:   syntax.Declaration,
	apply: func(m *mutator, n *node) {
		specifiers := n.Children[0]
		isByte := slices.Contains([]string{"unsigned char", "u_char", "uchar", "uint8_t", "u8", "guchar"},
			m.Text(specifiers.Span))
		if isByte && len(n.Children) == 2 && m.Tokens[n.Children[1].First].Kind == syntax.TokenName &&
			m.local(n.Children[1]) != nil && !m.local(n.Children[1]).Array {
			m.replace(specifiers, nil, char)
		}
	},
}
