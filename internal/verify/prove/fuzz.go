package prove

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
	"github.com/flawgraft/flawgraft/internal/verify/sanitizer"
	"github.com/flawgraft/flawgraft/internal/verify/schemata"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
	"github.com/flawgraft/flawgraft/internal/verify/toolchain"
	"github.com/flawgraft/flawgraft/internal/verify/workspace"
)

// Bounds on a campaign. A seed is cut at largestInput.
const (
	mostTargets, mostSeeds = 8, 1000
	largestInput           = 64 << 10
)

// target is a program with one of its inputs left open.
type target struct {
	// template has the path of that input, and no data.
	template *schema.Proof
	seeds    [][]byte
	// reach counts the variants that its test reaches.
	reach int
}

func (t *target) addSeed(data []byte) {
	if len(t.seeds) < mostSeeds {
		t.seeds = append(t.seeds, data[:min(len(data), largestInput)])
	}
}

// inputsOf returns what a test reads from the project or a pipe.
func (s *session) inputsOf(t *test) (inputs []*schema.Input) {
	if t.input != nil {
		return append(inputs, t.input)
	}
	for _, path := range slices.Compact(append([]string{t.Stdin}, t.reads...)) {
		name, inside := srctree.Within(s.space.Root(), path)
		if data := s.original.Read(path, largestInput); data != nil && inside && s.isPublicData(data) {
			inputs = append(inputs, &schema.Input{Path: name, Data: data})
		}
	}
	return inputs
}

var seedFolder = regexp.MustCompile(`(?i)(corpus|corpora|seeds?|fuzz\w*/inputs?)/`)

// harnessTargets seeds each harness with all that the tests read, and with any corpus in the project.
func (s *session) harnessTargets() (targets []*target) {
	var seeded target
	for _, t := range s.tests {
		for _, input := range s.inputsOf(t) {
			seeded.addSeed(input.Data)
		}
	}
	for _, entry := range s.Source.Entries {
		if entry.Mode.IsRegular() && seedFolder.MatchString(entry.Name) {
			data, _ := os.ReadFile(filepath.Join(s.Source.Root, entry.Name))
			seeded.addSeed(data)
		}
	}
	for _, program := range s.harnesses() {
		targets = append(targets, &target{seeds: seeded.seeds, template: &schema.Proof{
			Command: []string{s.space.Portable(program), inputFile}, Dir: compdb.Root,
			Input: &schema.Input{Path: inputFile},
		}})
	}
	return targets
}

// programTargets has one target for each program and kind of file that it reads, those that reach most first.
func (s *session) programTargets() (targets []*target) {
	byKind := map[string]*target{}
	for _, t := range s.tests {
		if t.isSuite() {
			continue
		}
		reach := len(t.marks) - strings.Count(string(t.marks), "\x00")
		for _, input := range s.inputsOf(t) {
			kind := t.Args[0] + " " + filepath.Ext(input.Path)
			if byKind[kind] == nil {
				byKind[kind] = &target{reach: -1}
				targets = append(targets, byKind[kind])
			}
			if chosen := byKind[kind]; reach > chosen.reach {
				chosen.template, chosen.reach = s.proof(t), reach
				chosen.template.Input = &schema.Input{Path: input.Path}
			}
			byKind[kind].addSeed(input.Data)
		}
	}
	slices.SortStableFunc(targets, func(a, b *target) int { return b.reach - a.reach })
	return targets
}

