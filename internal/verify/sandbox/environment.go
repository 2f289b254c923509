package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/run/shell"
)

// inherited are the variables that commands get unasked. They say how to build, and where the toolchain is.
var inherited = []string{
	"PATH", "LANG", "LC_ALL", "TZ", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH", "C_INCLUDE_PATH",
	"CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH", "ACLOCAL_PATH",
	"ASAN_OPTIONS", "LSAN_OPTIONS", "UBSAN_OPTIONS", "MSAN_OPTIONS", "TSAN_OPTIONS",
}

// Environment is that of builds and tests. It ends with the variables that the user has named, in their order.
func Environment(names []string) ([]string, error) {
	env := []string{"HOME=" + Home(), "USER=user", "LOGNAME=user", "SHELL=/bin/sh", "TERM=dumb"}
	for i, name := range slices.Concat(inherited, names) {
		if value, isSet := os.LookupEnv(name); isSet {
			env = append(env, name+"="+value)
		} else if bare, _, hasValue := strings.Cut(name, "="); hasValue {
			return nil, fmt.Errorf("--env takes a name alone: export the value, and pass --env %s", bare)
		} else if i >= len(inherited) {
			return nil, fmt.Errorf("--env %s: there is no such variable", name)
		}
	}
	return env, nil
}

// Lacks is what a failed command is seen to have wanted.
type Lacks struct {
	// Text is its output, and any command or script that it came from.
	Text string
	// Paths and Variables are those that it did not find.
	Paths, Variables []string
}

var (
	pathInText     = regexp.MustCompile(`(?:^|[^\w./$})-]|-[IL])((?:/[\w.+@~-]*[\w+])+)`)
	programInText  = regexp.MustCompile(`([\w.+-]+): (?:command )?(?:not found|No such file)`)
	variableInText = regexp.MustCompile(`\$(?:ENV)?[({]?([A-Za-z_]\w*)|\b([A-Z][A-Z0-9]*_\w+)\b`)
	// incidental are the paths and variables that programs look for, and do without.
	incidental = regexp.MustCompile(`^(/(tmp|var|var/tmp|home|etc|run|opt)|/(proc|sys|dev)(/.*)?|_|(OLD)?PWD|SHLVL|` +
		`TMPDIR|CC|CXX|MAKE\w*|MFLAGS|LANGUAGE|LC_\w+|XDG_\w+|HOSTNAME|COLUMNS|LINES|NO_COLOR|DISPLAY|EDITOR|PAGER)$`)
)

// Advice names the flags that would give a command what the host has and it lacked. env is what it had.
func (p *Policy) Advice(l Lacks, env []string) string {
	const most = 4
	for _, match := range variableInText.FindAllStringSubmatch(l.Text, -1) {
		l.Variables = append(l.Variables, match[1]+match[2])
	}
	for _, match := range pathInText.FindAllStringSubmatch(l.Text, -1) {
		l.Paths = append(l.Paths, match[1])
	}
	for _, match := range programInText.FindAllStringSubmatch(l.Text, -1) {
		path, _ := exec.LookPath(match[1])
		l.Paths = append(l.Paths, path)
	}
	var flags []string
	add := func(flag, value string) {
		if flag += " " + shell.Quote(value); !incidental.MatchString(value) && !slices.Contains(flags, flag) {
			flags = append(flags, flag)
		}
	}
	for _, name := range l.Variables {
		if _, isSet := os.LookupEnv(name); isSet && !slices.ContainsFunc(env, func(variable string) bool {
			return strings.HasPrefix(variable, name+"=")
		}) {
			add("--env", name)
		}
	}
	for _, path := range l.Paths {
		if info, err := os.Stat(path); err != nil || p == nil || !filepath.IsAbs(path) || path == Home() {
			continue
		} else if !p.Sees(path) || isChannel(info.Mode()) && !slices.Contains(p.view.added, path) {
			add("--allow", path)
		}
	}
	return strings.Join(flags[:min(most, len(flags))], " ")
}

// Denial returns the system's words in a command's output for what no flag but --no-sandbox allows, if there are any.
func Denial(output string) string {
	for _, words := range []string{"Read-only file system", "Network is unreachable", "failure in name resolution"} {
		if strings.Contains(output, words) {
			return words
		}
	}
	return ""
}
