package syntax

import (
	"slices"
	"strings"
)

// stretch is a range of bytes.
type stretch struct{ start, end int }

// IsUnbuilt reports whether a byte of the file lies in code that [Scope.FindUnbuilt] found.
func (s *Scope) IsUnbuilt(offset int) bool {
	if s == nil {
		return false
	}
	at, _ := slices.BinarySearchFunc(s.unbuilt, offset, func(s stretch, offset int) int { return s.end - 1 - offset })
	return at < len(s.unbuilt) && s.unbuilt[at].start <= offset
}

// truth is the value of a condition that may be unknown. The order makes && a minimum.
type truth int8

const (
	isFalse truth = iota - 1
	isUnknown
	isTrue
)

// FindUnbuilt notes the code of the file that is compiled only if a macro is set that the project has no way to set.
func (s *Scope) FindUnbuilt(src string) {
	if !s.HasProgram() || !s.Program.KnowsSwitches() || !strings.Contains(src, "#") {
		return
	}
	e := switches{program: s.Program, used: map[string]bool{}}
	directives := e.conditionals(src)
	var taken []truth // for each open conditional, whether an earlier branch is
	deadAt := 0       // the depth of the conditional whose branch is dead, from 1
	for _, d := range directives {
		role := roleOf(d.words)
		if role == opensIf {
			taken = append(taken, isFalse)
		}
		depth := len(taken)
		if depth == 0 {
			continue
		}
		if deadAt == depth {
			deadAt, s.unbuilt[len(s.unbuilt)-1].end = 0, d.start
		}
		if role == closesIf {
			taken = taken[:depth-1]
			continue
		}
		value := e.ofDirective(d.words)
		if deadAt == 0 && (value == isFalse || taken[depth-1] == isTrue) {
			deadAt, s.unbuilt = depth, append(s.unbuilt, stretch{d.start, len(src)})
		}
		taken[depth-1] = max(taken[depth-1], value)
	}
}

type conditional struct {
	start int
	words []Token
}

// conditionals lists the directives of conditionals, and notes the macros that the rest of src uses.
func (e *switches) conditionals(src string) (all []conditional) {
	s := splitter{lex: newLexer(src)}
	for s.lex.next(&s.token); s.token.Kind != TokenEnd; {
		if !s.token.StartsDirective {
			if s.token.Kind == TokenName && s.token.Text[0] <= 'Z' {
				e.used[s.token.Text] = true
			}
			s.lex.next(&s.token)
			continue
		}
		var room [2 * maxConstantTokens]Token
		start := int(s.token.Start)
		if words := s.readDirective(room[:0]); roleOf(words) != otherDirective {
			if len(words) == len(room) { // cut short, so its value is unknown
				words = words[:1]
			}
			all = append(all, conditional{start, slices.Clone(words)})
		}
	}
	return all
}

// switches evaluates the conditions of one text.
type switches struct {
	program Program
	used    map[string]bool
}

func (e *switches) ofDirective(words []Token) truth {
	switch words[0].Text {
	case "else":
		return isTrue
	case "ifndef", "elifndef":
		return -e.of(words[1:])
	}
	return e.of(words[1:])
}

func (e *switches) of(words []Token) truth {
	for _, operator := range []string{"||", "&&"} {
		for i := 0; i < len(words); i++ {
			switch {
			case words[i].Text == "(":
				i = closing(words, i)
			case words[i].Text == operator && operator == "||":
				return max(e.of(words[:i]), e.of(words[i+1:]))
			case words[i].Text == operator:
				return min(e.of(words[:i]), e.of(words[i+1:]))
			}
		}
	}
	switch {
	case len(words) == 0:
	case words[0].Text == "!":
		return -e.of(words[1:])
	case words[0].Text == "defined":
		return e.of(words[1:])
	case words[0].Text == "(" && closing(words, 0) == len(words)-1:
		return e.of(words[1 : len(words)-1])
	case len(words) == 1 && words[0].Kind == TokenName && e.isOff(words[0].Text):
		return isFalse
	}
	return isUnknown
}

// isOff reports whether a macro is never set. One that the code also uses may come from a system header.
func (e *switches) isOff(name string) bool {
	return name == "_LIBC" || name == "notyet" || name == "notdef" || name[0] != '_' && !e.used[name] &&
		!isPlatform(name) && e.program.IsNeverSet(name)
}

// isPlatform reports whether a compiler, a script or a user who wants to debug may set a macro.
func isPlatform(name string) bool {
	return !IsUpper(name) || slices.ContainsFunc([]string{"WIN", "BSD", "ENDIAN", "_HAVE_", "DEBUG"},
		func(part string) bool { return strings.Contains(name, part) })
}
