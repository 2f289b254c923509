package detection

import (
	"math"
	"slices"

	"github.com/flawgraft/flawgraft/internal/ml/linear"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
)

// The names of the baselines.
const (
	NameConstant = "constant"
	NameLength   = "length"
	NameTokens   = "tokens"
)

// Tokens is a linear model over which tokens a function has.
type Tokens struct{ linear.Model }

func bags(functions []Example) []linear.Example {
	examples := make([]linear.Example, len(functions))
	for i, f := range functions {
		examples[i] = linear.Example{Features: f.Bag, Positive: f.Vulnerable(), Group: f.Group}
	}
	return examples
}

// FitTokens trains the bag-of-tokens model.
func FitTokens(functions []Example, seed uint64) Tokens {
	return Tokens{linear.Fit(bags(functions), seed)}
}

// Scores has each function's probability of being vulnerable.
func (t Tokens) Scores(functions []Example) []float64 {
	scores := make([]float64, len(functions))
	for i, f := range functions {
		scores[i] = t.Probability(f.Bag)
	}
	return scores
}

// lengths scores functions by their tokens, or with shorter by the reverse.
func lengths(functions []Example, shorter bool) []float64 {
	scores := make([]float64, len(functions))
	for i, f := range functions {
		scores[i] = float64(f.Length)
		if shorter {
			scores[i] = math.MaxInt32 - scores[i]
		}
	}
	return scores
}

// ByMedianLength calls the longer half of the functions vulnerable, or the shorter half if that orders more pairs.
// It takes the direction from the functions themselves, which favours it.
func ByMedianLength(functions []Example) Answers {
	scores := lengths(functions, false)
	if outcomes := pairOutcomes(functions, AnswersAt("", scores, 0)); outcomes != nil && outcomes.Ordered < 0.5 {
		scores = lengths(functions, true)
	}
	return AnswersAt(NameLength, scores, slices.Sorted(slices.Values(scores))[len(scores)/2])
}

// Baselines are what a detector has to beat, each with its threshold.
type Baselines struct {
	// Shorter is set if the vulnerable functions were the shorter ones.
	Shorter                          bool
	Tokens                           Tokens
	LengthThreshold, TokensThreshold float64
}

// Threshold is the one with the best F1 on validation functions.
func Threshold(valid []Example, scores []float64) float64 {
	return stats.Rank(scores, Labels(valid)).BestThreshold()
}

// FitBaselines trains the baselines, and takes their thresholds from the validation functions.
func FitBaselines(train, valid []Example, seed uint64) Baselines {
	b := Baselines{
		Shorter: stats.Rank(lengths(train, false), Labels(train)).AUC() < 0.5, Tokens: FitTokens(train, seed),
	}
	b.Tune(valid)
	return b
}

// Tune takes the thresholds from validation functions.
func (b *Baselines) Tune(valid []Example) {
	b.LengthThreshold, b.TokensThreshold = Threshold(valid, lengths(valid, b.Shorter)),
		Threshold(valid, b.Tokens.Scores(valid))
}

// Answers returns those of the constant classifier, which calls every function vulnerable, of length and of tokens.
func (b Baselines) Answers(functions []Example) []Answers {
	return []Answers{
		AnswersAt(NameConstant, make([]float64, len(functions)), 0),
		AnswersAt(NameLength, lengths(functions, b.Shorter), b.LengthThreshold),
		AnswersAt(NameTokens, b.Tokens.Scores(functions), b.TokensThreshold),
	}
}

// CrossValidatedBaselines answers for each part of the functions with baselines that were fitted to the others.
func CrossValidatedBaselines(functions []Example, seed uint64) []Answers {
	all := Baselines{
		Shorter: stats.Rank(lengths(functions, false), Labels(functions)).AUC() < 0.5, Tokens: FitTokens(nil, seed),
	}.Answers(functions)
	all[2].Scores = linear.CrossValidate(bags(functions), seed)
	for b := 1; b < len(all); b++ {
		all[b].Threshold = nil
		for fold := range linear.Folds {
			var others []Example
			var scores []float64
			for i, f := range functions {
				if linear.Fold(f.Group) != fold {
					others, scores = append(others, f), append(scores, all[b].Scores[i])
				}
			}
			threshold := Threshold(others, scores)
			for i, f := range functions {
				if linear.Fold(f.Group) == fold {
					all[b].Vulnerable[i] = all[b].Scores[i] >= threshold
				}
			}
		}
	}
	return all
}
