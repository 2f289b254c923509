package benchmark

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

type definitionKind uint8

const (
	kindFunction definitionKind = iota
	kindMacro
	kindType // with the constants of an enumeration
	kindVariable
	kindConstant
	kindPrototype
)

// definition is a function, a macro or a declaration at the top level of a file.
type definition struct {
	kind definitionKind
	// names are those that it defines, and uses those that it mentions.
	names, uses []string
	file, text  string
}

// index is a cross-reference of a project. It goes by names alone, takes every branch of a conditional, and counts
// taking a function's address as calling it, so it errs towards links that are not there.
type index struct {
	defined map[string][]*definition
}

func newIndex() *index {
	return &index{defined: map[string][]*definition{}}
}

func (x *index) add(definitions []*definition) {
	for _, d := range definitions {
		for _, name := range d.names {
			x.defined[name] = append(x.defined[name], d)
		}
	}
}

func (x *index) has(name string, kind definitionKind) bool {
	return slices.ContainsFunc(x.defined[name], func(d *definition) bool { return d.kind == kind })
}

func isHeader(name string) bool { return strings.EqualFold(filepath.Ext(name), ".h") }

func cFilesOf(project *srctree.Snapshot) (names []string) {
	for _, entry := range project.Entries {
		if entry.Mode.IsRegular() && (isHeader(entry.Name) || strings.EqualFold(filepath.Ext(entry.Name), ".c")) {
			names = append(names, entry.Name)
		}
	}
	return names
}

// indexProject reads a project's files, and those that its build generates.
func indexProject(ctx context.Context, root string, files []string, build *compdb.Build) (*index, error) {
	type result struct {
		definitions []*definition
		err         error
	}
	x := newIndex()
	for file := range parallel.Map(slices.Values(files), 0, func(name string) result {
		text, err := os.ReadFile(filepath.Join(root, name))
		return result{definitionsIn(name, string(text)), err}
	}) {
		if err := cmp.Or(file.err, ctx.Err()); err != nil {
			return nil, err
		}
		x.add(file.definitions)
	}
	if build != nil {
		for _, name := range slices.Sorted(maps.Keys(build.Generated)) {
			x.add(definitionsIn(name, build.Generated[name]))
		}
	}
	return x, nil
}

func isField(tokens []syntax.Token, at int) bool { return at > 0 && tokens[at-1].IsOneOf(".", "->") }

// namesIn leaves out fields, which may be spelt like a function.
func namesIn(tokens []syntax.Token) (names []string) {
	for i, token := range tokens {
		if token.Kind == syntax.TokenName && !isField(tokens, i) {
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

func definitionsIn(file, text string) (all []*definition) {
	at := 0
	for _, function := range syntax.Split(text).Functions {
		all = append(all, definitionsBetween(text[at:max(at, function.Start)])...)
		all = append(all, &definition{
			kind: kindFunction, names: []string{function.Name}, uses: freeNames(function.Text), text: function.Text,
		})
		at = max(at, function.Start+len(function.Text))
	}
	all = append(all, definitionsBetween(text[at:])...)
	for _, d := range all {
		d.file = file
	}
	return all
}

// definitionsBetween reads the macros and declarations in the text between two functions.
func definitionsBetween(text string) (all []*definition) {
	add := func(d *definition, first, last syntax.Token) {
		d.text = text[first.Start:last.End()]
		all = append(all, d)
	}
	var declaration []syntax.Token
	tokens, depth := syntax.Tokenize(text), 0
	for i, token := range tokens {
		switch {
		case token.StartsDirective && i+2 < len(tokens) && tokens[i+1].Text == "define":
			end := i + 3
			for end < len(tokens) && tokens[end].InDirective && !tokens[end].StartsDirective {
				end++
			}
			add(&definition{kind: kindMacro, names: []string{tokens[i+2].Text}, uses: namesIn(tokens[i+3 : end])},
				token, tokens[end-1])
		case token.InDirective:
		case token.Text == "{" && i > 0 && tokens[i-1].Text == `"C"`, token.Text == "}" && depth == 0:
			declaration = nil
		case token.Text == ";" && depth == 0:
			if len(declaration) > 0 {
				add(declared(declaration), declaration[0], token)
			}
			declaration = nil
		default:
			declaration, depth = append(declaration, token), max(0, depth+nesting(token))
		}
	}
	return all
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

// declared reads a declaration without its semicolon.
func declared(tokens []syntax.Token) *definition {
	near := func(at int) syntax.Token {
		if at < 0 || at >= len(tokens) {
			return syntax.Token{Text: ";"}
		}
		return tokens[at]
	}
	var tags, objects, functions []string
	isTypedef, isConst, inEnum, inValue, depth := false, false, false, false, 0
	for i, token := range tokens {
		depth += nesting(token)
		isTypedef, isConst = isTypedef || token.Text == "typedef", isConst || token.Text == "const" && depth == 0
		if depth == 0 && token.IsOneOf("=", ",") {
			inValue = token.Text == "="
		}
		if token.IsOneOf("{", "}") {
			inEnum = token.Text == "{" && (near(i-1).Text == "enum" || near(i-2).Text == "enum")
		}
		isTag := near(i-1).IsOneOf("struct", "union", "enum")
		switch {
		case token.Kind != syntax.TokenName || inValue:
		case isTag && near(i+1).Text == "{", inEnum && near(i-1).IsOneOf("{", ","):
			tags = append(tags, token.Text)
		case isTag:
		case depth == 0 && near(i+1).IsOneOf(";", "=", ",", "["), depth == 1 && near(i-2).Text == "(" &&
			near(i-1).Text == "*":
			objects = append(objects, token.Text)
		case depth == 0 && near(i+1).Text == "(" && near(i+2).Text != "*":
			functions = append(functions, token.Text)
		}
	}
	d := &definition{kind: kindVariable, names: slices.Concat(tags, objects), uses: namesIn(tokens)}
	switch {
	case isTypedef && len(d.names) == 0:
		d.kind, d.names = kindType, functions
	case isTypedef || len(tags) > 0 && len(objects) == 0:
		d.kind = kindType
	case len(objects) == 0:
		// The names before the last are macros, such as one that exports it.
		d.kind, d.names = kindPrototype, functions[max(len(functions)-1, 0):]
	case isConst:
		d.kind = kindConstant
	}
	return d
}
