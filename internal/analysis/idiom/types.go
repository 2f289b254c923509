package idiom

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/word"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Scalar describes an arithmetic type on a 64-bit Unix. Bits is 0 for any other or unknown type.
type Scalar struct {
	Bits     int
	Unsigned bool
	Float    bool
}

// ScalarOf reads a type from its tokens.
func ScalarOf(tokens []syntax.Token) Scalar {
	var s Scalar
	for _, t := range tokens {
		switch t.Text {
		case "*", "struct", "union", "enum":
			return Scalar{}
		case "unsigned":
			s.Unsigned, s.Bits = true, cmp.Or(s.Bits, 32)
		case "int", "signed":
			s.Bits = cmp.Or(s.Bits, 32)
		case "char":
			s.Bits = 8
		case "short":
			s.Bits = 16
		case "long":
			s.Bits = 64
		case "float", "double":
			return Scalar{Bits: 64, Float: true}
		default:
			if named := scalarTypedef(t.Text); t.Kind == syntax.TokenName && named.Bits > 0 {
				s = named
			}
		}
	}
	return s
}

func scalarTypedef(name string) Scalar {
	name = strings.TrimSuffix(strings.ToLower(strings.TrimLeft(name, "_")), "_t")
	switch name {
	case "size", "gsize", "uintptr", "ulong", "u_long", "uintmax", "sector":
		return Scalar{Bits: 64, Unsigned: true}
	case "ssize", "gssize", "off", "loff", "ptrdiff", "intptr", "py_ssize":
		return Scalar{Bits: 64}
	case "uint", "u_int", "guint", "dword", "socklen":
		return Scalar{Bits: 32, Unsigned: true}
	case "gint":
		return Scalar{Bits: 32}
	case "ushort", "u_short", "word":
		return Scalar{Bits: 16, Unsigned: true}
	case "uchar", "u_char", "byte", "guchar", "bool":
		return Scalar{Bits: 8, Unsigned: true}
	}
	stem := strings.TrimRight(name, "0123456789")
	bits, _ := strconv.Atoi(name[len(stem):])
	if bits != 8 && bits != 16 && bits != 32 && bits != 64 {
		return Scalar{}
	}
	switch {
	case stem == "u" || stem == "ut" || stem == "le" || stem == "be" || strings.HasSuffix(stem, "uint") ||
		stem == "u_int":
		return Scalar{Bits: bits, Unsigned: true}
	case stem == "s" || stem == "st" || stem == "i" || strings.HasSuffix(stem, "int"):
		return Scalar{Bits: bits}
	}
	return Scalar{}
}

// ScalarOfVariable is the type of a variable, if it is arithmetic. v may be nil.
func ScalarOfVariable(f *syntax.Function, v *syntax.Variable) Scalar {
	if v == nil || v.Pointers > 0 || v.Array {
		return Scalar{}
	}
	return ScalarOf(f.TokensOf(v.Type))
}

var scalars word.Cache[Scalar]

// ScalarNamed reads a type from the text of its specifiers.
func ScalarNamed(specifiers string) Scalar {
	return *scalars.Get(specifiers, func(text string) Scalar { return ScalarOf(syntax.Tokenize(text)) })
}
