package ir

import (
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

var (
	standardIndex = sync.OnceValue(func() *project.Index { return project.OfFile("standard.h", model.Standard) })
	fallbackIndex = sync.OnceValue(func() *project.Index { return project.OfFile("fallback.h", model.Fallback) })
)

// Session reads a project's definitions as they are needed, and remembers them. It serves one goroutine.
type Session struct {
	Index *project.Index

	scopes map[int32]*Scope
	// entities is by the numbers of their definitions.
	entities entities
	// declarations holds what each declaration that was parsed declares, by its file and start.
	declarations map[[2]int32][]binding
	texts        map[int32]string
	textBytes    int
	// partsRead counts the definitions that have been read by themselves from each file.
	partsRead map[int32]int
	// breaks has, for some of those texts, the number of line breaks before each stretch of so many bytes.
	breaks       map[int32][]int32
	sourceScopes int
	trims        int
	shared       *shared
}

// shared is what does not depend on the project.
type shared struct {
	standard, fallback *Scope
	guesses            map[uint64]*model.Function
	parsers            []*parser
	functions          []*Function
	// resolving counts the declarations being parsed, each for the sake of the one before.
	resolving int
}

// NewSession starts to read a project. index may be nil, for functions that come without one.
func NewSession(index *project.Index) *Session {
	common := &shared{guesses: map[uint64]*model.Function{}}
	common.standard = newSession(standardIndex(), common).Scope(0)
	common.fallback = newSession(fallbackIndex(), common).Scope(0)
	return newSession(index, common)
}

// For returns a session for another project, which shares what this one knows of the libraries.
func (s *Session) For(index *project.Index) *Session { return newSession(index, s.shared) }

func newSession(index *project.Index, common *shared) *Session {
	return &Session{
		Index: index, shared: common, scopes: map[int32]*Scope{},
		declarations: map[[2]int32][]binding{}, texts: map[int32]string{}, breaks: map[int32][]int32{},
		partsRead: map[int32]int{},
	}
}

// maxEntities is the most definitions that a session keeps parsed.
const maxEntities = 16_000

// Trim makes room if the session holds too much, and reports whether it has dropped its spare memory too. It keeps the
// definitions that several files have needed since the last time. No function may be in use.
func (s *Session) Trim() bool {
	if s.entities.count < maxEntities {
		return false
	}
	const manyUses = 3
	all, declarations := s.entities, s.declarations
	s.entities, s.declarations = entities{}, map[[2]int32][]binding{}
	for e := range all.all() {
		if e.uses >= manyUses && s.entities.count < maxEntities/2 {
			s.entities.put(e.key, e.entity).uses = 0
			at := placeOf(s.Index.Definition(e.id))
			if declared, known := declarations[at]; known {
				s.declarations[at] = declared
			}
		}
	}
	for _, scope := range s.scopes {
		scope.names = entities{}
	}
	// Scopes and spare memory are dear to make again, but in time they hold on to much that is no longer needed.
	const trimsPerRound = 3
	if s.trims++; s.trims%trimsPerRound != 0 {
		return false
	}
	clear(s.scopes)
	s.sourceScopes, s.shared.parsers, s.shared.functions = 0, nil, nil
	return true
}

func placeOf(d *project.Definition) [2]int32 { return [2]int32{d.File, d.Start} }

// The most that a session keeps of files' text, of scopes of source files, and of guesses.
const (
	maxTextBytes    = 16 << 20
	maxSourceScopes = 256
	maxGuesses      = 1 << 16
)

// Text returns a file's text.
func (s *Session) Text(file int32) string {
	text, known := s.texts[file]
	if !known {
		text = s.Index.Text(file)
		s.Keep(file, text)
	}
	return text
}

// Keep hands the session the text of a file that has been read anyway.
func (s *Session) Keep(file int32, text string) {
	if _, known := s.texts[file]; known {
		return
	}
	s.textBytes += len(text)
	if s.textBytes > maxTextBytes {
		clear(s.texts)
		clear(s.breaks)
		clear(s.partsRead)
		s.textBytes = len(text)
	}
	s.texts[file] = text
}

// Line returns the line, from 1, of a byte of a file's text.
func (s *Session) Line(file int32, offset int) int {
	const stretch = 4 << 10
	text := s.Text(file)
	breaks := s.breaks[file]
	if breaks == nil {
		breaks = []int32{0}
	}
	for last := len(breaks) - 1; last < offset/stretch; last++ {
		breaks = append(breaks, breaks[last]+int32(strings.Count(text[last*stretch:][:stretch], "\n")))
	}
	s.breaks[file] = breaks
	return 1 + int(breaks[offset/stretch]) + strings.Count(text[offset-offset%stretch:offset], "\n")
}

// TextOf returns a definition's text. It is empty if the file has shrunk since it was indexed.
func (s *Session) TextOf(d *project.Definition) string {
	// Of most files a session needs a few lines. The larger one is, the longer it pays to read just those.
	const fewParts, bytesPerPart = 1, 4 << 10
	text, known := s.texts[d.File]
	if !known && s.Index.ReadPart != nil && s.partsRead[d.File] < fewParts+int(d.End)/bytesPerPart {
		s.partsRead[d.File]++
		return s.Index.ReadPart(d)
	} else if !known {
		text = s.Text(d.File)
	}
	if int(d.End) > len(text) {
		return ""
	}
	return text[d.Start:d.End]
}

// Scope is the names that one file sees.
type Scope struct {
	Session *Session
	// View is nil without a project.
	View  *project.View
	names entities
}

// Scope returns the scope of a file. Without a project, every file has the same.
func (s *Session) Scope(file int32) *Scope {
	scope := s.scopes[file]
	if scope != nil {
		return scope
	}
	scope = &Scope{Session: s}
	if s.Index != nil {
		scope.View = s.Index.From(file)
		if strings.HasSuffix(s.Index.Path(file), ".c") {
			s.forgetSources()
		}
	}
	s.scopes[file] = scope
	return scope
}

func (s *Session) forgetSources() {
	s.sourceScopes++
	if s.sourceScopes < maxSourceScopes {
		return
	}
	for file, scope := range s.scopes {
		if strings.HasSuffix(s.Index.Path(file), ".c") {
			scope.names = entities{}
			delete(s.scopes, file)
		}
	}
	s.sourceScopes = 0
}

// entity is what a name at file scope stands for.
type entity struct {
	session *Session
	id      project.ID
	kind    project.Kind
	flags   project.Flags
	// uses counts the scopes that have found it.
	uses  int32
	macro *cpp.Macro
	// hidden is what the name of a library's function stands for in a call that does not fit its model.
	hidden *entity
	model  *model.Function
	// meaning is filled in when it is first needed.
	meaning    *binding
	object     *Object
	isResolved bool
	// guess is what its name suggests of a call with so many arguments.
	arguments int32
	guess     *model.Function
}

// undefined is the entity of a name that nothing defines.
var undefined = &entity{kind: project.Variable, isResolved: true}

func (s *Scope) lookup(name string, key uint32) *entity { return s.slot(name, key).entity }

func (s *Scope) slot(name string, key uint32) *entitySlot {
	if slot := s.names.slot(key); slot.entity != nil {
		return slot
	}
	return s.names.put(key, s.find(name, key))
}

func (s *Scope) find(name string, key uint32) *entity {
	own, isInFile := s.match(name, key)
	if isInFile && !isStandIn(name, s.Session.Index.Definition(own.ID)) {
		return s.entityOf(own, name)
	}
	standard, fallback := s.Session.shared.standard, s.Session.shared.fallback
	if m, _ := standard.match(name, key); m.ID != 0 {
		return standard.entityOf(m, name)
	}
	library := model.Of(name)
	if library != nil && key == syntax.HashText(name) && (own.ID == 0 || s.prefers(library)) {
		e := &entity{kind: project.Prototype, model: library, hidden: undefined, isResolved: true}
		if own.ID != 0 {
			e.hidden = s.entityOf(own, name)
		}
		return e
	}
	if own.ID != 0 {
		return s.entityOf(own, name)
	}
	if m, _ := fallback.match(name, key); m.ID != 0 {
		return fallback.entityOf(m, name)
	}
	return undefined
}

// prefers reports whether a library's model says more than the project's own definition of the name.
func (s *Scope) prefers(library *model.Function) bool {
	const onlyInLinux = "__GFP_NOFAIL"
	if library.Traits.Has(model.Kernel) {
		if m, _ := s.match(onlyInLinux, syntax.HashText(onlyInLinux)); m.ID == 0 {
			return false
		}
	}
	return !library.Traits.Has(model.Common)
}

// isStandIn reports whether a file's own definition only declares or replaces something standard.
func isStandIn(name string, d *project.Definition) bool {
	return model.Of(name) != nil && (d.Kind == project.Prototype || d.Kind == project.Function &&
		!d.Flags.Has(project.Static))
}

func (s *Scope) match(name string, key uint32) (m project.Match, isInFile bool) {
	if s.View == nil {
		return m, false
	}
	m = s.View.Lookup(name, key)
	return m, m.ID != 0 && s.View.Definition(m.ID).File == s.View.File
}

func (s *Scope) entityOf(m project.Match, name string) *entity {
	session := s.Session
	e := session.entities.slot(uint32(m.ID)).entity
	if e == nil {
		d := session.Index.Definition(m.ID)
		e = &entity{session: session, id: m.ID, kind: d.Kind, flags: d.Flags}
		if d.Kind == project.Macro {
			text := session.TextOf(d)
			if !strings.HasPrefix(text, name) {
				return undefined
			}
			e.macro = cpp.ParseMacro(strings.Clone(session.Index.Filled(d, text)))
			// An assertion says what always holds, whatever the project does when it fails.
			e.macro.Opaque = e.macro.Opaque || session.shared.standard.Session != session && e.macro.IsFunction &&
				!e.macro.Jumps && model.IsAssertionName(name)
		}
		session.entities.put(uint32(m.ID), e)
	}
	e.uses++
	if m.Rival != 0 && e.macro != nil && e.macro.IsNumber() {
		// The build decides the constant's value.
		if rival := s.entityOf(project.Match{ID: m.Rival}, name); rival.macro != nil && !e.macro.SameAs(rival.macro) {
			return undefined
		}
	}
	if m.Flags.Has(project.NoReturn) && !e.flags.Has(project.NoReturn) {
		e = new(*e)
		e.flags |= project.NoReturn
	}
	return e
}

// Macro returns the macro that a name stands for, or nil.
func (s *Scope) Macro(name string, hash uint32) *cpp.Macro {
	common := s.Session.shared
	if !common.standard.mayHavePlainMacro(hash) && !common.fallback.mayHavePlainMacro(hash) &&
		!s.mayHavePlainMacro(hash) && !syntax.HasCapital(name) {
		return nil
	}
	if slot := s.slot(name, hash); slot.isMacro {
		return slot.macro
	}
	return nil
}

func (s *Scope) mayHavePlainMacro(hash uint32) bool {
	return s.View != nil && s.View.MayHavePlainMacro(hash)
}

// maxResolving bounds a chain of declarations that each need the next, which would otherwise exhaust the stack.
const maxResolving = 1000

// resolve parses the entity's declaration. It returns nil if that fails, or is under way.
func (e *entity) resolve(key uint32) *binding {
	if e.isResolved || e.kind == project.Macro {
		return e.meaning
	}
	d := e.session.Index.Definition(e.id)
	at := placeOf(d)
	declared, known := e.session.declarations[at]
	if common := e.session.shared; !known && common.resolving < maxResolving {
		common.resolving++
		e.session.declarations[at] = nil
		text := e.session.TextOf(d)
		if d.Kind == project.Function {
			text = text[:min(int(d.Count), len(text))]
		} else if strings.HasSuffix(text, "=") && strings.Contains(text, "[]") {
			text += shortInitialiser(e.session.Text(d.File)[d.End:])
		}
		declared = e.session.Scope(d.File).declare(strings.Clone(e.session.Index.Filled(d, text)), d)
		e.session.declarations[at] = declared
		common.resolving--
	}
	for i := range declared {
		if declared[i].key == key {
			e.meaning = &declared[i]
		}
	}
	e.isResolved = declared != nil
	return e.meaning
}

// record finds the definition of a tag.
func (s *Scope) record(name string, hash uint32) *ctype.Record {
	key := project.TagKey(hash)
	if b := s.lookup(name, key).resolve(key); b != nil {
		return b.typ.Definition()
	}
	return nil
}

// guess returns what a name suggests of a call. e is what the name stands for.
func (s *Session) guess(e *entity, name string, hash uint32, arguments int) *model.Function {
	if e.session != nil {
		if e.guess == nil || int(e.arguments) != arguments {
			e.guess, e.arguments = model.Guess(strings.Clone(name), arguments), int32(arguments)
		}
		return e.guess
	}
	guesses, key := s.shared.guesses, uint64(hash)<<32|uint64(arguments)
	f := guesses[key]
	if f == nil {
		if len(guesses) == maxGuesses {
			clear(guesses)
		}
		f = model.Guess(strings.Clone(name), arguments)
		guesses[key] = f
	}
	return f
}

// Callee returns the project's function of a name, if any, and whether the name is declared not to return, or is a
// macro that jumps.
func (s *Scope) Callee(name string) (definition project.ID, leaves bool) {
	e := s.lookup(name, syntax.HashText(name))
	if e.kind == project.Function {
		definition = e.id
	}
	return definition, e.flags.Has(project.NoReturn) || e.macro != nil && e.macro.Jumps
}

// Expands reports whether the uses of a macro are replaced by its body.
func (s *Session) Expands(macro project.ID) bool {
	return !cpp.ParseMacro(s.TextOf(s.Index.Definition(macro))).Opaque
}
