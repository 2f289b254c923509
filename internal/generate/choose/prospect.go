package choose

import (
	_ "embed" // the weights
	"math"
	"sync"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/ml/linear"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// The prospects are the chances, from the original's run alone, that judging an edit gives a sample which needs no
// failed call, and one which does. They save running the variants that seldom do. bench/fit makes the tables from what
// the analysis itself answers, so they decide which flaws are found, and never whether a label is true.
var (
	//go:embed prospect.txt
	prospectText string
	//go:embed prospect_failure.txt
	failureProspectText string
)

// logOdds are those of the two prospects.
type logOdds struct{ sample, failure float64 }

// prospects has both tables in one, so that a feature is looked up once.
var prospects = sync.OnceValue(func() map[string]logOdds {
	samples, failures := linear.LazyTable(prospectText)(), linear.LazyTable(failureProspectText)()
	both := make(map[string]logOdds, len(samples))
	for _, table := range [...]linear.Table{samples, failures} {
		for name := range table {
			both[name] = logOdds{samples[name], failures[name]}
		}
	}
	return both
})

// scarce is the interest in the families of which even the largest project gives few samples.
var scarce = analysis.Interest{WithOrdinary: true}.Only(func(family string) bool {
	return family == string(cwe.FamilyBounds) || family == string(cwe.FamilyInteger)
})

// leastProspect is the chance below which an edit is not judged. It is higher where judging takes longer, and in a
// project so large that it gives samples enough.
func (s screen) leastProspect(e *edit.Edit) float64 {
	const chance, tokens = 0.016, 300
	plenty := plentyAt(s.host.Place())
	if plenty > 1 && s.host.Relies(e.Lost(), scarce) {
		plenty = math.Sqrt(plenty)
	}
	return chance * math.Sqrt(plenty*float64(len(s.Tokens))/tokens)
}

// promises reports whether judging an edit may well give a sample that the mix keeps. If it does not, the error says
// why.
func (s screen) promises(e *edit.Edit, keepsFailures bool) error {
	weights, name := prospects(), make([]byte, 0, 128)
	sum := weights[linear.Intercept]
	s.eachFeature(e, func(prefix, trait string) {
		own := weights[string(append(append(name, prefix...), trait...))]
		sum.sample, sum.failure = sum.sample+own.sample, sum.failure+own.failure
	})
	switch chance, least := linear.Logistic(sum.sample), s.leastProspect(e); {
	case chance >= least:
	case chance+linear.Logistic(sum.failure) < least:
		return ErrUnlikely
	case !keepsFailures:
		return ThinnedError{failedCall}
	}
	return nil
}

// Trial is an edit's features, with what came of judging it.
type Trial struct {
	Features []linear.Feature
	// IsSample is set if it has a flaw that the request admits, and IsFailure if that needs a failed call.
	IsSample, IsFailure bool
}

// Trials judges the edits that the default could, whatever their prospects, but for those that take says no to.
func (r Request) Trials(e editor.Editor, f Function, take func() bool) (trials []Trial) {
	others := analysis.Interest{WithOrdinary: true}.Only(func(family string) bool { return !isCore(family) })
	for _, interest := range [...]analysis.Interest{latent, others} {
		if !f.Host.ReliesOnAnything(interest) {
			continue
		}
		tree, err := f.Parse()
		if err != nil || tree.Damaged {
			return nil
		}
		edits, tidier := screen{tree, f.Host, interest}, edit.NewTidier(tree)
		e.Propose(tree, editor.Request{Filter: func(e *edit.Edit) bool {
			if !edits.admits(e) || !take() {
				return false
			}
			if script, isClean := tidier.Tidy(e); isClean {
				finding, _ := f.Host.Judge(script.Tokens(nil, tree.Tokens))
				t := Trial{IsSample: r.admits(finding)}
				edits.eachFeature(e, func(prefix, trait string) {
					t.Features = append(t.Features, linear.Feature{Name: prefix + trait, Value: 1})
				})
				t.IsFailure = t.IsSample && finding.Trigger == schema.TriggerFailure
				trials = append(trials, t)
			}
			return false
		}})
	}
	return trials
}
