// Package buildsys guesses the commands that build and test a CMake, Meson, autotools or plain Make project.
//
// It reads the build files as text and runs nothing, so it offers several plans, to be tried in turn.
package buildsys

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/run/shell"
)

// Plan is a way to build and test a project. Its commands run through the shell at the project's root, with JOBS set
// to the number of compilers to run at once. They go on after an error, so that what does build can be tested.
type Plan struct {
	System      string
	Build, Test string
}

// buildFolder is unlike any that a project has itself.
const buildFolder = "flawgraft-build"

// Detect lists the plans for a project, the likeliest first. Where its root has no build files, it looks in the
// folders up to two levels down.
func Detect(project fs.FS) []Plan {
	for _, pattern := range []string{".", "*", "*/*"} {
		folders, _ := fs.Glob(project, pattern)
		var plans []Plan
		for _, folder := range folders {
			if folder != "." && auxiliary.MatchString(folder) {
				continue
			}
			files, _ := fs.Sub(project, folder)
			for _, p := range slices.Concat(cmake(files), meson(files), autotools(files), plainMake(files)) {
				// Check forks for each case, which hides all but the first from a count of calls.
				if strings.Contains(text(files, "test*/*.c", "*/test*/*.c"), "<check.h>") {
					p.Test = "CK_FORK=no " + p.Test
				}
				if folder != "." {
					enter := "cd " + shell.Quote(folder) + " && "
					p.Build, p.Test = enter+p.Build, enter+p.Test
				}
				plans = append(plans, p)
			}
		}
		if plans != nil {
			return plans
		}
	}
	return nil
}

var (
	auxiliary = regexp.MustCompile(`(?i)(^|/)(\.|docs?$|debian|examples?|contrib|third.?party|vendor|win)`)

	cmakeOption = regexp.MustCompile(`(?i)\b(?:cmake_dependent_)?option\s*\(\s*(\w+)`)
	cmakeCheck  = regexp.MustCompile(`(?i)add_custom_target\s*\(\s*(check|test)[\s)]`)
	cmakeTest   = regexp.MustCompile(`(?i)\b(add_test|enable_testing|include\s*\(\s*CTest)`)
	mesonOption = regexp.MustCompile(`(?s)option\(\s*'([\w-]+)'[^)]*?type\s*:\s*'(boolean|feature)'`)
	enableFlag  = regexp.MustCompile(`--(?:enable|with)-([\w-]+)`)

	testWord    = regexp.MustCompile(`(?i)(^|[_-])(unit_?)?test(s|ing|suite)?$`)
	specialWord = regexp.MustCompile(`(?i)valgrind|cover|fuzz|install|long|slow|network|perf|bench|extra|system|gtest`)
	extraWord   = regexp.MustCompile(`(?i)(^|[_-])(docs?|documentation|doxygen|man|manpages|werror|sanitize)$`)
	negation    = regexp.MustCompile(`(?i)(^|[_-])(no|disable|skip|without)[_-]`)
)

// wanted says how to set a project's option: tests on; documentation, -Werror and its own sanitizers off.
func wanted(option string) (on, known bool) {
	switch {
	case testWord.MatchString(option) && !specialWord.MatchString(option):
		return !negation.MatchString(option), true
	case extraWord.MatchString(option):
		return negation.MatchString(option), true
	}
	return false, false
}

// text joins the files that match any of the patterns.
func text(files fs.FS, patterns ...string) string {
	var all strings.Builder
	for _, pattern := range patterns {
		names, _ := fs.Glob(files, pattern)
		for _, name := range names {
			content, _ := fs.ReadFile(files, name)
			all.WriteString(string(content) + "\n")
		}
	}
	return all.String()
}

// settings spells a flag for each option that pattern finds and that we have a wish for.
func settings(text string, pattern *regexp.Regexp, spell func(match []string, on bool) string) string {
	var flags []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		if on, known := wanted(match[1]); known {
			flags = append(flags, spell(match, on))
		}
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(flags))), "")
}

// withAndWithout offers a plan with the options set and, in case they need what is not installed, one without.
func withAndWithout(options string, plan func(options string) Plan) []Plan {
	return slices.Compact([]Plan{plan(options), plan("")})
}

func cmake(files fs.FS) []Plan {
	if text(files, "CMakeLists.txt") == "" {
		return nil
	}
	all := text(files, "CMakeLists.txt", "*.cmake", "*/CMakeLists.txt", "*/*.cmake", "*/*/CMakeLists.txt")
	test := "ctest --test-dir " + buildFolder
	if match := cmakeCheck.FindStringSubmatch(all); match != nil {
		test = "make -k -C " + buildFolder + " " + match[1]
	} else if !cmakeTest.MatchString(all) && text(files, "configure.ac", "meson.build") != "" {
		return nil // the tests are left to the other system
	}
	options := settings(all, cmakeOption, func(match []string, on bool) string {
		return fmt.Sprintf(" -D%s=%s", match[1], map[bool]string{true: "ON", false: "OFF"}[on])
	})
	return withAndWithout(options, func(options string) Plan {
		return Plan{
			// Each message of progress would start CMake again.
			"CMake", fmt.Sprintf("cmake -G 'Unix Makefiles' -B %s -DCMAKE_RULE_MESSAGES=OFF "+
				"-DCMAKE_TARGET_MESSAGES=OFF%s && make -k -j$JOBS -C %[1]s", buildFolder, options),
			test,
		}
	})
}

