// Package platform knows the usual build: GCC and glibc on x86-64 Linux, with every library that a project can use.
//
// Beyond a table of their macros it goes by names, so a feature that Linux lacks and that is not listed here passes for
// one that it has.
package platform

import (
	"iter"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	// otherSystems name the folders, files and macros of code that Linux does not build.
	otherSystems = setOf(`
		win win16 win32 win64 w32 windows winnt msvc msc mingw mingw32 mingw64 wince winrt uwp msdos dos djgpp os2
		emx vms openvms amiga amigaos darwin macos macosx osx apple freebsd netbsd openbsd dragonfly dragonflybsd
		solaris sunos illumos winsock winsock2 aix hpux haiku beos qnx bsd atari netware riscos windll symbian
		vxworks cygwin msys os390 zos os400 ibmi irix tru64 osf1 ultrix unixware sco minix hurd plan9 emscripten
		wasi watcom borland borlandc turboc xcode vstudio vsnet wingui libws232 libws2 ws2 dosish acorn aosvs
		atheos cmsmvs flexos human68k mvs qdos tandem theos tops20 aros morphos nextstep`)
	// otherBuilds are further words that, in a macro or a condition, tell of another system, processor or compiler.
	otherBuilds = setOf(`
		android ios mac mach sun sgi cray clang cplusplus arm arm64 aarch64 neon mips mips32 msa ppc ppc64 powerpc
		altivec vsx sparc s390 s390x riscv ia64 alpha m68k i386 bigendian kqueue devpoll dlpi pledge unveil
		capsicum lwip contiki riot crosscompiling isoc mips64 aarch32 dyld`)
	// lacking are the functions, headers and members that a build often asks for and glibc does not have.
	lacking = setOf(`
		strlcpy strlcat strtonum setmode getmode getprogname setprogname setproctitle issetugid getpeereid
		getpeerucred fgetln fparseln freezero recallocarray reallocf vis strnvis strvis fmtcheck funopen
		readpassphrase memset_s explicit_memset timingsafe_bcmp timingsafe_memcmp strnstr stricmp strnicmp strcmpi
		strncpy_s strcpy_s gmtime_s localtime_s chflags fchflags lchflags sysctl sysctlbyname gethrtime
		getexecname port_create event_ports sendfilev doprnt closesocket ioctlsocket setppriv cap_enter
		getvfsbyname attropen clonefile getattrlist htonll eftype sa_len sin_len sin6_len sun_len ss_len
		sockaddr_len st_birthtime st_birthtimespec st_mtimespec st_atimespec st_mtimensec st_atimensec st_mtime_n
		st_umtime st_mtime_usec st_flags io_h direct_h process_h conio_h ws2tcpip_h wincrypt_h bcrypt_h winioctl_h
		ndir_h sys_dir_h sys_event_h sys_filio_h sys_sockio_h sys_extattr_h sys_utime_h sys_mkdev_h sys_endian_h
		sys_byteorder_h sys_sysctl_h sys_ucred_h sys_stream_h sys_ioccom_h sys_bufmod_h machine_endian_h port_h
		priv_h util_h libutil_h stropts_h xlocale_h varargs_h vfork_h pthread_np_h copyfile_h ucred_h net_bpf_h
		net_nit_h net_pfilt_h net_if_dl_h net_if_types_h net_if_media_h net_if_tun_h netinet_in6_h
		sys_disklabel_h sys_disk_h sys_dkio_h sys_vnode_h sys_systeminfo_h sys_machine_h net_if_var_h
		netinet_in_var_h netinet6_in6_var_h mach_o_dyld_h shl_load libtinyalsa bsdxml_h`)
	// unusual are the words of switches that are off unless somebody turns them on.
	unusual = setOf(`
		no not non disable disabled without broken bug buggy need needs missing lacks replace old legacy obsolete
		deprecated experimental static small tiny minimal lite embedded force fake dummy compat only`)
	// bundled are the words with which an option takes the project's copy of something for the system's.
	bundled = setOf("internal included bundled builtin local")
	// forDevelopers are the words of those that no release has.
	forDevelopers = setOf(`
		debug debugging dbg test tests testing unittest standalone fuzz fuzzing fuzzer profile profiling coverage
		gcov valgrind asan ubsan tsan msan sanitize sanitizer sanitizers dmalloc lint coverity doxygen notyet
		notdef`)
)

// wordsOf yields the parts of a name or a path in small letters.
func wordsOf(name string) iter.Seq[string] {
	return strings.FieldsFuncSeq(strings.ToLower(name), func(c rune) bool {
		return (c < '0' || c > '9') && (c < 'a' || c > 'z')
	})
}

