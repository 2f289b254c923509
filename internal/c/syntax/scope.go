package syntax

import (
	"slices"
	"strings"
)

// Scope holds the facts of a file that its functions cannot see in their own text.
// A nil Scope knows nothing.
type Scope struct {
	// Program is what the rest of the tree tells. It is nil for a dataset's function.
	Program Program

	constants map[string]int64
	arrays    map[string][]Token // name to the tokens of its length
	fields    map[string][]Token
	globals   map[string]Member
	unbuilt   []stretch // in order
	noReturn  map[string]bool
	macros    map[string]bool
	ambiguous map[string]bool // constants that have several values
}

func newScope() *Scope {
	return &Scope{
		constants: map[string]int64{}, arrays: map[string][]Token{}, fields: map[string][]Token{},
		globals: map[string]Member{}, noReturn: map[string]bool{}, macros: map[string]bool{},
		ambiguous: map[string]bool{},
	}
}

// Constant returns the value of a macro that the file, or else a header, defines as one number.
func (s *Scope) Constant(name string) (int64, bool) {
	if s == nil {
		return 0, false
	}
	value, ok := s.constants[name]
	if !ok && s.Program != nil && !s.macros[name] {
		return s.Program.Constant(name)
	}
	return value, ok && !s.ambiguous[name]
}

// Array returns the tokens of the length of a global array, which are none for "[]".
func (s *Scope) Array(name string) ([]Token, bool) {
	if s == nil {
		return nil, false
	}
	length, ok := s.arrays[name]
	return length, ok
}

// Global returns the declaration of one of the file's variables; the zero value if there is none.
func (s *Scope) Global(name string) Member {
	if s == nil {
		return Member{}
	}
	return s.globals[name]
}

// ArrayField is like Array for a field of one of the file's structures.
func (s *Scope) ArrayField(name string) ([]Token, bool) {
	if s == nil {
		return nil, false
	}
	length, ok := s.fields[name]
	return length, ok
}

// NoReturn reports whether the file or the tree shows that a function does not return.
func (s *Scope) NoReturn(name string) bool {
	return s != nil && (s.noReturn[name] || s.Program != nil && s.Program.NoReturn(name))
}

// HasProgram reports whether the function is known together with the tree that it belongs to.
func (s *Scope) HasProgram() bool { return s != nil && s.Program != nil }

// Summary describes one of the tree's functions or macros. It is nil if the name is unknown.
func (s *Scope) Summary(name string) *Summary {
	if !s.HasProgram() {
		return nil
	}
	return s.Program.Summary(name)
}

// Type returns the tree's definition of a structure or a typedef; empty if there is none.
func (s *Scope) Type(name string) Members {
	if !s.HasProgram() {
		return ""
	}
	return s.Program.Type(name)
}

// FieldUse says what the code around the file does with a field.
func (s *Scope) FieldUse(name string) FieldUse {
	if !s.HasProgram() {
		return FieldUse{}
	}
	return s.Program.FieldUse(name)
}

// IsMacro reports whether the file defines name as a macro.
func (s *Scope) IsMacro(name string) bool { return s != nil && s.macros[name] }

func (s *Scope) noteMacro(words []Token) {
	name := words[0].Text
	s.macros[name] = true
	if value, ok := s.Evaluate(words[1:]); ok && len(words)+1 < maxConstantTokens {
		if old, seen := s.constants[name]; seen && old != value {
			s.ambiguous[name] = true
		}
		s.constants[name] = value
	}
}

func (s *Scope) noteDeclaration(tokens []Token) {
	noteArrays(s.arrays, tokens)
	if end := slices.IndexFunc(tokens, func(t Token) bool {
		return t.Text == "=" || t.Text == "("
	}); end < 0 || tokens[end].Text == "=" {
		for m := range Declared(tokens[:min(uint(end), uint(len(tokens)))]) {
			s.globals[m.Name] = m
		}
	}
	if slices.ContainsFunc(tokens, saysNoReturn) {
		if h, ok := readHeader(tokens); ok {
			s.noReturn[tokens[h.name].Text] = true
		}
	}
}

func saysNoReturn(t Token) bool {
	return len(t.Text) >= 8 && (strings.Contains(t.Text, "oreturn") || strings.Contains(t.Text, "NORETURN") ||
		strings.Contains(t.Text, "NO_RETURN")) ||
		t.Text == "__dead" || t.Text == "__dead2"
}

func (s *Scope) noteField(tokens []Token) { noteArrays(s.fields, tokens) }

func noteArrays(arrays map[string][]Token, tokens []Token) {
	for i := 1; i < len(tokens); i++ {
		if bracketStep(tokens[i].Text) <= 0 {
			continue
		}
		end := closing(tokens, i)
		if tokens[i].Text == "[" && tokens[i-1].Kind == TokenName && end < len(tokens) {
			length := slices.Clone(tokens[i+1 : end])
			if old, seen := arrays[tokens[i-1].Text]; seen && !SameTokens(old, length) {
				length = nil
			}
			arrays[tokens[i-1].Text] = length
		}
		i = end
	}
}
