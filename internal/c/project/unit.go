package project

import (
	"slices"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Kind is what a definition defines.
type Kind uint8

// The kinds of definition.
const (
	Macro Kind = iota
	Function
	Prototype
	Tag
	Typedef
	Variable
	Enumerator
)

// Flags are facts about a definition.
type Flags uint16

// The flags.
const (
	Static Flags = 1 << iota
	NoReturn
	// TakesArguments marks a function-like macro.
	TakesArguments
	// Public marks a function that is there for other programs to call.
	Public
	// Indirect marks a function that is named other than in a call, as in a table of callbacks.
	Indirect
	// Unused marks a function that nothing which runs leads to.
	Unused
	// Presumed marks a function that runs only if another program calls one that is not marked as public.
	Presumed
	inline
	entry
	declared
	called
	// tooDeep marks a function at which a very long chain of calls is cut.
	tooDeep
)

// Has reports whether any of the given flags is set.
func (f Flags) Has(some Flags) bool { return f&some != 0 }

// Definition places one name's definition in a file.
type Definition struct {
	File int32
	// Start and End are the bytes of the whole declaration. They leave out a variable's initialiser.
	Start, End int32
	// Count is the number of elements in an array's initialiser, or the bytes of a function's heading.
	Count int32
	Kind  Kind
	Flags Flags

	key uint32
	// earlier is the definition before it in the same chain of the index, or 0.
	earlier ID
	// callsEnd is where its calls end in its unit's list.
	callsEnd int32
}

// Unit is what one file tells by itself. It never changes, so several indexes may share it.
type Unit struct {
	path        string
	role        role
	bytes       int
	definitions []Definition
	includes    []string
	// calls holds the names that each definition calls, mentions those that may be of a function whose address is
	// taken, and words those in a build file.
	calls, mentions, words []uint32
	// sources and extras hold the stems of the files that a build file compiles, and that it only ships.
	sources, extras []uint32
	// cleared and tested hold the fields that the file sets to null, and that each function tests against it.
	cleared, tested []uint32
}

type token = syntax.Token

// reader fills a unit. Its buffers serve one file after another.
type reader struct {
	Unit
	scanner syntax.Scanner
	// seen remembers recent names, so that most repeats are left out.
	seen [1 << 10]uint32
	// open is where the declaration starts whose braces have just closed, or -1.
	open      int32
	isTypedef bool
}

var readers = sync.Pool{New: func() any { return new(reader) }}

// Read finds the definitions of a file from its tokens. path is its place in the project, with slashes. The unit keeps
// no part of text.
func Read(path, text string) *Unit {
	r := readers.Get().(*reader)
	defer readers.Put(r)
	r.Unit = Unit{
		role: roleOf(path), definitions: r.definitions[:0], calls: r.calls[:0], mentions: r.mentions[:0],
		words: r.words[:0], cleared: r.cleared[:0], tested: r.tested[:0],
	}
	r.open = -1
	clear(r.seen[:])
	switch r.role {
	case unread, source, header:
		r.scanner.Scan(text, r)
	case foreign, exports:
		words(text, r.Mention)
	case build, settings:
		r.noteSources(text)
		words(text, func(word string) {
			r.words = append(r.words, syntax.HashText(word), syntax.HashText(strings.TrimPrefix(word, "D")))
		})
	}
	return &Unit{
		path: path, role: r.role, bytes: len(text), includes: r.includes, sources: r.sources, extras: r.extras,
		definitions: slices.Clone(r.definitions),
		calls:       slices.Clone(r.calls), mentions: slices.Clone(r.mentions), words: slices.Clone(r.words),
		cleared: slices.Clone(r.cleared), tested: slices.Clone(r.tested),
	}
}

func (r *reader) define(name string, d Definition) {
	d.key, d.callsEnd = syntax.HashText(name), int32(len(r.calls))
	if d.Kind == Tag {
		d.key = TagKey(d.key)
	}
	r.definitions = append(r.definitions, d)
}

// TagKey is the key of the tag whose name has a hash.
func TagKey(hash uint32) uint32 { return ^hash }

func (r *reader) Function(h syntax.Heading, body []token) {
	r.open = -1
	r.noteUses(body)
	heading := h.Tokens()
	d := Definition{Kind: Function, Start: heading[0].Start, Flags: flagsOf(h)}
	d.Count = int32(heading[len(heading)-1].End()) - d.Start
	d.End = h.End
	r.define(h.Name(), d)
}

func flagsOf(h syntax.Heading) (flags Flags) {
	// Without a type, the heading is a macro's.
	if h.Name() == "main" || len(h.Specifiers()) == 0 {
		flags |= entry
	}
	if h.NoReturn() {
		flags |= NoReturn
	}
	for _, t := range h.Specifiers() {
		switch {
		case t.Text == "static" || t.Text == "STATIC":
			flags |= Static
		case t.Text == "inline":
			flags |= inline
		case t.IsOneOf("constructor", "destructor", "asmlinkage", "__visible"):
			flags |= entry
		case t.Kind == syntax.TokenName && saysExported(t.Text):
			flags |= Public
		}
	}
	return flags
}

func saysExported(name string) bool {
	return strings.HasSuffix(name, "_public") || syntax.IsUpper(name) && name != "EXTERN" &&
		slices.ContainsFunc([]string{"API", "EXPORT", "PUBLIC", "EXTERN"}, func(word string) bool {
			return strings.Contains(name, word)
		})
}

// noteUses notes what a body calls and mentions, and what it does with fields.
func (r *reader) noteUses(body []token) {
	firstCall, firstTest := len(r.calls), len(r.tested)
	// Long functions call the same few names again and again; a repeat that is further back does no harm.
	const lookBack = 16
	addOnce := func(list []uint32, from int, name string) []uint32 {
		if hash := syntax.HashText(name); !slices.Contains(list[max(from, len(list)-lookBack):], hash) {
			return append(list, hash)
		}
		return list
	}
	for i := range body {
		if body[i].Kind != syntax.TokenName {
			continue
		}
		before, after, next := textAt(body, i-1), textAt(body, i+1), textAt(body, i+2)
		switch {
		case before == "->" || before == ".":
			if after == "=" && next == "NULL" {
				r.cleared = append(r.cleared, syntax.HashText(body[i].Text))
			} else if isTested(body, i, after, next) {
				r.tested = addOnce(r.tested, firstTest, body[i].Text)
			}
		case after == "(":
			r.calls = addOnce(r.calls, firstCall, body[i].Text)
		case after == "," || after == ")" || after == ";" || after == "}" || after == ":" || after == "":
			r.Mention(body[i].Text)
		}
	}
}

// isTested reports whether the field at a place is compared with null.
func isTested(body []token, at int, after, next string) bool {
	if after != ")" && after != "&&" && after != "||" && after != "?" {
		return next == "NULL" && (after == "==" || after == "!=")
	}
	for at >= 2 && (body[at-1].Text == "->" || body[at-1].Text == ".") {
		at -= 2
	}
	before := textAt(body, at-1)
	return before == "!" || before == "&&" || before == "||" || before == "(" && textAt(body, at-2) == "if"
}

func textAt(tokens []token, at int) string {
	if uint(at) < uint(len(tokens)) {
		return tokens[at].Text
	}
	return ""
}

func (r *reader) Prototype(h syntax.Heading) {
	r.open = -1
	heading := h.Tokens()
	r.define(h.Name(), Definition{
		Kind: Prototype, Start: heading[0].Start, End: int32(heading[len(heading)-1].End()), Flags: flagsOf(h),
	})
}

func (r *reader) Macro(words []token) {
	d := Definition{Kind: Macro, Start: words[0].Start, End: int32(words[len(words)-1].End())}
	if len(words) > 1 && words[1].Text == "(" && int(words[1].Start) == words[0].End() {
		d.Flags = TakesArguments
	}
	r.noteUses(words[1:])
	r.define(words[0].Text, d)
}

func (r *reader) Include(name string) {
	r.includes = append(r.includes, strings.Clone(strings.Trim(name, `"<>`)))
}

func (r *reader) Mention(name string) {
	if name[0] < '_' && syntax.IsUpper(name) {
		return
	}
	hash := syntax.HashText(name)
	if slot := &r.seen[hash%uint32(len(r.seen))]; *slot != hash {
		*slot, r.mentions = hash, append(r.mentions, hash)
	}
}

// Type defines the tags and enumerators of a type's definition, nested ones too.
func (r *reader) Type(before, body []token) {
	r.open = -1
	if len(before) == 0 || len(body) == 0 {
		return
	}
	if !slices.ContainsFunc(before, isTagKeyword) { // it may be a function whose whole heading is a macro
		for _, t := range body {
			if t.Kind == syntax.TokenName {
				r.Mention(t.Text)
			}
		}
		return
	}
	r.open = before[0].Start
	r.isTypedef = slices.ContainsFunc(before, func(t token) bool { return t.Text == "typedef" })
	d := Definition{Kind: Tag, Start: r.open, End: int32(body[len(body)-1].End())}
	if last := before[len(before)-1]; last.Kind == syntax.TokenName {
		r.define(last.Text, d)
	}
	inEnum := slices.ContainsFunc(before, func(t token) bool { return t.Text == "enum" })
	for i, t := range body {
		switch previous := textAt(body, i-1); {
		case t.Text == "}":
			inEnum = false
		case t.Text == "{":
			inEnum = previous == "enum" || textAt(body, i-2) == "enum"
			if i >= 2 && isTagKeyword(body[i-2]) {
				d.Kind = Tag
				r.define(previous, d)
			}
		case inEnum && t.Kind == syntax.TokenName && (i == 0 || previous == "," || previous == "{"):
			d.Kind = Enumerator
			r.define(t.Text, d)
		}
	}
}

func isTagKeyword(t token) bool { return t.Text == "struct" || t.Text == "union" || t.Text == "enum" }

// Declaration defines typedefs and variables, and notes the functions that a macro's arguments may name.
func (r *reader) Declaration(tokens []token) { r.Table(tokens, 0) }

// Table is Declaration for one that has braces with so many elements after it.
func (r *reader) Table(tokens []token, elements int) {
	open := r.open
	r.open = -1
	if len(tokens) == 0 {
		return
	}
	d := Definition{Kind: Variable, Start: tokens[0].Start, End: int32(tokens[len(tokens)-1].End())}
	d.Count = int32(elements)
	if open >= 0 {
		d.Start = open
		// The tags and enumerators share the declaration, which has turned out longer.
		for i := len(r.definitions) - 1; i >= 0 && r.definitions[i].Start == open; i-- {
			r.definitions[i].End = d.End
		}
	}
	if open >= 0 && r.isTypedef || tokens[0].Text == "typedef" {
		d.Kind = Typedef
	} else if tokens[0].Text == "static" {
		d.Flags = Static
	}
	for name := range syntax.DeclaredNames(tokens, open >= 0) {
		r.define(name, d)
	}
	for i, t := range tokens[1:] {
		if t.Kind == syntax.TokenName && tokens[i].IsOneOf("(", ",", "=", "&") {
			r.Mention(t.Text)
		}
	}
}
