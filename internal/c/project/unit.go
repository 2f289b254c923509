package project

import (
	"slices"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/c/buildfile"
	"github.com/flawgraft/flawgraft/internal/c/cpp"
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
	// undefinition is an #undef, and buildSwitch a line of a template that the build may turn into a #define.
	undefinition
	buildSwitch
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
	// Indirect marks a function that is named other than in a call, as in a table of callbacks, or that a macro may
	// call where no function's text shows it.
	Indirect
	// Unused marks a function that nothing which runs leads to.
	Unused
	// Presumed marks a function that runs only if another program calls one that is not marked as public.
	Presumed
	// Entry marks a function that the system calls, such as main.
	Entry
	// Called marks a function or a macro that some code calls by its name.
	Called
	inline
	declared
	// tooDeep marks a function at which a very long chain of calls is cut.
	tooDeep
	// number marks a macro whose value is its Count, and fallback one that is defined only if it is not yet.
	number
	fallback
	noCapitals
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
	// Built says whether the build compiles it.
	Built cpp.Truth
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
	directives  []directive
	// functionNames has the name of each function that it defines, and a space after each.
	functionNames string
	// calls holds the names that each definition calls, mentions those that may be of a function whose address is
	// taken, uses those that have arguments outside a function, and words those in a script or a list of exports.
	calls, mentions, uses, words []uint32
	// pastes holds what each macro pastes together, by its place among the definitions.
	pastes map[int32][]paste
	// placeholders and switches are what a build fills in, if the file is a template.
	placeholders []string
	switches     []switchLine
	// listsSwitches is set for a header such as config.h, or its template.
	listsSwitches bool
	build         *buildfile.File
	commands      []command
}

type token = syntax.Token

// reader fills a unit. Its buffers serve one file after another.
type reader struct {
	Unit
	scanner                syntax.Scanner
	text                   string
	names                  []byte
	isTemplate, isSettings bool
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
		path: path, role: roleOf(path), bytes: len(text), definitions: r.definitions[:0], directives: r.directives[:0],
		calls: r.calls[:0], mentions: r.mentions[:0],
	}
	r.open, r.names = -1, r.names[:0]
	clear(r.seen[:])
	switch r.role {
	case unread, source, header:
		r.readC(text)
	case foreign:
		for word := range words(text) {
			r.Mention(word)
		}
	case exports:
		r.readExports(path, text)
	case build:
		r.readBuild(text)
	case database:
		r.commands = readDatabase(path, text)
	}
	u := r.Unit
	u.definitions, u.directives = slices.Clone(u.definitions), slices.Clone(u.directives)
	u.calls, u.mentions, u.functionNames = slices.Clone(u.calls), slices.Clone(u.mentions), string(r.names)
	return &u
}

func (r *reader) readC(text string) {
	r.text, r.isTemplate, r.isSettings = text, templateEnding(r.path) >= 0, r.role == header && isSettings(r.path)
	r.scanner.Scan(text, r)
	r.text = ""
	if r.isTemplate {
		for _, own := range placeholder.FindAllString(text, -1) {
			r.placeholders = append(r.placeholders, strings.Clone(own))
		}
	}
}

func (r *reader) readBuild(text string) {
	if !buildfile.IsForThisPlatform(r.path) {
		return
	}
	if r.build = buildfile.Read(r.path, text); r.build != nil && buildfile.SystemOf(r.path) == buildfile.Autoconf {
		for word := range words(text) {
			if syntax.IsUpper(word) {
				r.words = append(r.words, syntax.HashText(word))
			}
		}
	}
}

func (r *reader) define(name string, d Definition) {
	d.key, d.callsEnd = syntax.HashText(name), int32(len(r.calls))
	if d.Kind == Tag {
		d.key = TagKey(d.key)
	} else if d.Kind == Macro && !syntax.HasCapital(name) {
		d.Flags |= noCapitals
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
	if len(h.Specifiers()) == 0 && syntax.IsUpper(h.Name()) {
		r.useAll(heading)
	}
	r.names = append(append(r.names, h.Name()...), ' ')
	r.define(h.Name(), d)
}

func flagsOf(h syntax.Heading) (flags Flags) {
	// Without a type, the heading is a macro's.
	if h.Name() == "main" || len(h.Specifiers()) == 0 {
		flags |= Entry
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
			flags |= Entry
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

// noteUses notes what a body calls and mentions.
func (r *reader) noteUses(body []token) {
	firstCall := len(r.calls)
	// Long functions call the same few names again and again; a repeat that is further back does no harm.
	const lookBack = 16
	for i := range body {
		if body[i].Kind != syntax.TokenName {
			continue
		}
		switch before, after := textAt(body, i-1), textAt(body, i+1); {
		case before == "->" || before == ".":
		case after == "(":
			hash := syntax.HashText(body[i].Text)
			if !slices.Contains(r.calls[max(firstCall, len(r.calls)-lookBack):], hash) {
				r.calls = append(r.calls, hash)
			}
		case after == "," || after == ")" || after == ";" || after == "}" || after == ":" || after == "":
			r.Mention(body[i].Text)
		}
	}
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
	if syntax.IsUpper(h.Name()) { // static DEFINE_HANDLER(open);
		r.useAll(heading)
	}
	r.define(h.Name(), Definition{
		Kind: Prototype, Start: heading[0].Start, End: int32(heading[len(heading)-1].End()), Flags: flagsOf(h),
	})
}

func (r *reader) Use(name string) {
	r.Mention(name)
	r.use(name)
}

func (r *reader) use(name string) {
	if hash, last := syntax.HashText(name), len(r.uses)-1; last < 0 || r.uses[last] != hash {
		r.uses = append(r.uses, hash)
	}
}

// useAll notes the macros that a declaration or a heading may use, and the functions that their arguments may name.
func (r *reader) useAll(tokens []token) {
	for i, t := range tokens {
		if t.Kind == syntax.TokenName && textAt(tokens, i+1) == "(" {
			r.use(t.Text)
		}
		if t.Kind == syntax.TokenName && i > 0 && tokens[i-1].IsOneOf("(", ",", "=", "&") {
			r.Mention(t.Text)
		}
	}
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
			r.definitions[i].End, r.definitions[i].Count = d.End, d.Count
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
	r.useAll(tokens)
}