// fuzz runs one libFuzzer campaign on a build of the original that is instrumented for coverage. Whatever covers a new
// branch may fire a guard that no test does.
func (s *session) fuzz(ctx context.Context) error {
	const leastTime = 2 * time.Second
	targets, profile := s.harnessTargets(), toolchain.FuzzHarness
	if targets == nil {
		targets, profile = s.programTargets(), toolchain.FuzzProgram
	}
	if targets == nil {
		s.Progress.Warn("there is nothing to fuzz: the project has no harness, and its tests read no file or input")
		return nil
	}
	targets = targets[:min(len(targets), mostTargets, max(1, int(s.Fuzz/leastTime)))]
	f, err := open(ctx, s.derived(), "fuzz", profile)
	if err != nil {
		return fmt.Errorf("--fuzz needs clang with libFuzzer: %w", err)
	}
	defer f.space.Close()
	f.build, f.failingBuild = f.move(f.Build), s.failingBuild
	in, err := f.buildFresh(ctx, nil)
	if _, failed := errors.AsType[*buildError](err); failed {
		return fmt.Errorf("%s does not build for fuzzing: %w", s.Project, err)
	}
	var prepared []string
	for _, t := range targets {
		for _, line := range t.template.Prepare {
			if err == nil && !slices.Contains(prepared, line) {
				prepared = append(prepared, line)
				_, err = in.Build(ctx, f.shell(f.restored(line)))
			}
		}
		var finds [][]byte
		if err == nil {
			finds, err = f.campaign(ctx, in, t, s.Fuzz/time.Duration(len(targets)))
		}
		for _, data := range finds {
			find := *t.template
			find.Input = &schema.Input{Path: find.Input.Path, Data: data, Crafted: true}
			if !s.holdsPrivate(data) {
				s.finds = append(s.finds, &find)
			}
		}
	}
	slices.SortStableFunc(s.finds, func(a, b *schema.Proof) int { return len(a.Input.Data) - len(b.Input.Data) })
	return err
}

// campaign fuzzes one target, and returns its corpus with the inputs that crashed it.
func (s *session) campaign(ctx context.Context, in *workspace.Tree, t *target, length time.Duration) ([][]byte, error) {
	// Seconds for one input, and the number of crashes after which libFuzzer is not started again.
	const inputTimeout, mostRestarts, grace = 2, 20, time.Minute
	corpus, crashes := in.Shared("corpus"), in.Shared("crashes")
	err := errors.Join(os.RemoveAll(corpus), os.RemoveAll(crashes), os.Mkdir(corpus, 0o777), os.Mkdir(crashes, 0o777))
	for i, seed := range t.seeds {
		err = cmp.Or(err, os.WriteFile(filepath.Join(corpus, strconv.Itoa(i)), seed, 0o666))
	}
	program := s.stimulusOf(t.template).Command
	deadline := time.Now().Add(length)
	for seed := 1; err == nil && seed <= mostRestarts && time.Now().Before(deadline); seed++ {
		left := time.Until(deadline)
		c := program
		c.Stdin = ""
		c.Args = []string{
			program.Args[0], corpus, "-artifact_prefix=" + crashes + "/", "-detect_leaks=0", "-verbosity=0",
			"-close_fd_mask=3", fmt.Sprintf("-seed=%d", seed), fmt.Sprintf("-timeout=%d", inputTimeout),
			fmt.Sprintf("-max_total_time=%d", max(1, left.Round(time.Second)/time.Second)),
		}
		if s.tools.Profile == toolchain.FuzzProgram {
			c.Args = slices.Concat([]string{s.tools.Driver()}, c.Args[1:], []string{"-ignore_remaining_args=1"},
				program.Args)
			c.Env = append(slices.Clip(c.Env), "FLAWGRAFT_STDIN="+program.Stdin,
				"FLAWGRAFT_INPUT="+filepath.Join(s.space.Root(), t.template.Input.Path))
		}
		var r *workspace.Result
		r, err = in.Run(ctx, c, workspace.RunOptions{
			Limits:  sandbox.Limits{Wall: left + grace, Memory: 2 * s.Memory, FileSize: s.FileSize},
			Ignores: []string{sanitizer.KindLeak},
		})
		if err == nil && r.Succeeded() && len(r.Reports) == 0 {
			break
		}
		// It would meet a seed that crashes again at each start.
		dropCopies(corpus, crashes)
	}
	// libFuzzer never saves its first, tiny inputs.
	finds := slices.Concat(readFiles(corpus), readFiles(crashes), [][]byte{{}, {0}, {0xff, 0xff}})
	slices.SortFunc(finds, bytes.Compare)
	return slices.CompactFunc(finds, bytes.Equal), cmp.Or(err, in.Restore(t.template.Input.Path))
}

