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

// anyText is for a program of whose input there is no example.
const anyText = "one 1, (two) <2> \"three\" = 3;\n"

var notData = regexp.MustCompile(`(?i)(^|/)(\.|debian/|m4/|po/|man/|build-aux/)|CMakeLists|Makefile|README|` +
	`\.([ch](pp|xx)?|cc|hh|inc|def|a[cm]|in|m4|sh|p[lmy]|cmake|rst|texi|\d|mk|mak|build|bat|sln|vcx?proj|filters|` +
	`guess|sub|pc|spec|map|sym|test|expected|out|gold|patch|[loay]|l[oa]|log|trs|so)$`)

// dataFiles has the files that may be input, by their commonest extensions: the project's, and what its tests wrote.
func (s *session) dataFiles() (kinds []string, _ map[string]*seedList) {
	const mostKinds = 8
	byKind, weights := map[string]*seedList{}, map[string]int{}
	add := func(name, origin string, read func() []byte) {
		kind, isTests := filepath.Ext(name), testcode.Is(name)
		if notData.MatchString(name) || kind == "" && !isTests {
			return
		}
		if data := read(); len(data) > 0 && !strings.HasPrefix(string(data), "\x7fELF") && s.isPublicData(data) {
			if byKind[kind] == nil {
				byKind[kind] = new(seedList)
			}
			byKind[kind].add(data, origin)
			if weights[kind]++; isTests || slices.Contains(data, 0) { // prose is the least likely
				weights[kind] += 4
			}
		}
	}
	for _, entry := range s.Source.Entries {
		add(entry.Name, entry.Name, func() []byte { return s.sourceFile(entry) })
	}
	for _, name := range s.litter {
		if !strings.Contains(name, "CMakeFiles/") && !strings.Contains(name, "/Testing/") &&
			!strings.Contains(name, "/meson-") {
			add(name, "", func() []byte {
				return s.original.Read(filepath.Join(s.space.Home(), name), workspace.LargestInput)
			})
		}
	}
	kinds = slices.SortedFunc(maps.Keys(byKind), func(a, b string) int {
		return cmp.Or(weights[b]-weights[a], cmp.Compare(a, b))
	})
	return kinds[:min(mostKinds, len(kinds))], byKind
}

// feeding is a way to give a program a file, with what one run of it has reached.
type feeding struct {
	*target
	example fuzz.Input
	marks   []uint8
	// gain counts the marks that depend on the file.
	gain int
}

// idleTargets finds out how each idle program takes a file, and which of its options then reach more.
func (s *session) idleTargets(ctx context.Context) (targets []*target, _ error) {
	const parts = 10
	if len(s.idle) == 0 {
		return nil, nil
	}
	kinds, data := s.dataFiles()
	found, length := make([][]*feeding, len(s.idle)), s.share(parts)/time.Duration(len(s.idle))
	err := each(ctx, s, s.idle, func(w *worker, program string) error {
		f := &feeder{session: s, w: w, program: program, until: time.Now().Add(length * time.Duration(len(s.workers)))}
		found[slices.Index(s.idle, program)] = f.feedings(ctx, kinds, data)
		return f.err
	})
	all := slices.Concat(found...)
	slices.SortStableFunc(all, func(a, b *feeding) int { return b.gain - a.gain })
	for _, f := range all {
		targets = append(targets, f.target)
	}
	return targets, err
}

// feeder tries command lines of one program.
type feeder struct {
	*session
	w       *worker
	program string
	until   time.Time
	// hasHung is set once a run has exceeded its limits, as a server's would.
	hasHung bool
	err     error
}

