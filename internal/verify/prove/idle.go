package prove

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flawgraft/flawgraft/internal/c/testcode"
	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
	"github.com/flawgraft/flawgraft/internal/verify/workspace"
)

// idlePrograms lists those that the build makes and no test command runs: tools, examples, and tests that are not
// registered. Nobody has said how to call them, so they are tried only while fuzzing, and only in a closed sandbox.
func (s *session) idlePrograms() (programs []string) {
	const most = 12
	if !s.fuzzes() || s.NoSandbox || len(s.Allow)+len(s.Env) > 0 {
		return nil
	}
	used := slices.Clone(s.harnesses)
	for _, suite := range s.suites {
		used = append(used, s.projectModules(suite.onOriginal.Processes)...)
	}
	for _, step := range s.database.Steps {
		path := step.Outputs[0]
		if step.IsProgram() && !slices.Contains(used, path) && !slices.Contains(programs, path) {
			programs = append(programs, path)
		}
	}
	return programs[:min(most, len(programs))]
}

// idleEnv lets a program that is not installed find the project's shared libraries.
func (s *session) idleEnv() []string {
	var folders []string
	for _, step := range s.database.Steps {
		if folder := filepath.Dir(step.Outputs[0]); step.IsSharedLibrary() && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	if folders == nil {
		return s.env
	}
	return append(slices.Clip(s.env), "LD_LIBRARY_PATH="+strings.Join(folders, ":"))
}

// idleBaseline is what a program of which nothing is known is taken to need.
var idleBaseline = baseline{cpu: 200 * time.Millisecond}

// idleOptions do not wait long for a program that turns out to be a server.
func (s *session) idleOptions(t *test) workspace.RunOptions {
	o := s.options(t)
	o.Wall = 2 * time.Second
	return o
}

// unregisteredTests runs the idle programs that are named as tests.
func (s *session) unregisteredTests() (candidates []*candidate) {
	for _, program := range s.idle {
		if name := strings.TrimPrefix(program, s.space.Root()+"/"); testcode.Of(name) == testcode.Test {
			t := &test{baseline: idleBaseline}
			t.Command = sandbox.Command{
				Dir: filepath.Dir(program), Args: []string{program}, Env: s.idleEnv(), Stdin: os.DevNull,
			}
			t.name = s.describe(t.Command)
			candidates = append(candidates, &candidate{test: t, isGuess: true})
		}
	}
	return candidates
}
