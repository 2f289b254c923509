package syntax

import "iter"

// directiveRole is what a directive does to the nesting of conditionals.
type directiveRole uint8

const (
	otherDirective directiveRole = iota
	opensIf
	nextBranch
	closesIf
)

// roleOf classifies a directive by its words after the "#".
func roleOf(words []Token) directiveRole {
	if len(words) > 0 {
		switch words[0].Text {
		case "if", "ifdef", "ifndef":
			return opensIf
		case "else", "elif", "elifdef", "elifndef":
			return nextBranch
		case "endif":
			return closesIf
		}
	}
	return otherDirective
}

func isDead(words []Token) bool {
	return len(words) >= 2 && words[0].Text == "if" && words[1].Text == "0" &&
		(len(words) == 2 || words[2].Text == "&&")
}

// Holds reports whether the condition of a directive holds in some build. It gets the words after the "#".
type Holds func(words []Token) bool

func isNotDead(words []Token) bool { return !isDead(words) }

// LeftOut lists the branches that a build does not take, each from the "#" that opens it. Of a conditional that
// started before the tokens, the first branch is taken.
func LeftOut(tokens []Token, holds Holds) (spans []Span) {
	isBuilt := func(words []Token) bool { return words[0].assumed > 0 || words[0].assumed == 0 && holds(words) }
	// skipped counts the open conditionals from the one whose branch is left out.
	skipped, isTaken := 0, false
	for i := range tokens {
		if !tokens[i].StartsDirective {
			continue
		}
		words := DirectiveAt(tokens, i)
		switch role := roleOf(words); {
		case role == otherDirective:
		case skipped == 0:
			if role == nextBranch || role == opensIf && !isBuilt(words) {
				spans, skipped, isTaken = append(spans, Span{i, len(tokens)}), 1, role == nextBranch
			}
		case role == opensIf:
			skipped++
		case role == closesIf || skipped == 1 && !isTaken && isBuilt(words):
			if skipped--; skipped == 0 {
				spans[len(spans)-1].End = i
			}
		}
	}
	return spans
}

// AssumeChangeBuilt makes [LeftOut] keep, in two versions of a function, the branches in which they first differ.
func AssumeChangeBuilt(a, b []Token) {
	before, after, shorter := 0, 0, min(len(a), len(b))
	for before < shorter && a[before].Text == b[before].Text {
		before++
	}
	for before+after < shorter && a[len(a)-1-after].Text == b[len(b)-1-after].Text {
		after++
	}
	for _, tokens := range [][]Token{a, b} {
		at := before
		for at < len(tokens)-after && tokens[at].InDirective {
			at++
		}
		assumeBuilt(tokens, at)
	}
}

// assumeBuilt marks the conditions that decide whether the place before a token is built.
func assumeBuilt(tokens []Token, at int) {
	following := linkBranches(tokens)
	for start := range tokens[:at] {
		if following[start] == 0 || roleOf(DirectiveAt(tokens, start)) != opensIf {
			continue
		}
		own := start
		for following[own] != 0 && following[own] < at {
			own = following[own]
		}
		if following[own] == 0 || isDead(DirectiveAt(tokens, own)) {
			continue
		}
		for earlier := start; earlier != own; earlier = following[earlier] {
			tokens[earlier+1].assumed = -1
		}
		tokens[own+1].assumed = 1
	}
}

// unbuiltTokens is [LeftOut], and all before a further branch of a conditional that started before the tokens, since
// nothing tells whether that is built.
func unbuiltTokens(tokens []Token, holds Holds) []Span {
	spans, depth := LeftOut(tokens, holds), 0
	for i := range tokens {
		if !tokens[i].StartsDirective {
			continue
		}
		switch role := roleOf(DirectiveAt(tokens, i)); {
		case role == opensIf:
			depth++
		case role == closesIf:
			depth = max(depth-1, 0)
		case role == nextBranch && depth == 0:
			return append(spans, Span{0, i})
		}
	}
	return spans
}

