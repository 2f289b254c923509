package choose

import (
	_ "embed" // the weights
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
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

	prospect, failureProspect = linear.LazyTable(prospectText), linear.LazyTable(failureProspectText)
)

// leastProspect is the chance below which an edit is not judged.
const leastProspect = 0.025

// nameOf tells edits apart as far as that says something of their effect.
func nameOf(e *edit.Edit) string {
	switch {
	case e.Operator != "":
		return e.Operator
	case e.Template != nil:
		return strings.ReplaceAll(e.Template.Before+"=>"+e.Template.After, " ", "")
	case e.Kind == edit.DeleteStatements && len(e.Removed) > 1:
		return "delete-several"
	case e.Kind == edit.SwapStatements:
		return "swap-" + e.Node.Kind.String() + "-" + e.Kept.Kind.String()
	case e.Kind == edit.KeepOperand && e.Node.Kind == syntax.Binary:
		return "keep-" + e.Node.Text
	}
	return e.Kind.String() + "-" + e.Node.Kind.String()
}

func (s screen) appendFeatures(features []linear.Feature, e *edit.Edit) []linear.Feature {
	touched, name := e.Lost(), nameOf(e)
	if e.Kind == edit.SwapStatements {
		touched.End = e.Kept.End
	}
	site := s.host.Site(touched, s.interest)
	add := func(prefix string, traits ...string) {
		for _, trait := range traits {
			features = append(features, linear.Feature{Name: prefix + trait, Value: 1})
		}
	}
	add("", name)
	add(name+"/", site.Reliances...)
	for _, traits := range [...][]string{site.Reliances, site.Guard, site.Tokens, site.Function} {
		add("", traits...)
	}
	return features
}

// promises reports whether judging an edit may well give a sample that the mix keeps. If it does not, the error says
// why.
func (s *search) promises(edits screen, e *edit.Edit, failuresKept float64) error {
	features := edits.appendFeatures(make([]linear.Feature, 0, 48), e)
	chance := prospect().Probability(features)
	if chance >= leastProspect {
		return nil
	}
	switch chance += failureProspect().Probability(features); {
	case chance < leastProspect:
		return ErrUnlikely
	case s.Draw >= failuresKept:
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
	others := analysis.Interest{}.Only(func(family string) bool { return !isCore(family) })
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
				t := Trial{Features: edits.appendFeatures(nil, e), IsSample: r.admits(finding)}
				t.IsFailure = t.IsSample && finding.Trigger == schema.TriggerFailure
				trials = append(trials, t)
			}
			return false
		}})
	}
	return trials
}
