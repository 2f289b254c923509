package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/run/shell"
	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
)

// compiler is a real compiler, with what it needs for a profile.
type compiler struct {
	words            []string
	version          string
	isClang          bool
	flags, linkFlags []string
}

// Words splits a compiler's command, and drops a launcher such as ccache, which has nothing to offer in a sandbox.
func Words(line string) []string {
	words := strings.Fields(line)
	for len(words) > 1 && slices.Contains([]string{"ccache", "sccache", "distcc", "icecc"}, filepath.Base(words[0])) {
		words = words[1:]
	}
	return words
}

// questions is a script that asks a compiler for its version, whether it knows a flag, and where clang's shared
// runtime is. Links are several times quicker with that.
const questions = `version=$("$@" --version) || exit
echo "$version" | head -n 1
"$@" %s -fsyntax-only -x c /dev/null 2>/dev/null; echo $?
for name in libclang_rt.asan-$(uname -m).so libclang_rt.asan.so; do "$@" -print-file-name=$name | grep ^/ && break; done
exit 0`

func (t *Toolchain) probe(ctx context.Context, line string) (c compiler, err error) {
	c = compiler{words: Words(line), flags: append([]string{string(t.Profile)}, commonFlags...)}
	if len(c.words) == 0 {
		return c, errors.New("no compiler is named")
	}
	if c.words[0], err = exec.LookPath(c.words[0]); err == nil {
		c.words[0], err = filepath.Abs(c.words[0])
	}
	if err != nil {
		return c, fmt.Errorf("cannot find the compiler: %w", err)
	}
	if !t.Policy.Sees(c.words[0]) {
		return c, fmt.Errorf("the compiler %s lies outside the sandbox; if you trust it, name it with --cc", c.words[0])
	}
	output, err := t.run(ctx, fmt.Sprintf(questions, patternFlag), c)
	if err != nil {
		return c, err
	}
	answers := append(strings.Split(output, "\n"), "", "")
	c.version, c.isClang = answers[0], strings.Contains(answers[0], "clang")
	if t.Profile != Address {
		return c, nil
	}
	if answers[1] == "0" {
		c.flags = append(c.flags, patternFlag)
	}
	if c.isClang {
		c.flags = append(c.flags, anyFunctionFlag)
		if answers[2] != "" {
			c.linkFlags = []string{"-shared-libsan", "-Wl,-rpath," + filepath.Dir(answers[2])}
		}
	}
	return c, nil
}

// run runs a script in the toolchain's folder, with a compiler's words as its arguments. A proof may name any program
// as its compiler, so this too is done in the sandbox.
func (t *Toolchain) run(ctx context.Context, script string, c compiler) (string, error) {
	box, err := sandbox.NewBox(t.Policy, t.folder+".run", t.built())
	if err != nil {
		return "", err
	}
	defer box.Close()
	command := sandbox.Command{Dir: t.built(), Args: append([]string{"/bin/sh", "-c", script, "sh"}, c.words...),
		Env: t.BaseEnv}
	e, err := box.Run(ctx, command, sandbox.Housekeeping)
	if err == nil && !e.Succeeded() {
		err = fmt.Errorf("%s cannot compile C: it %s\n%s", shell.Quote(c.words...), &e, e.Words())
		if flags := t.Policy.Advice(sandbox.Lacks{Text: e.Words()}, t.BaseEnv); flags != "" {
			err = fmt.Errorf("%w\ntry %s", err, flags)
		}
	}
	return e.Stdout, err
}

var cName = regexp.MustCompile(`clang|gcc|cc$`)

// forCXX is the C++ compiler that lies beside a C compiler, or else the one that PATH has.
func (c compiler) forCXX() compiler {
	folder, name := filepath.Split(c.words[0])
	name = cName.ReplaceAllStringFunc(name, func(part string) string {
		return map[string]string{"clang": "clang++", "gcc": "g++", "cc": "c++"}[part]
	})
	c.words = slices.Clone(c.words)
	resolved, _ := filepath.EvalSymlinks(c.words[0])
	switch {
	case c.isClang:
		c.words = append(c.words, "--driver-mode=g++")
	case folder+name != c.words[0] && filepath.Dir(resolved)+"/" == folder:
		c.words[0] = folder + name
	default:
		c.words[0] = "g++"
	}
	return c
}
