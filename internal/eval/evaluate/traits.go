package evaluate

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// Traits describe a pair, whatever the editor.
type Traits struct {
	// Actions and Pattern are those of the shortest script. Actions is 0 if a side does not parse.
	Actions int
	Pattern uint64
	// Tokens is the length of the vulnerable function.
	Tokens int
	Change Change
	Domain Domain
}

func traitsOf(pair *schema.Pair, fixed *syntax.Function, truth []syntax.Token) Traits {
	t := Traits{Tokens: len(truth), Change: changeOf(syntax.Tokenize(pair.Fixed), truth), Domain: domainOf(pair.CWE)}
	script := scriptOf(fixed, pair.Vulnerable)
	t.Actions, t.Pattern = script.Actions(), script.Pattern()
	return t
}

func scriptOf(fixed *syntax.Function, vulnerable string) edit.Script {
	if other, err := syntax.Parse(vulnerable); fixed != nil && err == nil {
		return edit.Diff(fixed, other)
	}
	return nil
}

// Patterns counts the training pairs that show each pattern of edit.
type Patterns map[uint64]int

// PatternsOf counts the patterns of pairs.
func PatternsOf(pairs []schema.Pair) Patterns {
	counts := Patterns{}
	for pattern := range parallel.Map(slices.Values(pairs), 0, func(pair schema.Pair) uint64 {
		fixed, _ := syntax.Parse(pair.Fixed) // nil gives no script, and no test pair is looked up under that
		return scriptOf(fixed, pair.Vulnerable).Pattern()
	}) {
		counts[pattern]++
	}
	return counts
}

// Change is what an edit does to lines.
type Change uint8

// The changes. Replacing is adding and deleting at once.
const (
	NoChange Change = 0
	Adds     Change = 1
	Deletes  Change = 2
	Replaces        = Adds | Deletes
)

func changeOf(before, after []syntax.Token) Change {
	change := NoChange
	for _, diff := range lcs.DiffLines(linesOf(before), linesOf(after)) {
		if diff.End > diff.Start {
			change |= Deletes
		}
		if diff.ReplEnd > diff.ReplStart {
			change |= Adds
		}
	}
	return change
}

// linesOf gives all code one layout: a line for each simple statement, brace, head of a statement and directive.
func linesOf(tokens []syntax.Token) []string {
	var lines, line []string
	depth := 0
	for i, t := range tokens {
		switch line = append(line, t.Text); t.Text {
		case "(":
			depth++
		case ")":
			depth = max(depth-1, 0)
		}
		endsHead := t.Text == ")" && slices.Contains([]string{"if", "while", "for", "switch"}, line[0])
		if i+1 == len(tokens) || tokens[i+1].StartsDirective || t.InDirective && !tokens[i+1].InDirective ||
			depth == 0 && (endsHead || t.IsOneOf(";", "{", "}", "else") || tokens[i+1].IsOneOf("{", "}")) {
			lines, line = append(lines, strings.Join(line, " ")), line[:0]
		}
	}
	return lines
}

// Domain says whether a weakness can arise in any program.
type Domain uint8

// The domains.
const (
	UnknownDomain Domain = iota
	Generic
	Specific
)

func domainOf(names []string) Domain {
	domain := UnknownDomain
	for _, name := range names {
		if id := cwe.Number(name); cwe.IsGeneric(id) {
			return Generic
		} else if id > 0 {
			domain = Specific
		}
	}
	return domain
}
