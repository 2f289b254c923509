package project

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/buildfile"
)

// role is what a file is to a project.
type role uint8

const (
	unread role = iota
	source
	// header is one that is ready, or the template from which a build makes one.
	header
	// foreign is code in another language, which may call any function that it names.
	foreign
	build
	// database is a compilation database.
	database
	// exports is a file that only a library has.
	exports
)

var (
	foreignExtensions = []string{".y", ".l", ".s", ".cc", ".cpp", ".cxx", ".inc", ".tbl", ".gperf", ".xs", ".i", ".ct"}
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
	case extension == ".h" || templateTarget(name) != "":
		return header
	case strings.HasSuffix(name, ".y.in") || strings.HasSuffix(name, ".def.in") || strings.HasSuffix(name, ".c.in"),
		slices.Contains(foreignExtensions, extension):
		return foreign
	case strings.Contains(name, ".pc.") || slices.Contains(exportExtensions, extension):
		return exports
	case name == "compile_commands.json":
		return database
	case buildfile.SystemOf(file) != buildfile.None:
		return build
	}
	return unread
}

// Tells reports whether a file that is no C source says something of its project: a header, a build file, or a caller
// in another language.
func Tells(file string) bool { return roleOf(file) > source }

// MaxBytes is the size up to which such a file is worth reading. A larger header is a generated list.
func MaxBytes(file string) int64 {
	if roleOf(file) == database {
		return 32 << 20
	}
	return 512 << 10
}

// words yields the names in a file that is not C.
func words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(c rune) bool {
		return c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z')
	})
}
