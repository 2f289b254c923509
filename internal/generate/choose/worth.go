package choose

import (
	_ "embed" // the weights
	"math"

	"github.com/flawgraft/flawgraft/internal/ml/linear"
)

//go:embed ranker.txt
var rankerText string

var ranker = linear.LazyTable(rankerText)

const scoreFeature = "score"

// Features returns what the second ranker knows of a flawed edit.
func Features(c Choice) []linear.Feature {
	finding, changed := c.Finding, 0
	for _, op := range c.Script {
		changed += max(op.Growth(), -op.Growth(), 1)
	}
	features := []linear.Feature{{Name: scoreFeature, Value: logScore(c.Score)}}
	for _, name := range [...]string{
		"rule:" + finding.Rule, "trigger:" + string(finding.Trigger), "edit:" + c.Kind,
		"size:" + string(rune('0'+min(int(math.Log2(float64(changed))), 7))),
	} {
		features = append(features, linear.Feature{Name: name, Value: 1})
	}
	return features
}

func logScore(score float64) float64 {
	const least = 1e-9
	return math.Log(max(score, least))
}

// spotOf is what an edit's spot adds to its worth. With more weight the samples would teach a little more of where
// flaws lie, and fewer would be the real flaw.
func spotOf(c Choice) float64 { return 2 * math.Log(c.lift) }

// priorOf is the part of an edit's worth that is known before it is judged.
func priorOf(c Choice) float64 {
	return rounded(float64(ranker()[scoreFeature]*logScore(c.Score)) + spotOf(c))
}

func worthOf(c Choice) float64 { return rounded(ranker().LogOdds(Features(c)) + spotOf(c)) }

// rounded hides the last bits, in which processors differ.
func rounded(x float64) float64 { return float64(float32(x)) }

// reach is by how much a finding can raise an edit's worth above that of one with a better prior.
const reach = 1.5

// isOutOfReach reports whether an edit is unlikely to beat the choices so far.
func isOutOfReach(c Choice, choices []Choice) bool { return priorOf(choices[0])-priorOf(c) > reach }
