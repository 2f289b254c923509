package analyse

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/flawgraft/flawgraft/internal/eval/findings"
)

// tool is an analyser that takes one source at a time.
type tool struct {
	name, version string
	// program is absolute, and extra has the user's flags.
	program string
	extra   []string
	// arguments gives those for a unit's flags. The tool writes its log to that file, or else to a standard stream.
	arguments func(flags []string, log string) []string
}

var versionNumber = regexp.MustCompile(`\b(\d+)\.\d+(\.\d+)?\b`)

// newTool knows gcc, Clang and cppcheck by what they say of themselves, whatever the program is called.
func newTool(ctx context.Context, command []string) (*tool, error) {
	program, err := exec.LookPath(command[0])
	if err == nil {
		program, err = filepath.Abs(program)
	}
	if err != nil {
		return nil, err
	}
	t := &tool{name: filepath.Base(program), program: program, extra: command[1:]}
	stdout, _, _ := execute(ctx, time.Minute, "", program, "--version") // any other tool need not have the flag
	heading, _, _ := strings.Cut(string(stdout), "\n")
	major := 0
	if numbers := versionNumber.FindStringSubmatch(heading); numbers != nil {
		t.version = numbers[0]
		major, _ = strconv.Atoi(numbers[1])
	}
	switch {
	case strings.Contains(heading, "clang version"):
		t.name, t.arguments = "clang", clangArguments
	case strings.HasPrefix(heading, "Cppcheck"):
		t.name, t.arguments = "Cppcheck", cppcheckArguments
	case strings.Contains(heading, "cc") && bytes.Contains(stdout, []byte("Free Software Foundation")):
		t.name, t.arguments = "gcc", func(flags []string, _ string) []string { return gccArguments(major, flags) }
	default:
		t.arguments = func([]string, string) []string { return nil }
	}
	return t, nil
}

func clangArguments(flags []string, log string) []string {
	return append([]string{"--analyze", "--analyzer-output", "sarif", "-o", log, "-w", "-x", "c"}, flags...)
}

// gccArguments lets a new gcc take the C of older projects. One from conda has headers of its own, so the system's
// come last.
func gccArguments(major int, flags []string) []string {
	const firstWithSARIF, firstStrict = 13, 14
	format := "-fdiagnostics-format=json"
	if major >= firstWithSARIF {
		format = "-fdiagnostics-format=sarif-stderr"
	}
	arguments := append([]string{
		"-fanalyzer", format, "-S", "-o", os.DevNull, "-x", "c", "-std=gnu17",
		"-D_Nonnull=", "-D_Nullable=", // a build that was configured under Clang may use these
	}, flags...)
	if major >= firstStrict {
		arguments = append(arguments, "-fpermissive")
	}
	multiarch, _ := filepath.Glob("/usr/include/*-linux-gnu")
	for _, folder := range append(multiarch, "/usr/include") {
		arguments = append(arguments, "-idirafter", folder)
	}
	return arguments
}

// cppcheckArguments define what the compiler and its headers would, without which many a source stops at an #error.
func cppcheckArguments(flags []string, _ string) []string {
	arguments := []string{
		"--xml", "--quiet", "--enable=warning", "--language=c", "--library=gnu,posix", "-D__GNUC__=12", "-D__linux__",
		"-D__STDC__", "-DCHAR_BIT=8", "-DUCHAR_MAX=255", "-DUSHRT_MAX=65535", "-DINT_MAX=2147483647",
		"-DUINT_MAX=4294967295U", "-DSCHAR_MAX=127", "-DSHRT_MAX=32767", "-DLONG_MAX=9223372036854775807L",
		"-DULONG_MAX=18446744073709551615UL",
	}
	spelling := strings.NewReplacer("-include", "--include=", "-iquote", "-I", "-isystem", "-I")
	for _, flag := range flags {
		if strings.HasPrefix(flag, "-i") {
			flag = spelling.Replace(flag)
		}
		if hasPrefix(flag, "-I", "-D", "-U", "--include=") {
			arguments = append(arguments, flag)
		}
	}
	return arguments
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// meaningfulFlags keeps the flags that decide what a source means, each as one word. Those for warnings and code differ
// between compilers, and some would let a stored build run a program.
func meaningfulFlags(arguments []string) (flags []string) {
	valued := []string{"-I", "-D", "-U", "-include", "-isystem", "-iquote", "-idirafter"}
	plain := []string{
		"-ansi", "-pthread", "-fsigned-char", "-funsigned-char", "-fwrapv", "-fgnu89-inline", "-fms-extensions",
	}
	for i := 0; i < len(arguments); i++ {
		flag := arguments[i]
		if slices.Contains(valued, flag) && i+1 < len(arguments) {
			i++
			flag += arguments[i]
		}
		if slices.Contains(plain, flag) || hasPrefix(flag, valued...) ||
			hasPrefix(flag, "-std=", "-msse", "-mssse", "-mavx", "-mfma", "-mpclmul") {
			flags = append(flags, flag)
		}
	}
	return flags
}

// execute ends a program that takes too long together with those that it has started.
func execute(ctx context.Context, most time.Duration, folder, program string, arguments ...string) (stdout,
	stderr []byte, err error) {
	limited, stop := context.WithTimeout(ctx, most)
	defer stop()
	var out, errs bytes.Buffer
	cmd := exec.CommandContext(limited, program, arguments...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = folder, &out, &errs, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err = cmd.Run(); err != nil && limited.Err() != nil {
		err = fmt.Errorf("%w of %s", errTimeout, most)
	}
	return out.Bytes(), errs.Bytes(), err
}

var errTimeout = errors.New("it did not end within the --timeout")

// examine runs the tool on one source. The error says why it did not get through.
func (t *tool) examine(ctx context.Context, most time.Duration, u unit, log string) ([]findings.Finding, error) {
	_ = os.Remove(log) // that of the last source, if there is one
	arguments := slices.Concat(t.arguments(u.flags, log), t.extra, []string{u.source})
	stdout, stderr, ended := execute(ctx, most, u.directory, t.program, arguments...)
	if errors.Is(ended, errTimeout) {
		return nil, ended
	}
	written, _ := os.ReadFile(log)
	for _, text := range [][]byte{written, stdout, stderr} {
		runs, err := findings.Read("", text)
		if err != nil {
			continue
		}
		var found []findings.Finding
		for _, run := range runs {
			if len(run.Failures) > 0 {
				return nil, errors.New(run.Failures[0].Message)
			}
			found = append(found, run.Findings...)
		}
		// Some tools fail to say that they have found something.
		if ended == nil || found != nil {
			return found, nil
		}
	}
	return nil, errors.New(cmp.Or(firstError().FindString(string(stderr)),
		fmt.Sprint(cmp.Or(ended, errors.New("it printed no log")))))
}

var firstError = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\berror\b.{0,200}`)
})
