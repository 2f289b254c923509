package cpp

import "github.com/flawgraft/flawgraft/internal/c/syntax"

// Truth is the value of a condition that may be unknown. The order makes && a minimum.
type Truth int8

// The truth values.
const (
	False Truth = iota - 1
	Unknown
	True
)

// Defined says whether a build defines a macro.
type Defined func(name string) Truth

// Conditionals follows the conditional directives of a text.
type Conditionals struct {
	// Defined may be nil, if nothing is known.
	Defined Defined
	// Every keeps each branch that may be built. Otherwise only the first such branch of a conditional is live.
	Every bool

	// taken says, for each open conditional, whether an earlier branch is built.
	taken []Truth
	// doubts says, for each, whether it is unknown if the current branch is, or one around it.
	doubts []bool
	// deadAt is the depth, from 1, of the conditional whose branch is not live; else 0.
	deadAt int
}

// IsLive reports whether the code after the last directive is live.
func (c *Conditionals) IsLive() bool { return c.deadAt == 0 }

// IsCertain reports whether every open conditional has a known value.
func (c *Conditionals) IsCertain() bool { return len(c.doubts) == 0 || !c.doubts[len(c.doubts)-1] }

// Directive takes the words that follow a "#".
func (c *Conditionals) Directive(words []syntax.Token) {
	if len(words) == 0 {
		return
	}
	switch words[0].Text {
	case "if", "ifdef", "ifndef":
		c.taken, c.doubts = append(c.taken, False), append(c.doubts, false)
	case "else", "elif", "elifdef", "elifndef", "endif":
	default:
		return
	}
	depth := len(c.taken)
	if depth == 0 {
		return
	}
	if c.deadAt == depth {
		c.deadAt = 0
	}
	if words[0].Text == "endif" {
		c.taken, c.doubts = c.taken[:depth-1], c.doubts[:depth-1]
		return
	}
	value, earlier := c.ofDirective(words), c.taken[depth-1]
	if c.deadAt == 0 && (value == False || earlier == True || earlier == Unknown && !c.Every) {
		c.deadAt = depth
	}
	c.taken[depth-1] = max(earlier, value)
	c.doubts[depth-1] = earlier == Unknown || value == Unknown || depth > 1 && c.doubts[depth-2]
}

func (c *Conditionals) ofDirective(words []syntax.Token) Truth {
	switch words[0].Text {
	case "else":
		return True
	case "ifndef", "elifndef":
		return -c.of(words[1:])
	}
	return c.of(words[1:])
}

// maxCondition is the most tokens of a condition that is evaluated.
const maxCondition = 64

func (c *Conditionals) of(words []syntax.Token) Truth {
	if len(words) == 0 || len(words) > maxCondition {
		return Unknown
	}
	for _, operator := range []string{"||", "&&", "=="} {
		for i := 0; i < len(words); i++ {
			switch {
			case words[i].Text == "(":
				i = syntax.Closing(words, i)
			case words[i].Text != operator:
			case operator == "||":
				return max(c.of(words[:i]), c.of(words[i+1:]))
			case operator == "&&":
				return min(c.of(words[:i]), c.of(words[i+1:]))
			default:
				return Unknown
			}
		}
	}
	switch first := words[0]; {
	case first.Text == "!":
		return -c.of(words[1:])
	case first.Text == "defined":
		return c.of(words[1:])
	case first.Text == "(" && syntax.Closing(words, 0) == len(words)-1:
		return c.of(words[1 : len(words)-1])
	case len(words) > 1:
	case first.Kind == syntax.TokenNumber:
		if value, ok := syntax.NumberValue(first.Text); ok && value == 0 {
			return False
		}
		return True
	case c.Defined != nil:
		return c.Defined(first.Text)
	}
	return Unknown
}

// Live appends the places of the tokens that are no part of a directive, and lie in the first branch of each
// conditional that may be built.
func Live(places []int32, tokens []syntax.Token, defined Defined, directive func(int32, []syntax.Token)) []int32 {
	c := Conditionals{Defined: defined}
	for i := range tokens {
		switch {
		case tokens[i].StartsDirective:
			words := syntax.DirectiveAt(tokens, i)
			if c.Directive(words); c.IsLive() && directive != nil {
				directive(int32(i), words)
			}
		case !tokens[i].InDirective && c.IsLive():
			places = append(places, int32(i))
		}
	}
	return places
}
