package model

import (
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/word"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// meaning is what the name of a variable, a field, a macro or a type suggests.
type meaning struct {
	isLength, isCount, isCapacity bool
	isCheck                       bool
	integer                       *ctype.Type
}

var meanings word.Cache[meaning]

func meaningOf(name string) *meaning {
	return meanings.Get(name, func(name string) meaning {
		words := word.Split(name)
		return meaning{
			isLength: slices.ContainsFunc(words, meansLength), isCount: slices.ContainsFunc(words, meansCount),
			isCapacity: slices.ContainsFunc(words, meansCapacity), isCheck: checkWords.In(name),
			integer: integerNamed(name),
		}
	})
}

var (
	lengthWords = word.NewVocabulary(`len length size sz siz bytes nbytes left remaining remain rem avail available
		room space rest`)
	countWords = word.NewVocabulary(`n nr nb num number count cnt total entries elements items nmemb nelem
		nelems argc`)
	capacityWords = word.NewVocabulary(`max maximum limit lim cap capacity alloc allocated alloced end last top bound
		slots`)
	checkWords = word.NewVocabulary(`check tcheck ttest valid invalid validate verify ensure require sane sanity safe ok
		pull bounds`)
	permissionWords = word.NewVocabulary(`capable permission permissions permitted authorized authorised authorize
		authenticated privileged privilege admin superuser suser getuid geteuid`)
)

func meansLength(w string) bool {
	return lengthWords[w] || strings.HasSuffix(w, "len") || strings.HasSuffix(w, "size")
}

func meansCount(w string) bool {
	return countWords[w] || strings.HasSuffix(w, "count") || strings.HasPrefix(w, "num") ||
		len(w) > 3 && w[0] == 'n' && w[len(w)-1] == 's'
}

func meansCapacity(w string) bool {
	return capacityWords[w] || strings.HasPrefix(w, "max") || strings.HasSuffix(w, "max")
}

// IsLengthName reports whether a name suggests the size or the number of elements of a buffer.
func IsLengthName(name string) bool {
	m := meaningOf(name)
	return m.isLength || m.isCount
}

// IsLimitName reports whether a constant's name suggests a size, or the most that something can hold.
func IsLimitName(name string) bool {
	m := meaningOf(name)
	return m.isLength || m.isCapacity
}

// IsPermissionName reports whether a field's name suggests that it says what the caller may do.
func IsPermissionName(name string) bool { return permissionWords.In(name) }

// IsAssertionName reports whether an unknown macro's name suggests that its argument holds afterwards.
func IsAssertionName(name string) bool {
	isAssert := func(w string) bool { return strings.Contains(w, "assert") }
	mayAssert := strings.Contains(name, "ssert") || strings.Contains(name, "SSERT") // which saves splitting most
	return (strings.HasPrefix(name, "g_return_") || mayAssert && slices.ContainsFunc(word.Split(name), isAssert)) &&
		!strings.Contains(name, "_ON")
}

// IsCheckName reports whether a function's name suggests that it validates its arguments.
func IsCheckName(name string) bool { return meaningOf(name).isCheck }

// IntegerNamed returns the integer type that a name such as UINT32 or png_uint_16 suggests, or nil.
func IntegerNamed(name string) *ctype.Type { return meaningOf(name).integer }

func integerNamed(name string) *ctype.Type {
	name = strings.TrimSuffix(strings.ToLower(strings.TrimLeft(name, "_")), "_t")
	switch name {
	case "size", "uintptr", "ulong", "uintmax", "sector":
		return ctype.Size
	case "ssize", "off", "loff", "ptrdiff", "intptr":
		return ctype.Long
	case "uint", "u_int", "dword", "socklen":
		return ctype.Integer(32, true)
	case "ushort", "word":
		return ctype.Integer(16, true)
	case "uchar", "byte", "bool":
		return ctype.Integer(8, true)
	}
	stem := strings.TrimRight(name, "0123456789")
	bits, _ := strconv.Atoi(name[len(stem):])
	switch stem = strings.TrimSuffix(stem, "_"); {
	case bits != 8 && bits != 16 && bits != 32 && bits != 64, strings.HasSuffix(stem, "point"):
		return nil
	case stem == "u" || stem == "ut" || stem == "le" || stem == "be" || stem == "u_int" ||
		strings.HasSuffix(stem, "uint"):
		return ctype.Integer(bits, true)
	case stem == "s" || stem == "st" || stem == "i" || strings.HasSuffix(stem, "int"):
		return ctype.Integer(bits, false)
	}
	return nil
}
