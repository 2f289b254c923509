package prove

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/flawgraft/flawgraft/internal/c/testcode"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/fuzz"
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

// idleBaseline is what a program of which nothing is known is taken to need.
var idleBaseline = baseline{cpu: 200 * time.Millisecond}

// idleOptions do not wait long for a program that turns out to be a server.
func (s *session) idleOptions(t *test) workspace.RunOptions {
	o := s.options(t)
	o.Wall = 3 * time.Second
	return o
}

// unregisteredTests runs the idle programs that are named as tests.
func (s *session) unregisteredTests() (candidates []*candidate) {
	for _, program := range s.idle {
		if name := strings.TrimPrefix(program, s.space.Root()+"/"); testcode.Of(name) == testcode.Test {
			t := &test{baseline: idleBaseline}
			t.Command = sandbox.Command{
				Dir: filepath.Dir(program), Args: []string{program}, Env: s.env, Stdin: os.DevNull,
			}
			t.name = s.describe(t.Command)
			candidates = append(candidates, &candidate{test: t, isGuess: true})
		}
	}
	return candidates
}

var notData = regexp.MustCompile(`(?i)(^|/)(\.|debian/|m4/|po/|docs?/|man/|build-aux/)|(^|/)[^./]*$|CMakeLists|` +
	`\.([ch](pp|xx)?|cc|hh|inc|def|a[cm]|in|m4|sh|p[lmy]|cmake|md|rst|texi|\d|mk|mak|build|bat|sln|vcx?proj|filters|` +
	`guess|sub|pc|spec|map|sym|test|expected|out|gold|patch|[ly])$`)

// dataFiles has the project's files that may be input, by their commonest extensions.
func (s *session) dataFiles() map[string]*seedList {
	const kinds = 4
	byKind := map[string]*seedList{}
	for _, entry := range s.Source.Entries {
		if kind := filepath.Ext(entry.Name); entry.Mode.IsRegular() && !notData.MatchString(entry.Name) {
			if byKind[kind] == nil {
				byKind[kind] = new(seedList)
			}
			byKind[kind].add(s.sourceFile(entry), entry.Name)
		}
	}
	for rank, kind := range slices.SortedFunc(maps.Keys(byKind), func(a, b string) int {
		return cmp.Or(len(byKind[b].seeds)-len(byKind[a].seeds), cmp.Compare(a, b))
	}) {
		if rank >= kinds || len(byKind[kind].seeds) == 0 {
			delete(byKind, kind)
		}
	}
	return byKind
}

// idleTargets gives each idle program each kind of data, by name and as its standard input. The way that reaches most
// makes a target, if that is more than with an empty file.
func (s *session) idleTargets(ctx context.Context) ([]*target, error) {
	if len(s.idle) == 0 {
		return nil, nil
	}
	data, best := s.dataFiles(), make([]*target, len(s.idle))
	gains := map[*target]int{}
	err := each(ctx, s, s.idle, func(w *worker, program string) error {
		for _, kind := range slices.Sorted(maps.Keys(data)) {
			for _, t := range s.waysToFeed(program, inputFile+kind, data[kind].seeds) {
				empty, full := t.with(fuzz.Input{}), t.with(t.seeds[len(t.seeds)/2])
				for _, made := range []*test{empty, full} {
					if r, _, err := s.calibrate(ctx, w, made, s.idleOptions(made)); err != nil || r.Exceeded != nil {
						return err
					}
				}
				t.baseline, t.template.ignores = full.baseline, full.ignores
				s.locked(func() {
					at := slices.Index(s.idle, program)
					if gains[t] = addMarks(empty.marks, full.marks); gains[t] > gains[best[at]] {
						best[at] = t
					}
				})
			}
		}
		return nil
	})
	best = slices.DeleteFunc(best, func(t *target) bool { return t == nil })
	slices.SortStableFunc(best, func(a, b *target) int { return gains[b] - gains[a] })
	return best, err
}

func (s *session) waysToFeed(program, file string, seeds []fuzz.Input) (targets []*target) {
	for _, c := range []sandbox.Command{
		{Args: []string{program, file}, Stdin: os.DevNull},
		{Args: []string{program}, Stdin: filepath.Join(s.space.Root(), file)},
	} {
		c.Dir, c.Env = s.space.Root(), s.env
		targets = append(targets, &target{
			template: stimulus{name: s.describe(c), Command: c, input: &schema.Input{Path: file}},
			baseline: idleBaseline, seeds: seeds, shape: fuzz.Shape{Longest: workspace.LargestInput},
		})
	}
	return targets
}
