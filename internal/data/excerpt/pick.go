package excerpt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

const (
	// mostCallers is how many callers are shown.
	mostCallers = 2
	// smallBytes bounds a function that is shown only because it is called.
	smallBytes = 800
	// mostDepth is how far macros and types are followed into those that they use.
	mostDepth = 4
	gap       = "\n\n"
)

// use is a name as a file means it.
type use struct {
	name
	file int32
}

// piece is a definition as it is shown.
type piece struct {
	*project.Definition
	text string
	uses []use
}

// place tells definitions apart. A type, its tag and its enumerators have one.
type place struct{ file, start int32 }

// picker gathers definitions for one pair, until its budget of bytes is spent.
type picker struct {
	*project.Index
	sample *schema.Sample
	file   int32
	// whole is the budget, and left what remains of it.
	whole, left int
	pieces      []*piece
	isTaken     map[place]bool
	// mentioned is of the function and of the code shown so far, and decides what is kept of a long type.
	mentioned mentions
	views     map[int32]*project.View
	texts     map[int32]string
}

// Context returns at most so many bytes of the code that decides whether a sample's function is flawed. It is one text
// for both versions, in the order of the project's files. file is the function's, within the project.
//
// The budget goes first to what the flaw, its guard and its explanation name, and to the macros that allocate or free.
// Then come the other macros, variables and types, the way to the fault, the callers, and small callees.
func (p *Project) Context(file string, s *schema.Sample, budget int) string {
	number, found := p.index.File(file)
	if !found || budget <= 0 {
		return ""
	}
	k := &picker{
		Index: p.index, sample: s, file: number, whole: budget, left: budget + len(gap), isTaken: map[place]bool{},
		mentioned: newMentions(), views: map[int32]*project.View{}, texts: map[int32]string{},
	}
	original, flawed := syntax.TokenizeSpare(s.Fixed), syntax.TokenizeSpare(s.Vulnerable)
	defer syntax.Recycle(original, flawed)
	k.mentioned.add(original)
	k.mentioned.add(flawed)
	all := usesOf(freeNames(s.Fixed, original, flawed), number)
	near := slices.DeleteFunc(usesOf(namesNearFlaw(s, original), number), func(u use) bool {
		return !slices.Contains(all, u) && k.mentioned.names[u.text] // a local variable
	})
	k.pickDeciding(near, all)
	deciding := k.usesOfKind(project.Function)
	k.follow(all, 2, project.Macro, project.Enumerator, project.Variable)
	k.follow(slices.Concat(near, all, k.usesOfKind(project.Variable)), mostDepth, typeKinds...)
	k.follow(k.usesOfKind(project.Tag, project.Typedef), mostDepth, project.Macro, project.Enumerator)
	k.pickCalleesOnPath()
	k.pickCallers()
	k.pickCallees(slices.Concat(all, k.usesOfKind(project.Macro)))
	k.follow(slices.Concat(k.usesOfKind(project.Macro), deciding, ofMemory(k.usesOfKind(project.Function))), mostDepth,
		project.Macro)
	return k.text()
}

var typeKinds = []project.Kind{project.Tag, project.Typedef}

func usesOf(names []name, file int32) []use {
	uses := make([]use, len(names))
	for i, n := range names {
		uses[i] = use{n, file}
	}
	return uses
}

func ofMemory(uses []use) []use {
	return slices.DeleteFunc(slices.Clone(uses), func(u use) bool { return !managesMemory(u.name) })
}

// pickDeciding takes what is near the flaw, the function that faults, and the way from those down to malloc and free.
func (k *picker) pickDeciding(near, all []use) {
	k.follow(slices.Concat(near, ofMemory(all)), 1, project.Macro, project.Enumerator, project.Variable)
	for _, frame := range k.sample.Evidence.Faults() {
		k.takeFrame(frame)
	}
	k.follow(ofMemory(near), 1, project.Function)
	for range 2 {
		k.follow(ofMemory(k.usesOfKind(project.Macro, project.Function)), 1, project.Macro)
		if k.left > k.whole/2 {
			k.follow(ofMemory(k.usesOfKind(project.Macro)), 1, project.Function, project.Variable)
		}
	}
	for _, u := range near {
		if k.left > k.whole/3 {
			k.follow([]use{u}, 1, project.Function)
		}
	}
}

func (k *picker) usesOfKind(kinds ...project.Kind) (uses []use) {
	for _, p := range k.pieces {
		if slices.Contains(kinds, p.Kind) {
			uses = append(uses, p.uses...)
		}
	}
	return uses
}

// follow takes the definitions of some kinds that some names have, and then those that these use, to a depth.
func (k *picker) follow(uses []use, depth int, kinds ...project.Kind) {
	for ; depth > 0; depth-- {
		var next []use
		for _, u := range uses {
			if d := k.lookup(u); d != nil && slices.Contains(kinds, d.Kind) {
				next = append(next, k.take(d, 0)...)
			}
		}
		uses = next
	}
}

func (k *picker) view(file int32) *project.View {
	if k.views[file] == nil {
		k.views[file] = k.From(file)
	}
	return k.views[file]
}

func (k *picker) lookupID(u use) project.ID {
	key := syntax.HashText(u.text)
	if u.isTag {
		key = project.TagKey(key)
	}
	return k.view(u.file).Lookup(u.text, key).ID
}

func (k *picker) lookup(u use) *project.Definition {
	id := k.lookupID(u)
	if id == 0 || k.Definition(id).Built == cpp.False || u.text == k.sample.Function {
		return nil
	}
	return k.Definition(id)
}

func (k *picker) source(file int32) string {
	if _, isRead := k.texts[file]; !isRead {
		k.texts[file] = k.Text(file)
	}
	return k.texts[file]
}

