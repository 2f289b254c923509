package program

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// reader fills a unit. Its buffers serve one file after another.
type reader struct {
	Unit
	scanner    syntax.Scanner
	body       body
	calleeAt   map[string]int32
	fieldAt    map[string]int32
	mentioned  map[string]bool
	macroWords []token
	text       []byte
	// defining is what a typedef whose braces have just closed stands for.
	defining syntax.Members
}

var readers = sync.Pool{New: func() any {
	return &reader{calleeAt: map[string]int32{}, fieldAt: map[string]int32{}, mentioned: map[string]bool{}}
}}

// Read summarises a file from its tokens. path is the file's place in the tree, with slashes. The unit keeps no part of
// text.
func Read(path, text string) *Unit {
	r := readers.Get().(*reader)
	defer readers.Put(r)
	r.Unit = Unit{
		path: path, functions: r.functions[:0], calls: r.calls[:0], callees: r.callees[:0], mentions: r.mentions[:0],
		role: roleOf(path), roots: r.roots[:0], macros: r.macros[:0], prototypes: r.prototypes[:0],
		fields: r.fields[:0], constants: r.constants[:0], types: r.types[:0],
	}
	r.defining, r.body.reader = "", r
	switch r.role {
	case unread, source, header:
		r.scanner.Scan(text, r)
	case foreign, exports:
		words(text, r.Mention)
	case build, settings:
		words(text, func(word string) {
			if syntax.IsUpper(word) {
				r.macros = append(r.macros, keyOf(word), keyOf(strings.TrimPrefix(word, "D")))
			}
		})
	}
	clear(r.calleeAt)
	clear(r.fieldAt)
	clear(r.mentioned)
	return &Unit{
		path: path, role: r.role, bytes: len(text), included: r.included, roots: slices.Clone(r.roots),
		macros:    slices.Clone(r.macros),
		functions: slices.Clone(r.functions), calls: slices.Clone(r.calls), callees: slices.Clone(r.callees),
		mentions: slices.Clone(r.mentions), prototypes: slices.Clone(r.prototypes), fields: slices.Clone(r.fields),
		constants: slices.Clone(r.constants), types: slices.Clone(r.types),
	}
}

var (
	exportWords = idiom.NewVocabulary(`api export exported public extern dllexport`)
	entryWords  = idiom.NewVocabulary(`main wmain constructor destructor asmlinkage visible`)
)

func saysExported(t token) bool {
	return t.Kind == syntax.TokenName && exportWords.In(t.Text) &&
		(syntax.IsUpper(t.Text) && t.Text != "EXTERN" || strings.HasSuffix(t.Text, "_public"))
}

func (r *reader) Function(h syntax.Heading, body []token) {
	// Without a type, the heading is a macro's.
	f := function{name: keyOf(h.Name()), entry: entryWords.In(h.Name()) || len(h.Specifiers()) == 0}
	for _, t := range h.Specifiers() {
		f.entry = f.entry || t.Kind == syntax.TokenName && entryWords.In(t.Text)
		f.private = f.private || t.Text == "static" || t.Text == "STATIC"
		f.inline = f.inline || t.Text == "inline"
		f.exported = f.exported || saysExported(t)
	}
	var room [syntax.MaxParams]string
	f.Summary = r.body.summarise(h.AppendParams(room[:0]), body, false)
	if h.NoReturn() {
		f.Does |= syntax.NeverReturns
	}
	r.define(h.Name(), f)
}

// define adds a function. A standard one keeps its meaning, however the tree implements it.
func (r *reader) define(name string, f function) {
	if idiom.IsStandard(name) {
		isMacro := f.Does & syntax.IsMacro
		f.Summary = idiom.Assume(name)
		f.Does |= isMacro
	}
	f.calls, f.mentions = int32(len(r.calls)), int32(len(r.mentions))
	r.functions = append(r.functions, f)
}

func (r *reader) Prototype(h syntax.Heading) {
	if noReturn := h.NoReturn(); noReturn || r.role == header {
		r.prototypes = append(r.prototypes, prototype{
			keyOf(h.Name()), noReturn, r.role == header && slices.ContainsFunc(h.Specifiers(), saysExported),
		})
	}
}

