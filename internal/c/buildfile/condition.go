package buildfile

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/platform"
)

// condition is that of a branch, within those around it. It is nil outside all.
type condition struct {
	outer *condition
	// words are names, values, parentheses, "not", "and", "or", "==" and "!=".
	words     []string
	isNegated bool
}

// maxConditions bounds the branches around a statement and before it, and the words of one.
const maxConditions = 200

func (r *reader) openIf(words ...string) {
	r.open = append(r.open, r.when, nil)
	r.branch(r.when, words)
}

// elseIf starts the next branch. It has no words for a plain else.
func (r *reader) elseIf(words ...string) {
	if last := len(r.open) - 1; last > 0 {
		r.branch(r.open[last], words)
	}
}

func (r *reader) branch(outer *condition, words []string) {
	words = words[:min(len(words), maxConditions)]
	r.when, r.open[len(r.open)-1] = &condition{outer, words, false}, &condition{outer, words, true}
}

func (r *reader) endIf() {
	if last := len(r.open) - 2; last >= 0 {
		r.when, r.open = r.open[last], r.open[:last]
	}
}

func (b *Build) holds(c *condition) cpp.Truth {
	if c == nil {
		return cpp.True
	}
	truth, isKnown := b.conditions[c]
	if !isKnown {
		b.conditions[c] = cpp.Likely // it may test a variable that is set under it
		if truth = b.evaluate(c.words); c.isNegated {
			truth = -truth
		}
		truth = min(truth, b.holds(c.outer))
		b.conditions[c] = truth
	}
	return truth
}

func (b *Build) evaluate(words []string) cpp.Truth {
	if len(words) == 0 {
		return cpp.True
	}
	for _, operator := range []string{"or", "and"} {
		if at := outsideParentheses(words, operator); at >= 0 && operator == "or" {
			return max(b.evaluate(words[:at]), b.evaluate(words[at+1:]))
		} else if at >= 0 {
			return min(b.evaluate(words[:at]), b.evaluate(words[at+1:]))
		}
	}
	if words[0] == "not" {
		return -b.evaluate(words[1:])
	} else if last := len(words) - 1; words[0] == "(" && words[last] == ")" {
		return b.evaluate(words[1:last])
	} else if at := slices.Index(words, "!="); at >= 0 {
		return -b.compare(words[:at], words[at+1:])
	} else if at := slices.Index(words, "=="); at >= 0 {
		return b.compare(words[:at], words[at+1:])
	}
	return b.isOn(words)
}

func outsideParentheses(words []string, wanted string) int {
	depth := 0
	for at, word := range words {
		switch {
		case word == "(":
			depth++
		case word == ")":
			depth--
		case word == wanted && depth == 0:
			return at
		}
	}
	return -1
}

func (b *Build) compare(left, right []string) cpp.Truth {
	if _, isTruth := truthOfValue(strings.Join(left, "")); isTruth {
		left, right = right, left
	}
	value := strings.Join(right, " ")
	if truth, isTruth := truthOfValue(value); isTruth {
		return b.isOn(left) * truth / cpp.True
	}
	switch {
	case platform.IsOwnFile(value) || strings.Contains(value, "Linux"):
		return cpp.True
	case platform.IsOther(value):
		return cpp.False
	}
	if len(left) == 1 {
		if v := b.Variable(nameIn(left[0])); v.Value != "" && v.Truth == cpp.True {
			return cpp.TruthOf(v.Value == value).Doubted()
		}
	}
	return cpp.Unlikely // it is one of several values
}

// isOn guesses whether the names of a test stand for something that is there.
func (b *Build) isOn(words []string) cpp.Truth {
	truth := cpp.Truth(0)
	for _, word := range words {
		name := nameIn(word)
		own, isTruth := truthOfValue(name)
		if v := b.Variable(name); v.Truth != 0 && !isTruth {
			own = v.Truth
		} else if !isTruth {
			own = platform.Guess(name)
		}
		// The word that tells most decides, as in get_option('debug').enabled().
		if name != "" && (truth == 0 || truth == cpp.Likely || own < 0 && own < truth) {
			truth = own
		}
	}
	if truth == 0 {
		return cpp.Likely
	}
	return truth
}

// nameIn returns the variable that a word refers to, or else the word.
func nameIn(word string) string { return strings.Trim(word, "${}()@") }

func truthOfValue(value string) (truth cpp.Truth, isTruth bool) {
	switch strings.ToLower(value) {
	case "1", "on", "y", "yes", "true", "enabled", "xyes", "xtrue", "x1":
		return cpp.True, true
	case "", "0", "off", "n", "no", "false", "disabled", "x", "xno", "xfalse", "x0":
		return cpp.False, true
	}
	return cpp.True, false
}