// Branches yields the place of each token outside the directives, with the innermost branch of a conditional around
// it, or else the span of all the tokens.
func Branches(tokens []Token) iter.Seq2[int, Span] {
	return func(yield func(int, Span) bool) {
		following, open := linkBranches(tokens), []Span{{0, len(tokens)}}
		for i := range tokens {
			if len(open) > 1 && open[len(open)-1].End == i {
				open = open[:len(open)-1]
			}
			if end := following[i]; tokens[i].StartsDirective && end > 0 {
				open = append(open, Span{i, end})
			} else if !tokens[i].InDirective && !yield(i, open[len(open)-1]) {
				return
			}
		}
	}
}

// DirectiveAt returns the words of the directive whose "#" is tokens[at].
func DirectiveAt(tokens []Token, at int) []Token {
	end := at + 1
	for end < len(tokens) && tokens[end].InDirective && !tokens[end].StartsDirective {
		end++
	}
	return tokens[at+1 : end]
}

// liveTokens lists the indices of the tokens that the parser is to see. A conditional around whole
// statements keeps all its branches, and the "#" of each of its directives stays as a marker. Of any
// other, only the first branch that holds stays.
func liveTokens(tokens []Token, holds Holds) []int32 {
	live := make([]int32, 0, len(tokens))
	var following map[int]int
	marker := map[int]bool{}
	for i := 0; i < len(tokens); i++ {
		if !tokens[i].InDirective {
			live = append(live, int32(i))
			continue
		}
		if !tokens[i].StartsDirective {
			continue
		}
		if following == nil {
			following = linkBranches(tokens)
		}
		words := DirectiveAt(tokens, i)
		role := roleOf(words)
		if role == opensIf && !isDead(words) && startsStatement(tokens, live) && holdsStatements(tokens, following, i) {
			for at := i; at != 0; at = following[at] {
				marker[at] = true
			}
		}
		switch {
		case marker[i]:
			live = append(live, int32(i))
		case role == opensIf:
			for following[i] != 0 && !holds(DirectiveAt(tokens, i)) {
				i = following[i]
			}
		case role == nextBranch:
			for following[i] != 0 {
				i = following[i]
			}
		}
	}
	return live
}

// linkBranches maps each directive of a conditional to the next one of the same conditional.
func linkBranches(tokens []Token) map[int]int {
	following := map[int]int{}
	var open []int
	for i := range tokens {
		if !tokens[i].StartsDirective {
			continue
		}
		role := roleOf(DirectiveAt(tokens, i))
		if n := len(open) - 1; n >= 0 && (role == nextBranch || role == closesIf) {
			following[open[n]] = i
			open = open[:n]
		}
		if role == opensIf || role == nextBranch {
			open = append(open, i)
		}
	}
	return following
}

func startsStatement(tokens []Token, live []int32) bool {
	if len(live) == 0 {
		return false
	}
	switch tokens[live[len(live)-1]].Text {
	case ";", "{", "}", ":", "#":
		return true
	}
	return false
}

// holdsStatements reports whether every branch of the conditional at tokens[at] is a run of whole statements.
func holdsStatements(tokens []Token, following map[int]int, at int) bool {
	semicolon := false
	for ; following[at] != 0; at = following[at] {
		depth, last := 0, ";"
		first := true
		for _, t := range tokens[at:following[at]] {
			if t.InDirective {
				continue
			}
			depth += BracketStep(t.Text)
			if depth < 0 || first && t.Text == "else" {
				return false
			}
			first, last, semicolon = false, t.Text, semicolon || t.Text == ";"
		}
		if depth != 0 || last != ";" && last != "}" && last != ":" {
			return false
		}
	}
	if roleOf(DirectiveAt(tokens, at)) != closesIf {
		return false
	}
	for _, t := range tokens[at:] {
		if !t.InDirective {
			return semicolon && t.Text != "else"
		}
	}
	return false
}
