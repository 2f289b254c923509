package syntax

import (
	"slices"
	"strings"
	"testing"
)

func TestTheChangedBranchIsBuilt(t *testing.T) {
	built := func(tokens []Token) (text string) {
		leftOut := LeftOut(tokens, func(words []Token) bool { return words[len(words)-1].IsOneOf("ON", "else") })
		for at, token := range tokens {
			isAround := func(s Span) bool { return s.Contains(Span{at, at + 1}) }
			if !token.InDirective && !slices.ContainsFunc(leftOut, isAround) {
				text += token.Text
			}
		}
		return text
	}
	// One version has what stands in brackets.
	for text, want := range map[string]string{
		"a; #if OFF; b [x]; #else; c; #endif; d":                 "abxd abd",
		"a; #if ON; b; #elif OFF; [x;] #else; c; #endif; d":      "axd ad",
		"a; #if OFF; #if ON; b; #else; [x] c; #endif; #endif; d": "axcd acd",
		"a; [#if OFF; x; #endif;] d":                             "axd ad",
		"a; #if OFF; b; #endif; [x] d":                           "axd ad",
		"a [x]; #if OFF; b; #endif; d":                           "axd ad",
		"a; #if 0; [x] b; #endif; d":                             "ad ad",
	} {
		text = strings.ReplaceAll(text, ";", "\n")
		before, rest, _ := strings.Cut(text, "[")
		added, after, _ := strings.Cut(rest, "]")
		with, without := Tokenize(before+added+after), Tokenize(before+after)
		AssumeChangeBuilt(with, without)
		if got := built(with) + " " + built(without); got != want {
			t.Errorf("%q: got %s, not %s", text, got, want)
		}
	}
}
