package prove

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/testcode"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/fuzz"
	"github.com/flawgraft/flawgraft/internal/verify/sanitizer"
	"github.com/flawgraft/flawgraft/internal/verify/signature"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
	"github.com/flawgraft/flawgraft/internal/verify/toolchain"
	"github.com/flawgraft/flawgraft/internal/verify/workspace"
)

var (
	privateHeader = regexp.MustCompile(`(?i)priv|intern|impl|local|[_-](int|p)\.h`)
	identifier    = regexp.MustCompile(`\b[A-Za-z]\w*`)
)

// findPorts lists the ways for bytes into the library's public functions, for the runtime to watch.
func (s *session) findPorts() error {
	const mostModules = 40
	inHeader := map[string]bool{} // true for a public one
	err := eachSource(s.original.Snapshot, func(_ srctree.Entry, name, text string) {
		if filepath.Ext(name) == ".h" && !testcode.Is(name) {
			for _, word := range identifier.FindAllString(text, -1) {
				inHeader[word] = inHeader[word] || !privateHeader.MatchString(name)
			}
		}
	})
	var modules []string
	for _, suite := range s.suites {
		modules = append(modules, s.projectModules(suite.onOriginal.Processes)...)
	}
	read, listed := map[string]bool{}, map[schema.Driver]bool{}
	var hooks strings.Builder
	for _, module := range modules[:min(mostModules, len(modules))] {
		for _, port := range s.original.Ports(module, func(unit string) bool {
			defer func() { read[unit] = true }()
			return read[unit]
		}) {
			file := s.projectFile(port.File)
			isPublic, isDeclared := inHeader[port.Function]
			if !isDeclared { // a macro may have made its name
				isPublic = port.Function[0] != '_' &&
					!strings.Contains(string(s.original.Read(port.File, largestSource)), port.Function)
			}
			if isPublic && file != "" && !testcode.Is(file) && !listed[port.Driver] {
				listed[port.Driver], s.ports = true, append(s.ports, port)
				hooks.WriteString(toolchain.Hook(&port.Driver) + "\n")
			}
		}
	}
	s.hooks = filepath.Join(s.space.Folder, "hooks")
	return cmp.Or(err, os.WriteFile(s.hooks, []byte(hooks.String()), 0o666))
}

// callersOf returns the frames of a call that lie in the project, if the call is a test's and not the library's own.
func (s *session) callersOf(p *toolchain.Process, call toolchain.Call,
	symbols *sanitizer.Symboliser) (frames []schema.Frame) {
	isOutside := false
	p.Locate(call, func(module string, offset uint64) {
		frame := symbols.Frame(module, offset)
		frame.File = s.projectFile(frame.File)
		if isOutside = isOutside || frame.File == ""; !isOutside {
			frames = append(frames, frame)
		}
	})
	if len(frames) == 0 || !testcode.Is(frames[0].File) && frames[0].Function != "main" {
		return nil
	}
	return frames
}

// isDrivenAsMeant reports whether a run came to its driver's call, if it has one, and in the test's own code.
func (s *session) isDrivenAsMeant(t *stimulus, r *workspace.Result, symbols *sanitizer.Symboliser) bool {
	return t.driver == nil || slices.ContainsFunc(r.Processes, func(p *toolchain.Process) bool {
		return p.Driven != nil && s.callersOf(p, *p.Driven, symbols) != nil
	})
}

// liesInTest reports whether a fault is the test's own, as when it takes for granted that its input is good.
func (s *session) liesInTest(r sanitizer.Report) bool {
	for _, frame := range r.Frames {
		if file := s.projectFile(frame.File); file != "" {
			return testcode.Is(file)
		}
	}
	return false
}

// testCall is one call in which a test passes bytes.
type testCall struct {
	*test
	toolchain.Passing
	callers   []schema.Frame
	isOfStart bool
}