func hasWord(name string, sets ...map[string]bool) bool {
	for word := range wordsOf(name) {
		for _, set := range sets {
			if set[word] {
				return true
			}
		}
	}
	return false
}

var (
	ownSystem = setOf("linux unix posix gnu gcc glibc x86 amd64 x64")
	has       = setOf("have has found")
	turnsOn   = setOf("use with enable enabled support supports supported")
)

// IsOtherFile reports whether a path is that of code for another system.
func IsOtherFile(file string) bool { return hasWord(file, otherSystems) }

// IsOwnFile reports whether a path is that of code for this system.
func IsOwnFile(file string) bool { return hasWord(file, ownSystem) && !IsOtherFile(file) }

// IsOther reports whether a macro, a variable or a value tells of another platform.
func IsOther(name string) bool {
	return hasWord(name, otherSystems, otherBuilds) && !hasWord(name, ownSystem) || strings.Contains(name, "BIG_ENDIAN")
}

// Lacks reports whether a header, or what a name such as HAVE_STRLCPY asks for, is known to be missing.
func Lacks(name string) bool {
	words := slices.Collect(wordsOf(name))
	for from := range words {
		// HAVE_IO_H is not HAVE_SYS_IO_H, but a member may follow any structure.
		isStart := from == 0 || has[words[from-1]] || words[from-1] == "decl" || words[len(words)-1] != "h"
		if isStart && lacking[strings.Join(words[from:], "_")] {
			return true
		}
	}
	return IsOther(name) || strings.Contains(name, "HAVE__") && !strings.Contains(name, "HAVE___") &&
		!hasWord(name, underscored)
}

// Guess says from its name alone whether a switch that the build can turn on is on.
func Guess(name string) cpp.Truth {
	// Gnulib has a condition for each of its stand-ins.
	isUnusual := hasWord(name, unusual) || strings.HasPrefix(name, "NEED") || strings.HasPrefix(name, "GL_COND_OBJ_") ||
		hasWord(name, bundled) && IsOption(name) && !IsProbe(name)
	switch {
	case strings.HasPrefix(name, "GL_COND_OBJ_") && IsOther(name):
		return cpp.False
	case Lacks(name) && isUnusual: // NO_STRLCPY, NEED_STRLCPY
		return cpp.Likely
	case Lacks(name), hasWord(name, forDevelopers) && !isUnusual:
		return cpp.False
	case isUnusual:
		return cpp.Unlikely
	case IsProbe(name), hasWord(name, ownSystem), name == "STDC_HEADERS", strings.Contains(name, "LITTLE_ENDIAN"):
		return cpp.True
	}
	return cpp.Likely
}

// IsProbe reports whether a name is that of a test for what the system has.
func IsProbe(name string) bool { return hasWord(name, has) || Size(name) != "" }

// IsOption reports whether a name is that of a feature which a build may turn on.
func IsOption(name string) bool { return hasWord(name, turnsOn) }

// libraryPrefixes start the macros of well-known libraries, which code tests for to learn their version.
var libraryPrefixes = []string{
	"SSL", "OPENSSL_", "TLS", "DTLS", "EVP_", "X509_", "NID_", "GNUTLS_", "PNG_", "GLIB_", "G_", "GTK_", "Z_", "ZLIB_",
	"LZMA_", "ZSTD_", "LZ4", "PCRE", "XML_", "LIBXML_", "CURL", "SQLITE_", "NCURSES_", "KEY_", "A_", "DLT_", "LDAP_",
	"PAM_", "ACL_", "CAP_", "ETH_", "IFLA_", "RTM_", "FS_", "BLK", "PACKET_", "TPACKET", "TUN", "LINUX_", "__NR_",
}

// IsFromLibrary reports whether a header outside the project and the C library is likely to define a macro.
func IsFromLibrary(name string) bool {
	return syntax.IsUpper(name) && !hasWord(name, unusual, forDevelopers) && !IsOther(name) &&
		!hasWord(name, openSSLRivals) && (IsVersion(name) ||
		slices.ContainsFunc(libraryPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }))
}

// IsVersion reports whether a name is that of a library's version.
func IsVersion(name string) bool {
	return name[0] != '_' && hasWord(name, versionWords)
}

var (
	versionWords  = setOf("version vernum major")
	openSSLRivals = setOf("libressl boringssl wolfssl libwolfssl awslc")
	underscored   = setOf("bool exit thread atomic static")
)
