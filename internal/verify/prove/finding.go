package prove

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
	"github.com/flawgraft/flawgraft/internal/verify/sanitizer"
	"github.com/flawgraft/flawgraft/internal/verify/toolchain"
)

// lineMap turns the line numbers of a build with a batch of variants into those of a build with one of them.
type lineMap struct {
	*session
	variant *variant
	batch   []*search
}

func (m lineMap) line(file string, line int) int {
	inFile := slices.DeleteFunc(slices.Clone(m.batch), func(q *search) bool { return q.In.Name != file })
	slices.SortFunc(inFile, func(a, b *search) int { return a.Start - b.Start })
	shift, ownShift := 0, 0
	for _, q := range inFile {
		length := strings.Count(q.Vulnerable, "\n")
		if line <= q.FirstLine()+shift+length {
			break
		}
		growth := length - strings.Count(q.Fixed, "\n")
		shift += growth
		if q.variant == m.variant {
			ownShift = growth
		}
	}
	return line - shift + ownShift
}

// frame also names the file from the project's root. A frame outside the project has neither.
func (m lineMap) frame(f schema.Frame) schema.Frame {
	if f.File = m.projectFile(f.File); f.File == "" {
		return schema.Frame{Function: f.Function}
	}
	f.Line = m.line(f.File, f.Line)
	return f
}

var place = regexp.MustCompile(`(?m)^( +#\d+ \S+ in \S+ |)([^:\n]+):(\d+)`)

// renumber maps the lines that a symbolised log names. A report's heading has the path that the build gave.
func (m lineMap) renumber(log string) string {
	if len(m.batch) == 1 {
		return log
	}
	return place.ReplaceAllStringFunc(log, func(text string) string {
		match := place.FindStringSubmatch(text)
		file := m.projectFile(match[2])
		for _, q := range m.batch {
			if !filepath.IsAbs(match[2]) && filepath.Base(match[2]) == filepath.Base(q.In.Name) {
				file = q.In.Name
			}
		}
		if file == "" {
			return text
		}
		line, _ := strconv.Atoi(match[3])
		return match[1] + match[2] + ":" + strconv.Itoa(m.line(file, line))
	})
}

// isScaffolding reports whether a frame belongs to the start of a program or to the toolchain's runtime.
func isScaffolding(f schema.Frame) bool {
	return f.File == "" && (slices.Contains([]string{
		"", "_start", "bark", "flawgraft_driver", "__sanitizer_print_stack_trace",
	}, f.Function) ||
		strings.HasPrefix(f.Function, "__libc_start") || strings.HasPrefix(f.Function, "__wrap_"))
}

func (s *session) finding(r sanitizer.Report, v *variant, t *test) *schema.Finding {
	const keptFrames = 8
	f := &schema.Finding{
		Sanitizer: r.Sanitizer, Kind: r.Kind, Access: r.Access, Test: t.name, Frames: []schema.Frame{},
		Proof: s.proof(t),
	}
	f.Proof.Report = s.relative(r.Reproducible())
	innermost := true
	for _, frame := range r.Frames {
		frame = lineMap{session: s}.frame(frame)
		inVariant := v.Holds(frame)
		if f.Line == 0 && inVariant {
			f.Line = frame.Line - v.firstLine + 1
		}
		// A leak's stack shows the allocation, not the loss.
		if frame.File != "" && innermost && !inVariant && r.Sanitizer != sanitizer.Leak {
			f.Fault = &frame
		}
		innermost = innermost && frame.File == ""
		if len(f.Frames) < keptFrames && !isScaffolding(frame) {
			f.Frames = append(f.Frames, frame)
		}
	}
	return f
}

// proof stores a test, without its report.
func (s *session) proof(t *test) *schema.Proof {
	p := &schema.Proof{
		Version: schema.ProofVersion, Compiler: s.stored(s.tools.Compiler), CompilerVersion: s.stored(s.tools.Version),
		Flags: s.storedAll(s.tools.Flags), Build: s.stored(s.build), Command: s.storedAll(t.Args), Dir: s.stored(t.Dir),
		Env: s.storedAll(t.Env[len(s.env):]), Input: t.input, Driver: t.driver, Files: t.files,
		Ignores: t.ignores, Opened: s.storedAll(s.opening()),
	}
	if t.Stdin != os.DevNull {
		p.Stdin = s.stored(t.Stdin)
	}
	if t.fail != nil {
		p.FailedCall = &schema.FailedCall{Function: t.fail.Function, Nth: t.fail.Nth}
	}
	p.Means = p.FoundBy()
	if !t.isSuite() && s.corpus == nil && s.needsSuites(t) {
		p.Prepare = s.storedAll(s.movedSuites())
	}
	return p
}

func (s *session) movedSuites() (lines []string) {
	for _, line := range s.result.Suite {
		lines = append(lines, s.move(line))
	}
	return lines
}

// needsSuites reports whether a program's run may depend on what the suites leave: its folder, its modules, or a file
// that it names or reads.
func (s *session) needsSuites(t *test) bool {
	used := slices.Concat([]string{t.Dir, t.Stdin}, s.projectModules(t.baseline.processes), t.reads)
	for _, word := range t.Args[1:] {
		used = append(used, word, filepath.Join(t.Dir, word))
	}
	return t.writes() && len(s.litter) > 0 || slices.ContainsFunc(s.litter, func(name string) bool {
		return slices.Contains(used, filepath.Join(s.space.Home(), name))
	})
}

// stimulusOf is the reverse of proof.
func (s *session) stimulusOf(p *schema.Proof) stimulus {
	canonical := func(texts []string) (moved []string) {
		for _, text := range texts {
			moved = append(moved, s.restored(text))
		}
		return moved
	}
	t := stimulus{input: p.Input, driver: p.Driver, files: p.Files, ignores: p.Ignores, Command: sandbox.Command{
		Dir: s.restored(p.Dir), Args: canonical(p.Command), Env: slices.Clone(s.env),
		Stdin: cmp.Or(s.restored(p.Stdin), os.DevNull),
	}}
	for _, variable := range canonical(p.Env) {
		t.Env = append(t.Env, strings.ReplaceAll(variable, "$PATH", toolchain.Lookup(s.env, "PATH")))
	}
	if p.FailedCall != nil {
		t.fail = &toolchain.Call{Function: p.FailedCall.Function, Nth: p.FailedCall.Nth}
	}
	t.name = s.describe(t.Command)
	return t
}
