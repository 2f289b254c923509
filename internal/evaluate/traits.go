package evaluate

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/dataset"
	"github.com/flawgraft/flawgraft/internal/edit"
	"github.com/flawgraft/flawgraft/internal/parallel"
	"github.com/flawgraft/flawgraft/internal/weakness"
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

func traitsOf(pair *dataset.Pair, fixed *csyntax.Function, truth []csyntax.Token) Traits {
	t := Traits{Tokens: len(truth), Change: changeOf(csyntax.Tokenize(pair.Fixed), truth), Domain: domainOf(pair.CWE)}
	script := scriptOf(fixed, pair.Vulnerable)
	t.Actions, t.Pattern = script.Actions(), script.Pattern()
	return t
}

func scriptOf(fixed *csyntax.Function, vulnerable string) edit.Script {
	if other, err := csyntax.Parse(vulnerable); fixed != nil && err == nil {
		return edit.Diff(fixed, other)
	}
	return nil
}

// Patterns counts the training pairs that show each pattern of edit.
type Patterns map[uint64]int

// PatternsOf counts the patterns of pairs.
func PatternsOf(pairs []dataset.Pair) Patterns {
	counts := Patterns{}
	for pattern := range parallel.Map(slices.Values(pairs), 0, func(pair dataset.Pair) uint64 {
		fixed, _ := csyntax.Parse(pair.Fixed) // nil gives no script, and no test pair is looked up under that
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

func changeOf(before, after []csyntax.Token) Change {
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
func linesOf(tokens []csyntax.Token) []string {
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

// genericCWE lists the weaknesses of memory, numbers, resources, concurrency and control flow. As in Nong et
// al., the rest, such as input validation and authentication, depend on what the program is for.
var genericCWE = []int{
	118, 119, 120, 121, 122, 123, 124, 125, 126, 127, 129, 130, 131, 134, 170, 188, 242, 466, 467, 468, 469, 562, 587, 588, 590,
	676, 680, 761, 762, 763, 785, 786, 787, 788, 789, 805, 806, 822, 823, 824, 825, 843, 415, 416, 476, 690, 704,
	128, 189, 190, 191, 192, 193, 194, 195, 196, 197, 369, 681, 682, 1335,
	399, 400, 401, 404, 457, 459, 664, 665, 666, 672, 675, 770, 772, 773, 775, 908, 909, 911,
	362, 364, 366, 367, 662, 667, 764, 765, 832, 833,
	252, 253, 390, 391, 475, 478, 480, 481, 482, 483, 484, 561, 563, 570, 571, 606, 617, 670, 674, 685, 688, 703, 754, 755, 758, 834, 835,
}

func domainOf(names []string) Domain {
	domain := UnknownDomain
	for _, name := range names {
		if id := weakness.CWENumber(name); slices.Contains(genericCWE, id) {
			return Generic
		} else if id > 0 {
			domain = Specific
		}
	}
	return domain
}
