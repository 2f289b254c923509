package verify

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed tools
var tools embed.FS

const sanitizers = "-fsanitize=address,undefined"

// Without optimisation no faulty access is optimised away, and a variant builds soonest.
var sanitizerFlags = []string{sanitizers, "-g1", "-O0", "-fno-omit-frame-pointer", "-U_FORTIFY_SOURCE"}

// patternFlag gives uninitialised variables a value that is no valid pointer, the same in every build.
const patternFlag = "-ftrivial-auto-var-init=pattern"

// realSuffix names the link, beside a stand-in, to the compiler that it calls.
const realSuffix = ".real"

// DefaultCompiler is $CC, or else clang if it is installed, or else cc.
func DefaultCompiler() string {
	if _, err := exec.LookPath("clang"); err == nil {
		return cmp.Or(os.Getenv("CC"), "clang")
	}
	return cmp.Or(os.Getenv("CC"), "cc")
}

// installTools writes the stand-ins for the compilers and what they link in, and returns the environment that builds
// use.
func installTools(ctx context.Context, folder string, o *Options) (env []string, err error) {
	if err := os.CopyFS(filepath.Dir(folder), tools); err != nil {
		return nil, err
	}
	bin := filepath.Join(folder, "bin")
	if err := os.Mkdir(bin, 0o777); err != nil {
		return nil, err
	}
	cc := strings.Fields(o.Compiler)
	if len(cc) == 0 {
		return nil, errors.New("no compiler is named")
	}
	cxx := []string{strings.NewReplacer("clang", "clang++", "gcc", "g++", "cc", "c++").Replace(filepath.Base(cc[0]))}
	// Makefiles often name a compiler outright.
	compilers := map[string][]string{
		"cc": cc, "c++": cxx, "gcc": {"gcc"}, "g++": {"g++"}, "clang": {"clang"}, "clang++": {"clang++"},
	}
	for name, words := range compilers {
		if err := writeStandIn(ctx, filepath.Join(bin, name), words, o.ExtraFlags); err != nil && name == "cc" {
			return nil, err
		}
	}
	for _, args := range [][]string{
		{"runtime.c", "-o", "program.o"}, {"runtime.c", "-DLIBRARY", "-o", "library.o"}, {"replay.c", "-o", "replay.o"},
	} {
		cmd := exec.CommandContext(ctx, cc[0],
			slices.Concat(cc[1:], []string{"-std=gnu11", "-O2", "-fPIC", "-c"}, args)...)
		cmd.Dir = folder
		if words, err := cmd.CombinedOutput(); err != nil {
			return nil, cmp.Or(ctx.Err(), fmt.Errorf("%s cannot compile C: %w\n%s", o.Compiler, err, words))
		}
	}
	added := func(name string, flags ...string) string {
		return name + "=" + strings.TrimSpace(os.Getenv(name)+" "+strings.Join(flags, " "))
	}
	return append(os.Environ(),
		"CC="+filepath.Join(bin, "cc"), "CXX="+filepath.Join(bin, "c++"), "PATH="+bin+":"+os.Getenv("PATH"),
		added("CFLAGS", sanitizerFlags...), added("CXXFLAGS", sanitizerFlags...), added("LDFLAGS", sanitizers),
		"LIB_FUZZING_ENGINE="+filepath.Join(folder, "replay.o"), "CCACHE_DISABLE=1",
	), nil
}

func writeStandIn(ctx context.Context, path string, compiler, extraFlags []string) error {
	program, err := exec.LookPath(compiler[0])
	if err == nil {
		program, err = filepath.Abs(program)
	}
	if err != nil {
		return fmt.Errorf("cannot find the compiler: %w", err)
	}
	flags := sanitizerFlags
	if exec.CommandContext(ctx, program, slices.Concat(compiler[1:], []string{
		patternFlag, "-fsyntax-only", "-x", "c", os.DevNull,
	})...).Run() == nil {
		flags = append(slices.Clip(flags), patternFlag)
	}
	body, err := tools.ReadFile("tools/compiler.sh")
	if err != nil {
		return err
	}
	// With the earlier PATH, a compiler that is itself a wrapper does not find the stand-in again.
	start := fmt.Sprintf(`PATH=%s exec %s "$@"`, quote(os.Getenv("PATH")),
		quote(append([]string{program}, compiler[1:]...)...))
	script := fmt.Sprintf("#!/bin/sh\ntools=%s\nplain() { %s; }\ncompile() { plain \"$@\" %s; }\n%s",
		quote(filepath.Dir(filepath.Dir(path))), start, quote(slices.Concat(flags, extraFlags)...), body)
	return errors.Join(os.WriteFile(path, []byte(script), 0o777), os.Symlink(program, path+realSuffix))
}

// checkSanitizers makes sure that a leak would be seen. Otherwise every sample would quietly pass.
func (s *session) checkSanitizers(ctx context.Context) error {
	const program = `#include <stdlib.h>
int main(void) { for (int i = 0; i < 9; i++) { char *volatile lost = malloc(9); (void)lost; } return 0; }`
	t, err := s.newTree(nil)
	if err != nil {
		return err
	}
	defer t.remove()
	if err := t.write("leak.c", program); err != nil {
		return err
	}
	r, err := t.run(ctx,
		s.shell(`"$CC" leak.c -o leak && ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=1 LSAN_OPTIONS=$LSAN_OPTIONS:detect_leaks=1 ./leak`), runOptions{limits: s.buildLimits()})
	if err == nil && len(r.reports) == 0 {
		return fmt.Errorf("the sanitizers of %s do not work here; install their runtime (for clang, "+
			"libclang-rt-dev) or choose another compiler with --cc:\n%s",
			s.Compiler, strings.TrimSpace(r.words()+"\n"+r.log))
	}
	return err
}