// feedings returns the way that reaches most, and the same with a few options.
func (f *feeder) feedings(ctx context.Context, kinds []string, data map[string]*seedList) (found []*feeding) {
	const mostWithOptions = 2
	best := f.firstWay(ctx)
	if best == nil {
		return nil
	}
	words, empty := best.template.Args[1:], f.try(ctx, best.template.Args[1:], "", fuzz.Input{})
	var seeds []fuzz.Input
	for _, kind := range kinds {
		of := data[kind].seeds
		tried := f.try(ctx, words, kind, of[len(of)/2])
		if tried == nil || empty == nil {
			continue
		}
		if tried.gain = addMarks(slices.Clone(empty.marks), tried.marks); tried.gain > best.gain {
			best, seeds = tried, slices.Concat(of, seeds)
		} else { // a few, in case the example was a bad one
			seeds = append(seeds, of[:min(len(of), mostSeeds/50)]...)
		}
	}
	reached := slices.Clone(best.marks)
	for _, option := range f.optionsOf(f.program) {
		if time.Now().After(f.until) {
			break
		}
		tried := f.try(ctx, append([]string{option}, words...), filepath.Ext(best.template.input.Path), best.example)
		if tried != nil {
			tried.gain, found = addMarks(reached, tried.marks), append(found, tried)
		}
	}
	found = slices.DeleteFunc(found, func(tried *feeding) bool { return tried.gain < 3 })
	slices.SortStableFunc(found, func(a, b *feeding) int { return b.gain - a.gain })
	found = append([]*feeding{best}, found[:min(len(found), mostWithOptions)]...)
	for _, way := range found {
		way.seeds = seeds
	}
	return found
}

// firstWay finds words with which the program opens a file. Without any, it gets its standard input.
func (f *feeder) firstWay(ctx context.Context) *feeding {
	const output = "flawgraft-output"
	example := fuzz.Input{Data: []byte(anyText)}
	ways := [][]string{{inputFile}, {inputFile, output}}
	for _, option := range f.optionsOf(f.program) {
		ways = append(ways, []string{option, inputFile})
	}
	for i, words := range ways {
		if i > 1 && time.Now().After(f.until) {
			break
		}
		if tried := f.try(ctx, words, "", example); tried != nil && tried.gain > 0 {
			tried.gain = 0
			return tried
		}
	}
	return f.try(ctx, nil, "", example)
}

// try runs the program on an example in a file with an extension. The gain is 1 if the program opens that.
func (f *feeder) try(ctx context.Context, words []string, kind string, example fuzz.Input) *feeding {
	if f.err != nil || f.hasHung {
		return nil
	}
	file := filepath.Join(f.space.Root(), inputFile+kind)
	c := sandbox.Command{Dir: f.space.Root(), Args: []string{f.program}, Env: f.idleEnv(), Stdin: file}
	for _, word := range words {
		if strings.HasPrefix(word, inputFile) {
			word, c.Stdin = inputFile+kind, os.DevNull
		}
		c.Args = append(c.Args, word)
	}
	t := &target{
		template: stimulus{name: f.describe(c), Command: c, input: &schema.Input{Path: inputFile + kind}},
		baseline: idleBaseline, shape: fuzz.Shape{Longest: workspace.LargestInput},
	}
	made := t.with(example)
	o := f.idleOptions(made)
	o.Sites, o.SkipsLeaks, o.MostCPU = true, true, idleBaseline.cpu
	var r *workspace.Result
	if r, _, f.err = f.calibrate(ctx, f.w, made, o); f.err != nil || r.Exceeded != nil {
		f.hasHung = f.err == nil && !r.IsCapped
		return nil
	}
	t.baseline, t.template.ignores = made.baseline, made.ignores
	tried := &feeding{target: t, example: example, marks: made.marks}
	if slices.Contains(made.reads, file) {
		tried.gain = 1
	}
	return tried
}

var optionInSource = regexp.MustCompile(`case '([a-zA-Z])'|"(--?[a-zA-Z][\w-]*)"`)

// optionsOf guesses a program's options from the file that has its main.
func (s *session) optionsOf(program string) (options []string) {
	const most = 32
	link := s.database.Makers[program]
	for _, path := range append([]string{program}, link.Inputs...) {
		step := s.database.Makers[path]
		for i := 0; step != nil && i < len(step.Sources); i++ {
			text := s.original.Read(step.Absolute(step.Sources[i]), largestSource)
			if !strings.Contains(string(text), "main") || !definesMain.Match(text) {
				continue
			}
			for _, match := range optionInSource.FindAllSubmatch(text, -1) {
				if option := cmp.Or(string(match[2]), "-"+string(match[1])); !slices.Contains(options, option) {
					options = append(options, option)
				}
			}
			return options[:min(most, len(options))]
		}
	}
	return nil
}
