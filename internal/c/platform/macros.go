package platform

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// listed is what bench/system-macros.sh writes: a name a line, with its value if that is a number.
//
//go:embed macros.txt
var listed string

// derived has the values that the headers compute.
const derived = `__BYTE_ORDER__ 1234
__FLOAT_WORD_ORDER__ 1234
__BYTE_ORDER 1234
__FLOAT_WORD_ORDER 1234
BYTE_ORDER 1234
LITTLE_ENDIAN 1234
BIG_ENDIAN 4321
PDP_ENDIAN 3412
CHAR_BIT 8
CHAR_MIN (-128)
SCHAR_MIN (-128)
CHAR_MAX 127
SCHAR_MAX 127
UCHAR_MAX 255
SHRT_MIN (-32768)
SHRT_MAX 32767
USHRT_MAX 65535
INT_MIN (-2147483648)
INT_MAX 2147483647
INT32_MAX 2147483647
WCHAR_MAX 2147483647
UINT_MAX 4294967295U
UINT32_MAX 4294967295U
UINT16_MAX 65535
UINT8_MAX 255
LONG_MIN (-9223372036854775807-1)
LONG_MAX 9223372036854775807
LLONG_MAX 9223372036854775807
INT64_MAX 9223372036854775807
INTMAX_MAX 9223372036854775807
INTPTR_MAX 9223372036854775807
PTRDIFF_MAX 9223372036854775807
SSIZE_MAX 9223372036854775807
ULONG_MAX 18446744073709551615U
ULLONG_MAX 18446744073709551615U
UINT64_MAX 18446744073709551615U
UINTMAX_MAX 18446744073709551615U
UINTPTR_MAX 18446744073709551615U
SIZE_MAX 18446744073709551615U
EWOULDBLOCK 11
ENOTSUP 95
DBL_MANT_DIG 53
FLT_RADIX 2
_GNU_GETOPT_INTERFACE_VERSION 2
_GNU_OBSTACK_INTERFACE_VERSION 1
_GNU_REGEX_INTERFACE_VERSION 1
__GNUC_PREREQ(a,b) (__GNUC__ * 100 + __GNUC_MINOR__ >= (a) * 100 + (b))
__GLIBC_PREREQ(a,b) (__GLIBC__ * 100 + __GLIBC_MINOR__ >= (a) * 100 + (b))
__has_include
__has_include_next
__has_attribute
__has_c_attribute
__has_builtin
__FILE__
__LINE__
__DATE__
__COUNTER__
`

var macros = sync.OnceValue(func() map[string]string {
	all := make(map[string]string, strings.Count(listed, "\n"))
	for _, text := range []string{listed, derived} {
		for line := range strings.Lines(text) {
			end := strings.IndexAny(line, " (\r\n")
			all[line[:end]] = strings.TrimSpace(line[end:])
		}
	}
	return all
})

// Macro reports whether the compiler or the C library defines a macro. definition is as it follows "#define", and empty
// if the value is unknown.
func Macro(name string) (definition string, isDefined bool) {
	body, isDefined := macros()[name]
	switch {
	case body == "":
		return "", isDefined
	case strings.HasPrefix(body, "(a,"):
		return name + body, true
	}
	return name + " " + body, true
}

// Size returns the value of a name such as SIZEOF_LONG, or "".
func Size(name string) string {
	_, of, found := strings.Cut(name, "SIZEOF_")
	if !found || !syntax.IsUpper(name) {
		return ""
	}
	switch strings.TrimPrefix(of, "UNSIGNED_") {
	case "CHAR", "BOOL", "INT8_T", "UINT8_T":
		return "1"
	case "SHORT", "SHORT_INT", "INT16_T", "UINT16_T":
		return "2"
	case "INT", "UNSIGNED", "FLOAT", "INT32_T", "UINT32_T", "WCHAR_T", "PID_T", "UID_T", "GID_T", "MODE_T":
		return "4"
	case "LONG", "LONG_INT", "LONG_LONG", "DOUBLE", "VOID_P", "VOIDP", "CHAR_P", "INT_P", "SIZE_T", "SSIZE_T", "OFF_T",
		"OFF64_T", "TIME_T", "INT64_T", "UINT64_T", "PTRDIFF_T", "UINTPTR_T", "PTHREAD_T", "DEV_T", "INO_T":
		return "8"
	}
	return ""
}