// maxConstant bounds the constants that are kept: lengths and codes, and not the millions that describe hardware.
const maxConstant = 1 << 20

func (r *reader) Macro(words []token) {
	name, rest := words[0].Text, words[1:]
	f := function{name: keyOf(name), private: true}
	r.macros = append(r.macros, f.name)
	switch value := bare(rest); {
	case len(rest) > 1 && rest[0].Text == "(" && int(rest[0].Start) == words[0].End():
		var room [syntax.MaxParams]string
		params, at := room[:0], 1
		for ; at < len(rest) && rest[at].Text != ")"; at++ {
			if rest[at].Text != "," {
				params = append(params, rest[at].Text)
			}
		}
		f.Summary = r.body.summarise(params, r.macroBody(rest[min(at+1, len(rest)):]), true)
	case len(value) != 1:
		for _, t := range value {
			if t.Kind == syntax.TokenName {
				r.Mention(t.Text)
			}
		}
		return
	case value[0].Kind == syntax.TokenNumber && r.role == header:
		if number, ok := syntax.NumberValue(value[0].Text); ok && number < maxConstant &&
			!strings.HasPrefix(value[0].Text, "0x") {
			r.constants = append(r.constants, constant{f.name, int32(number)})
		}
		return
	case value[0].Kind == syntax.TokenName && value[0].Text != name && !syntax.IsUpper(value[0].Text):
		r.calls = append(r.calls, call{ // another name for a function
			caller: int32(len(r.functions)), callee: r.callee(value[0].Text), from: 0x87654321, roots: 0x87654321,
			first: ^syntax.Params(0),
			how:   direct | sure | always | returned | unchecked | fresh,
		})
	default:
		return
	}
	f.Does |= syntax.IsMacro
	r.define(name, f)
}

// bare strips the parentheses around a macro's value.
func bare(value []token) []token {
	for len(value) > 2 && value[0].Text == "(" && value[len(value)-1].Text == ")" {
		value = value[1 : len(value)-1]
	}
	return value
}

var returnToken = token{Text: "return", Kind: syntax.TokenKeyword}

// macroBody spells a macro's text as a function's: without the parentheses around single names, and with a value
// returned.
func (r *reader) macroBody(text []token) []token {
	words := r.macroWords[:0]
	if !slices.ContainsFunc(text, func(t token) bool {
		return t.IsOneOf(";", "{", "if", "for", "return", "goto", "break", "continue")
	}) {
		words = append(words, returnToken)
	}
	for i := 0; i < len(text); i++ {
		if text[i].Text == "(" && i+2 < len(text) && text[i+1].Kind == syntax.TokenName && text[i+2].Text == ")" &&
			(i == 0 || !text[i-1].IsWord()) {
			words, i = append(words, text[i+1]), i+2
		} else {
			words = append(words, text[i])
		}
	}
	r.macroWords = words
	return words
}

func (r *reader) Include(name string) {
	if name = strings.Trim(name, `"`); strings.HasSuffix(name, ".c") {
		r.included = append(r.included, strings.Clone(path.Base(name)))
	}
}

func (r *reader) Mention(name string) {
	if !syntax.IsUpper(name) && !r.mentioned[name] {
		r.mentioned[name], r.roots = true, append(r.roots, keyOf(name))
	}
}

func (r *reader) callee(name string) int32 {
	at, known := r.calleeAt[name]
	if !known {
		at = int32(len(r.callees))
		r.calleeAt[name], r.callees = at, append(r.callees, callee{name: keyOf(name), assumed: idiom.Assume(name)})
	}
	return at
}

func (r *reader) field(name string) *syntax.FieldUse {
	at, known := r.fieldAt[name]
	if !known {
		at = int32(len(r.fields))
		r.fieldAt[name], r.fields = at, append(r.fields, fieldUse{name: keyOf(name)})
	}
	return &r.fields[at].FieldUse
}
