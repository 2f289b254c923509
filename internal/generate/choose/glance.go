package choose

import (
	_ "embed" // the weights
	"math/bits"
	"strconv"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/analysis/word"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/ml/linear"
)

// A glance gives the chance, from a function's tokens alone, that it gives a default sample. In a project that gives
// samples enough, that saves analysing the functions which seldom do. Like the prospects, bench/fit makes the table
// from what the analysis itself answers.
var (
	//go:embed glance.txt
	glanceText string

	glance = linear.LazyTable(glanceText)
)

// plentyAt says how many times as large a project is as one that gives samples enough, and is at least 1.
func plentyAt(place analysis.Place) float64 {
	const functions = 25_000
	return max(float64(place.ProjectSize())/functions, 1)
}

// Glance returns [ErrUnlikely] if a function is not worth its analysis.
func (r Request) Glance(tokens []syntax.Token, place analysis.Place) error {
	// The least chance grows with the function, as the time does, and with the project, up to this much a token.
	const mostPerToken = 0.000006
	plenty := plentyAt(place)
	if !r.isFitted() || plenty == 1 {
		return nil
	}
	features := AppendGlance(make([]linear.Feature, 0, 96), tokens)
	if glance().Probability(features) < mostPerToken*(1-1/plenty)*float64(len(tokens)) {
		return ErrUnlikely
	}
	return nil
}

// AppendGlance adds what a glance shows: the length, the punctuation and keywords, and the words of what is called.
func AppendGlance(features []linear.Feature, tokens []syntax.Token) []linear.Feature {
	features = append(features, linear.Feature{Name: "length:" + strconv.Itoa(bits.Len(uint(len(tokens)))), Value: 1})
	// A token counts up to twice. Two that share a slot count as one, which does no harm.
	var seen [1024]uint8
	for at, t := range tokens {
		count := &seen[int(t.Hash)%len(seen)]
		switch {
		case *count == 2:
		case t.Kind == syntax.TokenPunct && t.Text[0] != '#', t.Kind == syntax.TokenKeyword, t.IsOneOf("0", "NULL"):
			if *count++; *count == 1 {
				features = append(features, linear.Feature{Name: t.Text, Value: 1})
			} else {
				features = append(features, linear.Feature{Name: "twice:" + t.Text, Value: 1})
			}
		case t.Kind == syntax.TokenName && at+1 < len(tokens) && tokens[at+1].Text == "(":
			*count = 2
			for _, w := range word.Split(t.Text) {
				features = append(features, linear.Feature{Name: w, Value: 1})
			}
		}
	}
	return features
}
