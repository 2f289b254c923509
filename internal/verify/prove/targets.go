package prove

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/fuzz"
	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
	"github.com/flawgraft/flawgraft/internal/verify/workspace"
)

const fewSeeds, mostSeeds = 200, 1000

// target is a program with one of its inputs left open: a harness, a file that a test reads, or the bytes that it
// passes in a call.
type target struct {
	// template has the path of that input, and no data.
	template  stimulus
	baseline  baseline
	isHarness bool
	// isOfStart is set if its test cannot be run to its end.
	isOfStart bool
	seeds     []fuzz.Input
	shape     fuzz.Shape
	progress
}

// seedList has no two seeds alike.
type seedList struct {
	seeds []fuzz.Input
	known map[uint64]bool
}

func (l *seedList) add(data []byte, from string) {
	if l.known == nil {
		l.known = map[uint64]bool{}
	}
	if hash := xxhash.Sum64(data); len(data) > 0 && len(l.seeds) < mostSeeds && !l.known[hash] {
		l.known[hash], l.seeds = true, append(l.seeds, fuzz.Input{Data: data, From: from})
	}
}

// with returns the test that a target makes of an input.
func (t *target) with(input fuzz.Input) *test {
	made := &test{stimulus: t.template, baseline: baseline{cpu: t.baseline.cpu, wall: t.baseline.wall}}
	made.input = &schema.Input{
		Path: t.template.input.Path, Data: input.Data, Crafted: !input.IsSeed || !t.hasOrdinarySeeds(),
		MutatedFrom: input.From,
	}
	return made
}

// hasOrdinarySeeds reports whether a flaw that an unchanged seed shows is one that ordinary use hits. Where the test
// that passes the seed can be run, that is left to it: it may pass the same bytes in a larger block.
func (t *target) hasOrdinarySeeds() bool {
	return t.template.driver == nil || t.template.driver.TakesFile() || t.isOfStart
}

// kind is alike for the targets that cover much the same code.
func (t *target) kind() string {
	if d := t.template.driver; d != nil {
		return fmt.Sprint(d.Function, d.Data, d.Callers > 0)
	}
	return t.template.Args[0]
}

// targets lists all that can be fuzzed, the likeliest first.
func (s *session) targets(ctx context.Context) ([]*target, error) {
	idle, err := s.idleTargets(ctx)
	calls, files := s.callTargets(), s.fileTargets()
	// What the tests never run may reach most that is new.
	files = slices.Concat(idle[:min(1, len(idle))], files, idle[min(1, len(idle)):])
	targets := s.harnessTargets(slices.Concat(files, calls))
	// A call saves the time of starting the program, and a file needs no guess about parameters.
	for i := range max(len(calls), len(files)) {
		targets = slices.Concat(targets, calls[min(2*i, len(calls)):min(2*i+2, len(calls))],
			files[min(i, len(files)):min(i+1, len(files))])
	}
	return targets, err
}

// inputsOf returns what a test reads from the project or a pipe.
func (s *session) inputsOf(t *test) (inputs []*schema.Input) {
	if t.input != nil {
		return append(inputs, t.input)
	}
	inputs = slices.Clone(t.files)
	for _, path := range slices.Compact(append([]string{t.Stdin}, t.reads...)) {
		name, inside := srctree.Within(s.space.Root(), path)
		if !inside || slices.ContainsFunc(inputs, func(input *schema.Input) bool { return input.Path == name }) {
			continue
		}
		if data := s.original.Read(path, workspace.LargestInput); len(data) > 0 && s.isPublicData(data) {
			inputs = append(inputs, &schema.Input{Path: name, Data: data})
		}
	}
	return inputs
}

// sourceFile returns the start of a file that came with the project, or nil if it is not to be made public.
func (s *session) sourceFile(entry srctree.Entry) []byte {
	if !entry.Mode.IsRegular() || s.isUsers(entry) {
		return nil
	}
	data, _ := srctree.ReadInside(s.Source.Root, entry.Name, workspace.LargestInput)
	return data
}

// originOf names the project's file that some bytes are, or else a copy of. It is empty for none.
func (s *session) originOf(name string, data []byte) (origin string) {
	for _, entry := range s.Source.Entries {
		if entry.Name == name {
			return name
		} else if origin == "" && min(entry.Size, workspace.LargestInput) == int64(len(data)) &&
			slices.Equal(s.sourceFile(entry), data) {
			origin = entry.Name
		}
	}
	return origin
}

