package project

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/platform"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// preprocessor follows the directives of a project's files, as a compiler would, to learn which branches are built.
// Unlike a compiler it reads each header once, in the first source that includes it. A source that is included is read
// a few times, and a branch is built if it is in any of them.
type preprocessor struct {
	*Index
	units []*Unit
	includeFinder
	evaluator cpp.Evaluator

	// reached has, for each file, the offset of the directive at hand. It is 0 until the file is entered.
	reached []int32
	reads   []int8
	// open lists the files that are being read, from the source inwards.
	open []int32
	// sight is the source's number, from 1, for each file that it has included. Those in pending, and all that they
	// include, have yet to be marked.
	sight, pending []int32
	// seesSettings is set once it has included a list of the build's switches, and lacksSettings if one is missing.
	seesSettings, lacksSettings bool
	// isAboutToDefine is the name that the branch at hand starts by defining, as an include guard or a default does.
	isAboutToDefine string
	macros          map[string]*cpp.Macro
	bodies          map[ID]string
	guesses         map[string]cpp.Truth
}

// finished is how far a file has been read once it is closed.
const finished = 1<<31 - 1

func (x *Index) preprocess(units []*Unit) {
	p := &preprocessor{
		Index: x, units: units, includeFinder: x.newIncludeFinder(units), reached: make([]int32, len(units)),
		reads: make([]int8, len(units)),
		sight: make([]int32, len(units)), macros: map[string]*cpp.Macro{}, bodies: map[ID]string{},
		guesses: map[string]cpp.Truth{},
	}
	p.evaluator.Environment = p
	// The product's own sources come first, so that they decide the headers.
	for _, isNext := range []func(*file, *Unit) bool{
		func(f *file, u *Unit) bool { return u.role == source && f.header == 0 && f.built > 0 && !f.isTest },
		func(f *file, u *Unit) bool { return u.role == source && f.header == 0 },
		func(*file, *Unit) bool { return true },
	} {
		for i, u := range units {
			if p.reached[i] == 0 && isNext(&x.files[i], u) {
				p.start(int32(i))
			}
		}
	}
	for id := 1; id < len(x.definitions); id++ {
		d := &x.definitions[id]
		f := &x.files[d.File]
		d.Built = min(f.built, f.stretchAt(d.End-1).built)
	}
}

func (p *preprocessor) start(at int32) {
	p.pending, p.seesSettings, p.lacksSettings = p.pending[:0], false, false
	if f := &p.files[at]; p.units[at].role == header && platform.IsOtherFile(f.path) {
		f.built = cpp.False
	}
	p.read(at)
}

// conditional is one that has not met its "#endif".
type conditional struct{ outer, taken cpp.Truth }

func (p *preprocessor) read(at int32) {
	f, reached := &p.files[at], &p.reached[at]
	if slices.Contains(p.open, at) { // it includes itself, and sees the macros that it has defined so far
		reached = new(int32)
	}
	p.open, *reached = append(p.open, at), 1
	p.reads[at]++
	p.sight[at] = p.open[0] + 1
	if f.flags != nil {
		for _, name := range f.flags.forced {
			p.include(f, strings.TrimPrefix(name, f.flags.root), cpp.True)
		}
	}
	var open []conditional
	var packing cpp.Packing
	built, stretches := cpp.True, 0
	for _, d := range p.units[at].directives {
		*reached = d.offset + 1
		switch last := len(open) - 1; {
		case d.words == nil:
			p.include(f, d.name, built)
			continue
		case cpp.IsPack(d.words):
			if built > 0 {
				packing.Apply(d.words[2:])
				f.packs = true
			}
		case strings.HasPrefix(d.words[0].Text, "if"):
			value := p.evaluate(f, d, built)
			open, built = append(open, conditional{built, value}), min(built, value)
		case last < 0:
		case d.words[0].Text == "endif":
			open, built = open[:last], open[last].outer
		default:
			tested := min(open[last].outer, -open[last].taken)
			value := p.evaluate(f, d, tested)
			open[last].taken, built = max(open[last].taken, value), min(tested, value)
		}
		if stretches == len(f.stretches) {
			f.stretches = append(f.stretches, stretch{d.offset, built, packing.Bytes})
		}
		f.stretches[stretches].built = max(f.stretches[stretches].built, built)
		stretches++
	}
	p.open, *reached = p.open[:len(p.open)-1], finished
}

func (p *preprocessor) evaluate(f *file, d directive, reached cpp.Truth) cpp.Truth {
	if d.isGuard || d.words[0].Text == "else" {
		return cpp.True
	}
	words := d.words
	if f.values != nil {
		words = syntax.Tokenize(f.filled(d.text))
	}
	p.isAboutToDefine = d.name
	value, key := p.evaluator.Directive(words), keyOfCondition(d.words)
	if _, isKnown := f.conditions[key]; !isKnown || reached > 0 {
		if f.conditions == nil {
			f.conditions = map[uint64]bool{}
		}
		f.conditions[key] = value > 0
	}
	return value
}

func (p *preprocessor) include(from *file, name string, built cpp.Truth) {
	if built == cpp.False {
		return
	}
	root := &p.files[p.open[0]]
	target := p.find(from, name, root.flags)
	if target < 0 || p.files[target].header == 0 {
		p.lacksSettings = p.lacksSettings || strings.Contains(name, "config")
		if built == cpp.True && from.flags == nil && from.header == 0 && from.part.bytes >= wholeBytes &&
			!p.IsOneFile() && slices.Contains(foreignHeaders, name) {
			from.built = cpp.False
		}
		return
	}
	p.lacksSettings = p.lacksSettings || strings.HasSuffix(p.files[target].path, partialTemplate)
	from.includes, p.pending = append(from.includes, target), append(p.pending, target)
	allowed := int8(1)
	if f := &p.files[target]; p.units[target].role == source {
		f.built, allowed = max(f.built, min(root.built, built)), maxReads
	}
	if p.reads[target] < allowed && len(p.open) < maxIncludeDepth {
		p.read(target)
	}
}

// maxReads is how often a source that is included is read.
const maxReads = 4

// maxIncludeDepth is GCC's own limit.
const maxIncludeDepth = 200

// foreignHeaders are system headers that Linux does not have.
var foreignHeaders = []string{
	"windows.h", "winsock2.h", "net/bpf.h", "net/nit.h", "net/pfilt.h", "net/if_dl.h", "sys/dlpi.h", "sys/event.h",
	"sys/devpoll.h", "sys/stream.h", "port.h", "mach/mach.h", "dos.h", "conio.h",
}

// look brings sight and seesSettings up to date.
func (p *preprocessor) look() {
	source := p.open[0] + 1
	for len(p.pending) > 0 {
		at := p.pending[len(p.pending)-1]
		p.pending, p.seesSettings = p.pending[:len(p.pending)-1], p.seesSettings || p.units[at].listsSwitches
		if p.sight[at] != source {
			p.sight[at] = source
			for _, next := range p.files[at].includes {
				if p.sight[next] != source {
					p.pending = append(p.pending, next)
				}
			}
		}
	}
}