// callTargets has, for each port that the tests use, a few of their calls. Those that are passed most come first.
func (s *session) callTargets() (targets []*target) {
	type use struct {
		port signature.Port
		seedList
		calls []testCall
		bytes int
	}
	var uses []*use
	for _, t := range slices.Concat(s.tests, s.starts) {
		p := t.process()
		if p == nil || p.IsHarness || t.input != nil && !t.hasInput {
			continue
		}
		for _, passing := range p.Passings {
			at := slices.IndexFunc(s.ports, func(port signature.Port) bool {
				return port.Function == passing.Function && port.Data == passing.Parameter
			})
			callers := s.callersOf(p, passing.Call, s.symbols)
			if at < 0 || callers == nil || !s.isPublicData(passing.Data) {
				continue
			}
			port := s.ports[at]
			port.Shape = passing.Shape
			if port.Shape == schema.ShapeString && s.namesFile(t, string(passing.Data)) {
				continue
			}
			if at = slices.IndexFunc(uses, func(u *use) bool { return u.port == port }); at < 0 {
				at, uses = len(uses), append(uses, &use{port: port})
			}
			const enough = 200
			u := uses[at]
			if port.TakesFile() && len(u.seeds) == 0 { // the tests may not have come to them all
				s.addFilesLike(&u.seedList, s.originOfPassed(t, passing.Data, callers[0].File))
			}
			u.add(passing.Data, s.originOfPassed(t, passing.Data, callers[0].File))
			u.calls = append(u.calls, testCall{t, passing, callers, slices.Contains(s.starts, t)})
			u.bytes = max(u.bytes, min(len(passing.Data), enough))
		}
	}
	slices.SortStableFunc(uses, func(a, b *use) int { return b.bytes*len(b.seeds) - a.bytes*len(a.seeds) })
	// Every port has its first call tried before any has its second.
	const callsOfPort = 3
	var turns [callsOfPort][]*target
	for _, u := range uses {
		for turn, call := range variedCalls(u.calls, callsOfPort) {
			turns[turn] = append(turns[turn], call.targets(u.port, u.seeds)...)
		}
	}
	return slices.Concat(turns[:]...)
}

func (s *session) namesFile(t *test, text string) bool {
	return filepath.IsAbs(text) && (len(t.reads) > 0 || t.writes()) || s.original.Has(filepath.Join(t.Dir, text))
}

// originOfPassed is the file from which a test has read some bytes, or else its source.
func (s *session) originOfPassed(t *test, data []byte, source string) string {
	const telling = 64
	if len(t.reads)+len(t.files) > 0 || t.Stdin != os.DevNull {
		for _, input := range t.inputs(s) {
			if strings.Contains(string(input.Data), string(data[:min(telling, len(data))])) {
				return s.originOf(input.Path, input.Data)
			}
		}
	}
	return source
}

func (t *test) inputs(s *session) []*schema.Input {
	t.inputsOnce.Do(func() { t.knownInputs = s.inputsOf(t) })
	return t.knownInputs
}

// variedCalls picks calls from different functions of the tests, as each sets the library up in its own way. It prefers
// quick tests that reach much.
func variedCalls(calls []testCall, most int) (picked []testCall) {
	slices.SortStableFunc(calls, func(a, b testCall) int {
		return cmp.Or(a.slowness()-b.slowness(), reachOf(b.test)-reachOf(a.test), len(b.Data)-len(a.Data))
	})
	for _, differs := range []func(a, b testCall) bool{
		func(a, b testCall) bool { return a.Args[0] != b.Args[0] },
		func(a, b testCall) bool { return a.callers[0].Function != b.callers[0].Function || a.test != b.test },
	} {
		for _, call := range calls {
			isLike := func(other testCall) bool { return !differs(call, other) }
			if len(picked) < most && !slices.ContainsFunc(picked, isLike) {
				picked = append(picked, call)
			}
		}
	}
	return picked
}

// targets has one that ends as the call returns, and one in which the test goes on with what the call has made.
func (c testCall) targets(port signature.Port, seeds []fuzz.Input) (targets []*target) {
	const mostCallers, longest = 2, 16 << 10
	shape := fuzz.Shape{Longest: len(c.Data), IsText: port.Shape == schema.ShapeString}
	if port.MayGrow {
		shape.Longest = longest
	}
	if port.TakesFile() {
		shape.Longest = workspace.LargestInput
	}
	for _, callers := range []int{0, min(mostCallers, len(c.callers))} {
		driver := port.Driver
		driver.Nth, driver.Callers = c.Nth, callers
		t := &target{template: c.stimulus, baseline: c.baseline, seeds: seeds, shape: shape, isOfStart: c.isOfStart}
		t.template.driver, t.template.input, t.template.hasInput = &driver, &schema.Input{Path: inputFile}, false
		// The run is cut short, so what is still in use then is no leak.
		ignores := append(slices.Clip(c.ignores), sanitizer.KindLeak)
		t.template.ignores = slices.Compact(slices.Sorted(slices.Values(ignores)))
		if targets = append(targets, t); port.IsWritable { // the test would look for the result in its own buffer
			break
		}
	}
	return targets
}