var seedFolder = regexp.MustCompile(`(?i)(corpus|corpora|seeds?|fuzz\w*/(in|inputs?)|\.in)/`)

// harnessTargets seeds each harness with any corpus in the project, and with the seeds of the other targets.
func (s *session) harnessTargets(others []*target) (targets []*target) {
	var all seedList
	for _, entry := range s.Source.Entries {
		if seedFolder.MatchString(entry.Name) {
			all.add(s.sourceFile(entry), entry.Name)
		}
	}
	for _, other := range others {
		for _, seed := range other.seeds {
			all.add(seed.Data, seed.From)
		}
	}
	if len(all.seeds) < fewSeeds && len(s.harnesses) > 0 {
		kinds, data := s.dataFiles()
		for _, kind := range kinds {
			for _, seed := range data[kind].seeds {
				all.add(seed.Data, seed.From)
			}
		}
	}
	for _, program := range s.harnesses {
		c := sandbox.Command{Dir: s.space.Root(), Args: []string{program, inputFile}, Env: s.env, Stdin: os.DevNull}
		targets = append(targets, &target{
			template:  stimulus{name: s.describe(c), Command: c, input: &schema.Input{Path: inputFile}},
			isHarness: true, seeds: all.seeds, shape: fuzz.Shape{Longest: workspace.LargestInput},
		})
	}
	return targets
}

func reachOf(t *test) int { return len(t.marks) - strings.Count(string(t.marks), "\x00") }

// fileTargets has a few targets for each program and kind of file that it reads, those that reach most first.
func (s *session) fileTargets() (targets []*target) {
	const ofOneKind = 3
	type kind struct {
		seedList
		targets []*target
		reached []uint8
	}
	kinds := map[string]*kind{}
	quickest := slices.SortedStableFunc(slices.Values(s.tests), func(a, b *test) int {
		return cmp.Or(a.slowness()-b.slowness(), reachOf(b)-reachOf(a))
	})
	for _, t := range quickest {
		if t.isSuite() || reachOf(t) == 0 || slices.Contains(s.harnesses, t.Args[0]) {
			continue
		}
		for _, input := range s.inputsOf(t) {
			name := t.Args[0] + " " + filepath.Ext(input.Path)
			if kinds[name] == nil {
				kinds[name] = &kind{reached: make([]uint8, s.markCount)}
			}
			k := kinds[name]
			k.add(input.Data, s.originOf(input.Path, input.Data))
			if len(k.targets) < ofOneKind && addMarks(k.reached, t.marks) > len(k.targets)*reachOf(t)/20 {
				made := &target{
					template: t.stimulus, baseline: t.baseline, shape: fuzz.Shape{Longest: workspace.LargestInput},
				}
				made.template.input, made.template.hasInput = &schema.Input{Path: input.Path}, false
				k.targets, targets = append(k.targets, made), append(targets, made)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		k := kinds[name]
		s.addFilesLike(&k.seedList, k.targets[0].template.input.Path) // the tests may not have come to them all
		for _, t := range k.targets {
			t.seeds = k.seeds
		}
	}
	return targets
}

// addFilesLike adds the project's files that have the same extension as one, unless that is source code.
func (s *session) addFilesLike(seeds *seedList, name string) {
	for _, entry := range s.Source.Entries {
		if kind := filepath.Ext(entry.Name); kind != "" && kind == filepath.Ext(name) && !sourceName.MatchString(name) {
			seeds.add(s.sourceFile(entry), entry.Name)
		}
	}
}

// addMarks counts the variants that have gained one.
func addMarks(to, marks []uint8) (gained int) {
	for i, seen := range marks {
		if seen&^to[i] != 0 {
			to[i] |= seen
			gained++
		}
	}
	return gained
}

// dictionary has the project's own dictionaries, and the literals of its library.
func (s *session) dictionary() *fuzz.Dictionary {
	d := new(fuzz.Dictionary)
	for _, entry := range s.Source.Entries {
		switch kind := filepath.Ext(entry.Name); {
		case kind == ".dict":
			d.ReadEntries(string(s.sourceFile(entry)))
		case kind == ".h" && s.Sampled[strings.TrimSuffix(entry.Name, "h")+"c"]:
			d.ReadSource(string(s.sourceFile(entry)))
		}
	}
	for _, variants := range groupByFile(s.variants) {
		d.ReadSource(variants[0].In.Text)
	}
	return d
}
