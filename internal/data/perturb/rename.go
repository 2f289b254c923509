package perturb

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// rename changes the names that the functions themselves declare. Library names, fields and globals
// must stay, and so must a name that anywhere means something other than a variable. So does a name that
// only the vulnerable side has, as no editor could guess its new one.
func rename(s sides, names *namer) (texts [2]string) {
	unsafe, renamed := unsafeNames(s), map[string]string{}
	for side, f := range s {
		var splices []splice
		for i, t := range f.Tokens {
			if !isOrdinaryName(f.Tokens, i) || unsafe[t.Text] {
				continue
			}
			if renamed[t.Text] == "" && f == s[0] {
				renamed[t.Text] = names.fresh()
			}
			if name := renamed[t.Text]; name != "" {
				splices = append(splices, splice{int(t.Start), t.End(), name})
			}
		}
		texts[side] = spliced(f, 0, len(f.Source), splices)
	}
	return texts
}

// Renaming has other names for the variables of a function.
type Renaming map[string]string

// RenameAlike gives the variables of two versions the same other names, where a synonym is known. The function's own
// name stays, as its callers use it.
func RenameAlike(texts [2]string, macros Macros, random *rand.Rand) (Renaming, error) {
	s, err := parse(texts)
	if err != nil {
		return nil, err
	}
	taken, renamed := map[string]bool{}, Renaming{}
	for _, t := range slices.Concat(s[0].Tokens, s[1].Tokens) {
		taken[t.Text] = true
	}
	isOwn := func(name string) bool {
		return !macros.isMacro(name) && (macros.Captures == nil || !macros.Captures(name))
	}
	for _, name := range renamableVariables(s) {
		if isOwn(name) {
			renamed[name] = synonymOf(name, func(other string) bool { return !taken[other] && isOwn(other) }, random)
			taken[renamed[name]] = true
		}
	}
	return renamed, nil
}

// Apply returns a copy of some tokens that has the other names.
func (r Renaming) Apply(tokens []syntax.Token) []syntax.Token {
	tokens = slices.Clone(tokens)
	for i := range tokens {
		if name := r[tokens[i].Text]; name != "" && isOrdinaryName(tokens, i) {
			tokens[i].Text, tokens[i].Hash = name, syntax.HashText(name)
		}
	}
	return tokens
}

// renamableVariables leaves out a variable that is only ever declared, which some unseen macro may use, and all those
// of a function that includes a file.
func renamableVariables(s sides) (names []string) {
	unsafe, uses := unsafeNames(s), map[string]int{}
	for _, f := range s {
		for i, t := range f.Tokens {
			if t.InDirective && t.Text == "include" {
				return nil
			}
			if v := f.Variable(t.Text); v != nil && v.NameToken != i && isOrdinaryName(f.Tokens, i) {
				uses[t.Text]++
			}
		}
	}
	for _, f := range s {
		for _, v := range f.Variables {
			if uses[v.Name] > 0 && !unsafe[v.Name] && v.Name != f.Name && !slices.Contains(names, v.Name) {
				names = append(names, v.Name)
			}
		}
	}
	return names
}

// unsafeNames are those that somewhere mean something other than one of the function's variables.
func unsafeNames(s sides) map[string]bool {
	unsafe := map[string]bool{"main": true}
	for _, f := range s {
		if f.Returns.Len() == 0 || syntax.IsUpper(f.Name) {
			unsafe[f.Name] = true // a macro may make the heading
		}
		for i, t := range f.Tokens {
			if isOrdinaryName(f.Tokens, i) && (t.InDirective || t.Text != f.Name && !isVariable(f, i)) {
				unsafe[t.Text] = true
			}
		}
	}
	return unsafe
}

// isOrdinaryName reports whether a token is a name, and neither a field nor a tag.
func isOrdinaryName(tokens []syntax.Token, at int) bool {
	return tokens[at].Kind == syntax.TokenName &&
		(at == 0 || !tokens[at-1].IsOneOf(".", "->", "struct", "union", "enum"))
}

// isVariable reports whether a name stands, here, for a variable of the function.
func isVariable(f *syntax.Function, at int) bool {
	return !isFieldArgument(f.NodeAt(at)) && slices.ContainsFunc(f.Variables, func(v syntax.Variable) bool {
		if v.Name != f.Tokens[at].Text || at < v.NameToken {
			return false
		}
		external := slices.ContainsFunc(f.TokensOf(v.Type), func(t syntax.Token) bool { return t.Text == "extern" })
		return v.IsParam() || at < v.Node.Parent.Parent.End && !external && f.Tokens[v.NameToken+1].Text != "("
	})
}

// isFieldArgument recognises the last argument of offsetof and of the macros built on it.
func isFieldArgument(n *syntax.Node) bool {
	call := n.Parent
	return call != nil && call.Kind == syntax.Call && len(call.Children) > 2 &&
		n == call.Children[len(call.Children)-1] &&
		slices.ContainsFunc([]string{"offsetof", "container_of", "list_", "sizeof_field"}, func(part string) bool {
			return strings.Contains(strings.ToLower(call.Text), part)
		})
}