func meson(files fs.FS) []Plan {
	if text(files, "meson.build") == "" {
		return nil
	}
	options := settings(text(files, "meson_options.txt", "meson.options"), mesonOption,
		func(match []string, on bool) string {
			if match[2] == "feature" {
				return fmt.Sprintf(" -D%s=%s", match[1], map[bool]string{true: "enabled", false: "disabled"}[on])
			}
			return fmt.Sprintf(" -D%s=%t", match[1], on)
		})
	return withAndWithout(options, func(options string) Plan {
		return Plan{
			"Meson",
			fmt.Sprintf("meson setup %s --wrap-mode=nodownload -Db_lundef=false -Dwerror=false%s && "+
				"ninja -k0 -j$JOBS -C %[1]s", buildFolder, options),
			"meson test --num-processes $JOBS --timeout-multiplier 10 -C " + buildFolder,
		}
	})
}

func autotools(files fs.FS) (plans []Plan) {
	source := text(files, "configure.ac", "configure.in")
	if source == "" {
		return nil
	}
	// Without shared libraries, libtool compiles each file once and wraps no program in a script.
	configure := "sh ./configure --disable-shared --enable-static --disable-dependency-tracking" +
		settings(source, enableFlag, func(match []string, on bool) string {
			if !on {
				return ""
			}
			return " " + match[0]
		})
	// A patched configure.ac would have make look for the very release of automake that the authors had.
	const makeFlags = " -k ACLOCAL=: AUTOCONF=: AUTOMAKE=: AUTOHEADER=: MAKEINFO=:"
	target := cmp.Or(testTarget(text(files, "Makefile.in")), "check")
	if text(files, "configure") != "" {
		plans = append(plans, Plan{
			"autotools", configure + " && make -j$JOBS" + makeFlags, "make -j$JOBS" + makeFlags + " " + target,
		})
	}
	return append(plans, Plan{
		"autotools", "autoreconf -fi && " + configure + " && make -k -j$JOBS", "make -k -j$JOBS " + target,
	})
}

// testTarget returns a Makefile's target for its tests, or nothing.
func testTarget(makefile string) string {
	for _, target := range []string{"check", "test", "tests", "runtests", "unittest", "regress"} {
		if regexp.MustCompile(`(?m)^(?:[\w-]+ +)*` + target + `(?: +[\w-]+)* *::?(?:[^=]|$)`).MatchString(makefile) {
			return target
		}
	}
	return ""
}

func plainMake(files fs.FS) []Plan {
	makefile, run, configure := text(files, "GNUmakefile", "makefile", "Makefile"), "make -k", ""
	switch {
	case text(files, "configure.ac", "configure.in") != "" || strings.HasPrefix(makefile, "# CMAKE generated"):
		return nil
	case text(files, "configure") != "":
		makefile, configure = makefile+text(files, "Makefile.in"), "./configure && "
	case text(files, "configure.sh") != "" && makefile == "":
		makefile, configure = text(files, "Makefile.in"), "sh ./configure.sh && "
	}
	for _, name := range []string{"Makefile.linux", "Makefile.unix", "makefile.unix", "Makefile.gcc"} {
		if makefile == "" && text(files, name) != "" {
			makefile, run = text(files, name), "make -k -f "+name
		}
	}
	if makefile == "" {
		return nil
	}
	build := configure + run
	if target := testTarget(makefile); target != "" {
		return []Plan{{"Make", build, run + " " + target}}
	}
	for _, folder := range []string{"test", "tests"} {
		if inner := text(files, path.Join(folder, "[Mm]akefile")); inner != "" {
			return []Plan{{"Make", build, strings.TrimSpace("make -k -C " + folder + " " + testTarget(inner))}}
		}
	}
	return []Plan{{"Make", build, "make -k check"}}
}

var lacks = regexp.MustCompile(`(?im)^.*(: not found$|make: .*: No such file|command not found|Could NOT find|` +
	`No package '|ERROR: .* not found|configure: error|fatal error: .*(not found|No such file)|cannot find -l|` +
	`No rule to make target|No tests were found|No tests defined|No module named|Can't exec).*$`)

// Missing picks the lines of a build's or a test's output that say what is not installed or not there.
func Missing(output string) []string {
	const most = 4
	lines := lacks.FindAllString(output, -1)
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	lines = slices.Compact(lines)
	return lines[max(0, len(lines)-most):]
}

// TestAfterBuild guesses the test command of a project that some other command has built. It is empty for none.
func TestAfterBuild(built fs.FS) string {
	for _, depth := range []string{"", "*/", "*/*/"} {
		for _, runner := range [][2]string{
			{"CTestTestfile.cmake", "ctest --test-dir "}, {"meson-info", "meson test -C "},
		} {
			if names, _ := fs.Glob(built, depth+runner[0]); names != nil {
				return runner[1] + shell.Quote(path.Dir(names[0]))
			}
		}
	}
	if target := testTarget(text(built, "GNUmakefile", "makefile", "Makefile")); target != "" {
		return "make -k " + target
	}
	return ""
}