func readFiles(folder string) (contents [][]byte) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if data, err := srctree.ReadInside(filepath.Dir(folder), filepath.Join(filepath.Base(folder), entry.Name()),
			largestInput); err == nil {
			contents = append(contents, data)
		}
	}
	return contents
}

// dropCopies removes the files of a folder whose content another folder has.
func dropCopies(folder, other string) {
	unwanted := readFiles(other)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		data, _ := os.ReadFile(path)
		if slices.ContainsFunc(unwanted, func(content []byte) bool { return bytes.Equal(content, data) }) {
			_ = os.Remove(path)
		}
	}
}

// calibrateFinds makes a test of each find that is clean on the original, and sets aside those that draw a report.
func (s *session) calibrateFinds(ctx context.Context) error {
	const usualCPU = 200 * time.Millisecond
	finds := make([]*candidate, len(s.finds))
	for i, find := range s.finds {
		finds[i] = &candidate{test: &test{stimulus: s.stimulusOf(find), baseline: baseline{cpu: usualCPU}}}
	}
	// Every sandbox can read this folder, so that one run of a harness can take many inputs.
	folder := filepath.Join(s.space.Folder, "finds")
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	err := each(ctx, s, finds, func(w *worker, c *candidate) error {
		o := s.options(c.test)
		o.Sites = true
		r, reason, err := s.calibrate(ctx, w, c.test, o)
		if err != nil {
			return err
		}
		c.reason, c.isOwnFault = reason, r.Exceeded == nil
		if len(r.Processes) != 1 || !r.Processes[0].IsHarness || r.Status != 0 {
			return nil
		}
		c.bulkFile = filepath.Join(folder, fmt.Sprintf("%016x", xxhash.Sum64(c.input.Data)))
		return os.WriteFile(c.bulkFile, c.input.Data, 0o666)
	})
	for _, c := range finds {
		isKnown := slices.ContainsFunc(s.result.SetAside, func(other SetAside) bool { return other.Reason == c.reason })
		if c.reason == "" {
			s.crafted = append(s.crafted, c.test)
		} else if c.isOwnFault && !isKnown {
			s.result.SetAside = append(s.result.SetAside, SetAside{
				LeftOut: LeftOut{c.name, c.reason}, Data: c.input.Data,
			})
		}
	}
	s.result.CraftedInputs = len(s.crafted)
	return err
}

// minimise shortens the crafted input of a hit by delta debugging, within a bound on runs. The variant must draw the
// same report and the original none.
func (s *session) minimise(ctx context.Context, w *worker, q *search) error {
	const mostRuns = 32
	if q.hit.input == nil || !q.hit.input.Crafted || q.hit.fail != nil || q.Wiring != schemata.Switched {
		return nil
	}
	runs := 0
	for size := len(q.hit.input.Data) / 2; size > 0 && runs < mostRuns; size /= 2 {
		for end := len(q.hit.input.Data); end >= size && runs < mostRuns; end, runs = end-size, runs+1 {
			t := &test{stimulus: q.hit.stimulus, baseline: q.hit.baseline}
			t.input = &schema.Input{
				Path: t.input.Path, Data: slices.Concat(t.input.Data[:end-size], t.input.Data[end:]), Crafted: true,
			}
			r, err := s.screen(ctx, w, q.variant, t, s.options(t))
			if err != nil {
				return err
			}
			h := s.hitIn(r, q.variant, t)
			if h == nil || !sameFault(h.report, q.hit.report) {
				continue
			}
			if _, reason, err := s.calibrate(ctx, w, t, s.options(t)); err != nil {
				return err
			} else if reason == "" && slices.Equal(t.ignores, q.hit.ignores) && counts(r, t.baseline.status) {
				q.hit = h
			}
		}
	}
	return nil
}