// code is a definition's text, which is empty if its file has been cut short since it was indexed.
func (k *picker) code(d *project.Definition) string {
	if text := k.source(d.File); int(d.End) <= len(text) {
		return text[d.Start:d.End]
	}
	return ""
}

func (k *picker) functionAt(frame schema.Frame) *project.Definition {
	file, found := k.File(frame.File)
	if !found {
		file = k.file
	}
	return k.lookup(use{name{text: frame.Function}, file})
}

func (k *picker) takeFrame(frame schema.Frame) {
	d := k.functionAt(frame)
	if d == nil || d.Kind != project.Function || k.IsTest(d.File) || k.code(d) == "" {
		return
	}
	line := frame.Line - strings.Count(k.source(d.File)[:d.Start], "\n")
	if s := k.sample; d.File == k.file && int(d.Start) > s.Offset { // a frame's line is that with the variant in place
		line -= strings.Count(s.Vulnerable, "\n") - strings.Count(s.Fixed, "\n")
	}
	k.take(d, line)
}

// pickCalleesOnPath takes what lies between the function and the fault.
func (k *picker) pickCalleesOnPath() {
	trace := k.sample.Evidence.TraceFrames()
	slices.Reverse(trace)
	for _, frames := range [][]schema.Frame{trace, k.sample.Evidence.Stack()} {
		own := slices.IndexFunc(frames, func(f schema.Frame) bool { return f.Function == k.sample.Function })
		for _, frame := range frames[:max(own, 0)] {
			k.takeFrame(frame)
		}
	}
}

// pickCallers takes those on the flaw's path, and then the shortest.
func (k *picker) pickCallers() {
	own := k.lookupID(use{name{text: k.sample.Function}, k.file})
	if own == 0 {
		return
	}
	isOnPath := map[*project.Definition]int{}
	for _, frame := range k.sample.Evidence.Path() {
		isOnPath[k.functionAt(frame)] = 1
	}
	var callers []*project.Definition
	for _, id := range k.Callers(own) {
		if d := k.Definition(id); d.Kind == project.Function && id != own {
			callers = append(callers, d)
		}
	}
	slices.SortStableFunc(callers, func(a, b *project.Definition) int {
		return cmp.Or(isOnPath[b]-isOnPath[a], bySize(a, b))
	})
	for _, d := range callers[:min(len(callers), mostCallers)] {
		tokens := syntax.TokenizeSpare(k.code(d))
		if at := slices.IndexFunc(tokens, func(t syntax.Token) bool { return t.Text == k.sample.Function }); at >= 0 {
			k.take(d, 1+strings.Count(k.code(d)[:tokens[at].Start], "\n"))
		}
		syntax.Recycle(tokens)
	}
}

func bySize(a, b *project.Definition) int { return int(a.End-a.Start) - int(b.End-b.Start) }

// pickCallees takes those that allocate or free, and then the small ones.
func (k *picker) pickCallees(uses []use) {
	k.follow(ofMemory(uses), 1, project.Function)
	var small []*project.Definition
	for _, u := range uses {
		if d := k.lookup(u); d != nil && d.Kind == project.Function && int(d.End-d.Start) <= smallBytes {
			small = append(small, d)
		}
	}
	slices.SortStableFunc(small, bySize)
	for _, d := range small {
		k.take(d, 0)
	}
}

// take shows a definition if it fits, and returns what it then uses. line is the one that matters in a function, or 0.
func (k *picker) take(d *project.Definition, line int) []use {
	at, code := place{d.File, d.Start}, k.code(d)
	if k.isTaken[at] || code == "" || strings.Contains(code, k.sample.Fixed) {
		return nil
	}
	switch d.Kind {
	case project.Macro:
		code = "#define " + code
	case project.Function:
	default:
		code = upToSemicolon(k.source(d.File)[d.Start:], len(code))
	}
	// No one definition may crowd out the others.
	room := min(k.left-len(gap), max(k.whole/4, 2*smallBytes))
	l := newListing(k.Filled(d, code))
	defer syntax.Recycle(l.tokens)
	switch d.Kind {
	case project.Macro:
	case project.Function:
		l.shortenFunction(line, room)
	default:
		if !l.shortenDeclaration(k.mentioned) {
			return nil
		}
	}
	p := &piece{Definition: d, text: l.String()}
	if len(p.text) > room {
		return nil
	}
	shown := l.shown()
	names, from := namesIn(shown), k.file // a header's names mean what they do where it is included
	switch d.Kind {
	case project.Function:
		from = d.File // only macros are looked for among its names, so its variables may stay among them
		k.mentioned.add(shown)
	case project.Macro:
		names = namesIn(expansionOf(shown))
		k.mentioned.add(shown)
	default:
		if slices.ContainsFunc(shown[:min(len(shown), 2)], func(t syntax.Token) bool { return t.Text == "enum" }) {
			names = nil // one list of enumerators would bring in the next
		}
	}
	p.uses = usesOf(names, from)
	k.isTaken[at], k.pieces, k.left = true, append(k.pieces, p), k.left-len(p.text)-len(gap)
	return p.uses
}

// text has headers before sources, as a compiler would see them.
func (k *picker) text() string {
	rank := func(p *piece) int {
		if isSource(k.Path(p.File)) {
			return 1
		}
		return 0
	}
	slices.SortFunc(k.pieces, func(a, b *piece) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.File, b.File), cmp.Compare(a.Start, b.Start))
	})
	var text strings.Builder
	for i, p := range k.pieces {
		switch {
		case i == 0:
		case strings.Contains(p.text+k.pieces[i-1].text, "\n"):
			text.WriteString(gap)
		default:
			text.WriteByte('\n')
		}
		text.WriteString(p.text)
	}
	return text.String()
}
