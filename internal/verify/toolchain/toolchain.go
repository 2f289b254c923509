// Package toolchain puts sanitizers into any build, through compiler wrappers, and links in a runtime that switches
// variants, injects faults, records processes and serves forks.
//
// It sees only compilers that a build finds through CC, CXX or PATH, and needs glibc and a linker with --wrap. The
// wrappers drop -static, valgrind runs its program plainly, and a missing tool for manuals leaves its output empty.
package toolchain

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/run/shell"
	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
)

//go:embed tools
var tools embed.FS

// Profile is what a build is instrumented for. Its text is the flag that says so.
type Profile string

// The profiles. Their sanitizers cannot be combined.
const (
	Address Profile = "-fsanitize=address,undefined"
	Memory  Profile = "-fsanitize=memory"
	Thread  Profile = "-fsanitize=thread"
)

// CanProve reports whether a proof can have this profile.
func (p Profile) CanProve() bool { return p == Address || p == Memory || p == Thread }

// Without optimisation no faulty access is optimised away, and a variant builds soonest.
var commonFlags = []string{"-g1", "-O0", "-fno-omit-frame-pointer", "-U_FORTIFY_SOURCE"}

// patternFlag gives uninitialised variables a value that is no valid pointer, the same in every build.
const patternFlag = "-ftrivial-auto-var-init=pattern"

// anyFunctionFlag allows a call through a cast function pointer. That is common in C, where clang checks it from 17 on.
const anyFunctionFlag = "-fno-sanitize=function"

// LeanFlag leaves out the checks of each pointer, which make a build three times as slow. A null dereference still
// crashes, but an access through an uninitialised pointer is no longer told from any other to an impossible address.
const LeanFlag = "-fno-sanitize=alignment,null,pointer-overflow"

// Setting says which toolchain to make.
type Setting struct {
	Profile  Profile
	Compiler string
	// ExtraFlags go after all others.
	ExtraFlags []string
	// Drives makes each C function call the runtime as it is entered, where the processor allows drivers.
	Drives bool
	// Policy confines the compiler, and BaseEnv is its environment.
	Policy  *sandbox.Policy
	BaseEnv []string
}

// Toolchain is a folder of compiler wrappers.
type Toolchain struct {
	Setting
	Version string
	// Flags go last in each call of the compiler. They end with ExtraFlags.
	Flags []string
	// Env is the environment for builds and tests.
	Env    []string
	folder string
	// isClang is by the name of a wrapper.
	isClang map[string]bool
}

// DefaultCompiler is $CC, or else clang if it is installed, or else cc.
func DefaultCompiler() string {
	if _, err := exec.LookPath("clang"); err == nil {
		return cmp.Or(os.Getenv("CC"), "clang")
	}
	return cmp.Or(os.Getenv("CC"), "cc")
}

// Install writes the wrappers and the runtime into a new folder.
func Install(ctx context.Context, folder string, setting Setting) (*Toolchain, error) {
	compiler, p, extraFlags := setting.Compiler, setting.Profile, setting.ExtraFlags
	t := &Toolchain{Setting: setting, folder: folder, isClang: map[string]bool{}}
	sources, _ := fs.Sub(tools, "tools")
	if err := errors.Join(os.CopyFS(folder, sources), os.Mkdir(t.Bin(), 0o777), os.Mkdir(t.built(),
		0o777)); err != nil {
		return nil, err
	}
	chosen, err := t.probe(ctx, compiler)
	if err != nil {
		return nil, err
	}
	t.Version, t.Flags = chosen.version, slices.Concat(chosen.flags, extraFlags)
	// Makefiles often name a compiler outright.
	for name, cxx := range map[string]string{"cc": "c++", "gcc": "g++", "clang": "clang++"} {
		c := chosen
		if name != "cc" && name != compiler && p == Address {
			if c, err = t.probe(ctx, name); err != nil {
				continue
			}
		}
		if err := errors.Join(t.wrap(name, c, extraFlags), t.wrap(cxx, c.forCXX(), extraFlags)); err != nil {
			return nil, err
		}
	}
	// The flags are left to the wrappers, as a CFLAGS of ours would displace a Makefile's default.
	t.Env = append(slices.Clip(t.BaseEnv),
		"CC="+filepath.Join(t.Bin(), "cc"), "CXX="+filepath.Join(t.Bin(), "c++"), "PATH="+t.Bin()+":"+os.Getenv("PATH"),
		"LIB_FUZZING_ENGINE=-fsanitize=fuzzer", "CCACHE_DISABLE=1", "USE_VALGRIND=0",
		"CMAKE_POLICY_VERSION_MINIMUM=3.5") // CMake 4 refuses a project that asks for an older one
	return t, cmp.Or(t.standIn(), t.buildRuntime(ctx, chosen))
}

// manualTools only make documentation, but many a build stops without them.
var manualTools = []string{
	"help2man", "makeinfo", "gtkdocize", "xmlto", "a2x", "ronn", "docbook2man", "docbook2x-man",
}

