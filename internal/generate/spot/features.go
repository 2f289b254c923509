package spot

import (
	"math/bits"
	"slices"
	"strconv"

	"github.com/flawgraft/flawgraft/internal/analysis/word"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/ml/linear"
)

type featureSet []linear.Feature

func (set *featureSet) add(name string) {
	if f := (linear.Feature{Name: name, Value: 1}); !slices.Contains(*set, f) {
		*set = append(*set, f)
	}
}

func magnitude(n int) string { return strconv.Itoa(bits.Len(uint(n))) }

// Features describes a statement: its place, its tokens, and those of the one before.
func (f Function) Features(place int) []linear.Feature {
	const fifths, deepest = 5, 4
	set, s, before := make(featureSet, 0, 64), f.statements[place], statement{shape: "nothing"}
	if place > 0 {
		before = f.statements[place-1]
	}
	set.add("is:" + s.shape)
	set.add("after:" + before.shape)
	set.add("is:" + s.shape + "/after:" + before.shape)
	if place+1 < f.Len() {
		set.add("is:" + s.shape + "/next:" + f.statements[place+1].shape)
	}
	set.add("follows:" + f.tokens[s.First-1].Text)
	set.add("number:" + magnitude(place))
	set.add("left:" + magnitude(f.Len()-1-place))
	set.add("of:" + magnitude(f.Len()))
	set.add("fifth:" + strconv.Itoa(fifths*place/f.Len()))
	set.add("depth:" + strconv.Itoa(min(s.depth, deepest)))
	set.add("length:" + magnitude(s.Len()))
	set.addTokens("has:", f.tokensOf(s))
	set.addTokens("had:", f.tokensOf(before))
	return set
}

// tokensOf returns the start of a statement, so that a long one takes no longer.
func (f Function) tokensOf(s statement) []syntax.Token {
	const most = 40
	return f.tokens[s.First:min(s.End, s.First+most)]
}

func (set *featureSet) addTokens(prefix string, tokens []syntax.Token) {
	for at, t := range tokens {
		switch t.Kind {
		case syntax.TokenPunct, syntax.TokenKeyword:
			set.add(prefix + t.Text)
		case syntax.TokenName:
			suffix := ""
			if at+1 < len(tokens) && tokens[at+1].Text == "(" {
				suffix = "()"
			}
			for _, w := range word.Split(t.Text) {
				set.add(prefix + w + suffix)
			}
		default:
		}
	}
}
