package benchmark

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
)

// captures is how the macros that a function expands depend on the names of its variables.
type captures struct {
	// free are the names that their bodies spell, and affixes those that they paste to others.
	free    map[string]bool
	affixes []string
	// spellsArguments is set if one pastes an argument, makes a string of it, or takes it for a field.
	spellsArguments bool
}

// macrosOf looks at the project's macros that some versions of a function expand, at any depth.
func (x *index) macrosOf(versions ...string) perturb.Macros {
	isMacro := func(name string) bool { return x.has(name, kindMacro) }
	tokens := syntax.Tokenize(strings.Join(versions, "\n"))
	c, seen := captures{free: map[string]bool{}}, map[string]bool{}
	for pending := namesIn(tokens); len(pending) > 0; pending = pending[1:] {
		for _, d := range x.defined[pending[0]] {
			if d.kind == kindMacro && !seen[pending[0]] {
				c.add(syntax.Tokenize(d.text))
				pending = append(pending, d.uses...)
			}
		}
		seen[pending[0]] = true
	}
	if c.spellsArguments {
		c.addArguments(tokens, isMacro)
	}
	return perturb.Macros{IsMacro: isMacro, Captures: func(variable string) bool {
		return c.free[variable] || slices.ContainsFunc(c.affixes, func(affix string) bool {
			return strings.HasPrefix(variable, affix) || strings.HasSuffix(variable, affix)
		})
	}}
}

// add reads the tokens of a "#define".
func (c *captures) add(directive []syntax.Token) {
	const nameAt = 2
	if len(directive) <= nameAt+1 {
		return
	}
	var parameters []string
	body := directive[nameAt+1:]
	if body[0].Text == "(" && directive[nameAt].End() == int(body[0].Start) {
		end := 1 + slices.IndexFunc(body, func(t syntax.Token) bool { return t.Text == ")" })
		parameters, body = append(namesIn(body[:end]), "__VA_ARGS__"), body[end:]
	}
	for i, t := range body {
		// After a comma, "##" only drops that comma.
		isPasted := i > 1 && body[i-1].Text == "##" && body[i-2].Text != "," ||
			i+1 < len(body) && body[i+1].Text == "##"
		switch {
		case t.Kind != syntax.TokenName:
		case slices.Contains(parameters, t.Text):
			c.spellsArguments = c.spellsArguments || isPasted || isField(body, i) || i > 0 && body[i-1].Text == "#"
		case isPasted:
			c.affixes = append(c.affixes, t.Text)
		case !isField(body, i):
			c.free[t.Text] = true
		}
	}
}

// addArguments takes each name that starts or ends an argument of a macro for one that it may spell.
func (c *captures) addArguments(tokens []syntax.Token, isMacro func(string) bool) {
	var inMacro []bool
	for i, t := range tokens {
		switch {
		case t.Text == "(":
			inMacro = append(inMacro, i > 0 && isMacro(tokens[i-1].Text))
		case len(inMacro) == 0:
		case t.Text == ")":
			inMacro = inMacro[:len(inMacro)-1]
		case t.Kind == syntax.TokenName && inMacro[len(inMacro)-1] && i+1 < len(tokens) &&
			(tokens[i-1].IsOneOf("(", ",") || tokens[i+1].IsOneOf(",", ")")):
			c.affixes = append(c.affixes, t.Text)
		}
	}
}
