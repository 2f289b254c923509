package benchmark

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// mentions says which names each function, macro and initialised global of a project uses. It goes by name
// alone, and taking a function's address counts as calling it, so it errs towards keeping samples apart.
type mentions struct {
	uses map[string][]string
	// variables are the globals that are not constant.
	variables map[string]bool
}

func newMentions() *mentions {
	return &mentions{uses: map[string][]string{}, variables: map[string]bool{}}
}

func (m *mentions) add(more *mentions) {
	for name, used := range more.uses {
		m.uses[name] = append(m.uses[name], used...)
	}
	for name, isVariable := range more.variables {
		m.variables[name] = m.variables[name] || isVariable
	}
}

// namesIn leaves out fields, which may be spelt like a function.
func namesIn(tokens []syntax.Token) (names []string) {
	for i, token := range tokens {
		if token.Kind == syntax.TokenName && (i == 0 || tokens[i-1].Text != "." && tokens[i-1].Text != "->") {
			names = append(names, token.Text)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// freeNames are those that a function uses and does not declare.
func freeNames(function string) []string {
	f, err := syntax.Parse(function)
	if err != nil {
		return namesIn(syntax.Tokenize(function))
	}
	return slices.DeleteFunc(namesIn(f.Tokens), func(name string) bool { return f.Variable(name) != nil })
}

func (m *mentions) addFile(text string) {
	at := 0
	for _, function := range syntax.Split(text).Functions {
		m.uses[function.Name] = append(m.uses[function.Name], freeNames(function.Text)...)
		m.addOutside(syntax.Tokenize(text[at:max(at, function.Start)]))
		at = max(at, function.Start+len(function.Text))
	}
	m.addOutside(syntax.Tokenize(text[at:]))
}

// addOutside reads the macros and declarations between functions.
func (m *mentions) addOutside(tokens []syntax.Token) {
	var declaration []syntax.Token
	depth := 0
	for i, token := range tokens {
		switch {
		case token.StartsDirective && i+2 < len(tokens) && tokens[i+1].Text == "define":
			body := tokens[i+2:]
			if end := slices.IndexFunc(body, func(t syntax.Token) bool {
				return !t.InDirective || t.StartsDirective
			}); end >= 0 {
				body = body[:end]
			}
			m.uses[tokens[i+2].Text] = append(m.uses[tokens[i+2].Text], namesIn(body)...)
		case token.InDirective, token.Text == "{" && i > 0 && tokens[i-1].Text == `"C"`:
		case token.Text == ";" && depth == 0:
			m.addDeclaration(declaration)
			declaration = nil
		default:
			declaration, depth = append(declaration, token), max(0, depth+nesting(token))
		}
	}
}

func nesting(token syntax.Token) int {
	switch token.Text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

func (m *mentions) addDeclaration(tokens []syntax.Token) {
	mutable, inValue, depth := true, false, 0
	for i, token := range tokens {
		depth += nesting(token)
		if token.Text == "typedef" || token.Text == "const" && depth == 0 {
			mutable = false
		}
		if depth == 0 && (token.Text == "=" || token.Text == ",") {
			inValue = token.Text == "="
		}
		isPlain := depth == 0 && (i+1 == len(tokens) || slices.Contains([]string{"=", ",", "["}, tokens[i+1].Text))
		pointsToFunction := depth == 1 && i > 1 && tokens[i-2].Text == "(" && tokens[i-1].Text == "*"
		if token.Kind != syntax.TokenName || inValue || !isPlain && !pointsToFunction {
			continue
		}
		m.variables[token.Text] = m.variables[token.Text] || mutable
		m.uses[token.Text] = append(m.uses[token.Text], namesIn(tokens[i+1:])...)
	}
}

// globalsOf returns the variables that a sample's edit names, other than the function's own.
func (m *mentions) globalsOf(sample *schema.Sample) (globals []string) {
	for _, r := range sample.Edit.Ranges {
		for _, name := range namesIn(syntax.Tokenize(replaced(sample.Fixed, r) + "\n" + r.Text)) {
			if m.variables[name] && (slices.Contains(m.uses[sample.Function], name) ||
				slices.Contains(freeNames(sample.Vulnerable), name)) {
				globals = append(globals, name)
			}
		}
	}
	return globals
}

func replaced(text string, r schema.Range) string {
	if r.Start < 0 || r.Start > r.End || r.End > len(text) {
		return ""
	}
	return text[r.Start:r.End]
}
