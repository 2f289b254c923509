package project

import (
	"path"
	"slices"
	"strings"
)

// role is what a file is to a project.
type role uint8

const (
	unread role = iota
	source
	header
	// foreign is code in another language, which may call any function that it names.
	foreign
	build
	// settings is the template in which autoconf lists every macro that it can set.
	settings
	// exports is a file that only a library has.
	exports
)

var (
	foreignExtensions = []string{".y", ".l", ".s", ".cc", ".cpp", ".cxx", ".inc", ".tbl", ".gperf", ".xs", ".i"}
	exportExtensions  = []string{".pc", ".map", ".sym", ".syms", ".symbols", ".ver", ".vers", ".def"}
	buildNames        = []string{
		"configure.ac", "configure.in", "CMakeLists.txt", "meson.build", "Makefile", "GNUmakefile", "Makefile.in",
		"Kbuild",
	}
)

func roleOf(file string) role {
	name, extension := path.Base(file), strings.ToLower(path.Ext(file))
	switch {
	case extension == ".c":
		return source
	case extension == ".h":
		return header
	case strings.HasSuffix(name, ".y.in") || strings.HasSuffix(name, ".def.in") || strings.HasSuffix(name, ".c.in"),
		slices.Contains(foreignExtensions, extension):
		return foreign
	case strings.Contains(name, "config") && (strings.HasSuffix(name, ".h.in") || extension == ".hin"):
		return settings
	case strings.Contains(name, ".pc.") || slices.Contains(exportExtensions, extension):
		return exports
	case slices.Contains(buildNames, name), extension == ".am" || extension == ".mk" || extension == ".cmake" ||
		strings.HasPrefix(name, "Makefile.") || isHeaderTemplate(name):
		return build
	}
	return unread
}

// isHeaderTemplate recognises what a build makes a header from, such as x.h.in, x.h.cmake or x.h.prebuilt.
func isHeaderTemplate(name string) bool { return strings.Contains(name, ".h.") }

// MaxHeaderBytes bounds the headers and build files that are worth reading. Larger ones are generated lists.
const MaxHeaderBytes = 512 << 10

// Tells reports whether a file that is no C source says something of its project: a header, a build file, or a caller
// in another language.
func Tells(file string) bool { return roleOf(file) > source }

func isPublicHeader(file string) bool {
	return roleOf(file) == header && slices.Contains(strings.Split(file, "/"), "include") &&
		!strings.Contains(file, "priv") && !strings.Contains(file, "internal")
}

// words visits the names in a file that is not C.
func words(text string, visit func(string)) {
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool {
		return c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z')
	}) {
		visit(word)
	}
}