// standIn replaces those of the tools for manuals that are missing, and Valgrind, which cannot run a program
// that has the sanitizers.
func (t *Toolchain) standIn() (err error) {
	script := func(name string) []byte {
		body, _ := tools.ReadFile("tools/" + name)
		return body
	}
	for _, name := range manualTools {
		if path, _ := exec.LookPath(name); !t.Policy.Sees(path) || path == "" {
			err = cmp.Or(err, os.WriteFile(filepath.Join(t.Bin(), name), script("manual.sh"), 0o777))
		}
	}
	if _, missing := exec.LookPath("valgrind"); missing == nil {
		err = cmp.Or(err, os.WriteFile(filepath.Join(t.Bin(), "valgrind"), script("valgrind.sh"), 0o777))
	}
	return err
}

// Extend installs the toolchain again, with one more flag.
func (t *Toolchain) Extend(ctx context.Context, flag string) error {
	if err := os.RemoveAll(t.folder); err != nil {
		return err
	}
	t.ExtraFlags = append(slices.Clip(t.ExtraFlags), flag)
	extended, err := Install(ctx, t.folder, t.Setting)
	if err == nil {
		*t = *extended
	}
	return err
}

// Bin is the folder of the wrappers.
func (t *Toolchain) Bin() string { return filepath.Join(t.folder, "bin") }

// built is the only folder that the compiler may write to as it builds the runtime.
func (t *Toolchain) built() string { return filepath.Join(t.folder, "built") }

// IsClang reports whether the wrapper at a path calls clang.
func (t *Toolchain) IsClang(wrapper string) bool { return t.isClang[filepath.Base(wrapper)] }

// IsOwnFlag reports whether a flag in a call of the compiler came from the toolchain's environment.
func IsOwnFlag(flag string) bool {
	return slices.Contains(commonFlags, flag) || strings.HasPrefix(flag, "-fsanitize=")
}

// IsAddedFlag reports whether Install adds a flag by itself, where the compiler knows it.
func IsAddedFlag(flag string) bool {
	return slices.Contains(commonFlags, flag) || flag == patternFlag || flag == anyFunctionFlag
}

var wrappedName = regexp.MustCompile(`(?m)^(WRAP\w*\(|TRACE_\w+\(|\w+ \*?__wrap_)(\w+)`)

// wrapFlag sends to the runtime the calls that one of its files stands in for.
func wrapFlag(file string) string {
	source, _ := tools.ReadFile("tools/" + file)
	flag := "-Wl"
	for _, match := range wrappedName.FindAllStringSubmatch(string(source), -1) {
		if flag += ",--wrap="; match[1] == "TRACE_NUMBERS(" {
			flag += "__sanitizer_cov_trace_"
		}
		flag += match[2]
	}
	return flag
}

// wrap writes the wrapper for a compiler.
func (t *Toolchain) wrap(name string, c compiler, extraFlags []string) error {
	body, _ := tools.ReadFile("tools/compiler.sh")
	engine := "-Wl," + filepath.Join(t.built(), "replay.o")
	link := append(slices.Clip(c.linkFlags),
		"-Wl,--push-state,--no-as-needed,"+filepath.Join(t.built(), "libflawgraft.so")+",--pop-state")
	link = append(link, wrapFlag("faults.c"), wrapFlag("probes.c"))
	flags, coverage := slices.Concat(c.flags, extraFlags), "-fsanitize-coverage=trace-pc,trace-cmp"
	if c.isClang {
		coverage = "-fsanitize-coverage=bb,trace-pc,trace-cmp"
	}
	varying := " ${FLAWGRAFT_COVERAGE:+" + coverage + "}"
	if !strings.HasSuffix(name, "++") {
		varying += " $FLAWGRAFT_FLAGS"
		// Passed to the compiler proper, the flag for profiling does not bring its library into a link.
		if t.Drives && runtime.GOARCH == "amd64" {
			flags = append(flags, map[bool]string{true: "-Wp,-pg,-mfentry", false: "-Wp,-p,-mfentry"}[c.isClang])
		}
	}
	t.isClang[name] = c.isClang
	// With the earlier PATH, a compiler that is itself a wrapper does not find this one again.
	script := fmt.Sprintf(`#!/bin/sh
engine=%s is_chosen=%s
plain() { PATH=%s exec %s "$@"; }
compile() { plain "$@" %s $last; }
link() { compile "$@" %s; }
%s`, shell.Quote(engine), switchedOn[c.version == t.Version], shell.Quote(os.Getenv("PATH")),
		shell.Quote(c.words...),
		shell.Quote(flags...)+varying, shell.Quote(link...), body)
	return os.WriteFile(filepath.Join(t.Bin(), name), []byte(script), 0o777)
}

func (t *Toolchain) buildRuntime(ctx context.Context, c compiler) error {
	flags := []string{"-std=gnu11", "-w", "-fPIC", "-fno-omit-frame-pointer", "-U_FORTIFY_SOURCE"}
	if t.Profile == Memory { // it takes all that uninstrumented code writes for uninitialised
		flags = append(flags, string(Memory))
	}
	calls := []string{
		"-O2 -fno-builtin -c ../probes.c", "-c ../replay.c",
		"-shared ../runtime.c ../faults.c ../fuzzing.c ../rerun.c ../drivers.c probes.o -ldl -o libflawgraft.so",
	}
	script := "set -e"
	for _, call := range calls {
		script += `; "$@" ` + shell.Quote(flags...) + " " + call
	}
	_, err := t.run(ctx, script, c)
	return err
}
