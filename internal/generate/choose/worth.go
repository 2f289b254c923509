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

func worthOf(c Choice) float64 {
	// Rounding hides the last bits, in which processors differ.
	return float64(float32(ranker().LogOdds(Features(c))))
}

// reach is by how much the other features can raise an edit's worth above that of one with a better score.
const reach = 1.5

// isOutOfReach reports whether an edit with a score is unlikely to beat the choices so far.
func isOutOfReach(score float64, choices []Choice) bool {
	return ranker()[scoreFeature]*(logScore(choices[0].Score)-logScore(score)) > reach
}
