package analysis

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// An edit takes with it the labels and the variables that it leaves unused. Their loss changes no path, so the paths
// that meet nothing else of the edit need not be judged.
//
//	int err;                 // goes too, but the edit does not start here
//	fill(buffer);
//	err = check(n);          // it starts here
//	if (err) goto out;
//	...
//	out:                     // goes too

// idleness says of each token of an original when its loss does nothing: never, always, or else once the variable at
// that place is gone.
type idleness []int32

const neverIdle, alwaysIdle = 0, -1

func idlenessOf(tokens []syntax.Token, chunks []chunk) idleness {
	idle := make(idleness, len(tokens))
	for _, c := range chunks {
		switch own := tokens[c.First:c.End]; {
		case len(own) < 3:
		case own[0].Kind == syntax.TokenName && own[1].Text == ":":
			idle[c.First], idle[c.First+1] = alwaysIdle, alwaysIdle
		case isPlainDeclaration(own):
			idle.markDeclarators(tokens, c.Span)
		}
	}
	return idle
}

// isPlainDeclaration reports whether a statement declares variables, and neither calls nor changes anything.
func isPlainDeclaration(tokens []syntax.Token) bool {
	return (tokens[0].Kind == syntax.TokenName || tokens[0].IsTypeKeyword()) && tokens[0].Text != "typedef" &&
		(tokens[1].IsWord() || tokens[1].Text == "*") && tokens[len(tokens)-1].Text == ";" &&
		!slices.ContainsFunc(tokens, func(t syntax.Token) bool { return t.InDirective || t.IsOneOf("(", "++", "--") })
}

func (idle idleness) markDeclarators(tokens []syntax.Token, declaration syntax.Span) {
	first, name := declaration.First, 0
	for at := first + 1; at < declaration.End; at++ {
		if name == 0 && tokens[at].IsOneOf("=", "[", ",", ";") {
			name = at - 1
		}
		if tokens[at].IsOneOf(",", ";") {
			for ; first < at; first++ {
				idle[first] = int32(name)
			}
			idle[at], first, name = alwaysIdle, at+1, 0
		}
	}
}

// gaps lists the tokens of a variant before which it has lost nothing but idle ones.
func (idle idleness) gaps(original, variant []syntax.Token, origins []int32) (places []int32) {
	matters := func(name int32) bool {
		return name == neverIdle || name != alwaysIdle && slices.ContainsFunc(variant, func(t syntax.Token) bool {
			return t.Hash == original[name].Hash
		})
	}
	for at := 1; at < len(origins); at++ {
		if first, end := origins[at-1]+1, origins[at]; 0 < first && first < end &&
			!slices.ContainsFunc(idle[first:end], matters) {
			places = append(places, int32(at))
		}
	}
	return places
}
