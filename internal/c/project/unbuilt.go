package project

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Defined says whether the usual build, on Linux, defines a macro.
func (v *View) Defined(name string) cpp.Truth {
	switch name {
	case "__linux__", "__GNUC__", "__STDC__", "__unix__":
		return cpp.True
	case "_LIBC", "notyet", "notdef", "__cplusplus", "_MSC_VER", "_WIN32", "WIN32", "_WIN64", "__MINGW32__",
		"__CYGWIN__", "__APPLE__", "__FreeBSD__", "__OpenBSD__", "__NetBSD__", "__sun", "_AIX", "__hpux", "VMS",
		"__VMS", "MSDOS", "__MSDOS__", "__DJGPP__", "OS2", "__OS2__", "__EMX__", "AMIGA", "_WIN32_WCE":
		return cpp.False
	}
	if isFeature := strings.HasPrefix(name, "HAVE_") || strings.HasPrefix(name, "CONFIG_"); isFeature &&
		!v.IsOneFile() {
		// Linux has nearly all that a build asks for, so what stands in for it is not built.
		if isForOtherPlatform(name) {
			return cpp.False
		}
		return cpp.True
	}
	key, isSet := syntax.HashText(name), false
	for _, space := range [...]int32{v.File + 1, shared} {
		v.each(key, space, func(ID, *Definition) bool {
			isSet = true
			return false
		})
	}
	switches := v.files[v.File].part.switches
	switch {
	case isSet || switches[key]:
	case name == "DEBUG" || name == "TEST" || name == "TESTING" || name == "STANDALONE",
		switches != nil && !maySystemSet(name):
		return cpp.False
	}
	return cpp.Unknown
}

// systemPrefixes start the names of constants in the system's headers, which code tests for with #ifdef.
var systemPrefixes = []string{
	"SIG", "O_", "F_", "S_", "SO_", "SOL_", "AF_", "PF_", "IP", "TCP", "UDP", "MSG_", "SOCK_", "MAP_", "RLIMIT", "TIOC",
	"SIOC", "SYS_", "CLOCK_", "PATH_", "AT_", "LC_", "LOG_", "PR_", "SSL", "OPENSSL", "TLS", "PTHREAD", "POSIX", "IFF_",
	"AI_", "NI_", "EAI_", "SEEK_", "SA_", "DT_", "PNG_", "GLIB", "YY",
}

// maySystemSet reports whether a compiler or a header outside the project may define a macro.
func maySystemSet(name string) bool {
	return name[0] == '_' || !syntax.IsUpper(name) || name[0] == 'E' && !strings.Contains(name, "_") ||
		strings.Contains(name, "ENDIAN") || strings.Contains(name, "_HAVE_") || strings.HasSuffix(name, "_MAX") ||
		slices.ContainsFunc(systemPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// otherPlatforms name the folders and files of code that Linux does not build.
var otherPlatforms = []string{
	"win", "win32", "win64", "w32", "windows", "msvc", "mingw", "wince", "msdos", "dos", "os2", "vms", "amiga",
	"darwin",
	"macos", "macosx", "osx", "freebsd", "netbsd", "openbsd", "solaris", "sunos", "winsock", "aix", "hpux", "haiku",
	"beos", "qnx", "bsd", "atari", "netware", "riscos", "windll", "symbian", "vxworks",
}

func isForOtherPlatform(file string) bool {
	isForOther := false
	words(strings.ReplaceAll(strings.ToLower(file), "_", " "), func(word string) {
		isForOther = isForOther || slices.Contains(otherPlatforms, word)
	})
	return isForOther
}

// standIns name the folders of code that is built only where the system lacks it.
var standIns = []string{
	"compat", "openbsd-compat", "missing", "replace", "thirdparty", "third_party", "third-party", "3rdparty", "vendor",
}

func isStandIn(file string) bool {
	return slices.ContainsFunc(strings.Split(file, "/"), func(part string) bool {
		return slices.Contains(standIns, part)
	})
}

// foreignHeaders are system headers that Linux does not have.
var foreignHeaders = []string{
	"<windows.h>", "<winsock2.h>", "<net/bpf.h>", "<net/nit.h>", "<net/pfilt.h>", "<net/if_dl.h>", "<sys/dlpi.h>",
	"<sys/event.h>", "<sys/devpoll.h>", "<sys/stream.h>", "<port.h>", "<mach/mach.h>", "<dos.h>", "<conio.h>",
}

// Stretches is a part of a file, as pairs of offsets in order.
type Stretches []int

// Has reports whether a byte lies in one of the stretches.
func (s Stretches) Has(offset int) bool {
	at, _ := slices.BinarySearch(s, offset+1)
	return at%2 == 1
}

func (s *Stretches) set(offset int, isIn bool) {
	if isIn != (len(*s)%2 == 1) {
		*s = append(*s, offset)
	}
}

// Unbuilt finds the code in the text of the view's file that the usual build leaves out, and that which it may.
func (v *View) Unbuilt(text string) (unbuilt, conditional Stretches) {
	if !v.IsWhole(v.File) || v.IsOneFile() {
		return nil, nil
	}
	if isForOtherPlatform(v.Path(v.File)) || v.files[v.File].isUnlisted {
		return Stretches{0}, nil
	}
	if isStandIn(v.Path(v.File)) {
		defer func() { conditional = Stretches{0} }()
	}
	conditionals := cpp.Conditionals{Defined: v.Defined, Every: true}
	for offset, words := range syntax.Conditionals(text) {
		conditionals.Directive(words)
		unbuilt.set(offset, !conditionals.IsLive())
		conditional.set(offset, !conditionals.IsCertain())
	}
	for _, header := range foreignHeaders {
		if at := strings.Index(text, header); at >= 0 && !unbuilt.Has(at) && !conditional.Has(at) {
			return Stretches{0}, nil
		}
	}
	return unbuilt, conditional
}
